"""A comparison of encodings as a table, sentences and JSON."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from hierrun.baselines.encodings.comparison import HASHES, NO_NAMES, Method, Trial
from hierrun.display import Table, duration, printable, score
from hierrun.evaluation.metrics import Figures
from hierrun.evaluation.scores import OWN
from hierrun.evaluation.splits import Scheme

Trials = Mapping[Scheme, Trial]

_TITLES = {"kfold": "random", "time": "in time", "family": "by family", "rows": "last rows"}
_FEW_TESTED = 1000


def methods_table(trials: Trials) -> Table:
    headings = [
        f"{_TITLES[trial.validation.kind]}\n{measure}"
        for trial in trials.values()
        for measure in ("R²", "off by")
    ]
    rows = [
        [printable(method[0]), method[1]]
        + [cell for trial in trials.values() for cell in _cells(trial.scores.get(method))]
        for method in _methods(trials)
    ]
    return Table(["encoding", "regressor", *headings], rows, text_columns=2)


def sentences(trials: Trials, *, selecting: bool) -> list[str]:
    lines = [
        '"Off by" is how many times too long or too short a prediction is, in geometric mean.',
        "no-text has the numbers alone; no-names lacks only name, folder, command and deck.",
    ]
    for trial in trials.values():
        lines += ["", f"Tested with {trial.validation.description}:"]
        if selecting:
            lines.append(f"  Pearson selection kept {_kept(trial)}.")
        lines += [f"  {line}" for line in _findings(trial)]
    if "time" not in trials:
        lines.append("  Random folds flatter, since near-copies fall on both sides. See --cv time.")
    return lines


def trials_json(trials: Trials) -> dict[str, Any]:
    return {
        scheme: {
            "split": trial.validation.kind,
            "tested": trial.validation.tested.sum(),
            "selected": trial.selected,
            "best": _named(trial.best()),
            "methods": [_named(method) | each for method, each in trial.scores.items()],
        }
        for scheme, trial in trials.items()
    }


def _methods(trials: Trials) -> list[Method]:
    return list(dict.fromkeys(method for trial in trials.values() for method in trial.scores))


def _named(method: Method) -> dict[str, str]:
    return {"encoding": method[0], "regressor": method[1]}


def _cells(scores: Figures | None) -> list[str]:
    return [score(scores["r2"]), _factor(scores)] if scores else ["-", "-"]


def _factor(scores: Figures) -> str:
    return f"{scores['error_factor']:,.2f}x"


def _kept(trial: Trial) -> str:
    counts, folds = Counter(name for names in trial.selected for name in names), len(trial.selected)
    kept = [name if n == folds else f"{name} ({n} of {folds} folds)" for name, n in counts.items()]
    return ", ".join(kept) or "no field, so every regressor predicts the mean"


def _findings(trial: Trial) -> list[str]:
    encoding, regressor = best = trial.best(own=False)
    lines = [f"Best regressor: {regressor} on {printable(encoding)}, {_error(trial.scores[best])}."]
    if own := trial.scores.get((HASHES, OWN)):
        without = trial.scores[NO_NAMES, OWN]
        lines.append(f"hierrun's predictor: {_error(own)}; {_factor(without)} without names.")
    if (tested := trial.validation.tested.sum()) < _FEW_TESTED:
        lines.append(f"With only {tested} tested jobs, small differences are chance.")
    return lines


def _error(scores: Figures) -> str:
    return f"off by {_factor(scores)} (median error {duration(scores['median_error_s'])})"
