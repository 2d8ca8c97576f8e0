"""Stretches of time that jobs spent in one phase, such as the queue, and who was in it when.

A job is in a span at the moments after its beginning, up to and including its end. So only
events strictly before a moment decide what is seen at that moment.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from hierrun.models.arrays import Floats, Integers

Amounts = NDArray[np.int64]

_MOMENTS_AT_ONCE = 128


@dataclass(frozen=True)
class Spans:
    """Sorted by `begin`. `rows` says whose they are; an open span ends at infinity."""

    rows: Integers
    begin: Floats
    end: Floats

    @classmethod
    def of(cls, begin: Floats, end: Floats, ties: list[Floats]) -> "Spans":
        """`ties` order equal beginnings, so that the order of a file's lines changes nothing."""
        rows = np.flatnonzero(begin < end)
        # Histories are nearly in order already, which makes a stable sort on one column linear.
        rows = rows[np.argsort(begin[rows], kind="stable")]
        repeats = np.flatnonzero(np.diff(begin[rows]) == 0)
        tied = np.union1d(repeats, repeats + 1)
        rows[tied] = rows[tied][np.lexsort([column[rows[tied]] for column in (*ties, begin)])]
        return cls(rows, begin[rows], end[rows])

    def members(
        self,
        moments: Floats,
        most: int,
        *,
        keys: tuple[Floats, Floats] | None = None,
        order: Floats | None = None,
    ) -> Integers:
        """For each moment, the rows inside, padded with -1: the latest first, or else by `order`.

        `keys` has a value for each moment and one for each row, and these must be equal.
        """
        if len(moments) <= _MOMENTS_AT_ONCE:
            return self._members(moments, most, keys, order)
        # All jobs of a listing ask at one moment. Answering each by itself would be quadratic.
        questions = moments + 1j * np.nan_to_num(keys[0], nan=-1) if keys else moments
        _, firsts, alike = np.unique(questions, return_index=True, return_inverse=True)
        distinct_keys = keys and (keys[0][firsts], keys[1])
        return self._members(moments[firsts], most, distinct_keys, order)[alike]

    def _members(
        self, moments: Floats, most: int, keys: tuple[Floats, Floats] | None, order: Floats | None
    ) -> Integers:
        found = np.full((len(moments), most), -1)
        for asked, places in self._neighbourhoods(moments):
            if order is not None:
                places = places[np.argsort(order[self.rows[places]], kind="stable")]
            now, rows = moments[asked, None], self.rows[places]
            inside = (self.begin[places] < now) & (now <= self.end[places])
            if keys:
                inside &= keys[0][asked, None] == keys[1][rows]
            hits, counts = np.flatnonzero(inside), np.count_nonzero(inside, axis=1)
            which, rank = np.nonzero(np.arange(most) < counts[:, None])
            first = counts.cumsum() - counts
            found[asked[which], rank] = rows[hits[first[which] + rank] - which * len(rows)]
        return found

    @cached_property
    def events(self) -> tuple[Integers, Floats, NDArray[np.int8]]:
        """In order of time: whose span, when, and 1 for its beginning or -1 for its end."""
        times = np.concatenate([self.begin, self.end])
        order = np.argsort(times, kind="stable")
        signs = np.repeat(np.array([1, -1], dtype=np.int8), len(self.rows))
        return np.tile(self.rows, 2)[order], times[order], signs[order]

    @cached_property
    def _reach(self) -> Floats:
        return np.maximum.accumulate(self.end)

    def _neighbourhoods(self, moments: Floats) -> Iterator[tuple[Integers, Integers]]:
        """Moments that lie close together, and the spans that hold any of them, latest first."""
        by_time = np.argsort(moments, kind="stable")
        for first in range(0, len(moments), _MOMENTS_AT_ONCE):
            asked = by_time[first : first + _MOMENTS_AT_ONCE]
            times = moments[asked]
            near = slice(self._reach.searchsorted(times[0]), self.begin.searchsorted(times[-1]))
            entered, left = (times.searchsorted(x[near], "right") for x in (self.begin, self.end))
            yield asked, near.start + np.flatnonzero(entered < left)[::-1]


class Ledger:
    """Running totals of the amounts that the spans of each key carry.

    Whole numbers keep the totals exact, even where the running sum overflows on the way.
    """

    def __init__(self, spans: Spans, keys: Floats, amounts: list[Amounts]) -> None:
        """Spans whose key is unknown are sorted last, where no known key finds them."""
        rows, times, signs = spans.events
        distinct = np.unique(keys)
        # Small integers sort in linear time.
        groups = distinct.searchsorted(keys).astype(np.min_scalar_type(len(distinct)))
        order = np.argsort(groups[rows], kind="stable")
        rows, signs = rows[order], signs[order]
        self._events = _pairs(keys[rows], times[order])
        # Each key's entries cancel out, so one running sum serves them all.
        self._totals = np.zeros((len(amounts), len(rows) + 1), dtype=np.int64)
        for amount, totals in zip(amounts, self._totals, strict=True):
            np.cumsum(signs * amount[rows], out=totals[1:])

    def at(self, keys: Floats, moments: Floats) -> Amounts:
        """A row for each amount, and a column for each moment."""
        asked = _pairs(keys, moments)
        # In order, the searches stay within the processor's cache.
        order, places = np.argsort(asked, kind="stable"), np.empty(len(asked), dtype=np.intp)
        places[order] = self._events.searchsorted(asked[order])
        return self._totals.take(places, axis=1)


def _pairs(first: Floats, second: Floats) -> NDArray[np.complex128]:
    """NumPy orders complex numbers by their real part, and then by their imaginary part."""
    pairs = np.empty(len(first), dtype=np.complex128)
    pairs.real, pairs.imag = first, second
    return pairs
