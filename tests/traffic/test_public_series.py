"""Measured traffic. docs/traffic.md credits it, and the benchmark covers all 32 nodes."""

import numpy as np
import pytest

from hierrun.traffic import scores
from hierrun.traffic.outlook import forecast_series
from hierrun.traffic.period import current_period
from hierrun.traffic.reading import Selection, read_table
from hierrun.traffic.replay import Replay

STEADY_S = (500, 1059)


@pytest.fixture(scope="module")
def nodes(public_data):
    return read_table(public_data / "network/hpc-32node-bytes-sent.csv")


@pytest.mark.parametrize("between_s", [STEADY_S, None])
def test_every_node_repeats_every_17_s(nodes, between_s):
    series = [nodes.series(Selection(node, between_s)) for node in nodes.columns]
    assert [current_period(each.values).samples for each in series] == [17] * 32


def test_the_defaults_margins_in_the_steady_phase(nodes):
    some = list(nodes.columns)[::8]
    errors = [forecast_series(nodes.series(Selection(node, STEADY_S))).mse for node in some]
    mse = {method: np.mean([each[method] for each in errors]) for method in errors[0]}
    assert mse["default"] <= 0.85 * mse["last_period"]
    assert mse["default"] <= 0.6 * mse["arima"]


def test_it_follows_the_changes_of_phase(nodes):
    values, replay = nodes.series(Selection("node05")).values, Replay()
    replay.advance(values)

    def made(first, last):
        return [each for each in replay.forecasts if first <= each.start <= last]

    assert not any(each.period for each in made(0, 495))
    assert {each.period.samples for each in made(650, 1315)} == {17}
    for phase in (made(650, 1040), made(1060, 1298)):
        default, *baselines = (scores.mean_squared_error(phase, values, m) for m in replay.methods)
        assert default < min(baselines)


@pytest.mark.parametrize(
    ("file", "column", "period_s"),
    [
        ("lammps-2rank-bytes-sent.csv", "rank0_bytes", 2.9),
        ("ftio-ior-384rank-io.csv", "write_mb", 10.2),
        ("ftio-ior-384rank-io.csv", "read_mb", 10.2),
        ("ftio-8rank-io.csv", "write_mb", 1.85),
        ("nab-iio_network_in.csv", "value", None),
        ("nab-ec2_network_in_5abac7.csv", "value", None),
    ],
)
def test_periods_of_other_series(public_data, file, column, period_s):
    series = read_table(public_data / "network" / file).series(Selection(column))
    period = current_period(series.values)
    expected = period_s and pytest.approx(period_s, rel=0.04)
    assert (period and series.seconds(period.samples)) == expected
