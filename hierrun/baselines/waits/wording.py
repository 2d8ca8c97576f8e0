"""A comparison of wait methods as tables."""

import math
from typing import Any

from hierrun.display import Table, duration, score

_CASE = ["split", "binning", "classes"]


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
