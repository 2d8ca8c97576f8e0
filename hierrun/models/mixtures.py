"""Rows of an unwanted kind, such as failures: take them out of a distribution, or put them in."""

from dataclasses import dataclass, replace

import numpy as np

from hierrun.models.arrays import Floats, Mask
from hierrun.models.boosting import Booster, Boosting
from hierrun.models.distribution import Distribution
from hierrun.models.evidence import Evidence, FeatureNames, log
from hierrun.models.forecaster import Examples, margins_at
from hierrun.models.logistic import expit

_BOOSTING = Boosting(25, {"objective": "binary:logistic", "base_score": 0.5, "max_bin": 64})
_LEAST_KEPT = 0.01
_LEVELS = np.linspace(0, 1, 11)


@dataclass(frozen=True)
class Discounter:
    """Takes them out of a distribution of all rows, by the chance that each value is one."""

    features: FeatureNames
    booster: Booster

    @classmethod
    def fit(cls, examples: Examples, unwanted: Mask, seed: int) -> "Discounter":
        # Each set of neighbours is dear to ask about, and the lead says enough.
        evidence = examples.evidence
        names = (
            replace(evidence.names, neighbours=[evidence.lead]) if evidence.lead else evidence.names
        )
        X = evidence.only(names).lessons(log(examples.y)[:, None])
        boosting = _BOOSTING.using(max_depth=4, seed=seed)
        return cls(names, boosting.fit(X, 1.0 * unwanted, examples.weight))

    def split(self, learnt: Distribution, evidence: Evidence) -> tuple[Distribution, Distribution]:
        """The distribution of all rows, and that of the wanted ones."""
        plain = learnt.unwarped()
        middles = (plain.knots[:, 1:] + plain.knots[:, :-1]) / 2
        margins = margins_at(self.booster, evidence.only(self.features), middles)
        return learnt, plain.thinned(np.maximum(expit(-margins), _LEAST_KEPT))


@dataclass(frozen=True)
class Admixture:
    """Puts them into a distribution of the other rows, by each row's chance of being one.

    `values` are the deciles of their own log values.
    """

    features: FeatureNames
    booster: Booster
    values: list[float]

    @classmethod
    def fit(cls, examples: Examples, unwanted: Mask, seed: int) -> "Admixture":
        X = examples.evidence.lessons(np.zeros((len(unwanted), 1)))
        # Most are a matter of chance, in which deep trees would find patterns.
        boosting = _BOOSTING.using(max_depth=2, min_child_weight=10, seed=seed)
        values = np.quantile(log(examples.y[unwanted]), _LEVELS).tolist()
        return cls(
            examples.evidence.names, boosting.fit(X, 1.0 * unwanted, examples.weight), values
        )

    def split(self, learnt: Distribution, evidence: Evidence) -> tuple[Distribution, Distribution]:
        """The distribution of all rows, and that of the wanted ones."""
        nowhere = np.zeros((len(learnt), 1))
        chance = expit(margins_at(self.booster, evidence.only(self.features), nowhere))
        plain = learnt.with_knots(nowhere + self.values)
        ended: Floats = chance * np.interp(plain.knots, self.values, _LEVELS)
        return replace(plain, cumulative=1 - (1 - ended) * (1 - plain.cumulative)), learnt
