"""Pin bundles: store each with some questions, its answers, and what its boosters were fed.

Run it once for each new bundle version, and commit the files:

    python -m tests.promises.pinning v2

It uses the public API alone, but to watch the boosters.
"""

import functools
import hashlib
import sys
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import xgboost

import hierrun
from hierrun.models.boosting import Booster
from tests.histories import site_history
from tests.wait.helpers import crowded_history, listing_at

PINNED = Path(__file__).parents[1] / "pinned"
_OUTCOMES = ["eligible_time", "start_time", "end_time", "runtime_s", "wait_s", "used_memory_bytes"]
_JOBS_WITH_FEATURES = 24


def answers(model, questions):
    """Rows marked `listed` are the queue. Every row is asked about with that queue and without."""
    jobs, now = questions.drop(columns="listed"), questions["submit_time"].max().to_pydatetime()
    informed = model.with_queue(jobs[questions["listed"]], time=now)
    return pd.concat(
        [each.predict(jobs, time=now) for each in (model, informed)], ignore_index=True
    )


def feature_matrices(model, questions):
    """The distinct rows that each booster is given, by a digest of its trees."""
    with _recorded() as seen:
        answers(model, questions.iloc[:: len(questions) // _JOBS_WITH_FEATURES])
    return {
        name: np.unique(np.nan_to_num(np.vstack(x), nan=-99), axis=0) for name, x in seen.items()
    }


@contextmanager
def _recorded():
    seen = defaultdict(list)

    def recording(predict):
        def recorded(booster, X):
            seen[_digest(booster.content)].append(X.astype(np.float32))
            return predict(booster, X)

        return recorded

    watched = {name: recording(getattr(Booster, name)) for name in ("predict", "margins")}
    with mock.patch.multiple(Booster, **watched):
        yield seen


@functools.cache
def _digest(content):
    trees = xgboost.Booster(model_file=bytearray(content)).get_dump()
    splits = [tree.count("\n") for tree in trees]
    return hashlib.sha256(str(splits).encode()).hexdigest()[:12]


def _cae_site():
    """Two solvers with opposite laws, so that each gets a model of its own."""
    rng, jobs = np.random.default_rng(1), site_history(330, 1, ("nastran", "abaqus"))
    slow = np.where(jobs["solver"] == "abaqus", 3e5 / jobs["dofs"] ** 0.6, jobs["dofs"] / 30)
    need = np.ceil(slow * rng.lognormal(0, 0.2, len(jobs)))
    request = 600 * np.ceil(slow * rng.choice([1.1, 3, 10], len(jobs)) / 600)
    crashed = rng.random(len(jobs)) < 0.08
    runtime = np.where(crashed, 20, np.minimum(need, request))
    return jobs.assign(
        state=np.select([crashed, need > request], ["failed", "timeout"], "completed"),
        runtime_s=runtime,
        end_time=jobs["start_time"] + pd.to_timedelta(runtime, unit="s"),
        requested_walltime_s=request,
        application=jobs["solver"] + rng.choice(["/2023", "/2024"], len(jobs)),
        account=rng.choice(["body", "chassis"], len(jobs)),
    )


def _accounting_site():
    """No decks, and a queue that is really crowded."""
    jobs = crowded_history(330)
    return jobs.assign(name=[f"case_{'abc'[n % 3]}{n % 7}" for n in range(len(jobs))])


def _questions(history, later):
    """Later jobs, some with fields left out, and those that were queued or running by then."""
    rng, slowest = np.random.default_rng(0), later.loc[later["wait_s"].idxmax()]
    now = slowest["start_time"] - pd.Timedelta(seconds=1)
    new = later.drop(columns=[*_OUTCOMES, "state"])
    new = pd.concat([new, new], ignore_index=True)
    new["submit_time"] = now
    groups = [["user"], ["requested_walltime_s"], ["dofs", "mesh_nodes", "analysis"]]
    for names in [*groups, ["solver", "application"], ["cpus"], ["name", "queue"]]:
        new.loc[rng.random(len(new)) < 0.25, new.columns.intersection(names)] = None
    eligible = history.assign(eligible_time=history["eligible_time"].fillna(history["submit_time"]))
    live = listing_at(eligible, now).assign(used_memory_bytes=np.nan)
    return pd.concat([new.assign(listed=False), live.assign(listed=True)], ignore_index=True)


def pin(version):
    sites = {"cae": _cae_site(), "accounting": _accounting_site(), "young": _cae_site()[-100:]}
    for site, history in sites.items():
        stem = PINNED / f"{site}-{version}"
        hierrun.train(history[:-60]).save(f"{stem}.hierrun")
        model, questions = hierrun.load(f"{stem}.hierrun"), _questions(history, history[-60:])
        questions.to_parquet(f"{stem}-questions.parquet")
        answers(model, questions).to_parquet(f"{stem}-answers.parquet")
        np.savez_compressed(f"{stem}-features.npz", **feature_matrices(model, questions))


if __name__ == "__main__":
    pin(sys.argv[1])
