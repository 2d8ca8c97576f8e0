"""What a user's recent jobs say of the next one, whatever walltime it asks for."""

from dataclasses import dataclass, field

import numpy as np

from hierrun.features.comparison import Comparison
from hierrun.features.facts import REQUEST, Facts
from hierrun.features.past import Past
from hierrun.features.tuning import Tuning
from hierrun.jobs.quantities import RUNTIME
from hierrun.models.arrays import Floats, Mask
from hierrun.models.evidence import Neighbours

_LATEST, _LEVELS, _MARGIN = 32, (0.25, 0.9), 1.1
# A chain is three or more like runs, one after the other, and most of them to their limit.
_LEAST_RUNS, _CHAIN_JOBS, _CHAIN_SHARE, _CHAIN_SPAN = 3, 16, 0.5, 1.9
_AT_LIMIT = 0.98


@dataclass(frozen=True)
class Usual:
    """For each job: how long its owner's like jobs take, at the least and at the most."""

    are_known: Mask
    shortest: Floats
    longest: Floats
    # The limit to which they run on purpose, to restart from a checkpoint. NaN if they do not.
    segment: Floats


@dataclass(frozen=True)
class Habits:
    """Looks up a user's recent jobs by these `fields`. `longest` stands in for a user with none."""

    fields: tuple[str, ...]
    longest: float
    sizes: tuple[str, ...] = ()
    tuning: Tuning = field(default_factory=Tuning)

    def of(self, jobs: Facts, past: Past) -> Usual:
        fields = [name for name in self.fields if name != REQUEST]
        compared = Comparison(jobs, past, RUNTIME, fields, self.tuning)
        rows = compared.finished(compared.owner, _LATEST).rows
        needed = np.where(past.values("crashed", rows) > 0, np.nan, compared.values(rows))
        like_jobs = Neighbours.of(needed, compared.likeness(rows) ** 2 / (2 + np.arange(_LATEST)))
        shortest, longest = np.exp(like_jobs.quantiles(_LEVELS).T.astype(float))
        has_owner = bool(compared.owner)
        unknown = np.full(len(jobs), np.nan)
        return Usual(
            ~np.isnan(longest) & has_owner,
            shortest if has_owner else unknown,
            _MARGIN * np.where(np.isnan(longest), self.longest, longest),
            self._segment(jobs, past, compared.owner) if has_owner else unknown,
        )

    def _segment(self, jobs: Facts, past: Past, owner: tuple[str, ...]) -> Floats:
        key = (*owner, *({"stem"} & {*self.fields}), *self.sizes)
        rows = past.before(jobs, key, "end_time", _CHAIN_JOBS, REQUEST).rows
        limits, ends = past.values(REQUEST, rows), past.values("end_time", rows)
        share = past.values("runtime_s", rows) / limits
        stopped = (past.values("killed", rows) > 0) | ((share >= _AT_LIMIT) & (share <= 1))
        if np.count_nonzero(stopped) < _LEAST_RUNS:
            return np.full(len(jobs), np.nan)
        # The latest so many jobs may make a chain, though older ones do not.
        count, latest = stopped.cumsum(axis=1), (np.arange(len(jobs)), stopped.argmax(axis=1))
        mostly = (count >= _LEAST_RUNS) & (count > _CHAIN_SHARE * np.arange(1, _CHAIN_JOBS + 1))
        limit, end = limits[latest][:, None], ends[latest][:, None]
        is_chain = (stopped & mostly & (end - ends >= _CHAIN_SPAN * limit)).any(axis=1)
        return np.where(is_chain, limit[:, 0], np.nan)
