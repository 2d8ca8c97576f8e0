"""The estimate, on the shapes of trail where a straight line fails."""

import numpy as np
import pytest

from hierrun.progress.estimate import time_left
from hierrun.progress.time_left import TimeLeft
from hierrun.progress.trail import Trail
from hierrun.solvers.trail import Course, Row

EVEN = np.ones(200)


def errors(steps, costs, cut=80):
    """Those of the estimate and of a straight line, as shares of the time really left."""
    simulated, clock = np.cumsum([0, *steps]), np.cumsum([0, *costs])
    rows = [Row(simulated[n], clock[n], n) for n in range(cut + 1)]
    estimate = time_left(Trail.of(rows), Course(simulated[-1])).median_s
    line = clock[cut] * (simulated[-1] / simulated[cut] - 1)
    return abs(np.array([estimate, line]) / (clock[-1] - clock[cut]) - 1)


SHAPES = {
    "a slow start": (EVEN, np.r_[[300] * 5, 30 * EVEN[5:]]),
    "a shrinking step": (np.linspace(1, 0.4, 200), 30 * EVEN),
    "a step that fell once": (np.r_[EVEN[:60], 0.3 * EVEN[60:]], 30 * EVEN),
    "a growing step": (np.minimum(1.1 ** np.arange(200), 50), 30 * EVEN),
    "a night's suspension": (EVEN, np.r_[30 * EVEN[:70], 30_000, 30 * EVEN[71:]]),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_it_beats_a_straight_line(shape):
    own, line = errors(*SHAPES[shape])
    assert own < 0.7 * line


def test_a_step_that_comes_and_goes_is_taken_at_its_mean():
    assert errors(np.tile([1] * 10 + [0.2] * 10, 10), 30 * EVEN)[0] < 0.1


def test_the_range_narrows_as_the_run_goes_on():
    rows = [Row(n, 60 * n, n) for n in range(100)]
    scales = [time_left(Trail.of(rows[:done]), Course(100)).scale for done in (2, 10, 50)]
    assert scales == sorted(set(scales), reverse=True)


def test_the_prior_weighs_most_at_the_start():
    prior, rows = TimeLeft(3000, 0.3), [Row(n, 60 * n, n) for n in range(100)]
    early, later = (time_left(Trail.of(rows[:done]), Course(100)) for done in (2, 20))
    assert early.with_prior(prior).median_s < (3000 * early.median_s) ** 0.5
    assert later.with_prior(prior).median_s == pytest.approx(later.median_s, rel=0.1)


def test_a_prior_that_the_trail_refutes_counts_for_little():
    left = TimeLeft(114 * 3600, 0.2).with_prior(TimeLeft(2 * 3600, 0.1))
    assert left.median_s == pytest.approx(114 * 3600, rel=0.05)


def test_the_range_and_the_chances_agree():
    left = TimeLeft(1000, 0.2)
    chances = [left.chance_over(seconds) for seconds in (0, left.low_s, 1000, left.high_s)]
    assert chances == pytest.approx([1, 0.95, 0.5, 0.05])
