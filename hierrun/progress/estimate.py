"""From a trail to the time left: the cycles still to come, times what a cycle costs.

The two are judged apart. A change in the time step comes from the model, and tends to last. A
change in the cost of a cycle mostly comes from the machine, and tends to pass.
"""

import math

import numpy as np

from hierrun.models.arrays import Floats
from hierrun.progress.time_left import TimeLeft
from hierrun.progress.trail import Trail
from hierrun.solvers.trail import Course

_STRETCHES = 10
# A drift in the time step, as a logarithm for each stretch, is taken to go on for so many more.
_DRIFT_STRETCHES, _STEEPEST_DRIFT = 2, 0.25
# The latest shares of the work by which a cycle is priced, with their weights. Neither has the
# start-up in it.
_PRICED_BY = ((0.8, 2 / 3), (0.25, 1 / 3))
_CLOCK_TICK_S = 1
_PAUSE_S, _PAUSE_COST = 600, 20
_COLLAPSE, _COLLAPSE_ROWS = 10, 4
_WIDEST_SCALE = 1.0


def time_left(trail: Trail, course: Course) -> TimeLeft | None:
    """Counted from the latest row. None while the trail is too short to show a pace."""
    if not course.end or not trail.has_clock:
        return None
    position, to_go, later_steps = _whereabouts(trail, course)
    # Rounding leaves a sliver of the last increment.
    if to_go <= np.fmax(trail.time_step[-1] / 100, 0) and not later_steps:
        return TimeLeft(0, 0)
    work, clock_s = trail.work - trail.work[0], _without_pause(trail.clock_s, trail.work)
    if work[-1] <= 0 or clock_s[-1] <= 0 or position[-1] <= position[0]:
        return None
    own = slice(len(work) - len(position), None)
    cycles, unrest = _cycles_per_unit(position, work[own])
    if (collapsed := collapsed_step(trail)) and 1 / collapsed > cycles:
        # It may recover, or stay as it is.
        unrest += math.log(1 / collapsed / cycles) / 2
        cycles = math.sqrt(cycles / collapsed)
    in_this_step = cycles * to_go
    # For want of better, a later step takes as much work as the others did on average.
    steps_seen = trail.step[-1] - trail.step[0] + 1
    in_later_steps = later_steps * (work[-1] + in_this_step) / steps_seen
    to_come = in_this_step + in_later_steps
    cost_s, cost_unrest = _cost_of_cycle(work, clock_s)
    reach = math.log1p(to_come / work[-1])
    # What the trail cannot show, then its unrest, its few rows, its coarse clock, and later steps.
    doubts = (
        0.18 + 0.07 * reach if course.is_implicit else 0.07,
        0.025 * reach**1.5,
        0.3 * unrest,
        0.3 * cost_unrest,
        0.4 / (len(position) - 1),
        _CLOCK_TICK_S / clock_s[-1] / 3,
        0.4 * in_later_steps / to_come,
    )
    return TimeLeft(float(to_come * cost_s), min(math.hypot(*doubts), _WIDEST_SCALE))


def collapsed_step(trail: Trail) -> float | None:
    """The time step, if for several rows it has been a small fraction of `usual_step`."""
    latest = trail.time_step[-_COLLAPSE_ROWS:]
    if len(trail) <= _COLLAPSE_ROWS or not (latest > 0).all():
        return None
    if trail.step[-_COLLAPSE_ROWS] != trail.step[-1] or latest[-1] > 1.2 * latest.min():
        return None
    return float(latest[-1]) if np.median(latest) * _COLLAPSE < usual_step(trail) else None


def usual_step(trail: Trail) -> float:
    """The time step with which the run, or its present load step, got half as far as it is."""
    known = (trail.step == trail.step[-1]) & (trail.time_step > 0)
    simulated, steps = trail.simulated[known], trail.time_step[known]
    return float(steps[np.searchsorted(simulated, (simulated[0] + simulated[-1]) / 2)])


def _whereabouts(trail: Trail, course: Course) -> tuple[Floats, float, int]:
    """The latest rows' times within their step, what is left of it, and how many steps follow."""
    step = int(trail.step[-1])
    if step not in course.periods:
        return trail.simulated, (course.end or 0) - trail.simulated[-1], 0
    position = trail.step_time[trail.step == step]
    if len(position) < len(trail):
        position = np.insert(position, 0, 0)  # The last row of the step before is its start.
    later_steps = sum(number > step for number in course.periods)
    to_go = max(course.periods[step] - position[-1], 0)
    return np.maximum.accumulate(position), to_go, later_steps


def _without_pause(clock_s: Floats, work: Floats) -> Floats:
    """The clock from 0, less the longest wait if the job must have been suspended in it."""
    waits, done = np.diff(clock_s), np.maximum(np.diff(work), 1)
    if len(waits) > 2 and waits.max() > _PAUSE_S:
        at = waits.argmax()
        usual_s = done[at] * (waits.sum() - waits[at]) / (done.sum() - done[at])
        if waits[at] > _PAUSE_COST * usual_s:
            waits[at] = usual_s
    return np.insert(waits.cumsum(), 0, 0)


def _cycles_per_unit(position: Floats, work: Floats) -> tuple[float, float]:
    """The cycles that a unit of simulated time will take, and how much that has lately varied.

    A time step that has moved one way stays where it is, or moves on. One that has gone up and
    down returns to its mean.
    """
    gained, done = _stretches(position, work)
    # A stretch of cutbacks gains nothing, and counts as the slowest of the others.
    rates = np.log(done / np.maximum(gained, gained[gained > 0].min()))
    mean, moves = math.log(done.sum() / gained.sum()), np.diff(rates)
    if len(moves) < 2:
        return math.exp(mean), float(np.ptp(rates))
    one_way = (moves.sum() / max(abs(moves).sum(), 1e-9)) ** 2
    # The lesser of the last two moves, or none if they disagree.
    drift = np.median([0, *moves[-2:]]).clip(-_STEEPEST_DRIFT, _STEEPEST_DRIFT)
    ahead = mean + one_way * (rates[-1] - mean + _DRIFT_STRETCHES * drift)
    return math.exp(ahead), float(np.sqrt(np.mean((rates[len(rates) // 2 :] - ahead) ** 2)))


def _cost_of_cycle(work: Floats, clock_s: Floats) -> tuple[float, float]:
    """The seconds that a cycle will take, and by how much the ways to price it differ."""
    costs = []
    for share, _ in _PRICED_BY:
        # A coarse clock must have ticked a few times since.
        before = (work <= work[-1] * (1 - share)) & (clock_s <= clock_s[-1] - 5 * _CLOCK_TICK_S)
        first = np.flatnonzero(before).max(initial=0)
        costs.append(math.log((clock_s[-1] - clock_s[first]) / (work[-1] - work[first])))
    weights = [weight for _, weight in _PRICED_BY]
    return math.exp(np.dot(costs, weights)), float(np.ptp(costs))


def _stretches(position: Floats, work: Floats) -> tuple[Floats, Floats]:
    """The simulated time gained, and the work done, in stretches of about equal work."""
    marks = np.searchsorted(work, np.linspace(work[0], work[-1], _STRETCHES + 1))
    marks[-1] = len(work) - 1
    marks = np.unique(marks)
    return np.diff(position[marks]), np.maximum(np.diff(work[marks]), 1)
