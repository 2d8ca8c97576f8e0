"""Runtime scores as sentences, a table and JSON."""

from dataclasses import asdict
from typing import Any

from hierrun import display
from hierrun.display import Table, score
from hierrun.evaluation.runtime.scores import RuntimeScores
from hierrun.evaluation.text import methods_json, roughness

_METHOD_NAMES = {
    "hierrun": "hierrun",
    "user_request": "the user's request",
    "last_two": "the user's last two jobs",
    "flat": "flat XGBoost",
}


def methods_table(scores: RuntimeScores) -> Table:
    rows = [
        [
            _METHOD_NAMES[name],
            score(method.macro_f1, ".3f"),
            score(method.accuracy, ".0%"),
            *(
                "-" if s is None else display.duration(s)
                for s in (method.mae_s, method.median_error_s)
            ),
        ]
        for name, method in scores.methods.items()
    ]
    return Table(["method", "macro-F1", "right class", "mean error", "median error"], rows)


def sentences(scores: RuntimeScores) -> list[str]:
    interval, walltime, memory = scores.interval, scores.walltime, scores.memory
    lines = [
        f"The 90% range held the runtime of {interval.coverage:.1%} of jobs; "
        f"its median width was {display.duration(interval.median_width_s)}.",
        f"The stated chance of the likeliest class was off by {scores.calibration_error:.1%} "
        "on average.",
    ]
    if walltime:
        line = f"The advised walltime would have cut short {walltime.cut_short:.1%} of jobs"
        if walltime.requests_unused_s:
            share = walltime.unused_s / walltime.requests_unused_s
            line += f", and left {share:.0%} as many hours unused as the users' requests"
        lines.append(f"{line}.")
    if memory:
        line = f"The advised memory was too low for {memory.too_low:.1%} of jobs"
        if memory.requests_unused_bytes:
            share = memory.unused_bytes / memory.requests_unused_bytes
            line += f", and left {share:.0%} as much unused as the users' requests"
        lines.append(f"{line}.")
    return lines + roughness(scores.tested)


def scores_json(scores: RuntimeScores) -> dict[str, Any]:
    return {
        "tested": scores.tested,
        "edges_s": scores.edges_s,
        **methods_json(scores.methods),
        **asdict(scores.interval),
        "calibration_error": scores.calibration_error,
        "walltime": asdict(scores.walltime) if scores.walltime else None,
        "memory": asdict(scores.memory) if scores.memory else None,
    }
