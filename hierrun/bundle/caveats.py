"""Reasons to refuse a job, or to trust its answer less."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from hierrun.bundle.contents import About
from hierrun.features import endings
from hierrun.features.facts import REQUEST, SCHEDULER_LABELS, SCHEDULER_NUMBERS, Facts, label_code
from hierrun.features.past import Past
from hierrun.jobs.config import GENERIC, Parameter, SolverConfig
from hierrun.jobs.solvers import Solvers
from hierrun.models.arrays import Floats, Mask, is_among
from hierrun.predictor.runtime.predictor import RuntimePredictor

# A sentence, and the jobs that it applies to.
Remark = tuple[str, Mask]

DEMONSTRATION = "Demonstration only: this comes from the sample, not from your cluster."

_FEW_JOBS = 200
_STALE_DAYS = 7


def _solver_rows(jobs: Facts, solvers: Solvers) -> Iterator[tuple[SolverConfig, Mask]]:
    """Each config that some of the jobs fall under. `generic` gets those that no other takes."""
    if len(jobs) and "solver" not in jobs.columns:
        yield solvers[GENERIC], np.ones(len(jobs), dtype=bool)
        return
    names = tuple(name for name in solvers if name != GENERIC)
    matches = _codes(names) == jobs["solver"]
    for name, rows in compress(zip(names, matches, strict=True), matches.any(axis=1).tolist()):
        yield solvers[name], rows
    if (others := ~matches.any(axis=0)).any():
        yield solvers[GENERIC], others


@cache
def _codes(names: tuple[str, ...]) -> Floats:
    return np.array([*map(label_code, names)])[:, None]


def inadmissible(jobs: Facts, solvers: Solvers) -> Iterator[Remark]:
    for config, rows in _solver_rows(jobs, solvers):
        for name in filter(jobs.columns.__contains__, config.parameters):
            parameter = config.parameters[name]
            low, high = parameter.bounds
            if parameter.is_numeric:
                values = jobs[name]
                if (wrong := rows & ((values < low) | (values > high) | np.isinf(values))).any():
                    yield f"{name} must be {parameter.range_text}.", wrong


def sentences(remarks: list[Remark], count: int) -> NDArray[np.object_]:
    """The tuple of sentences that applies to each job."""
    texts = [sentence for sentence, _ in remarks]
    applies = np.array([rows for _, rows in remarks]).reshape(len(remarks), count)
    return np.fromiter((tuple(compress(texts, job)) for job in applies.T.tolist()), object, count)


@dataclass(frozen=True)
class Experience:
    """For each solver and parameter: the least and greatest number seen, or the categories."""

    seen: Mapping[str, Mapping[str, Floats]]
    any_finished: bool
    # By queue, with 0 for all of them.
    longest_requests: Mapping[float, float]
    # The parameters that tell a deck's size, for any solver.
    sizes: frozenset[str]

    @classmethod
    def of(cls, history: Facts, solvers: Solvers) -> "Experience":
        seen: dict[str, dict[str, Floats]] = {}
        for config, rows in _solver_rows(history, solvers):
            seen[config.name] = {}
            for name, parameter in config.parameters.items():
                values = np.unique(history[name][rows & history.known(name)])
                if len(values) and name not in (*SCHEDULER_LABELS, REQUEST):
                    is_category = parameter.type == "category"
                    seen[config.name][name] = values if is_category else values[[0, -1]]
        queues, positions = np.unique(history["queue"], return_inverse=True)
        requests = np.full(len(queues), np.nan)
        np.fmax.at(requests, positions, history[REQUEST])
        longest = dict(zip(queues.tolist(), requests.tolist(), strict=True))
        longest[0] = np.fmax.reduce(requests, initial=np.nan)
        sizes = frozenset(name for config in solvers.values() for name in config.sizes)
        return cls(seen, bool(endings.finished(history).any()), longest, sizes)

    def novelties(self, jobs: Facts, solvers: Solvers) -> Iterator[Remark]:
        """Where a job is unlike anything in the history, or too little is known to compare it."""
        for config, rows in _solver_rows(jobs, solvers):
            for name, seen in self.seen.get(config.name, {}).items():
                if name in jobs.columns:
                    yield from _novelty(config.parameters[name], seen, jobs[name], rows)
            yield from self._blanks(jobs, config, rows)
        if not self.any_finished:
            everyone = np.ones(len(jobs), dtype=bool)
            yield "No past job ever completed, so these times are guesses.", everyone

    def unheard_of(self, jobs: Facts, advised: Floats) -> Remark:
        """The jobs that are advised a longer walltime than was ever asked of their queue."""
        overall = self.longest_requests[0]
        longest = [self.longest_requests.get(queue, overall) for queue in jobs["queue"].tolist()]
        sentence = "No past job asked this queue for as long as is advised, so it may be refused."
        return sentence, (advised > longest) & ~(advised <= jobs[REQUEST])

    def unused_decks(self, jobs: Facts, bases: NDArray[np.object_]) -> Remark:
        """The jobs that give their deck's size, and whose answer does not rest on it."""
        sentence = "Too few past jobs state such a size, so this deck's plays no part."
        return sentence, jobs.has_any(self.sizes) & (bases != "deck")

    def _blanks(self, jobs: Facts, config: SolverConfig, rows: Mask) -> Iterator[Remark]:
        """Where a job's solver is new, or nothing is known of its model."""
        if config.name == GENERIC or config.name not in self.seen:
            is_new = rows & jobs.known("solver") if config.name == GENERIC else rows
            yield "No past job ran this solver, so the pooled model answers.", is_new
        if own := self.seen.get(config.name, {}).keys() - SCHEDULER_NUMBERS:
            blank = rows & ~jobs.has_any(own)
            yield "Nothing is known of the model; a deck would narrow the range.", blank


def doubts(jobs: Facts, about: About, runtime: RuntimePredictor, past: Past) -> Iterator[Remark]:
    """What the history itself lacks."""
    everyone = np.ones(len(jobs), dtype=bool)
    if about.format_version == 1:
        yield "An earlier hierrun trained this model; train it again for safer advice.", everyone
    if about.sample:
        yield DEMONSTRATION, everyone
        return
    if (count := sum(about.jobs_by_solver.values())) < _FEW_JOBS:
        yield f"The history has only {count} jobs, so take this as a rough guess.", everyone
    if "user" in runtime.optional:
        yield (
            "This user is new to the model, so the pooled model answers.",
            runtime.is_new_user(jobs),
        )
    else:
        yield "The history has no user names, which makes estimates less exact.", everyone
    if REQUEST not in runtime.optional:
        yield "The history has no requested walltimes, which makes estimates less exact.", everyone
    if np.isfinite(past.known_until):
        stale = jobs["submit_time"] - past.known_until > _STALE_DAYS * 86_400
        yield "The latest job that the model knows is over a week older; add fresh history.", stale


def _novelty(parameter: Parameter, seen: Floats, values: Floats, rows: Mask) -> Iterator[Remark]:
    if parameter.type == "category":
        unlike = ~np.isnan(values) & ~is_among(values, seen)
        yield f"No past job had this {parameter.label.lower()}.", rows & unlike
    elif (unlike := rows & ((values < seen[0]) | (values > seen[1]))).any():
        low, high = (f"{end:,.0f}" if end >= 1000 else f"{end:.4g}" for end in seen)
        span = low if low == high else f"{low} to {high}"
        yield f"{parameter.label}: unlike any past job, where it was {span}.", unlike
