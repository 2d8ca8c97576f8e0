"""The constants that features are computed with.

A bundle stores the values that it was trained with, so changing a default here changes only the
models that are trained afterwards.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

from hierrun.features.facts import MEMORY, REQUEST

_DAY = 86_400

# What a difference in an amount takes off a past job's log weight: so much for any difference, and
# so much for each factor of e.
Penalty = tuple[float, float]


@dataclass(frozen=True)
class Tuning:
    """For runtime and resources."""

    # A past job's weight is multiplied by this if it differs in the field.
    other_label: Mapping[str, float] = field(
        default_factory=lambda: {
            "application": 0.3,
            "queue": 0.3,
            MEMORY: 0.3,
            "solver": 0.1,
            "stem": 0.2,
            "name": 0.5,
            "workdir": 0.5,
        }
    )
    other_amount: Mapping[str, Penalty] = field(
        default_factory=lambda: {REQUEST: (1.0, 1.5), "cpus": (0.7, 0.7)}
    )
    # A job that asks for more than its predecessor tends to use most of the difference. The powers
    # of the requests' ratio that scale a past value, and a lower bound.
    request_elasticity: float = 0.7
    bound_elasticity: float = 0.3
    # Jobs that were in flight when a history stopped are evidence for this long.
    fresh_s: float = _DAY
    # Where each job's knots lie: as shares of its request, as log distances from its size's trend,
    # and a little outside quantiles of similar jobs' values, which are often all but equal.
    request_knots: tuple[float, ...] = (0.15, 0.35, 0.6, 0.85, 0.98, 0.9995, 1.05, 1.6)
    size_knots: tuple[float, ...] = (-2, -1.2, -0.7, -0.35, -0.12, 0.12, 0.35, 0.7, 1.2, 2)
    similar_levels: tuple[float, ...] = (0.03, 0.03, 0.15, 0.3, 0.42, 0.58, 0.7, 0.85, 0.97, 0.97)
    similar_offsets: tuple[float, ...] = (
        -1,
        -0.1,
        -0.04,
        -0.02,
        -0.005,
        0.005,
        0.02,
        0.04,
        0.1,
        0.7,
    )


@dataclass(frozen=True)
class WaitTuning:
    """For waits."""

    other_queue: float = 1.2
    other_cores: Penalty = (0.4, 0.9)
    other_request: Penalty = (0.3, 0.5)
    fixed_knots_s: tuple[float, ...] = (0.3, 1, 5, 20, 180, 600, 5400, 36_000, _DAY, 3 * _DAY)
    similar_levels: tuple[float, ...] = (0.1, 0.5, 0.5, 0.9)
    similar_offsets: tuple[float, ...] = (-0.5, -0.3, 0.3, 0.7)
    # The typical wait divides each class's chance by its share of all jobs, to this power.
    rarity: float = 0.4
