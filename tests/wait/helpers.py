"""A made-up cluster on which waits come from real crowding. No figure from it is reported."""

import heapq

import numpy as np
import pandas as pd

from hierrun.history.complete import derive
from hierrun.jobs.frames import conform
from tests.histories import START

CORES = 16


def at(seconds):
    return START + pd.to_timedelta(seconds, unit="s")


def table(*jobs):
    """Jobs whose times are given in seconds from the start."""
    frame = pd.DataFrame(list(jobs))
    return derive(conform(frame.assign(**{n: at(frame[n]) for n in frame if n.endswith("_time")})))


def crowded_history(count=500, seed=0):
    """First come, first served. Some jobs are held at first, and some give up in the queue."""
    rng = np.random.default_rng(seed)
    submits = np.cumsum(np.rint(rng.exponential(650, count)))
    holds = np.where(rng.random(count) < 0.1, rng.integers(1, 5000, count), 0)
    free_at, last_start, jobs = [0.0] * CORES, 0.0, []
    for number in np.argsort(submits + holds, kind="stable"):
        user, cpus = rng.integers(4), int(2 ** rng.integers(4))
        ready, runtime = (
            submits[number] + holds[number],
            np.ceil(rng.uniform(400, 1200) * (1 + user)),
        )
        job = {
            "job_id": number + 1,
            "user": f"analyst_{user}",
            "queue": "wide" if cpus > 2 and rng.random() < 0.8 else "narrow",
            "cpus": cpus,
            "requested_walltime_s": 3600 * (1 + user),
            "requested_memory_bytes": cpus * 2**31,
            "submit_time": submits[number],
            "eligible_time": ready,
        }
        start = max(ready, last_start, heapq.nsmallest(cpus, free_at)[-1])
        if start > ready + 100 and rng.random() < 0.05:
            jobs.append(job | {"state": "cancelled", "end_time": ready + 100})
            continue
        for _ in range(cpus):
            heapq.heapreplace(free_at, start + runtime)
        last_start = start
        jobs.append(job | {"state": "completed", "start_time": start, "end_time": start + runtime})
    return table(*sorted(jobs, key=lambda job: job["job_id"]))


def listing_at(history, moment):
    """What the scheduler would have shown then."""
    live = history[(history["submit_time"] < moment) & (history["end_time"] >= moment)]
    running, eligible = live["start_time"] < moment, live["eligible_time"] < moment
    return live.assign(
        state=pd.Series(
            np.select([running, eligible], ["running", "queued"], "held"), live.index, "str"
        ),
        eligible_time=live["eligible_time"].where(eligible),
        start_time=live["start_time"].where(running),
        end_time=pd.NaT,
        runtime_s=(moment - live["start_time"]).dt.total_seconds().where(running),
        wait_s=np.nan,
    ).pipe(conform)


def finished_by(history, moment):
    return history[history["end_time"] < moment]
