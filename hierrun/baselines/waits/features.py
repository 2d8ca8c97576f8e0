"""The paper's features: the request, and what was queued and running, overall and per queue."""

import warnings
from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import fcluster, ward
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LassoLarsIC
from sklearn.preprocessing import StandardScaler

from hierrun.features.facts import SCHEDULER_NUMBERS, Facts
from hierrun.features.queue.cluster import PHASES, Cluster
from hierrun.models.arrays import Floats, Mask

_MOST_QUEUES = 8
# A component is kept while it adds this share to the variance explained before it.
_LEAST_INCREMENT = 0.01
# Two features with a correlation of 0.75 lie about this far apart.
_WARD_DISTANCE = 0.7


def busiest_queues(jobs: Facts) -> Floats:
    codes, counts = np.unique(jobs["queue"][jobs.known("queue")], return_counts=True)
    return codes[np.argsort(-counts, kind="stable")[:_MOST_QUEUES]]


def paper_features(jobs: Facts, cluster: Cluster, queues: Floats) -> Floats:
    """A row for each job. What is unknown is 0."""
    columns = [jobs[name] for name in SCHEDULER_NUMBERS]
    columns += [(jobs["queue"] == code) * 1.0 for code in queues]
    for phase in PHASES:
        columns += cluster.load(phase, jobs).values()
        for code in queues:
            in_queue = jobs.having(queue=np.full(len(jobs), code))
            columns += cluster.load(phase, in_queue, "queue").values()
    return np.nan_to_num(np.column_stack(columns))


@dataclass(frozen=True)
class Reduction:
    """Scales the features, averages those that move together, and keeps the relevant averages."""

    scaler: StandardScaler
    # A row for each feature, and a column for each average that was kept.
    mixing: Floats

    @classmethod
    def fit(cls, X: Floats, seconds: Floats, steps: str) -> "Reduction":
        """Learn the reduction that `steps` names, one of `REDUCTIONS`."""
        scaler = StandardScaler().fit(X)
        scaled, varying = scaler.transform(X), np.ptp(X, axis=0) > 0
        mixing = np.eye(X.shape[1])[:, varying if varying.any() else [0]]
        if steps in ("both", "pca") and mixing.shape[1] > 1:
            mixing = mixing @ _averages(scaled @ mixing)
        if steps in ("both", "lasso") and mixing.shape[1] > 1:
            mixing = mixing[:, _relevant(scaled @ mixing, seconds)]
        return cls(scaler, mixing)

    def apply(self, X: Floats) -> Floats:
        reduced: Floats = self.scaler.transform(X) @ self.mixing
        return reduced


def _averages(scaled: Floats) -> Floats:
    """Cluster the features by their loadings on the first principal components."""
    pca = PCA(svd_solver="full").fit(scaled)
    variances = pca.explained_variance_
    kept = variances >= _LEAST_INCREMENT * (variances.cumsum() - variances)
    loadings = pca.components_[kept].T * np.sqrt(variances[kept])
    labels = fcluster(ward(loadings), _WARD_DISTANCE, "distance")
    members = labels[:, None] == np.unique(labels)
    averages: Floats = members / members.sum(axis=0)
    return averages


def _relevant(X: Floats, seconds: Floats) -> Mask:
    """The features that the Lasso keeps, or all of them if it keeps none."""
    y = (seconds - seconds.mean()) / (seconds.std() or 1)
    with warnings.catch_warnings():
        # Loads that move in step are common. LARS says so, and drops one of them.
        warnings.simplefilter("ignore", ConvergenceWarning)
        chosen: Mask = LassoLarsIC("bic", noise_variance=1.0).fit(X, y).coef_ != 0
    return chosen if chosen.any() else ~chosen
