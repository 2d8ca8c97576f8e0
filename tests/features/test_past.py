import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hierrun.features.facts import Facts
from hierrun.features.past import Past
from hierrun.features.sampling import draw
from hierrun.jobs.solvers import every_parameter, load_solvers
from tests.histories import site_history

small = st.integers(0, 12).map(float)


@given(st.lists(st.tuples(st.sampled_from([1.0, 2.0, np.nan]), small, small), max_size=25))
def test_look_ups_equal_a_plain_scan(jobs):
    user, submit, runtime = np.array(jobs).reshape(-1, 3).T.copy()
    end = submit + runtime
    facts = Facts(len(jobs), {"user": user, "submit_time": submit, "end_time": end})
    past = Past(facts)
    found = past.before(facts, ("user",), "end_time", 3)
    for row in range(len(jobs)):
        earlier = sorted(end[(user == user[row]) & (end < submit[row])], reverse=True)
        assert found.count[row] == len(earlier)
        expected = [*earlier, np.nan, np.nan, np.nan][:3]
        assert past.values("end_time", found.rows[row]) == pytest.approx(expected, nan_ok=True)


def test_round_numbers_in_a_key_are_told_apart():
    cores, hours = np.meshgrid([np.nan, *2.0 ** np.arange(40)], np.arange(200.0))
    same = np.zeros(cores.size)
    columns = {"cpus": cores.ravel(), "hours": hours.ravel(), "end_time": same, "submit_time": same}
    facts = Facts(cores.size, columns)
    found = Past(facts).before(facts.having(submit_time=same + 1), ("hours", "cpus"), "end_time", 2)
    assert found.rows.tolist() == [[row, -1] for row in range(cores.size)]


def test_records_and_tables_give_the_same_facts():
    jobs, parameters = site_history(20, solvers=["nastran"]), every_parameter(load_solvers())
    records = [row.dropna().to_dict() for _, row in jobs.iterrows()]
    table, listed = Facts.of(jobs, parameters), Facts.of_records(records, parameters)
    assert table.columns.keys() == listed.columns.keys()
    for name in table.columns:
        assert np.array_equal(table[name], listed[name])


def test_a_long_history_is_thinned_from_its_old_end():
    history = Facts(100_000, {"end_time": np.arange(100_000.0)})
    sample = draw(history, np.ones(100_000, dtype=bool), "end_time", 30_000, seed=0)
    ends = sample.jobs["end_time"]
    assert len(ends) == pytest.approx(30_000, rel=0.03)
    assert (ends >= 99_000).sum() == 1000
    assert (ends < 1000).sum() < 200
    assert ends[sample.held_out].min() > ends[~sample.held_out].max()
