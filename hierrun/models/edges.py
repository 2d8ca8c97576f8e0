"""Class edges as a user gives them. The command line checks them before NumPy has loaded."""

import itertools
import math
from collections.abc import Iterable

from hierrun.errors import InputError
from hierrun.models.limits import MAX_EDGES


def checked_edges(given: Iterable[float]) -> tuple[float, ...]:
    edges = tuple(float(edge) for edge in given)
    rising = all(low < high for low, high in itertools.pairwise((0, *edges, math.inf)))
    if not rising or len(edges) > MAX_EDGES:
        raise InputError(f"Give up to {MAX_EDGES} edges in seconds, above 0 and rising.")
    return edges
