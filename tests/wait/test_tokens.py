"""Licence tokens as evidence on a wait."""

import numpy as np

from hierrun.features.facts import Facts
from hierrun.features.past import Past
from hierrun.features.queue.cluster import Cluster
from hierrun.features.queue.encoder import Sources, WaitEncoder

# Two of one solver's jobs run and one waits, beside another solver's, when the last is submitted.
JOBS = Facts(
    5,
    {
        "solver": np.array([1.0, 1, 1, 2, 1]),
        "licence_tokens": np.array([8.0, 5, 12, 100, 6]),
        "submit_time": np.array([0.0, 1, 2, 3, 10]),
        "start_time": np.array([0.0, 1, 50, 3, 60]),
        "end_time": np.array([50.0, 60, 70, 80, 90]),
    },
)


def evidence(jobs):
    return WaitEncoder("user", 8).evidence(jobs, Sources(Past(jobs), Cluster(jobs)))


def test_a_job_sees_the_tokens_of_its_own_solver():
    last = {name: each[-1] for name, each in evidence(JOBS).context.items() if "tokens" in name}
    assert last == {
        "tokens": 6,
        "running tokens": 13,
        "queued tokens": 12,
        "tokens to start": 19,
        "tokens behind all": 31,
    }


def test_a_history_without_tokens_has_no_such_features():
    found = evidence(JOBS.without(["licence_tokens"]))
    assert not [name for name in (*found.context, *found.neighbours) if "tokens" in name]
