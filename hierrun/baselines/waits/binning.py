"""The paper's four ways to cut waits into classes."""

import numpy as np
from sklearn.cluster import KMeans

from hierrun.models.arrays import Floats
from hierrun.models.hierarchy import Hierarchy


def binned(seconds: Floats, binning: str, classes: int, seed: int) -> Hierarchy:
    """Where waits tie, fewer classes may come out. Logarithms are of the wait plus a second."""
    logs, shares = np.log2(seconds + 1), np.arange(1, classes) / classes
    if binning == "uniform":
        edges = seconds.min() + shares * np.ptp(seconds)
    elif binning == "log-uniform":
        edges = np.exp2(logs.min() + shares * np.ptp(logs)) - 1
    elif binning == "log-kmeans":
        means = KMeans(min(classes, len(np.unique(logs))), n_init=3, random_state=seed)
        centres = np.sort(means.fit(logs[:, None]).cluster_centers_[:, 0])
        edges = np.exp2((centres[1:] + centres[:-1]) / 2) - 1
    else:
        edges = np.quantile(seconds, shares, method="lower")
    return Hierarchy.from_edges(edges[edges < seconds.max()].round(3).tolist())
