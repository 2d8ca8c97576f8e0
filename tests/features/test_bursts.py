import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hierrun.features.encoder import Encoder
from hierrun.features.facts import REQUEST, Facts
from hierrun.features.past import BURST_S, Past
from hierrun.features.sampling import independent_jobs
from hierrun.jobs.quantities import RUNTIME

DAY = 86_400.0
FIELDS = (REQUEST, "user", "submit_time")


def one_users_jobs(submitted, runtimes):
    same = np.ones(len(submitted))
    times = {"submit_time": submitted, "end_time": submitted + runtimes, "runtime_s": runtimes}
    return Facts(len(same), {"user": same, REQUEST: DAY * same, **times})


def days_then_an_array():
    """A job of an hour on each of 30 days, then 500 of about a minute at once."""
    submitted = np.append(DAY * np.arange(30), np.full(500, 30 * DAY))
    return one_users_jobs(submitted, np.append(np.full(30, 3600), 60 + np.arange(500) % 47))


@given(st.lists(st.tuples(st.sampled_from([1.0, 2.0]), st.integers(0, 8)), min_size=1, max_size=20))
def test_bursts_equal_a_plain_count(jobs):
    user, steps = np.array(jobs).T.copy()
    times = steps * BURST_S / 3
    past = Past(Facts(len(jobs), {"user": user, "submit_time": times, "end_time": times + 1}))
    before = times[:, None] - times
    counts = ((user[:, None] == user) & (before >= 0) & (before <= BURST_S)).sum(axis=1)
    assert np.exp(past.log_bursts(("user",))[:-1]) == pytest.approx(counts)


def test_an_array_does_not_bury_its_owners_other_jobs():
    job = one_users_jobs(np.array([31 * DAY]), np.array([np.nan]))
    evidence = Encoder(RUNTIME, FIELDS, None).evidence(job, Past(days_then_an_array()))
    assert evidence.neighbours[evidence.lead].share_above(np.log([[1800.0]]))[0, 0] > 0.5


def test_an_array_is_worth_a_few_jobs():
    assert independent_jobs(days_then_an_array()) == 35


def test_the_trees_start_from_precedents_only_if_they_are_alike():
    tests = one_users_jobs(DAY * np.arange(2), np.full(2, 60.0)).having(
        **{REQUEST: np.full(2, 300)}
    )
    jobs = one_users_jobs(np.full(2, 3 * DAY), np.full(2, np.nan))
    jobs = jobs.having(**{REQUEST: np.array([300, 2 * DAY])})
    again, full_run = Encoder(RUNTIME, FIELDS, None).evidence(jobs, Past(tests)).lead_strength[:, 0]
    assert full_run < 0.1 < 0.9 < again
