"""Which jobs compete for the same cores, and how many cores those are."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from hierrun.errors import InputError
from hierrun.features.facts import Facts
from hierrun.models.arrays import Floats, Mask

# Records overlap where jobs were suspended or clocks were wrong, so a peak must last for this share
# of the time in which anything ran.
_PEAK_SHARE = 0.02
# Queues share no nodes if their peaks add up, but for this share of the smaller.
_OVERLAP = 0.1
# Only the busiest queues are told apart. The others are taken to share the first one's nodes.
_MOST_QUEUES, _LEAST_JOBS = 12, 100


@dataclass(frozen=True)
class Pool:
    """Cores that no other pool's jobs use. `members` marks its jobs in the history."""

    name: str
    capacity: float
    members: Mask


def pools_of(jobs: pd.DataFrame, facts: Facts, ran: Mask, cpus: int | None = None) -> list[Pool]:
    """The pools of the jobs that `ran`: one of `cpus` cores, or else as their use shows them."""
    ran = ran & facts.known("cpus") & facts.known("start_time") & facts.known("end_time")
    clusters = jobs["cluster"].fillna("").to_numpy()
    names = sorted(set(clusters[ran]))
    if cpus and len(set(names) - {""}) > 1:
        raise InputError(
            f"--cpus is the size of one cluster, and the cluster column names {len(names)}. "
            "Leave it out, or give one cluster's history."
        )
    if cpus:
        return [Pool("", cpus, ran)]
    queues, pools = jobs["queue"].fillna("").to_numpy(), []
    for cluster in names:
        partitions = list(_partitions(facts, queues, ran & (clusters == cluster)))
        for members in partitions:
            own = ", ".join(sorted(set(queues[members]) - {""})) if len(partitions) > 1 else ""
            name = ": ".join(filter(None, [cluster if len(names) > 1 else "", own]))
            pools.append(Pool(name, _lasting_peak(facts, members), members))
    return pools


def _partitions(facts: Facts, queues: np.ndarray, ran: Mask) -> Iterator[Mask]:
    """Split a cluster's jobs by groups of queues that never held each other back.

    No history says which nodes a queue has. But two queues that were both at their fullest at once
    cannot have been drawing on the same cores.
    """
    work = pd.Series((facts["cpus"] * facts["runtime_s"])[ran]).groupby(queues[ran])
    busiest = work.sum()[work.size() >= _LEAST_JOBS].nlargest(_MOST_QUEUES).index
    groups: list[Mask] = []
    for queue in busiest:
        members = ran & (queues == queue)
        sharing = [_share_cores(facts, members, group) for group in groups]
        joined = [group for group, shares in zip(groups, sharing, strict=True) if shares]
        groups = [group for group, shares in zip(groups, sharing, strict=True) if not shares]
        groups.append(np.logical_or.reduce([members, *joined]))
    others = [group for group in groups if not group[queues == busiest[0]].any()]
    yield ran & ~np.logical_or.reduce([np.zeros_like(ran), *others])
    yield from others


def _share_cores(facts: Facts, first: Mask, second: Mask) -> bool:
    one, other, both = (_lasting_peak(facts, each) for each in (first, second, first | second))
    return both < one + other - _OVERLAP * min(one, other)


def _lasting_peak(facts: Facts, members: Mask) -> float:
    """The most cores that these jobs held for any length of time, and at least the widest job's."""
    levels, seconds = _use(facts, members)
    fullest_first = np.argsort(-levels)
    held = np.cumsum(seconds[fullest_first])
    peak = levels[fullest_first][np.searchsorted(held, _PEAK_SHARE * seconds[levels > 0].sum())]
    return float(np.ceil(max(peak, facts["cpus"][members].max())))


def _use(facts: Facts, members: Mask) -> tuple[Floats, Floats]:
    """The cores in use after each start or end, and the seconds until the next."""
    cores = facts["cpus"][members]
    moments = np.concatenate([facts["start_time"][members], facts["end_time"][members]])
    order = np.argsort(moments, kind="stable")
    return np.cumsum(np.concatenate([cores, -cores])[order])[:-1], np.diff(moments[order])
