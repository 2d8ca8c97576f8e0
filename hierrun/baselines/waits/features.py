"""The paper's features: the request, and what was queued and running, overall and per queue."""

import numpy as np

from hierrun.features.facts import SCHEDULER_NUMBERS, Facts
from hierrun.features.queue.cluster import PHASES, Cluster
from hierrun.models.arrays import Floats

_MOST_QUEUES = 8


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
