"""Add fresh records of jobs to a history."""

import numpy as np
import pandas as pd

from hierrun.features.facts import Facts
from hierrun.models.arrays import Mask

# What tells apart jobs that have no id and were submitted in the same second.
_ANONYMOUS = ("user", "name", "cpus")


def updated(history: Facts, fresh: Facts) -> Facts:
    """Put each job's fresh record in place of its old one, unless only the old one has ended."""
    old_ended, fresh_ended = history.known("end_time"), fresh.known("end_time")
    ended, live = history.take(old_ended), history.take(~old_ended)
    outdated = np.zeros(len(fresh), dtype=bool)
    outdated[~fresh_ended] = _among(fresh.take(~fresh_ended), ended)
    replaced = np.zeros(len(history), dtype=bool)
    replaced[old_ended] = repeated = _among(ended, fresh.take(fresh_ended), "runtime_s")
    new = ~outdated & ~_among(fresh, ended.take(repeated), "runtime_s")
    replaced[~old_ended] = _among(live, fresh.take(new))
    return Facts.joined([history.take(~replaced), fresh.take(~outdated)])


def _among(jobs: Facts, others: Facts, *also: str) -> Mask:
    """Which jobs have a record among the others. Without ids, each record stands for one job."""
    return _identities(jobs, also).isin(_identities(others, also)).to_numpy()


def _identities(jobs: Facts, also: tuple[str, ...]) -> pd.Series:
    anonymous = ~jobs.known("job_id")
    key = pd.DataFrame({name: jobs[name] * anonymous for name in (*_ANONYMOUS, *also)}).fillna(0)
    key = key.assign(job_id=jobs["job_id"], submitted=jobs["submit_time"].round()).fillna(0)
    hashes = pd.util.hash_pandas_object(key, index=False)
    return hashes + (hashes.groupby(hashes).cumcount() * anonymous).astype(np.uint64)
