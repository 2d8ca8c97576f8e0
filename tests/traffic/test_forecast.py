import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from hierrun.traffic import methods, scores
from hierrun.traffic.limits import MAX_REPLAYED_PERIODS
from hierrun.traffic.methods import MEMBERS, Blend
from hierrun.traffic.outlook import ForecastOptions, forecast_series
from hierrun.traffic.replay import Forecast, Replay
from hierrun.traffic.series import Series, quiet_level, stretched


def replayed(values, **options):
    replay = Replay(**options)
    replay.advance(values)
    return replay.forecasts


def test_the_future_cannot_change_a_forecast(bursts):
    values = bursts()
    altered = np.append(values[:170], 9 * bursts(13, 10))
    before = [forecast for forecast in replayed(values) if forecast.start <= 170]
    assert len(before) > 8
    for one, other in zip(before, replayed(altered), strict=False):
        assert (one.start, one.quiet_level) == (other.start, other.quiet_level)
        np.testing.assert_equal(one.by_method, other.by_method)


def test_arriving_in_pieces_is_the_same_as_a_replay(bursts):
    values, live = bursts(), Replay()
    for length in [*range(40, 300, 37), 300]:
        live.advance(values[:length])
        live.next_period(values[:length])
    np.testing.assert_equal(
        [forecast.default for forecast in live.forecasts],
        [forecast.default for forecast in replayed(values)],
    )


def test_the_default_beats_both_baselines_on_noisy_bursts(bursts):
    mse = forecast_series(Series("node", bursts(20, 30, noise=1))).mse
    assert mse["default"] < 0.8 * mse["last_period"] < 0.8 * mse["arima"]


def test_the_default_follows_whichever_method_has_been_best():
    blend, actual = Blend(), np.ones(4)
    for best in ("arima", "ridge"):
        for _ in range(5):
            blend.learn({name: actual + (name != best) for name in MEMBERS}, actual)
        assert blend.weights[best] > 0.9


def test_it_recovers_from_a_stall_that_shifts_the_phase(bursts):
    values = np.concatenate([bursts(), np.zeros(7), bursts(seed=1)[:40]])
    ahead = forecast_series(Series("node", values)).ahead.default
    np.testing.assert_allclose(ahead, bursts(cycles=1), atol=250)


def test_quiet_windows_are_where_the_bursts_are_not(bursts):
    # Samples 0 to 6 of each 20 are busy, and sample n ends at 100 + n / 2 seconds.
    outlook = forecast_series(Series("node", bursts(), interval_s=0.5, start_s=100))
    assert outlook.period_s == 10
    assert outlook.quiet_windows_s == [(253, 259.5)]
    assert outlook.quiet_record.really_quiet == outlook.quiet_record.predicted >= 10


def test_a_window_that_turned_out_busy_counts_against_the_record():
    forecast = Forecast(0, None, {"default": np.array([0, 0, 9, 0, 9, 0.0])}, quiet_level=2)
    record = scores.quiet_record([forecast], np.array([1, 2, 9, 5, 9, np.nan]))
    assert record == scores.QuietRecord(predicted=2, really_quiet=1, time_share=2 / 3, chance=0.4)


def test_the_quiet_level_does_not_depend_on_how_rare_bursts_are():
    assert quiet_level(np.array([80.0] + [0] * 99)) == quiet_level(np.array([80.0, 0])) == 40


def test_missing_samples_are_filled_for_forecasts_and_left_out_of_scores(bursts):
    values = bursts(noise=0)
    values[200:245] = np.nan
    outlook = forecast_series(Series("node", values), ForecastOptions(period_s=20))
    assert outlook.mse["last_period"] == 0
    assert len(outlook.scored) == 13 - 2


def test_a_long_series_is_replayed_only_at_its_end(bursts):
    assert len(replayed(np.ones(15_000), period=3)) == MAX_REPLAYED_PERIODS + 1


def test_arima_agrees_with_maximum_likelihood():
    from statsmodels.tsa.arima.model import ARIMA

    values = 50 + np.random.default_rng(0).normal(size=200)
    expected = ARIMA(values, order=(3, 1, 0)).fit().forecast(40)
    np.testing.assert_allclose(methods.arima(values, 40), expected, atol=0.05)


_TRAFFIC = st.sampled_from([0, 1, 1e30, np.nan]) | st.floats(0, 1e12)


@settings(max_examples=settings().max_examples // 2)
@given(arrays(float, st.integers(32, 70), elements=_TRAFFIC), st.none() | st.integers(2, 10))
def test_forecasts_are_always_finite_and_never_negative(values, period):
    for forecast in replayed(values, period=period):
        ahead = np.array(list(forecast.by_method.values()))
        assert np.all(np.isfinite(ahead) & (ahead >= 0))
        assert np.isfinite(forecast.quiet_level)


_CURVES = arrays(float, st.integers(1, 12), elements=st.integers(0, 100))


@given(_CURVES, _CURVES)
def test_dtw_equals_the_textbook_recurrence(first, second):
    table = np.full((len(first) + 1, len(second) + 1), np.inf)
    table[0, 0] = 0
    for i, j in np.ndindex(len(first), len(second)):
        cheapest = min(table[i, j], table[i + 1, j], table[i, j + 1])
        table[i + 1, j + 1] = abs(first[i] - second[j]) + cheapest
    assert scores.dtw_distance(first, second) == table[-1, -1]


@given(_CURVES, st.integers(1, 30))
def test_stretching_keeps_the_mean(values, length):
    assert stretched(values, length).mean() == pytest.approx(values.mean())
