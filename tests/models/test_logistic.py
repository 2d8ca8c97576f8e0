import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special

from hierrun.models.logistic import expit, logit

pytestmark = pytest.mark.filterwarnings("error")


@given(st.lists(st.floats()))
def test_expit_is_scipys(values):
    values = np.array([*values, -np.inf, -800, 0, 800, np.inf])
    np.testing.assert_allclose(expit(values), special.expit(values), rtol=1e-14, atol=1e-300)


@given(st.lists(st.floats(0, 1)))
def test_logit_is_scipys(values):
    values = np.array([*values, -1, 0, 0.5, 1, 2, np.nan])
    np.testing.assert_allclose(logit(values), special.logit(values), rtol=1e-14, atol=1e-15)
