"""Turn jobs into evidence about their runtime or memory, from a fixed choice of fields."""

from dataclasses import dataclass

import numpy as np

from hierrun.features.facts import SCHEDULER_NUMBERS, Facts
from hierrun.features.past import Past
from hierrun.features.recent import Quantity, Recent
from hierrun.features.size import ModelSize
from hierrun.models.arrays import Floats
from hierrun.models.evidence import Evidence, Guess, log

_PLAIN = (*SCHEDULER_NUMBERS, "user", "queue", "solver")
# Without times there are no recent jobs to speak for these labels.
_PLAIN_WITHOUT_TIMES = (*_PLAIN, "group", "account", "application", "stem")
_SHARES_OF_REQUEST = np.log([0.15, 0.35, 0.6, 0.85, 0.98, 1.05, 1.6])
_AROUND_SIZE = np.array([-2, -1.2, -0.7, -0.35, -0.12, 0.12, 0.35, 0.7, 1.2, 2])
_SIMILAR_LEVELS = (0.03, 0.03, 0.15, 0.3, 0.42, 0.58, 0.7, 0.85, 0.97, 0.97)
# Probes sit a little outside the similar jobs' values, which are often all but equal.
_SIMILAR_OFFSETS = np.array([-1, -0.1, -0.04, -0.02, -0.005, 0.005, 0.02, 0.04, 0.1, 0.7])
_SPARE_PROBES = 10


@dataclass(frozen=True)
class Encoder:
    """`fields` are the columns that it may read; `submit_time` among them turns on recent jobs."""

    quantity: Quantity
    fields: tuple[str, ...]
    size: ModelSize | None

    def evidence(self, jobs: Facts, past: Past) -> Evidence:
        timed = "submit_time" in self.fields
        plain = _PLAIN if timed else _PLAIN_WITHOUT_TIMES
        context = {name: jobs[name] for name in plain if name in self.fields}
        marks, neighbours, probes, guess = {}, {}, [], None
        if self.quantity.request in self.fields:
            marks["request"] = log(jobs[self.quantity.request])
            probes.append(marks["request"][:, None] + _SHARES_OF_REQUEST)
        if self.size:
            reach = self.size.within_reach(jobs)
            context |= {f"parameter {n}": column for n, column in enumerate(reach.parameters.T)}
            context["deviation"], marks["size"] = reach.deviation, reach.size
            guess = Guess(reach.size, reach.deviation, reach.excess)
            probes.append(marks["size"][:, None] + _AROUND_SIZE)
        if timed:
            recent = self._recent(jobs, past, marks.get("size"))
            context, neighbours = context | recent.context, recent.neighbours
            similar = neighbours["similar"].quantiles(_SIMILAR_LEVELS).astype(float)
            marks |= recent.marks | {f"similar {at}": similar[:, at] for at in (2, 4, 7)}
            probes.append(similar + _SIMILAR_OFFSETS)
        if not probes:
            probes.append(np.full((len(jobs), _SPARE_PROBES), np.nan))
        return Evidence(np.hstack(probes), context, marks, neighbours, frozenset({"size"}), guess)

    def _recent(self, jobs: Facts, past: Past, sizes: Floats | None) -> Recent:
        if self.size is None or sizes is None:
            return Recent(jobs, past, self.quantity, self.fields, None).collect()
        past_sizes = past.derived(("size", *self.size.trend.mean), self.size.of)
        return Recent(jobs, past, self.quantity, self.fields, (sizes, past_sizes)).collect()
