"""Which past jobs a model learns from, how much each counts, and which calibrate it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from hierrun.features.facts import MEMORY, REQUEST, SCHEDULER_LABELS, Facts
from hierrun.models.arrays import Floats, Integers, Mask

# A job this many places back counts half as much as the latest.
_HALF_WEIGHT_JOBS = 10_000
_HELD_OUT_SHARE, _MOST_HELD_OUT = 0.2, 5000
# What an analyst at a form often leaves out.
_OPTIONAL = (*(name for name in SCHEDULER_LABELS if name != "user"), "stem", "nodes", MEMORY)
_BLANKED_SHARE = 0.12
_BURST_GAP_S, _JOBS_OF_A_BURST = 60, 5
_SITTING_S = 7200


@dataclass(frozen=True)
class Sample:
    """`origin` is each job's row in the history, or -1 for a copy with fewer parameters."""

    jobs: Facts
    weight: Floats
    held_out: Mask
    origin: Integers

    def take(self, rows: Mask) -> "Sample":
        return Sample(
            self.jobs.take(rows), self.weight[rows], self.held_out[rows], self.origin[rows]
        )


def draw(
    history: Facts, usable: Mask, event: str, most: int, seed: int, *, damp_bursts: bool = False
) -> Sample:
    """Up to about `most` usable jobs: all of the latest by `event`, and a thinning of the older.

    The latest of each solver are held out. Without times, a random order stands in for time.
    """
    rng, rows = np.random.default_rng(seed), np.flatnonzero(usable)
    times = np.nan_to_num(history[event][rows], nan=-np.inf)
    rows = rows[np.lexsort((rng.random(len(rows)), -times))]
    places = np.arange(len(rows)) if np.isfinite(times).any() else np.zeros(len(rows))
    weight = 1 / (1 + places / min(_HALF_WEIGHT_JOBS, len(rows) / 2))
    if damp_bursts:
        weight *= np.sqrt(burst_weights(history.take(rows)))
    chance = _inclusion_chances(weight, most)
    drawn = rng.random(len(rows)) < chance
    rows, weight = rows[drawn], (weight / chance)[drawn]
    jobs = history.take(rows)
    return Sample(jobs, weight / weight.mean(), _latest_of_each(jobs["solver"]), rows)


def with_gaps(
    sample: Sample, parameters: Sequence[str], seed: int, one_of: Sequence[str] = ()
) -> Sample:
    """Teach a model to answer from partial knowledge, as it will have to.

    Some jobs lose optional scheduler fields. Where there are solver parameters, copies of the jobs
    are added that keep many, few and none of them. A copy that loses all of `one_of` is left out.
    """
    rng, jobs = np.random.default_rng(seed), sample.jobs
    vague = (rng.random(len(jobs)) < _BLANKED_SHARE) & ~sample.held_out
    jobs = _blanked(jobs, {name: vague & (rng.random(len(jobs)) < 0.7) for name in _OPTIONAL})
    jobs = _blanked(jobs, {"cpus": vague & (rng.random(len(jobs)) < 0.3)})
    if not parameters:
        return Sample(jobs, sample.weight, sample.held_out, sample.origin)
    # The trend solves a regression for each set of known parameters, so there are only so many.
    pattern = rng.integers(0, 40, len(jobs))
    parts = [replace(sample, jobs=jobs)]
    for kept in (0.6, 0.25, 0):
        copies = _blanked(jobs, {name: (rng.random(40) >= kept)[pattern] for name in parameters})
        part = Sample(copies, sample.weight / 2, sample.held_out, np.full(len(jobs), -1))
        parts.append(part.take(copies.has_any(one_of) | ~jobs.has_any(one_of)))
    columns = zip(*((part.weight, part.held_out, part.origin) for part in parts), strict=True)
    return Sample(Facts.joined([part.jobs for part in parts]), *map(np.concatenate, columns))


def burst_weights(jobs: Facts) -> Floats:
    """A weight for each job, such that an array or a burst of like jobs counts as only a few."""
    key = [np.nan_to_num(jobs[name]) for name in ("user", "stem", "cpus", REQUEST)]
    order = np.lexsort([jobs["submit_time"], *key])
    is_new = ~(np.diff(jobs["submit_time"][order]) <= _BURST_GAP_S)
    is_new |= np.diff(np.array(key)[:, order]).any(axis=0)
    bursts = np.concatenate([[0], is_new.cumsum()])
    weights = np.empty(len(jobs))
    weights[order] = np.minimum(1, _JOBS_OF_A_BURST / np.bincount(bursts))[bursts]
    return weights


def independent_jobs(jobs: Facts) -> float:
    """How many jobs these are worth. What one user submits in a sitting tends to fare alike."""
    sittings = np.nan_to_num([jobs["user"], jobs["submit_time"] // _SITTING_S])
    sizes = np.unique(sittings, axis=1, return_counts=True)[1]
    return float(np.minimum(sizes, _JOBS_OF_A_BURST).sum())


def _blanked(jobs: Facts, blanks: dict[str, Mask]) -> Facts:
    return jobs.having(
        **{name: np.where(rows, np.nan, jobs[name]) for name, rows in blanks.items()}
    )


def _inclusion_chances(weights: Floats, most: int) -> Floats:
    """Chances in proportion to weight, capped at 1, that add up to about `most`."""
    if len(weights) <= most:
        return np.ones(len(weights))
    remaining = np.cumsum(np.sort(weights))[::-1][:most]
    scales = (most - np.arange(most)) / remaining
    chances: Floats = np.minimum(1, scales.max() * weights)
    return chances


def _latest_of_each(solvers: Floats) -> Mask:
    """Rows run from the latest back."""
    held_out = np.zeros(len(solvers), dtype=bool)
    _, groups = np.unique(solvers, return_inverse=True)
    share = min(_HELD_OUT_SHARE, _MOST_HELD_OUT / len(solvers))
    for group in range(groups.max() + 1):
        rows = np.flatnonzero(groups == group)
        held_out[rows[: round(len(rows) * share)]] = True
    held_out[0] = True
    return held_out
