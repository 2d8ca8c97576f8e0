import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hierrun.study.schedule import Allowance, play


def test_a_job_waits_until_enough_tokens_have_come_back():
    first, last = play(np.array([[10.0, 4, 1, 1]]), np.array([5.0, 5, 8, 2]), Allowance(tokens=10))
    assert (first.median, last.median) == (4, 11)


@given(
    st.lists(st.tuples(st.floats(1, 100), st.integers(1, 10)), min_size=1, max_size=20),
    st.integers(1, 8),
    st.integers(10, 40),
)
def test_no_limit_is_ever_exceeded(jobs, at_once, pool):
    times, tokens = np.array(jobs).T
    _, span = play(times[None], tokens, Allowance(at_once, pool))
    least = max(times.max(), times.sum() / at_once, times @ tokens / pool)
    assert np.clip(span.median, least, times.sum()) == pytest.approx(span.median)
