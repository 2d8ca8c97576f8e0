"""What is known about each row, in a form that can be asked "is the value above this threshold?".

Values and thresholds are natural logarithms throughout.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from hierrun.models.arrays import Floats, Integers, Mask

_SMALLEST = 1e-3
# A slope of 1.7 would match a normal distribution near its centre.
_GUESS_SLOPE, _GUESS_TAILS = 1.5, 3.0


def log(values: Floats) -> Floats:
    """Zero is a legal time, so it gets a floor. NaN stays NaN."""
    logs: Floats = np.log(np.maximum(values, _SMALLEST))
    return logs


@dataclass(frozen=True)
class Neighbours:
    """Values of similar rows, a weight for each, and which of them are only lower bounds."""

    values: Floats
    weights: Floats
    at_least: Mask | None = None

    @classmethod
    def of(cls, values: Floats, weights: Floats, at_least: Mask | None = None) -> "Neighbours":
        """NaN values get no weight."""
        counted = np.where(np.isnan(values), 0, weights).astype(np.float32)
        return cls(values.astype(np.float32), counted, at_least)

    @classmethod
    def joined(cls, parts: Sequence["Neighbours"]) -> "Neighbours":
        bounds = [part.at_least for part in parts if part.at_least is not None]
        return cls(
            np.concatenate([part.values for part in parts]),
            np.concatenate([part.weights for part in parts]),
            np.concatenate(bounds) if bounds else None,
        )

    def take(self, rows: Integers | slice) -> "Neighbours":
        at_least = None if self.at_least is None else self.at_least[rows]
        return Neighbours(self.values[rows], self.weights[rows], at_least)

    def share_above(self, thresholds: Floats) -> Floats:
        """A lower bound that has not yet passed a threshold abstains."""
        above = self.values[:, None, :] > thresholds.astype(np.float32)[:, :, None]
        ayes = np.einsum("ntk,nk->nt", above, self.weights)
        if self.at_least is None:
            return _ratio(ayes, self.weights.sum(axis=1, keepdims=True))
        return _ratio(ayes, ayes + np.einsum("ntk,nk->nt", ~above, self.weights * ~self.at_least))

    def mean(self) -> Floats:
        total = np.where(self.weights > 0, self.values * self.weights, 0).sum(axis=1)
        return _ratio(total, self.weights.sum(axis=1))

    def quantiles(self, levels: Sequence[float]) -> Floats:
        """A column for each level; NaN for a row without neighbours."""
        order, rows = np.argsort(self.values, axis=1), np.arange(len(self.values))[:, None]
        running = self.weights[rows, order].cumsum(axis=1)
        wanted = running[:, -1:] * np.array(levels, dtype=np.float32)
        places = (running[:, None] < wanted[:, :, None]).sum(axis=2)
        quantiles: Floats = self.values[rows, order[rows, places]]
        return quantiles


@dataclass(frozen=True)
class Guess:
    """A simpler model's answer, which the trees start from. NaN where it has none.

    `excess` is added to what the trees say, for rows beyond anything that they could have learnt.
    """

    centre: Floats
    deviation: Floats
    excess: Floats

    @classmethod
    def joined(cls, parts: Sequence["Guess"]) -> "Guess":
        return cls(*np.hstack([[part.centre, part.deviation, part.excess] for part in parts]))

    def take(self, rows: Integers | slice) -> "Guess":
        return Guess(self.centre[rows], self.deviation[rows], self.excess[rows])

    def odds_above(self, thresholds: Floats) -> Floats:
        """Log-odds, with tails heavy enough that the trees can overrule them."""
        distance = (self.centre[:, None] - thresholds) / self.deviation[:, None]
        odds: Floats = _GUESS_TAILS * np.arcsinh(_GUESS_SLOPE * distance / _GUESS_TAILS)
        return np.where(np.isnan(odds), 0, odds)


@dataclass(frozen=True)
class Evidence:
    """`context` goes to the models as it is; the rest is compared with the threshold.

    `probes` are each row's thresholds worth asking about, where its distribution is likely to
    bend. `rising` names the context and marks that can only raise the value.
    """

    probes: Floats
    context: Mapping[str, Floats] = field(default_factory=dict)
    marks: Mapping[str, Floats] = field(default_factory=dict)
    neighbours: Mapping[str, Neighbours] = field(default_factory=dict)
    rising: frozenset[str] = frozenset()
    guess: Guess | None = None

    @classmethod
    def joined(cls, parts: Sequence["Evidence"]) -> "Evidence":
        first = parts[0]
        return cls(
            np.concatenate([part.probes for part in parts]),
            {name: np.concatenate([p.context[name] for p in parts]) for name in first.context},
            {name: np.concatenate([p.marks[name] for p in parts]) for name in first.marks},
            {
                name: Neighbours.joined([p.neighbours[name] for p in parts])
                for name in first.neighbours
            },
            first.rising,
            first.guess and Guess.joined([part.guess for part in parts if part.guess]),
        )

    def __len__(self) -> int:
        return len(self.probes)

    def take(self, rows: Integers | slice) -> "Evidence":
        return Evidence(
            self.probes[rows],
            {name: values[rows] for name, values in self.context.items()},
            {name: values[rows] for name, values in self.marks.items()},
            {name: neighbours.take(rows) for name, neighbours in self.neighbours.items()},
            self.rising,
            self.guess and self.guess.take(rows),
        )

    def starting_odds(self, thresholds: Floats) -> Floats:
        return self.guess.odds_above(thresholds) if self.guess else np.zeros(thresholds.shape)

    def directions(self) -> tuple[int, ...]:
        """XGBoost's monotone constraint for each column of `questions`."""
        named = [int(name in self.rising) for name in (*self.context, *self.marks)]
        return (*named, *[0] * len(self.neighbours), 0)

    def questions(self, thresholds: Floats) -> Floats:
        """A row of features for each row and each of its thresholds, row by row."""
        plain = np.array([*self.context.values(), *self.marks.values()], dtype=np.float32)
        X = np.empty((*thresholds.shape, len(plain) + len(self.neighbours) + 1), dtype=np.float32)
        X[:, :, : len(plain)] = plain.reshape(len(plain), len(self)).T[:, None, :]
        X[:, :, len(self.context) : len(plain)] -= thresholds.astype(np.float32)[:, :, None]
        for column, neighbours in enumerate(self.neighbours.values(), len(plain)):
            X[:, :, column] = neighbours.share_above(thresholds)
        X[:, :, -1] = thresholds
        return X.reshape(-1, X.shape[2])


def _ratio(part: Floats, whole: Floats) -> Floats:
    ratio: Floats = part / np.where(whole > 0, whole, np.float32("nan"))
    return ratio
