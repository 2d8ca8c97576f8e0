import pandas as pd
import pytest

from hierrun.features.facts import Facts
from hierrun.features.merging import updated
from hierrun.jobs.frames import conform
from tests.histories import START


def facts(*runtimes, ids=None):
    """Jobs of one second. A negative runtime is that of a job which is still running."""
    states = ["running" if runtime < 0 else "completed" for runtime in runtimes]
    table = {"job_id": ids, "runtime_s": map(abs, runtimes), "state": states, "submit_time": START}
    return Facts.of(conform(pd.DataFrame(table)), {})


@pytest.mark.parametrize(
    ("old", "fresh", "kept"),
    [
        ((10, 20), (30,), [10, 20, 30]),
        ((10, 10, 20), (10, 20, 30), [10, 10, 20, 30]),
        ((10, -5, -5), (10, 40), [0, 10, 40]),
        ((10,), (-5,), [10]),
    ],
)
def test_jobs_without_ids_that_share_a_second_are_each_kept_once(old, fresh, kept):
    runtimes = updated(facts(*old), facts(*fresh))["runtime_s"]
    assert sorted(pd.Series(runtimes).fillna(0)) == kept


def test_a_fresh_record_replaces_the_old_unless_only_that_has_ended():
    merged = updated(facts(10, -5, 30, ids=["1", "2", "3"]), facts(11, 20, -5, ids=["1", "2", "3"]))
    assert sorted(merged["runtime_s"]) == [11, 20, 30]
