import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from hierrun.solvers import time_step
from hierrun.solvers.deck import Shape
from hierrun.solvers.numbers import evaluate, real


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("7.85-9", 7.85e-9),
        ("2.+5", 2e5),
        ("1.5D3", 1500),
        (" -.5 ", -0.5),
        ("", None),
        ("nan", None),
    ],
)
def test_real(text, value):
    assert real(text) == value


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("2 * (a + 1) ** 2", 32),
        ("sqrt(a + 1) - max(1, 2)", 0),
        ("9 ** 9 ** 9 ** 9", None),
        ("1 / 0", None),
        ("__import__('os').getpid()", None),
        ("a.real", None),
        ("-" * 900 + "b", None),
    ],
    ids=range(7),
)
def test_evaluate(text, value):
    assert evaluate(text, {"a": 3.0}) == value


BASE = [(0, 0, 0), (8, 0, 0), (8, 6, 0), (0, 6, 0)]
TOP = [(x, y, 1) for x, y, _ in BASE]


@pytest.mark.parametrize(
    ("shape", "corners", "length"),
    [
        (Shape.LINE, BASE[:2], 8),
        (Shape.TRIANGLE, BASE[:3], 4.8),
        (Shape.QUAD, BASE, 6),
        (Shape.TETRA, [*BASE[:3], (6, 2, 1)], 1),
        (Shape.PYRAMID, [*BASE, (4, 3, 1)], 1),
        (Shape.WEDGE, BASE[:3] + TOP[:3], 1),
        (Shape.BRICK, BASE + TOP, 1),
    ],
)
@given(turn=st.tuples(*[st.floats(-3, 3)] * 3))
def test_an_element_is_as_thin_wherever_it_lies(shape, corners, length, turn):
    placed = Rotation.from_rotvec(turn).apply(corners) + 100
    assert time_step.thinnest(shape, np.array([placed, 2 * placed])) == pytest.approx(length)


def test_the_element_sample_is_bounded_and_keeps_every_group(monkeypatch):
    monkeypatch.setattr(time_step, "MAX_MEASURED_ELEMENTS", 100)
    sample = time_step.ElementSample()
    sample.add("small", ["x"])
    for _ in range(20):
        sample.add("large", ["y"] * 500)
    assert sample.groups["small"] == ["x"]
    assert 40 < len(sample.groups["large"]) <= 101
