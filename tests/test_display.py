import pytest
from hypothesis import given
from hypothesis import strategies as st

from hierrun import display


@pytest.mark.parametrize(
    ("seconds", "text"),
    [
        (0.423, "0.42 s"),
        (9.99, "10 s"),
        (90, "90 s"),
        (960, "16 min"),
        (9000, "2.5 h"),
        (1e6, "12 d"),
    ],
)
def test_duration(seconds, text):
    assert display.duration(seconds) == text


def test_class_names():
    names = ["up to 45 s", "45 s to 8 min", "8 to 16 min", "over 16 min"]
    assert display.class_names([45, 480, 960]) == names


@given(st.lists(st.integers(1, 10**7), max_size=15, unique=True))
def test_no_two_classes_share_a_name(edges):
    assert len(set(display.class_names(sorted(edges)))) == len(edges) + 1
