"""A backtest's scores as a table, sentences and JSON."""

from collections.abc import Iterator
from typing import Any

from hierrun.display import Table, counted, duration, score
from hierrun.evaluation.metrics import Figures, calibration_error
from hierrun.evaluation.scores import ADVISED, OWN, RANGED, TOTAL, WALLTIME, Scores
from hierrun.jobs.quantities import WAIT, Quantity

_FEW_TESTED = 100
_METHODS = {
    OWN: "hierrun",
    "user_request": "the user's request",
    "last_two": "the user's last two jobs",
    "flat": "flat XGBoost",
    "recent_waits": "the queue's last 20 waits",
}
_ERRORS = {"mtae_s": "MTAE", "mae_s": "mean error", "median_error_s": "median error"}


def methods_table(scores: Scores) -> Table:
    errors = [name for name in _ERRORS if name in scores.methods[OWN]]
    rows = [
        [_METHODS[method], score(figures["macro_f1"], ".3f"), score(figures["accuracy"], ".0%")]
        + [duration(figures[name]) for name in errors]
        for method, figures in scores.methods.items()
    ]
    return Table(["method", "macro-F1", "right class", *(_ERRORS[name] for name in errors)], rows)


def sentences(scores: Scores) -> Iterator[str]:
    """How the ranges, the stated chances and the advice held."""
    for quantity in RANGED:
        if interval := scores.intervals.get(quantity.name):
            yield (
                f"The 90% range held the {quantity.label} of {interval['coverage']:.1%} of jobs; "
                f"its median width was {duration(interval['median_width_s'])}."
            )
    if scores.reliability:
        error = calibration_error(scores.reliability)
        yield f"The stated chance of the likeliest class was off by {error:.1%} on average."
    for resource in ADVISED:
        yield from advice_sentences(resource, scores)
    if scores.tested < _FEW_TESTED:
        yield f"With only {scores.tested} tested jobs, these figures are rough."


def advice_sentences(resource: Quantity, scores: Scores) -> Iterator[str]:
    """What the advice on a resource would have cost, and what it would have prevented."""
    if advice := scores.advice.get(resource.name):
        yield _advice_sentence(resource, advice)
        if advice.get("timeouts"):
            yield _timeouts_sentence(advice)


def scores_json(scores: Scores) -> dict[str, Any]:
    """What `--json` prints: hierrun's own figures at the top, and the others' under `peers`."""
    peers, interval = dict(scores.methods), dict(scores.intervals[scores.quantity.name])
    document: dict[str, Any] = {"tested": scores.tested, "edges_s": scores.edges_s}
    if scores.quantity == WAIT:
        # A wait's range often starts at zero, so the ratio of its ends says nothing.
        del interval["median_ratio"]
        interval |= {f"total_{name}": scores.intervals[TOTAL.name][name] for name in interval}
    document |= {**peers.pop(OWN), "peers": peers, **interval}
    if scores.reliability:
        document["calibration_error"] = calibration_error(scores.reliability)
    return document | {name: figures or None for name, figures in scores.advice.items()}


def _advice_sentence(resource: Quantity, advice: Figures) -> str:
    if resource == WALLTIME:
        fate, amount = f"would have cut short {advice['cut_short']:.1%}", "hours"
    else:
        fate, amount = f"was too low for {advice['too_low']:.1%}", resource.label
    sentence = f"The advised {resource.label} {fate} of jobs"
    if (by_requests := advice[f"requests_unused_{resource.unit}"]) > 0:
        share = advice[f"unused_{resource.unit}"] / by_requests
        less = "fewer" if resource == WALLTIME else "less"
        percent = round(100 * abs(share - 1))
        change = f"{percent}% {less if share < 1 else 'more'}"
        unused = f"{change} {amount} unused than" if percent else "as much unused as"
        sentence += f", and left {unused} the users' requests"
    return f"{sentence}."


def _timeouts_sentence(advice: Figures) -> str:
    timeouts, others = int(advice["timeouts"]), int(advice["others_raised"])
    return (
        f"Of the {counted(timeouts, 'job')} that really timed out, hierrun would have warned of "
        f"{advice['timeouts_warned'] / timeouts:.0%}, and advised a longer limit for "
        f"{advice['timeouts_raised'] / timeouts:.0%}. It advised one for "
        f"{counted(others, 'other job')} too."
    )
