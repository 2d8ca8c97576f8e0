"""Named features, in a form that can be asked "is the value above this threshold?".

Values and thresholds are natural logarithms throughout.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from hierrun.errors import InputError
from hierrun.models.arrays import Floats, Integers, Mask, or_else

_SMALLEST, _GRID = 1e-3, 1e-4
# As arrays, which NumPy need not convert at each use.
_UNKNOWN, _NO_WEIGHT = (np.array(each, dtype=np.float32) for each in (np.nan, 0))
# A slope of 1.7 would match a normal distribution near its centre.
_GUESS_SLOPE, _GUESS_TAILS = 1.5, 3.0
_LEAD_TRUST, _LEAD_DOUBT, _HALF_STRENGTH = 0.8, 0.04, 1.0


def log(values: Floats) -> Floats:
    """The logarithm, with a floor, since zero is a legal time. NaN stays NaN."""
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
        counted = np.where(np.isnan(values), _NO_WEIGHT, weights.astype(np.float32, copy=False))
        return cls(values.astype(np.float32, copy=False), counted, at_least)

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
        """The weighted share above each threshold. A lower bound below it does not count."""
        above = self.values[:, None, :] > thresholds.astype(np.float32, copy=False)[:, :, None]
        weight_above: Floats = np.einsum("ntk,nk->nt", above, self.weights)
        if self.at_least is None:
            return weight_above / self._divisor[:, None]
        weight_below = np.einsum("ntk,nk->nt", ~above, self.weights * ~self.at_least)
        return weight_above / _unless_zero(weight_above + weight_below)

    def mean(self) -> Floats:
        total: Floats = np.where(self.weights > 0, self.values * self.weights, 0).sum(axis=1)
        return total / self._divisor

    def median(self) -> Floats:
        return self.quantiles([0.5])[:, 0]

    def quantiles(self, levels: Sequence[float]) -> Floats:
        """A column for each level; NaN for a row without neighbours."""
        # Places in the flattened arrays.
        count, width = self.values.shape
        starts = np.arange(count)[:, None] * width
        order = self.values.argsort(axis=1) + starts
        running = self.weights.take(order).cumsum(axis=1)
        wanted = running[:, -1:] * np.array(levels, dtype=np.float32)
        places = (running[:, None] >= wanted[:, :, None]).argmax(axis=2)
        quantiles: Floats = self.values.take(order.take(places + starts))
        return quantiles

    @cached_property
    def _divisor(self) -> Floats:
        return _unless_zero(self.weights.sum(axis=1))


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
class FeatureNames:
    """Which features of the evidence a model takes, in the order of its columns."""

    context: Sequence[str]
    references: Sequence[str]
    neighbours: Sequence[str]


@dataclass(frozen=True)
class Evidence:
    """The features of some rows, by kind and name.

    `context` goes to the models as it is. Of a reference they get its distance from the threshold,
    and of neighbours their share above it. `knots` are each row's own thresholds, where its
    distribution is likely to bend. `rising` names the features that can only raise the value.
    The trees start from the `guess`, or from the share among the `lead` neighbours.
    """

    knots: Floats
    context: Mapping[str, Floats] = field(default_factory=dict)
    references: Mapping[str, Floats] = field(default_factory=dict)
    neighbours: Mapping[str, Neighbours] = field(default_factory=dict)
    rising: frozenset[str] = frozenset()
    guess: Guess | None = None
    lead: str | None = None

    @classmethod
    def joined(cls, parts: Sequence["Evidence"]) -> "Evidence":
        first = parts[0]
        return cls(
            np.concatenate([part.knots for part in parts]),
            {name: np.concatenate([p.context[name] for p in parts]) for name in first.context},
            {
                name: np.concatenate([p.references[name] for p in parts])
                for name in first.references
            },
            {
                name: Neighbours.joined([p.neighbours[name] for p in parts])
                for name in first.neighbours
            },
            first.rising,
            first.guess and Guess.joined([part.guess for part in parts if part.guess]),
            first.lead,
        )

    def __len__(self) -> int:
        return len(self.knots)

    def take(self, rows: Integers | slice) -> "Evidence":
        return Evidence(
            self.knots[rows],
            {name: values[rows] for name, values in self.context.items()},
            {name: values[rows] for name, values in self.references.items()},
            {name: neighbours.take(rows) for name, neighbours in self.neighbours.items()},
            self.rising,
            self.guess and self.guess.take(rows),
            self.lead,
        )

    @property
    def names(self) -> FeatureNames:
        return FeatureNames(list(self.context), list(self.references), list(self.neighbours))

    def only(self, names: FeatureNames) -> "Evidence":
        """The features that a model was trained on, whatever has been added since."""
        if names == self.names:
            return self
        try:
            return replace(
                self,
                context={name: self.context[name] for name in names.context},
                references={name: self.references[name] for name in names.references},
                neighbours={name: self.neighbours[name] for name in names.neighbours},
            )
        except KeyError as error:
            raise InputError(
                f"The model needs the feature {error}, which this hierrun lacks. Upgrade hierrun."
            ) from None

    def starting_odds(self, thresholds: Floats, questions: Floats) -> Floats:
        """The log-odds that the curve starts from, at the thresholds of these `questions`."""
        if self.guess:
            return self.guess.odds_above(thresholds)
        return self.lead_odds(questions.reshape(*thresholds.shape, questions.shape[1]))

    def lead_odds(self, questions: Floats) -> Floats:
        """The lead neighbours' log-odds, held back enough that the trees can overrule them.

        The questions are shaped (rows, thresholds, features).
        """
        if self.lead is None:
            return np.zeros(questions.shape[:2])
        column = len(self.context) + len(self.references) + list(self.neighbours).index(self.lead)
        shares = or_else(questions[:, :, column], 0.5)
        odds: Floats = _LEAD_TRUST * np.log((shares + _LEAD_DOUBT) / (1 - shares + _LEAD_DOUBT))
        return self.lead_strength * odds

    @cached_property
    def lead_strength(self) -> Floats:
        """A column from 0, for a row whose lead neighbours are none or all unlike it, towards 1."""
        if self.lead is None:
            return np.zeros((len(self), 1))
        weight: Floats = self.neighbours[self.lead].weights.sum(axis=1, keepdims=True)
        return weight / (weight + _HALF_STRENGTH)

    def directions(self) -> tuple[int, ...]:
        """XGBoost's monotone constraint for each column of `questions`."""
        named = [int(name in self.rising) for name in (*self.context, *self.references)]
        return (*named, *[0] * len(self.neighbours), 0)

    def questions(self, thresholds: Floats) -> Floats:
        """A row of features for each row and each of its thresholds, row by row."""
        plain, thresholds = self._plain, thresholds.astype(np.float32)
        count = plain.shape[2]
        X = np.empty((*thresholds.shape, count + len(self.neighbours) + 1), dtype=np.float32)
        X[:, :, :count] = plain
        X[:, :, len(self.context) : count] -= thresholds[:, :, None]
        for column, neighbours in enumerate(self.neighbours.values(), count):
            X[:, :, column] = neighbours.share_above(thresholds)
        X[:, :, -1] = thresholds
        return X.reshape(-1, X.shape[2])

    def lessons(self, thresholds: Floats) -> Floats:
        """The `questions` to learn from.

        Many shares and distances are equal but for rounding errors, which differ between machines.
        Moved to just below a grid's points, they give no split that falls among those.
        """
        X = self.questions(thresholds)
        relative = X[:, len(self.context) :]
        relative[:] = (np.rint(relative / _GRID) - 0.5) * _GRID
        return X

    @cached_property
    def _plain(self) -> Floats:
        """The context and the references, shaped (rows, 1, features)."""
        plain = np.array([*self.context.values(), *self.references.values()], dtype=np.float32)
        return plain.reshape(len(plain), len(self)).T[:, None, :]


def _unless_zero(weights: Floats) -> Floats:
    """NaN for no weight at all, so that a share of it is unknown."""
    return np.where(weights, weights, _UNKNOWN)
