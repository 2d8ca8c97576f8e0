"""Wait scores as sentences, tables and JSON."""

import math
from typing import Any

from hierrun.display import Table, duration, score
from hierrun.evaluation.text import methods_json, roughness
from hierrun.evaluation.waits.scores import WaitScores

_METHOD_NAMES = {"hierrun": "hierrun", "recent_waits": "the queue's last 20 waits"}
_CASE = ["split", "binning", "classes"]


def methods_table(scores: WaitScores) -> Table:
    rows = [
        [
            _METHOD_NAMES[name],
            score(method.macro_f1, ".3f"),
            score(method.accuracy, ".0%"),
            duration(method.mtae_s),
            duration(method.mae_s),
        ]
        for name, method in scores.methods.items()
    ]
    return Table(["method", "macro-F1", "right class", "MTAE", "mean error"], rows)


def sentences(scores: WaitScores) -> list[str]:
    lines = [
        f"The 90% range held {what} for {interval.coverage:.1%} of jobs; "
        f"its median width was {duration(interval.median_width_s)}."
        for what, interval in (("the wait", scores.wait), ("wait plus runtime", scores.total))
    ]
    return lines + roughness(scores.tested)


def scores_json(scores: WaitScores) -> dict[str, Any]:
    return {
        "tested": scores.tested,
        "edges_s": scores.edges_s,
        **methods_json(scores.methods),
        "coverage": scores.wait.coverage,
        "median_width_s": scores.wait.median_width_s,
        "total_coverage": scores.total.coverage,
        "total_median_width_s": scores.total.median_width_s,
    }


def comparison_table(results: list[dict[str, Any]]) -> Table:
    rows = [
        [
            *(str(each[name]) for name in (*_CASE, "method")),
            f"{each['tested']:,}",
            score(each["macro_f1"], ".3f"),
            duration(each["mtae_s"]),
            duration(each["mae_s"]),
        ]
        for each in results
    ]
    return Table([*_CASE, "method", "tested", "macro-F1", "MTAE", "MAE"], rows, text_columns=4)


def uncertainty_table(results: list[dict[str, Any]]) -> Table:
    """A row for each result that has uncertainties, which only the dropout network's have."""
    rows = [
        [
            *(str(each[name]) for name in _CASE),
            *(score(each[f"class_{kind}"], ".3f") for kind in ("epistemic", "aleatoric")),
            *(duration(each[f"{kind}_s"]) for kind in ("epistemic", "aleatoric")),
        ]
        for each in results
        if not math.isnan(each["class_epistemic"])
    ]
    headings = ["class: epistemic", "aleatoric", "wait: epistemic", "aleatoric"]
    return Table([*_CASE, *headings], rows, text_columns=3)
