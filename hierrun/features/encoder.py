"""Turn jobs into evidence about their runtime or memory, from a fixed choice of fields."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from hierrun.features.comparison import Comparison
from hierrun.features.facts import SCHEDULER_NUMBERS, Facts
from hierrun.features.past import Past
from hierrun.features.recent import Recent
from hierrun.features.size import ModelSize
from hierrun.features.tuning import Tuning
from hierrun.features.version1 import Version1Recent
from hierrun.jobs.config import Parameter
from hierrun.jobs.quantities import Quantity
from hierrun.models.arrays import Floats
from hierrun.models.evidence import Evidence, Guess, log

_PLAIN = (*SCHEDULER_NUMBERS, "user", "queue", "solver")
# Without times there are no recent jobs to speak for these labels.
_PLAIN_WITHOUT_TIMES = (*_PLAIN, "group", "account", "application", "stem")
_SPARE_KNOTS = 10
_RISING = frozenset({"size"})


@dataclass(frozen=True)
class Encoder:
    """Computes features from the `fields` alone. `submit_time` among them turns on recent jobs."""

    quantity: Quantity
    fields: tuple[str, ...]
    size: ModelSize | None
    tuning: Tuning = field(default_factory=Tuning)

    @classmethod
    def fit(
        cls,
        quantity: Quantity,
        fields: tuple[str, ...],
        jobs: Facts,
        parameters: Mapping[str, Parameter],
    ) -> "Encoder":
        """With a power law of the parameters, if the jobs have any."""
        size = ModelSize.fit(jobs, parameters, quantity) if jobs.has_any(parameters).any() else None
        return cls(quantity, fields, size if size and size.names else None)

    def evidence(self, jobs: Facts, past: Past) -> Evidence:
        timed, tuning = "submit_time" in self.fields, self.tuning
        plain = _PLAIN if timed else _PLAIN_WITHOUT_TIMES
        context = {name: jobs[name] for name in plain if name in self.fields}
        references, neighbours, knots, guess, lead = {}, {}, [], None, None
        if self.quantity.request in self.fields:
            references["request"] = log(jobs[self.quantity.request])
            knots.append(references["request"][:, None] + np.log(tuning.request_knots))
        if self.size:
            reach = self.size.within_reach(jobs)
            context |= {f"parameter {n}": column for n, column in enumerate(reach.parameters.T)}
            context["deviation"], references["size"] = reach.deviation, reach.size
            guess = Guess(reach.size, reach.deviation, reach.excess)
            knots.append(references["size"][:, None] + tuning.size_knots)
        if timed:
            recent = self._recent(jobs, past, references.get("size"))
            context, references = {**context, **recent.context}, {**references, **recent.references}
            neighbours, lead = dict(recent.neighbours), None if guess else recent.lead
            knots.append(recent.knots)
        if not knots:
            knots.append(np.full((len(jobs), _SPARE_KNOTS), np.nan))
        return Evidence(np.hstack(knots), context, references, neighbours, _RISING, guess, lead)

    def _recent(self, jobs: Facts, past: Past, own_sizes: Floats | None) -> Evidence:
        sizes = None
        if self.size and own_sizes is not None:
            sizes = own_sizes, past.derived(("size", *self.size.trend.mean), self.size.of)
        about = jobs, past, self.quantity, self.fields, self.tuning, sizes
        if self.tuning.precedence is None:
            return Version1Recent(*about).evidence()
        return Recent(Comparison(*about), self.tuning.precedence).evidence()
