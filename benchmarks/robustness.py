"""How the predictor holds up when it knows less: blank fields, an old bundle, repeated asking."""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from hierrun import read_history, samples
from hierrun.cli.output import show
from hierrun.display import Table
from hierrun.evaluation.metrics import ClassScores
from hierrun.features.facts import REQUEST, Facts
from hierrun.features.past import Past
from hierrun.jobs.solvers import every_parameter, shipped_solvers
from hierrun.models.arrays import Floats, Mask
from hierrun.models.workers import Workers
from hierrun.predictor.runtime.forecast import gathered
from hierrun.predictor.runtime.predictor import POOLED, RuntimePredictor
from hierrun.predictor.runtime.training import QUARTILES, Settings, class_hierarchy, fit_runtime

_DAY_S = 86_400
_MOST_TESTED = 5000
_ASKINGS = 5


class Trial:
    """A history, split into jobs to learn from and jobs to test."""

    def __init__(self, facts: Facts, learnt: Mask) -> None:
        self.facts, self.learnt = facts, learnt
        self.hierarchy = class_hierarchy(facts["runtime_s"][learnt], QUARTILES)
        self.settings = Settings.for_solvers(shipped_solvers(), thresholds=self.hierarchy.edges)

    def fit(self, asked: Facts, without: list[str]) -> tuple[RuntimePredictor, Past]:
        facts = self.facts.without(without)
        past = Past(facts)
        return fit_runtime(past, facts, self.learnt, self.settings, Workers(), asked), past

    def figures(self, predictor: RuntimePredictor, past: Past, jobs: Facts) -> str:
        answers, truth = gathered(predictor.forecast(jobs, past), len(jobs)), jobs["runtime_s"]
        classes = self.hierarchy.classify(truth), answers["predicted_class"].astype(np.intp)
        inside = (truth >= answers["runtime_low_s"]) & (truth <= answers["runtime_high_s"])
        f1 = ClassScores.of(*classes, self.hierarchy.class_count).macro_f1
        return f"{f1:.3f} / {inside.mean():.1%}"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.robustness", description=__doc__)
    parser.add_argument("traces", type=Path, nargs="+")
    traces = parser.parse_args().traces
    columns = [dict(_on_trace(read_history(trace))) for trace in traces]
    headings = ["Macro-F1 / coverage", *(trace.name.partition(".")[0] for trace in traces)]
    show(Table(headings, [[name, *(each[name] for each in columns)] for name in columns[0]]), "")
    show(Table(["Macro-F1 / coverage", "sample"], list(_on_sample())))


def _on_trace(jobs: pd.DataFrame) -> Iterator[tuple[str, str]]:
    facts = Facts.of(jobs[jobs["runtime_s"] >= 1], {}).without(["used_memory_bytes"])
    submitted = facts["submit_time"]
    cut = min(np.quantile(submitted, 0.7), submitted.max() - 44 * _DAY_S)
    trial, later = Trial(facts, facts["end_time"] < cut), _thinned(facts, submitted >= cut)
    blanks = {"Request": [REQUEST], "User": ["user"]}
    full, past = trial.fit(Facts.joined([later, *map(later.without, blanks.values())]), [])
    yield "Everything known", trial.figures(full, past, later)
    for label, names in blanks.items():
        blanked = later.without(names)
        yield f"{label} blanked when asking", trial.figures(full, past, blanked)
        yield f"{label} absent in training", trial.figures(*trial.fit(blanked, names), blanked)
    stale = Past(facts.take(trial.learnt))
    for label, days in (("A week", 7), ("A month", 30)):
        age = (submitted - cut) / _DAY_S
        spell = _thinned(facts, (age >= days) & (age < days + 14))
        yield f"{label} old, with fresh history", trial.figures(full, past, spell)
        yield f"{label} old, without", trial.figures(full, stale, spell)
    yield f"Advice that shrinks in {_ASKINGS} askings", f"{_shrinking(full, past, later):.1%}"


def _on_sample() -> Iterator[tuple[str, str]]:
    """Traces have no solver parameters. A random third of the sample is tested."""
    facts = Facts.of(read_history(samples.HISTORY), every_parameter(shipped_solvers()))
    trial = Trial(facts, np.random.default_rng(0).random(len(facts)) > 1 / 3)
    tested, names = facts.take(~trial.learnt), list(trial.settings.parameters_of(POOLED))
    blanked = tested.without(names)
    full = trial.fit(Facts.joined([tested, blanked]), [])
    yield "Everything known", trial.figures(*full, tested)
    yield "Parameters blanked when asking", trial.figures(*full, blanked)
    yield "Parameters absent in training", trial.figures(*trial.fit(blanked, names), blanked)


def _thinned(facts: Facts, chosen: Mask) -> Facts:
    rows = np.flatnonzero(chosen)
    return facts.take(rows[:: 1 + len(rows) // _MOST_TESTED])


def _shrinking(predictor: RuntimePredictor, past: Past, jobs: Facts) -> float:
    """The share of jobs with a request whose advice is cut further once it is taken."""
    jobs = jobs.take(jobs.known(REQUEST))
    advice: list[Floats] = []
    for _ in range(_ASKINGS):
        advice.append(gathered(predictor.forecast(jobs, past), len(jobs))["recommended_walltime_s"])
        jobs = jobs.having(**{REQUEST: advice[-1]})
    return float(np.mean(advice[-1] < advice[0]))


if __name__ == "__main__":
    main()
