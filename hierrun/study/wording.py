"""A plan in sentences, in a table, and as JSON."""

import math
from typing import Any

from hierrun import display
from hierrun.answers import sentences
from hierrun.answers.clock import Clock
from hierrun.study.cores import CoreChoice, CoreCount
from hierrun.study.plan import Plan
from hierrun.study.schedule import Range

_LEFT_OUT_SHOWN = 20
# Kills are told of from this many expected.
_LIKELY_KILLS = 0.5


def headline(plan: Plan) -> str:
    """`200 jobs, 10 at once, take about 18 h (90% range: 13 to 26 h).`"""
    has_begun = plan.finished_jobs or plan.running_jobs
    jobs = display.counted(plan.jobs, "remaining job" if has_begun else "job")
    together = "all" if plan.at_once == plan.jobs else f"{plan.at_once:,}"
    subject = f"{jobs} takes" if plan.jobs == 1 else f"{jobs}, {together} at once, take"
    mark = f" {sentences.DEMONSTRATION}" if plan.first.sample else ""
    text = f"{subject} about {_time(plan.span)}{mark}."
    if plan.left_out:
        text += f" This leaves out {display.counted(len(plan.left_out), 'variant')}, listed below."
    return text


def details(plan: Plan, clock: Clock) -> list[str]:
    """When the results arrive, what they cost, what to ask for, and what all that rests on."""
    said = (_arrival(plan, clock), _cost(plan), _pace(plan), _walltime(plan), _basis(plan))
    return [each for each in said if each]


def left_out(plan: Plan) -> list[str]:
    lines = [f"Left out: {name}: {why}" for name, why in plan.left_out[:_LEFT_OUT_SHOWN]]
    if more := len(plan.left_out) - len(lines):
        lines.append(f"... and {more:,} more. --json lists them all.")
    return lines


def cores_table(choice: CoreChoice) -> display.Table:
    headings = ["cores", "each job", "efficiency", "at once", "all done in", "90% range"]
    has_tokens = choice.soonest.tokens is not None
    rows = [
        [
            f"{each.cores:,}{'*' * each.beyond_history}",
            display.duration(each.time_to_finish_s),
            f"{each.efficiency:.0%}",
            f"{each.at_once:,}",
            display.duration(each.span.median),
            display.duration_range(each.span.low, each.span.high),
            _amount(each.core_hours),
            *([f"{each.tokens or 0:,.0f}", _amount(each.token_hours or 0)] * has_tokens),
        ]
        for each in choice.counts
    ]
    return display.Table([*headings, "core-hours", *["tokens", "token-hours"] * has_tokens], rows)


def cores_advice(choice: CoreChoice) -> list[str]:
    """The count for the soonest results and that for the least cost, and what they rest on."""
    soonest, cheapest, scaling = choice.soonest, choice.cheapest, choice.scaling
    cost = f"{_amount(cheapest.core_hours)} core-hours"
    if cheapest.token_hours:
        cost = f"{_amount(cheapest.token_hours)} token-hours"
    said = [
        f"Soonest results: {_cores(soonest)} ({display.duration(soonest.span.median)}). "
        f"Least cost: {_cores(cheapest)} ({cost})."
    ]
    widest = [each for each in choice.counts if not each.beyond_history][-1]
    if soonest.at_once > widest.at_once:
        said.append(
            f"With a fixed pool of tokens, fewer cores win: {soonest.at_once:,} jobs run at once "
            f"on {_cores(soonest)}, and only {widest.at_once:,} on {widest.cores:,}."
        )
    if soonest.tokens and len({each.tokens for each in choice.counts}) == 1 < len(choice.counts):
        said.append("The tokens are taken as the same on every count. Check that for your licence.")
    said.append(
        f"The scaling is that of {scaling.runs:,} past jobs on {scaling.fewest:,.0f} to "
        f"{scaling.most:,.0f} cores. The walltime must change with the cores, and the wait may."
    )
    if any(each.beyond_history for each in choice.counts):
        said.append("* Beyond the history: its range is wider, and it is not recommended.")
    return said


def to_json(plan: Plan) -> dict[str, Any]:
    choice = plan.cores
    return {
        "summary": headline(plan),
        "jobs": plan.jobs,
        "finished_jobs": plan.finished_jobs,
        "running_jobs": plan.running_jobs,
        "left_out": [{"name": name, "error": why} for name, why in plan.left_out],
        "at_once": plan.at_once,
        "predicted_wait_s": None if plan.running_jobs else plan.first.predicted_wait_s,
        **_fields("first_result", plan.first_result, "_s"),
        **_fields("span", plan.span, "_s"),
        **_fields("core_hours", plan.core_hours),
        **_fields("token_hours", plan.token_hours),
        "expected_kills": plan.expected_kills,
        "recommended_walltime_s": plan.recommended_walltime_s,
        "cores": [_count_json(each) for each in choice.counts] if choice else [],
        "soonest_cores": choice and choice.soonest.cores,
        "cheapest_cores": choice and choice.cheapest.cores,
        "sample": plan.first.sample,
        "notes": " ".join(plan.notes) or None,
    }


def _count_json(count: CoreCount) -> dict[str, Any]:
    plain = {name: value for name, value in vars(count).items() if name != "span"}
    return plain | _fields("span", count.span, "_s")


def _fields(name: str, values: Range | None, unit: str = "") -> dict[str, float | None]:
    ends = (values.median, values.low, values.high) if values else (None, None, None)
    return dict(zip((f"{name}{end}{unit}" for end in ("", "_low", "_high")), ends, strict=True))


def _arrival(plan: Plan, clock: Clock) -> str:
    wait, longest = plan.first.predicted_wait_s, plan.first.wait_high_s
    if plan.running_jobs:
        opening, wait, longest = "It is under way", 0, 0
    elif wait is None or longest is None:
        opening, wait, longest = "If it starts now", 0, 0
    else:
        opening = f"It starts in about {display.duration(max(wait, 1))}"

    def by(times: Range) -> str:
        likely = wait + times.median
        latest = likely + math.hypot(longest - wait, times.high - times.median)
        return f"by {clock.after(likely)} (at the latest {clock.after(latest)})"

    if plan.jobs == 1:
        return f"{opening}: results {by(plan.span)}."
    first = "next" if plan.finished_jobs else "first"
    return f"{opening}: the {first} results {by(plan.first_result)}, the last {by(plan.span)}."


def _cost(plan: Plan) -> str:
    amounts = [
        f"{_amount(hours.median)} {unit} ({_amount(hours.low)} to {_amount(hours.high)})"
        for unit, hours in (("core-hours", plan.core_hours), ("token-hours", plan.token_hours))
        if hours
    ]
    return f"It uses about {' and '.join(amounts)}."


def _pace(plan: Plan) -> str:
    allowance = plan.allowance
    if allowance.tokens and plan.at_once < min(plan.jobs, allowance.at_once or plan.jobs):
        return f"The pool of {allowance.tokens:,} tokens sets the pace, if nobody else draws on it."
    if plan.jobs > 1 and not (allowance.at_once or allowance.tokens):
        return "This assumes that all start together. If they cannot, give --at-once or --tokens."
    return ""


def _walltime(plan: Plan) -> str:
    advised = plan.recommended_walltime_s
    advice = f"Ask for {display.walltime(advised)} for each job." if advised else ""
    if plan.expected_kills < _LIKELY_KILLS:
        return advice
    kills = display.counted(max(round(plan.expected_kills), 1), "job")
    warning = f"Expect {kills} to outlast the requested walltime; these times let them finish."
    return f"{warning} {advice}".rstrip()


def _basis(plan: Plan) -> str:
    if not plan.runs_learnt_from:
        return sentences.basis(plan.first)
    runs = display.counted(plan.runs_learnt_from, "run")
    return (
        f"The history shows {plan.finished_jobs:,} of the variants as completed and "
        f"{plan.running_jobs:,} as running. The rest is corrected by {runs} of this model."
    )


def _time(times: Range) -> str:
    spread = display.duration_range(times.low, times.high)
    return f"{display.duration(times.median)} (90% range: {spread})"


def _cores(count: CoreCount) -> str:
    return display.counted(count.cores, "core")


def _amount(value: float) -> str:
    return f"{value:.2g}" if value < 10 else f"{float(f'{value:.3g}'):,.0f}"
