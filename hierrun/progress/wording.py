"""An outlook as sentences for an analyst, and as fields for a script."""

from collections.abc import Callable
from datetime import UTC, datetime

from hierrun import display, schedulers
from hierrun.progress.outlook import Outlook

# Takes seconds from now, and gives the time of day.
TellTime = Callable[[float], str]

_LAST_TIME = datetime(9999, 1, 1, tzinfo=UTC).timestamp()


def title(outlook: Outlook) -> str:
    """`4242 crash (abaqus): /scratch/crash.sta`."""
    listed = outlook.job.listed
    solver = f"({outlook.solver})" if outlook.solver else ""
    if not listed:
        return f"{outlook.log or ''} {solver}".strip()
    job = " ".join(filter(None, (listed.get("job_id"), listed.get("name"), solver)))
    return f"{job}: {outlook.log}" if outlook.log else job


def headline(outlook: Outlook, tell: TellTime) -> str:
    """How far it is, when it will end, and whether its limit comes first."""
    if outlook.state != "running":
        return "The solver has finished." if outlook.state == "completed" else "The run has failed."
    return " ".join(filter(None, (_done(outlook), _results(outlook, tell), _fate(outlook, tell))))


def notes(outlook: Outlook) -> list[str]:
    by_model = "This is the model's estimate for a job that has run so long."
    return [*outlook.notes, *([by_model] if outlook.basis == "model" else [])]


def extend_command(outlook: Outlook) -> str | None:
    """The scheduler's command that gives the job the time it needs, if it needs any."""
    job, more_s = outlook.job, outlook.needs_more_s
    if not (more_s and job.limit_s and job.scheduler and "job_id" in job.listed):
        return None
    scheduler = schedulers.registered()[job.scheduler]
    return scheduler.extend_command(job.listed["job_id"], job.limit_s + more_s) or None


def fields(outlook: Outlook) -> dict[str, object]:
    left, trail, until_limit_s = outlook.left, outlook.trail, outlook.until_limit_s
    is_on_its_way = left and outlook.state == "running" and not outlook.is_quiet
    return {
        "job_id": outlook.job.listed.get("job_id"),
        "log": outlook.log and str(outlook.log),
        "solver": outlook.solver,
        "state": outlook.state,
        "done_share": outlook.done_share,
        "simulated": trail.simulated[-1] if len(trail) else None,
        "simulated_end": outlook.course.end,
        "remaining_s": left and left.median_s,
        "remaining_low_s": left and left.low_s,
        "remaining_high_s": left and left.high_s,
        "at_most": outlook.at_most,
        "basis": outlook.basis,
        "results_time": _time(outlook.counted_from + left.median_s)
        if left and is_on_its_way
        else None,
        "limit_time": None if until_limit_s is None else _time(outlook.now + until_limit_s),
        "p_hit_limit": outlook.p_hit_limit,
        "will_be_killed": outlook.will_be_killed,
        "needs_more_s": outlook.needs_more_s,
        "extend_command": extend_command(outlook),
        "warnings": outlook.warnings,
        "notes": notes(outlook),
    }


def _done(outlook: Outlook) -> str:
    trail, share, periods = outlook.trail, outlook.done_share, outlook.course.periods
    if share is None:
        return f"It has reached {trail.simulated[-1]:g}." if len(trail) else ""
    # Rounded down, so that 100% is the end.
    percent = f"{int(share * 100 + 1e-9)}%" if share >= 0.01 or not share else "Under 1%"
    if len(periods) > 1:
        return f"{percent} done, in step {trail.step[-1]:.0f} of {max(periods)}."
    return f"{percent} done."


def _results(outlook: Outlook, tell: TellTime) -> str:
    left = outlook.left
    if left is None:
        return "The time left is unknown."
    if not left.median_s:
        return "It is writing its results, or has ended."
    most = "at most " if outlook.at_most else ""
    needs = f"{most}{display.duration(left.median_s)}"
    if outlook.is_quiet:
        spread = display.duration_range(left.low_s, left.high_s)
        return f"If it goes on, it needs {needs} more ({spread})."
    ago_s = outlook.now - outlook.counted_from
    low, likely, high = (tell(max(s - ago_s, 0)) for s in (left.low_s, left.median_s, left.high_s))
    day = likely.rpartition(" ")[0]
    if low.startswith(day) and high.startswith(day):
        low, high = (each.removeprefix(f"{day} ") for each in (low, high))
    spread = "" if low == high else f" ({low} to {high})"
    if outlook.at_most:
        return f"Results {_at(likely, 'by about')}{spread}, sooner if it converges: {needs} to go."
    return f"Results {_at(likely, 'at about')}{spread}: {needs} to go."


def _fate(outlook: Outlook, tell: TellTime) -> str:
    until_limit_s, more_s = outlook.until_limit_s, outlook.needs_more_s
    if until_limit_s is None:
        return ""
    if until_limit_s < 0:
        return f"By this listing, its limit passed {display.duration(-until_limit_s)} ago."
    # Times of day are rounded up, and this one must not be.
    limit = _at(tell(until_limit_s - 59))
    if outlook.left is None:
        return f"Its limit is {limit}."
    if not more_s:
        return f"That is within its limit, {limit}."
    needs = f"it needs {display.walltime(more_s)} more to be safe"
    if not outlook.will_be_killed:
        return f"It may be killed {limit} ({display.chance(outlook.p_hit_limit or 0)}); {needs}."
    start = "Unless it converges, it" if outlook.at_most else "It"
    return f"{start} will be killed {limit}; {needs}."


def _at(time: str, word: str = "at") -> str:
    """`at 01:00`, or `tomorrow at 01:00`."""
    day, _, hour = time.rpartition(" ")
    return f"{day} {word} {hour}".strip()


def _time(seconds: float) -> datetime:
    return datetime.fromtimestamp(int(min(seconds, _LAST_TIME)), UTC)
