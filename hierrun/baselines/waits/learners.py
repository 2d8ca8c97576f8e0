"""The paper's learners, each as a classifier and as a regressor."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

from hierrun.baselines.waits import NETWORKS
from hierrun.models.arrays import Floats, Integers
from hierrun.models.neural import DropoutClassifier, DropoutRegressor

_NEIGHBOURS = 5
_LAYERS, _DROPOUT, _BATCH, _PASSES = (256, 128, 64, 32), 0.2, 256, 200


@dataclass(frozen=True)
class Guess:
    """Classes or seconds. The two uncertainties are variances, and add up to the whole."""

    values: Floats | Integers
    epistemic: Floats | None = None
    aleatoric: Floats | None = None


@dataclass(frozen=True)
class Learners:
    """The chosen `methods`, which learn from `known` rows and answer for `asked` rows."""

    methods: Collection[str]
    known: Floats
    asked: Floats
    epochs: int
    seed: int

    def classify(self, classes: Integers) -> dict[str, Guess]:
        guesses = {}
        if "naive-bayes" in self.methods:
            guesses["naive-bayes"] = Guess(self._bayes(classes).predict(self.asked))
        if "neighbours" in self.methods:
            guesses["neighbours"] = self._neighbours(KNeighborsClassifier, classes)
        if set(NETWORKS) & set(self.methods):
            network = DropoutClassifier(**self._settings).fit(self.known, classes)
            guesses["network"] = Guess(network.predict(self.asked))
            passes = network.set_params(passes=_PASSES).predict_proba_passes(self.asked)
            guesses["dropout-network"] = by_vote(passes, network.classes_)
        return {name: guess for name, guess in guesses.items() if name in self.methods}

    def regress(self, seconds: Floats) -> dict[str, Guess]:
        guesses = {}
        if "naive-bayes" in self.methods:
            guesses["naive-bayes"] = self._bayes_seconds(seconds)
        if "neighbours" in self.methods:
            guesses["neighbours"] = self._neighbours(KNeighborsRegressor, seconds)
        if set(NETWORKS) & set(self.methods):
            unit = seconds.std() or 1.0
            network = DropoutRegressor(loss="squared", **self._settings)
            network.fit(self.known, seconds / unit)
            noise = np.mean((unit * network.predict(self.known).clip(min=0) - seconds) ** 2)
            guesses["network"] = Guess(unit * network.predict(self.asked).clip(min=0))
            network.set_params(passes=_PASSES)
            passes = unit * network.predict_passes(self.asked).clip(min=0)
            aleatoric = np.full(len(self.asked), noise)
            guesses["dropout-network"] = Guess(passes.mean(axis=0), passes.var(axis=0), aleatoric)
        return {name: guess for name, guess in guesses.items() if name in self.methods}

    @property
    def _settings(self) -> dict[str, Any]:
        shape = {"hidden_layers": _LAYERS, "dropout": _DROPOUT, "passes": None}
        return shape | {"batch_size": _BATCH, "epochs": self.epochs, "random_state": self.seed}

    def _neighbours(self, kind: Any, y: Floats | Integers) -> Guess:
        return Guess(kind(min(_NEIGHBOURS, len(y))).fit(self.known, y).predict(self.asked))

    def _bayes(self, classes: Integers) -> GaussianNB:
        model = GaussianNB().fit(self.known, classes)
        # With no feature that varies, scikit-learn's own smoothing is 0 too.
        model.var_ += 1e-12
        return model

    def _bayes_seconds(self, seconds: Floats) -> Guess:
        """Naive Bayes only classifies, so this is the mean wait of each octile, by its chance."""
        octiles = np.quantile(seconds, np.arange(1, 8) / 8).searchsorted(seconds)
        model = self._bayes(octiles)
        means = [seconds[octiles == each].mean() for each in model.classes_]
        return Guess(model.predict_proba(self.asked) @ means)


def by_vote(passes: Floats, classes: Integers) -> Guess:
    """The class that most passes choose, and the paper's equations 3 and 4 for its chance."""
    votes = (passes.argmax(axis=2)[..., None] == np.arange(len(classes))).sum(axis=0)
    chosen = votes.argmax(axis=1)
    chances = passes[:, np.arange(len(chosen)), chosen]
    return Guess(classes[chosen], chances.var(axis=0), (chances * (1 - chances)).mean(axis=0))
