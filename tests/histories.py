"""Made-up histories with a known structure. No figure from them is ever reported."""

import numpy as np
import pandas as pd

from hierrun.jobs.frames import conform

START = pd.Timestamp("2025-01-06", tz="UTC")


def site_history(count=600, seed=0, solvers=()):
    """Users with habits of their own. With `solvers`, runtime follows the model's size instead."""
    rng = np.random.default_rng(seed)
    user = rng.integers(0, 6, count)
    cpus = 2.0 ** rng.integers(0, 4, count)
    typical = 60 * 3.0**user * cpus**0.3
    extra = {}
    if solvers:
        dofs = np.round(10 ** rng.uniform(3, 6, count))
        typical = dofs**1.1 / 100
        extra = {
            "solver": rng.choice(solvers, count),
            "dofs": dofs,
            "mesh_nodes": np.round(dofs / 6),
            "analysis": rng.choice(["static", "modal"], count),
        }
    request = 600 * np.ceil(typical * rng.choice([3, 10], count) / 600)
    runtime = np.minimum(np.ceil(typical * rng.lognormal(0, 0.3, count)), request)
    submit = START + pd.to_timedelta(np.cumsum(rng.integers(1, 3600, count)), unit="s")
    wait = np.round(rng.exponential(30 * cpus**2))
    start = submit + pd.to_timedelta(wait, unit="s")
    table = {
        "job_id": np.arange(1, count + 1),
        "user": [f"analyst_{number}" for number in user],
        "name": [f"bracket_{number}_run{run}" for run, number in enumerate(user)],
        "workdir": [f"/home/analyst_{number}/secret_project" for number in user],
        "queue": np.where(request > 7200, "long", "short"),
        "state": np.where(runtime >= request, "timeout", "completed"),
        "submit_time": submit,
        "start_time": start,
        "end_time": start + pd.to_timedelta(runtime, unit="s"),
        "runtime_s": runtime,
        "wait_s": wait,
        "requested_walltime_s": request,
        "cpus": cpus,
        "requested_memory_bytes": 2.0**33 * cpus,
        "used_memory_bytes": np.round(2.0**27 * (1 + user) * cpus * rng.lognormal(0, 0.1, count)),
    }
    return conform(pd.DataFrame(table | extra))
