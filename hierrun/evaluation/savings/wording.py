"""What a site would gain, as sentences, tables and JSON."""

import math
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from hierrun.display import Table, counted, duration, printable, score
from hierrun.evaluation.savings.study import REPLAYS, Savings
from hierrun.evaluation.savings.waste import to_save, total, totals_by
from hierrun.evaluation.scores import ADVISED
from hierrun.evaluation.wording import advice_sentences
from hierrun.models.arrays import Floats

POLICIES = {
    "requests": "The users' requests (today)",
    "last_two": "Each user's last two jobs",
    "soft": "hierrun's soft walltimes",
    "advice": "hierrun's advice as hard limits",
    "truth": "The true runtimes",
}

_GB = 2**30
_ROWS_SHOWN = 8
# The replay is called far from the site's own waits beyond this factor.
_FAR = 2


def verdict(savings: Savings) -> str:
    """The gain in a sentence."""
    before, after = (duration(savings.waits[name].mean()) for name in ("requests", "soft"))
    if savings.has_little_queue:
        return f"There is little queue, so little to gain: replayed jobs wait {before} on average."
    change, least, most = savings.change("soft")
    if least <= 0 <= most:
        return f"hierrun's soft walltimes would make no clear change to the mean wait of {before}."
    verb = "cut" if change < 0 else "raise"
    width, (widest, at_least, _) = list(savings.change_by_width("soft").items())[-1]
    price = f" Jobs on {width} of the cores wait {widest:.0%} longer." if at_least > 0 else ""
    return (
        f"In a replay of the queue, hierrun's soft walltimes {verb} the mean wait by "
        f"{abs(change):.0%}, from {before} to {after}, and kill no job.{price}"
    )


def queue_sentences(savings: Savings) -> Iterator[str]:
    """The worst waits, what it takes, and what a site without soft walltimes gains."""
    if savings.has_little_queue:
        return
    before, after = savings.figures("requests"), savings.figures("soft")
    for figure, name in (
        ("p99_wait_s", "The wait that one job in a hundred exceeds"),
        ("longest_wait_s", "The longest wait"),
    ):
        was, now = duration(before[figure].mean()), duration(after[figure].mean())
        yield f"{name} stays at {was}." if was == now else f"{name} goes from {was} to {now}."
    fate = {
        "request": "hierrun revise replaces it with the request",
        "extend": "the scheduler extends it",
    }[savings.rule.outlived]
    yield f"The soft walltime is {savings.rule.in_words()}. If a job outlives it, {fate}."
    yield (
        "Slurm has no soft walltimes. If everybody took the advice as a hard limit, the mean wait "
        f"would change by {percent(savings.change('advice')[0])}, with "
        f"{counted(savings.killed_by_advice, 'job')} killed and run again."
    )


def method_sentences(savings: Savings) -> Iterator[str]:
    """What was replayed, on what, and how far to trust it."""
    queue, left_out = savings.queue, savings.scores.tested - len(savings.queue)
    days = duration(queue.submit.max() - queue.submit.min())
    yield (
        f"The latest {len(queue):,} jobs ({days}) were replayed {REPLAYS} times, with submissions "
        "moved by up to a minute. Each was predicted only from what was known at its submission."
    )
    if left_out:
        yield f"Left out: {counted(left_out, 'job')} without cores or a request, or too wide."
    sizes = "; ".join(
        f"{pool.capacity:,.0f} cores" + (f" for {printable(pool.name)}" if pool.name else "")
        for pool in queue.pools
    )
    source = "as given" if savings.is_size_given else "from the history's peak use (--cpus sets it)"
    yield f"The cluster's size is {sizes}, {source}."
    if len(queue.pools) > 1:
        yield "These seem to share no nodes, and were replayed apart."
    yield (
        "This is a model of the scheduler: first come, first served, with EASY backfilling, and "
        "without priorities, limits per user, memory or licences."
    )
    replayed, real = savings.waits["requests"].mean(), savings.real_mean_wait_s
    if math.isnan(real):
        yield "The history has no waits to check the replay against."
        return
    yield (
        f"With the requests, its mean wait is {duration(replayed)}. "
        f"The site's real one was {duration(real)}."
    )
    if max(replayed, real) > _FAR * min(replayed, real) + 60:
        yield "That is far off, so take the changes as a direction, and not as a forecast."


def waste_sentences(savings: Savings) -> Iterator[str]:
    sums = total(savings.waste)
    if sums["timeouts"]:
        tokens = sums["warned_token_hours"]
        licences = f" and {tokens:,.0f} licence token-hours" if tokens > 0 else ""
        yield (
            f"Jobs that timed out used {sums['timeout_core_hours']:,.0f} core-hours. Those for "
            f"which hierrun would have advised a longer limit used "
            f"{sums['warned_core_hours']:,.0f} core-hours{licences}."
        )
    else:
        yield "No job timed out."
    if sums["requested_memory_byte_hours"] > 0:
        share = sums["freed_memory_byte_hours"] / sums["requested_memory_byte_hours"]
        yield f"The advice reserves {abs(share):.0%} {'less' if share >= 0 else 'more'} memory."
    for resource in ADVISED:
        yield from advice_sentences(resource, savings.scores)


def policy_table(savings: Savings) -> Table:
    rows = []
    for policy, name in POLICIES.items():
        means = {key: values.mean() for key, values in savings.figures(policy).items()}
        change = "" if policy == "requests" else _with_spread(*savings.change(policy))
        worst = [duration(means[key]) for key in ("p99_wait_s", "longest_wait_s")]
        slowdown = f"{means['slowdown']:.1f}"
        rows.append([name, duration(means["mean_wait_s"]), change, *worst, slowdown])
    headings = ["planned with", "mean wait", "change (spread)", "worst 1%", "longest", "slowdown"]
    return Table(headings, rows)


def width_table(savings: Savings) -> Table:
    after, changes = savings.by_width("soft"), savings.change_by_width("soft")
    rows = [
        [
            name,
            f"{count:,}",
            duration(before.mean()),
            duration(after[name][1].mean()),
            _with_spread(*changes[name]),
        ]
        for name, (count, before) in savings.by_width("requests").items()
    ]
    return Table(["share of the cores", "jobs", "wait today", "soft", "change (spread)"], rows)


def waste_tables(savings: Savings) -> dict[str, Table]:
    """The solvers and the accounts with the most to save, of those that have anything to."""
    known = {name for name, amount in total(savings.waste).items() if abs(amount) > 0}
    columns = [
        column
        for column in (
            ("timeouts", "timeouts", 1),
            ("warned_timeouts", "longer limit advised", 1),
            ("warned_core_hours", "their core-hours", 1),
            ("warned_token_hours", "their token-hours", 1),
            ("freed_memory_byte_hours", "GB-hours freed", _GB),
        )
        if column[0] in known
    ]
    tables = {}
    for by in ("solver", "account"):
        totals = {n: sums for n, sums in totals_by(savings.waste, by).items() if any(to_save(sums))}
        if totals.keys() - {"unknown"}:
            rows = [
                [printable(name), *(score(sums[key] / unit, ",.0f") for key, _, unit in columns)]
                for name, sums in list(totals.items())[:_ROWS_SHOWN]
            ]
            tables[by] = Table([by, *(heading for _, heading, _ in columns)], rows)
    return tables


def as_json(savings: Savings) -> dict[str, Any]:
    pools = savings.queue.pools
    return {
        "summary": verdict(savings),
        "jobs": len(savings.queue),
        "jobs_left_out": savings.scores.tested - len(savings.queue),
        "replays": REPLAYS,
        "cpus": sum(pool.capacity for pool in pools),
        "cpus_from": "given" if savings.is_size_given else "peak use",
        "pools": [{"name": pool.name or None, "cpus": pool.capacity} for pool in pools],
        "real_mean_wait_s": savings.real_mean_wait_s,
        "little_queue": savings.has_little_queue,
        "soft_rule": asdict(savings.rule),
        "policies": {policy: _policy_json(savings, policy) for policy in POLICIES},
        "killed_by_advice": savings.killed_by_advice,
        "waste": {
            **total(savings.waste),
            **{
                f"by_{by}": [
                    {by: name, **sums} for name, sums in totals_by(savings.waste, by).items()
                ]
                for by in ("solver", "account")
            },
        },
        "notes": list(method_sentences(savings)),
    }


def percent(change: float) -> str:
    return score(change, "+.0%")


def _policy_json(savings: Savings, policy: str) -> dict[str, Any]:
    widths = [
        {"width": name, "jobs": count, **_summary({"mean_wait_s": waits})}
        for name, (count, waits) in savings.by_width(policy).items()
    ]
    return _summary(savings.figures(policy)) | {"by_width": widths}


def _summary(figures: dict[str, Floats]) -> dict[str, Any]:
    """Each figure's mean over the replays, and under `spread` its least and its most."""
    spread = {name: [values.min(), values.max()] for name, values in figures.items()}
    return {name: values.mean() for name, values in figures.items()} | {"spread": spread}


def _with_spread(change: float, least: float, most: float) -> str:
    if math.isnan(change):
        return "-"
    return f"{percent(change)} ({percent(least)} to {percent(most)})"
