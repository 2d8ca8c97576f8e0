"""Quiet windows: stretches in which a checkpoint or a copy would have the network to itself."""

import numpy as np

from hierrun.traffic.series import Values

_SHARE_OF_BUSY_LEVEL = 0.5


def quiet_level(recent: Values) -> float:
    """Half of what is sent in a typical busy sample, however rare such samples are."""
    busy = recent[recent >= min(recent.mean(), recent.max())]
    return _SHARE_OF_BUSY_LEVEL * float(np.median(busy))


def quiet_windows(values: Values, level: float) -> list[slice]:
    is_quiet = np.concatenate([[False], values <= level, [False]])
    edges = np.flatnonzero(np.diff(is_quiet)).tolist()
    return [slice(start, stop) for start, stop in zip(edges[::2], edges[1::2], strict=True)]
