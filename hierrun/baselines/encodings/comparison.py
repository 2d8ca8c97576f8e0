"""Compare text encodings on a history: under random folds, and as a site would meet its jobs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from sklearn.model_selection import KFold
from threadpoolctl import threadpool_limits

from hierrun.baselines.encodings.encoders import Encoding, correlated_fields, labels
from hierrun.baselines.encodings.fields import FREE_TEXT, Fields
from hierrun.baselines.encodings.regressors import regress
from hierrun.display import counted
from hierrun.errors import InputError
from hierrun.evaluation.methods import Window, predict_runtimes
from hierrun.evaluation.metrics import Figures, time_figures
from hierrun.evaluation.scores import OWN
from hierrun.evaluation.splits import Scheme, Validation, make_validation
from hierrun.features.facts import Facts
from hierrun.jobs.selection import admissible, in_submission_order
from hierrun.jobs.solvers import Solvers, every_parameter
from hierrun.jobs.table import has_finished
from hierrun.models.arrays import Floats, Integers, Mask
from hierrun.models.hierarchy import Hierarchy
from hierrun.models.workers import Workers
from hierrun.predictor.runtime.fitting import LEAST_JOBS as LEAST_LEARNT
from hierrun.predictor.runtime.training import Settings

_FOLDS = 5
_LEAST_JOBS = 30
_NO_TEXT, NO_NAMES, HASHES = "no-text", "no-names", "hashes"

_IGNORED_BY_PREDICTOR = {HASHES: (), NO_NAMES: ("name", "stem", "workdir")}

# An encoding and a regressor.
Method = tuple[str, str]


@dataclass(frozen=True)
class History:
    """Every job, as the predictor sees them, and the `fields` of the `finished` rows."""

    jobs: pd.DataFrame
    facts: Facts
    solvers: Solvers
    finished: Integers
    fields: Fields

    @classmethod
    def of(
        cls, jobs: pd.DataFrame, solvers: Solvers, latest: int, warn: Callable[[str], None]
    ) -> Self:
        jobs = _latest(jobs, solvers, latest, warn)
        parameters = every_parameter(solvers)
        facts = Facts.of(jobs, parameters)
        finished = np.flatnonzero(facts["runtime_s"] > 0)
        if len(finished) < _LEAST_JOBS:
            raise InputError(
                f"Too few finished jobs to compare encodings: {len(finished)}, where at least "
                f"{_LEAST_JOBS} are needed. Give a longer history, or a larger --latest."
            )
        fields = Fields.of(jobs.iloc[finished], facts.take(finished), parameters)
        if fields.texts.empty:
            raise InputError(
                "There is no text to encode: these jobs do not differ in name, folder, command, "
                "user, account or queue. Export those fields, or name one with --map name=HEADING."
            )
        return cls(jobs, facts, solvers, finished, fields)


@dataclass(frozen=True)
class Plan:
    """What to compare. No `selector` keeps every field. The paper fits seconds, not their log."""

    encodings: Mapping[str, Encoding]
    regressors: Sequence[str]
    selector: Encoding | None
    schemes: Sequence[Scheme] = ("kfold", "time")
    fit_seconds: bool = False
    seed: int = 0


@dataclass(frozen=True)
class Trial:
    """Every method's scores under one validation, and the fields that each fold used."""

    validation: Validation
    selected: list[list[str]]
    scores: dict[Method, Figures]

    def best(self, *, own: bool = True) -> Method:
        """The method with the least error factor. The earlier, simpler one wins a tie."""
        methods = [method for method in self.scores if own or method[1] != OWN]
        return min(methods, key=lambda method: self.scores[method]["error_factor"])


def compare_encodings(history: History, plan: Plan, workers: Workers) -> dict[Scheme, Trial]:
    validations = {scheme: _validation(scheme, history, plan.seed) for scheme in plan.schemes}
    trials = {s: _trial(history.fields, v, plan, workers) for s, v in validations.items()}
    if "time" in trials:
        # Random folds would show the predictor the outcomes of tested jobs, as recent history.
        settings = Settings.for_solvers(history.solvers, seed=plan.seed)
        calls = [
            (history, validations["time"], replace(settings, ignored=ignored))
            for ignored in _IGNORED_BY_PREDICTOR.values()
        ]
        methods = [(name, OWN) for name in _IGNORED_BY_PREDICTOR]
        trials["time"].scores.update(zip(methods, workers.map(_own_scores, calls), strict=True))
    return trials


def _latest(
    jobs: pd.DataFrame, solvers: Solvers, count: int, warn: Callable[[str], None]
) -> pd.DataFrame:
    """From the first of the latest `count` finished jobs on, in order of submission."""
    jobs, removals = admissible(jobs, solvers)
    jobs = in_submission_order(jobs)
    ran = np.flatnonzero(has_finished(jobs) & (jobs["runtime_s"] > 0))
    if idle := len(jobs) - len(ran):
        removals.append(f"Not tested: {counted(idle, 'job')} with no final runtime above zero.")
    if len(ran) > count:
        removals.append(f"Using the latest {count:,} of {len(ran):,} finished jobs; see --latest.")
        jobs = jobs.iloc[ran[-count] :]
    for sentence in removals:
        warn(sentence)
    return jobs.reset_index(drop=True)


def _validation(scheme: Scheme, history: History, seed: int) -> Validation:
    if scheme == "kfold":
        rows = np.arange(len(history.finished))
        splits = KFold(_FOLDS, shuffle=True, random_state=seed).split(rows)
        tests = [np.isin(rows, test) for _, test in splits]
        every = np.ones(len(rows), dtype=bool)
        return Validation(scheme, f"{_FOLDS} random folds", every, every, [(~t, t) for t in tests])
    validation = make_validation(scheme, history.jobs.iloc[history.finished], seed)
    if validation.basis.sum() < LEAST_LEARNT:
        raise InputError(
            f"Too few jobs to learn from in {validation.description}: {validation.basis.sum()}, "
            f"where at least {LEAST_LEARNT} are needed. Give a longer history, or use --cv kfold."
        )
    return validation


def _trial(fields: Fields, validation: Validation, plan: Plan, workers: Workers) -> Trial:
    selected = [_select(fields, plan.selector, train) for train, _ in validation.folds]
    # For each row of the comparison: its encoding, and the fields that it goes without.
    rows: dict[str, tuple[Encoding, Sequence[str]]] = {
        _NO_TEXT: (labels, list(fields.texts.columns)),
        NO_NAMES: (labels, FREE_TEXT),
        **{name: (encoding, ()) for name, encoding in plan.encodings.items()},
    }
    calls = [
        (fields, [name for name in names if name not in unused], encoding, train, test, plan)
        for encoding, unused in rows.values()
        for names, (train, test) in zip(selected, validation.folds, strict=True)
    ]
    answers = iter(workers.map(_fold_scores, calls))
    scores: dict[Method, Figures] = {}
    for name in rows:
        folds = [next(answers) for _ in validation.folds]
        for regressor in plan.regressors:
            # A fold whose runtimes are all equal has no R², and is skipped for that.
            means = pd.DataFrame(fold[regressor] for fold in folds).mean()
            scores[name, regressor] = {str(figure): mean for figure, mean in means.items()}
    return Trial(validation, selected, scores)


def _select(fields: Fields, selector: Encoding | None, train: Mask) -> list[str]:
    if selector is None:
        return fields.names
    return correlated_fields(fields.encoded(fields.names, selector, train), fields.runtimes, train)


def _fold_scores(
    fields: Fields, names: Sequence[str], encoding: Encoding, train: Mask, test: Mask, plan: Plan
) -> dict[str, Figures]:
    y = fields.runtimes if plan.fit_seconds else np.log(fields.runtimes)
    # One thread, so that sums come out the same however many processes there are.
    with threadpool_limits(1):
        X = np.hstack([np.empty((len(y), 0)), *fields.encoded(names, encoding, train).values()])
        guesses = {name: regress(name, X, y, train, test, plan.seed) for name in plan.regressors}
    return {
        name: score_seconds(fields.runtimes[test], guess if plan.fit_seconds else np.exp(guess))
        for name, guess in guesses.items()
    }


def _own_scores(history: History, validation: Validation, settings: Settings) -> Figures:
    facts, rows = history.facts, history.finished[validation.tested]
    learnt = np.isin(np.arange(len(facts)), history.finished[validation.basis])
    own = predict_runtimes(Window(facts, learnt, rows, settings, Hierarchy.from_edges([])))[OWN]
    return score_seconds(facts["runtime_s"][rows], own["predicted_runtime_s"].to_numpy())


def score_seconds(truth: Floats, predicted: Floats) -> Figures:
    """The usual errors, and how many times too long or too short a guess is, in geometric mean."""
    factor = np.exp(np.abs(np.log(predicted / truth)).mean())
    return time_figures(truth, predicted) | {"error_factor": float(factor)}
