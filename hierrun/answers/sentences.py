"""An answer in words. Every time that they name is read from the time to finish."""

import bisect
from typing import TYPE_CHECKING

from hierrun import display
from hierrun.answers.clock import Clock

if TYPE_CHECKING:
    from hierrun.answers.answer import Answer

DEMONSTRATION = "[demonstration]"
# A walltime that is this likely to be hit is not called enough.
DOUBTFUL = 0.2

# A second class within this much probability of the first is named too.
_CLOSE = 0.15
_AT_ONCE_S = 60
_BASES = {
    "deck": "This rests on the deck's size, and on what past decks took.",
    "request_and_recent_jobs": "This rests on the walltime that you request, and your recent jobs.",
    "request": "This rests on the request alone: on what others needed who asked for as much.",
    "recent_jobs": "This rests on your recent jobs.",
    "history": "This rests only on what everybody's jobs took.",
}


def headline(answer: "Answer") -> str:
    """`Most likely 8 to 16 min (78%). Ask for 25 min and 12 GB.`"""
    mark = f" {DEMONSTRATION}" if answer.sample else ""
    return f"{verdict(answer)}{mark}. {advice(answer)}".rstrip()


def verdict(answer: "Answer") -> str:
    """The first sentence, without its full stop: what will become of the job."""
    if answer.has_ended:
        return f"This job has ended. Jobs like it need about {_expected(answer)}"
    if answer.limit_outlook == "killed":
        return _kill(answer)
    if answer.limit_outlook == "restarts":
        return "It may well run to its limit, as your jobs like it have, one after another"
    if answer.elapsed_s is not None:
        return f"About {display.duration(answer.time_to_finish_s - answer.elapsed_s)} left"
    return f"Most likely {_classes(answer) or f'about {_expected(answer)}'}"


def advice(answer: "Answer") -> str:
    """`Ask for 25 min and 12 GB.`, or nothing for a job that it is too late to change."""
    walltime_s = answer.walltime_to_ask_s
    if answer.has_ended:
        return ""
    if answer.elapsed_s is not None:
        if walltime_s and answer.limit_outlook == "killed":
            return f"Have its limit raised to {_walltime(answer, walltime_s)}, if you can."
        return ""
    amounts = [_walltime(answer, walltime_s)] if walltime_s else []
    if answer.recommended_memory_bytes:
        amounts.append(display.size(answer.recommended_memory_bytes, round_up=True))
    if answer.recommended_disk_bytes:
        amounts.append(f"{display.size(answer.recommended_disk_bytes, round_up=True)} of scratch")
    if not amounts:
        return ""
    listed = " and ".join(filter(None, (", ".join(amounts[:-1]), amounts[-1])))
    if answer.limit_outlook == "restarts":
        return f"If it restarts from a checkpoint, ask for {listed}."
    return f"Ask for {listed}."


def details(answer: "Answer") -> str:
    """The expected time and its range, and the chance of being killed."""
    if answer.limit_outlook == "restarts":
        return (
            "If it is meant to finish in one run, those jobs do not show how long it needs: "
            "ask for much longer, and have it write checkpoints."
        )
    return " ".join(filter(None, (_spread(answer), _risk(answer), _overruled(answer))))


def schedule(answer: "Answer", clock: Clock) -> str:
    """`Starts in about 20 min; results by 15:40, at the latest 17:10.`, or as much as holds."""
    wait = answer.predicted_wait_s
    if wait is None or answer.has_ended:
        return ""
    start = "within a minute" if wait <= _AT_ONCE_S else f"in about {display.duration(wait)}"
    if answer.results_by_s is None or answer.results_by_high_s is None:
        return f"Starts {start}."
    likely, latest = clock.after(answer.results_by_s), clock.after(answer.results_by_high_s)
    unless = ", unless it hits its limit" if _may_be_killed(answer) else ""
    return f"Starts {start}; results by {likely}, at the latest {latest}{unless}."


def basis(answer: "Answer") -> str:
    """What the estimate rests on."""
    if answer.basis is None:
        return ""
    if answer.limit_outlook == "killed" and answer.basis != "deck":
        return f"{_BASES[answer.basis]} How far it would run past its limit is a guess."
    return _BASES[answer.basis]


def _kill(answer: "Answer") -> str:
    limit = f"{display.walltime(answer.limit_s)} limit" if answer.limit_s else "limit"
    text = f"It will probably be killed at its {limit}"
    if answer.elapsed_s is not None:
        to_go = (answer.limit_s or 0) - answer.elapsed_s
        when = f"in {display.duration(to_go)}" if to_go > _AT_ONCE_S else "any moment now"
        more = display.duration(answer.time_to_finish_s - answer.elapsed_s)
        return f"{text}, {when}: it needs about {more} more"
    return f"{text}: it needs about {_expected(answer)}" if answer.knows_need else text


def _classes(answer: "Answer") -> str:
    """The likeliest class, any close second, and the class of the expected time.

    It is empty if the likeliest has no upper end: "over 2 min" says little of a job of hours.
    """
    names, chances = zip(*answer.probabilities.items(), strict=True)
    ranked = sorted(range(len(chances)), key=lambda k: -chances[k])
    if ranked[0] == len(names) - 1:
        return ""
    named = {k for k in ranked[:2] if chances[ranked[0]] - chances[k] <= _CLOSE}
    named.add(bisect.bisect_left(answer.edges, answer.time_to_finish_s))
    return ", or ".join(f"{names[k]} ({display.chance(chances[k])})" for k in ranked if k in named)


def _expected(answer: "Answer") -> str:
    """The expected time. Near a walltime it is exact, as rounding could carry it to either side."""
    rounded = display.duration(answer.time_to_finish_s)
    walltimes = filter(None, (answer.walltime_to_ask_s, answer.limit_s))
    is_near = rounded in map(display.duration, walltimes)
    return display.walltime(answer.time_to_finish_s) if is_near else rounded


def _walltime(answer: "Answer", seconds: float) -> str:
    is_floor = (
        (answer.p_hit_advised_limit or 0) > DOUBTFUL
        and seconds == answer.recommended_walltime_s
        and answer.limit_outlook != "restarts"
    )
    return f"{'at least ' if is_floor else ''}{display.walltime(seconds)}"


def _spread(answer: "Answer") -> str:
    low, high = answer.time_to_finish_low_s, answer.time_to_finish_high_s
    if (elapsed := answer.elapsed_s) is not None:
        more = display.duration_range(max(low - elapsed, 0), max(high - elapsed, 0))
        return f"After {display.duration(elapsed)}, nine in ten jobs like this need {more} more."
    if not answer.knows_need:
        return ""
    span = f"Nine in ten jobs like this need {display.duration_range(low, high)}."
    expected = f"about {_expected(answer)}"
    return span if expected in answer.headline() else f"Expect {expected}. {span}"


def _risk(answer: "Answer") -> str:
    if answer.p_hit_limit is None or answer.has_ended:
        return ""
    chance = display.chance(answer.p_hit_limit)
    if answer.limit_outlook is not None:
        return f"The chance of hitting the requested limit is {chance}."
    if (answer.elapsed_s or 0) > (answer.limit_s or float("inf")):
        return "It is past its requested walltime, and has not been stopped."
    return f"The chance of outlasting the request is {chance}; such jobs mostly run on here."


def _overruled(answer: "Answer") -> str:
    """Why the advice in words is not the model's own figure."""
    own = answer.recommended_walltime_s
    if own is None or own == answer.walltime_to_ask_s or not advice(answer):
        return ""
    return (
        f"This older model's own advice, {display.walltime(own)}, would probably cut it short, "
        "so the top of the range is advised."
    )


def _may_be_killed(answer: "Answer") -> bool:
    """Whether a kill is likelier than the one job in twenty that "at the latest" allows for."""
    return answer.limit_outlook is not None and (answer.p_hit_limit or 0) > 0.05
