import numpy as np
import pytest
from scipy.signal import lfilter

from hierrun.traffic.period import current_period


def samples_in_period(values):
    period = current_period(np.asarray(values, float))
    return period and period.samples


@pytest.mark.parametrize("period", [2, 3, 7, 20, 61, 250])
@pytest.mark.parametrize("noise", [0, 0.3])
def test_bursts(bursts, period, noise):
    assert samples_in_period(bursts(period, 20, noise)) == period


def test_a_harmonic_that_tops_the_spectrum_is_not_the_period():
    turns = 2 * np.pi * np.arange(600) / 30
    values = 3 + 0.7 * np.sin(turns) + np.sin(3 * turns)
    assert np.argmax(np.abs(np.fft.rfft(values - 3))) == 600 / 10
    assert samples_in_period(values) == 30


def test_a_fast_beat_inside_the_cycle_is_not_the_period():
    cycle = [9, 2] * 8 + [0]
    noise = np.random.default_rng(0).random(17 * 20)
    assert samples_in_period(cycle * 20 + noise) == 17


def test_a_period_that_is_no_whole_number_of_samples():
    fine = np.arange(2100) % 105 < 35
    assert samples_in_period(fine.reshape(-1, 10).mean(axis=1)) in (10, 11)


def test_narrow_bursts_that_come_early_or_late():
    values = np.zeros(900)
    values[np.random.default_rng(0).normal(60, 2, 14).cumsum().astype(int)] = 1
    assert samples_in_period(values) == pytest.approx(60, abs=2)


def test_a_trend_a_huge_spike_and_gaps_do_not_hide_it(bursts):
    values = bursts() + 5.0 * np.arange(300)
    values[10], values[100:130] = 1e6, np.nan
    assert samples_in_period(values) == 20


def test_a_new_phase_is_noticed_within_six_of_its_periods(bursts):
    assert samples_in_period(np.append(bursts(20, 30), bursts(33, 6))) == 33


@pytest.mark.parametrize(
    "make",
    [
        lambda random: random.normal(10, 1, 400),
        lambda random: 50 + lfilter([1], [1, -0.9], random.normal(size=400)),
        lambda random: 200 + random.normal(size=400).cumsum(),
        lambda random: random.lognormal(0, 2, 400),
        lambda random: random.random(400) < 0.03,
        lambda random: 5 * (np.arange(400) > 280) + random.random(400),
    ],
    ids=["white", "red", "walk", "heavy tail", "lone spikes", "step"],
)
def test_noise_seldom_seems_periodic(make):
    found = [samples_in_period(make(np.random.default_rng(seed))) for seed in range(20)]
    assert found.count(None) >= 19


@pytest.mark.parametrize("values", [np.zeros(99), np.full(99, 0.1), np.full(99, np.nan), range(99)])
def test_flat_empty_and_rising_series_have_none(values):
    assert samples_in_period(values) is None
