"""An evaluation as rows of text, for the terminal and the report alike."""

from collections.abc import Iterator, Sequence
from typing import Any

from hierrun import display
from hierrun.display import Table, score
from hierrun.evaluation.tree.grid import Rows
from hierrun.evaluation.tree.result import Evaluation
from hierrun.models.thresholds import RULE_NAMES


def end_to_end_table(evaluation: Evaluation) -> Table:
    experiment, contenders = evaluation.experiment, evaluation.contenders()
    kept = [experiment.score(each) for each in contenders.values()]
    counts = [sum(row) for row in kept[0].classes.confusion]
    rows = [
        [name, f"{counts[k]:,}", *(score(each.classes.f1[k]) for each in kept)]
        for k, name in enumerate(evaluation.class_names)
    ]
    total = f"{sum(counts):,}"
    rows.append(["Macro-F1", total, *(score(each.classes.macro_f1) for each in kept)])
    if evaluation.outliers:
        every = [experiment.score(each, outliers_too=True) for each in contenders.values()]
        tested = f"{experiment.validation.tested.sum():,}"
        rows.append(["Macro-F1 with outliers", tested, *(score(s.classes.macro_f1) for s in every)])
    if times := [each.times for each in kept if each.times]:
        rows.append(["R²", total, *(score(each["r2"]) for each in times)])
        rows.append(["Mean absolute error", total, *(display.duration(t["mae_s"]) for t in times)])
    return Table(["End-to-end F1", "jobs", *contenders], rows)


def later_sentence(later: Evaluation) -> str:
    scores = ", ".join(
        f"{name} {score(later.experiment.score(predictions).classes.macro_f1)}"
        for name, predictions in later.contenders().items()
    )
    return f"Macro-F1 under {later.experiment.validation.description}: {scores}."


def grid_tables(grid: dict[str, Rows]) -> Iterator[tuple[str, Table]]:
    outliers = [[RULE_NAMES[row["cleaning"]], f"{row['share']:.0%}"] for row in grid["outliers"]]
    yield "Table 2: outliers", Table(["rule", "jobs removed"], outliers)
    trees = [
        [*_setting(row), " | ".join(map(_listed, row["node_f1"])), *_end_to_end(row)]
        for row in grid["tree"]
    ]
    headings = ["cleaning", "thresholds", "F1 at each node, root first", "F1 by class", "macro-F1"]
    yield "Table 3: the tree", Table(headings, trees, text_columns=2)
    flats = [[*_setting(row), *_end_to_end(row)] for row in grid["flat"]]
    yield "Table 4: flat XGBoost", Table([*headings[:2], *headings[3:]], flats, text_columns=2)
    regressors = [
        [row["regressor"], RULE_NAMES[row["cleaning"]], score(row["r2"])]
        for row in grid["regression"]
    ]
    yield "Table 5: flat regressors", Table(["regressor", "cleaning", "R²"], regressors, 2)


def _setting(row: dict[str, Any]) -> list[str]:
    return [RULE_NAMES[row["cleaning"]], row["thresholds"]]


def _end_to_end(row: dict[str, Any]) -> list[str]:
    return [_listed(row["f1"]), score(row["macro_f1"])]


def _listed(values: Sequence[float]) -> str:
    return " ".join(map(score, values))
