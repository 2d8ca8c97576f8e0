import numpy as np
import pandas as pd
import pytest

from benchmarks.scaling import foretold
from hierrun.models.scaling import Scaling


def test_the_serial_part_is_found_though_larger_models_get_more_cores():
    random = np.random.default_rng(0)
    size = random.uniform(0, 5, 1000)
    cores = 2 ** np.round(size + random.normal(1, 0.8, 1000)).clip(0, 7)
    seconds = np.exp(1.2 * size + random.normal(0, 0.2, 1000)) * (1 / cores + 1 / 20)
    assert Scaling.fit(cores, seconds, size[:, None]).knee == pytest.approx(20, rel=0.25)
    assert Scaling.fit(cores, seconds).knee < 1


def test_nothing_is_learnt_where_the_size_alone_sets_the_cores():
    cores = np.array([1.0, 2, 4, 8, 16])
    assert Scaling.fit(cores, 100 * cores, np.log(cores)[:, None]) is None
    assert Scaling.fit(cores, 100 * cores, groups=np.arange(5)) is None


def test_the_range_widens_beyond_the_runs():
    cores = np.array([4.0, 8, 16])
    scaling = Scaling.fit(cores, 1000 / cores + 10)
    widths = [sum(scaling.doubt(count, 8)) for count in (8, 16, 32, 64)]
    assert widths[0] == 0 < 2 * widths[1] < widths[2] < widths[3]


def test_three_measured_runs_bound_the_rest_of_their_series(public_data):
    found = foretold(pd.read_csv(public_data / "runs/series/openfoam-drivaer-scaling.csv"))
    assert found["took"].between(found["low"], found["high"]).mean() >= 0.8
    assert (found["high"] / found["low"]).median() < 4
