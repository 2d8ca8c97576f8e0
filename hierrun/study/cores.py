"""How many cores are worth it: a study's time and cost on each count."""

from dataclasses import dataclass

import numpy as np

from hierrun.bundle.model import SiteModel
from hierrun.features import endings
from hierrun.features.facts import label_code
from hierrun.features.size import ModelSize
from hierrun.jobs.config import SolverConfig, Tokens
from hierrun.jobs.quantities import RUNTIME
from hierrun.jobs.table import COLUMNS
from hierrun.models.arrays import Floats
from hierrun.models.scaling import Scaling
from hierrun.study.schedule import Allowance, Range, play

_LATEST_RUNS = 3000
# The counts shown lie within this factor of the study's own.
_REACH = 16
# More cores must gain this much to be recommended.
_WORTH_IT = 1.05


@dataclass(frozen=True)
class CoreCount:
    """The study with each variant on so many `cores`. Efficiency is against the fewest shown."""

    cores: int
    time_to_finish_s: float
    efficiency: float
    tokens: float | None
    at_once: int
    span: Range
    core_hours: float
    token_hours: float | None
    beyond_history: bool


@dataclass(frozen=True)
class CoreChoice:
    """The counts, and the best of those within the history. The cost is in tokens if known."""

    counts: list[CoreCount]
    soonest: CoreCount
    cheapest: CoreCount
    scaling: Scaling


def solver_scaling(model: SiteModel, config: SolverConfig) -> Scaling | None:
    """The curve of a solver's finished jobs: at equal size, or else among reruns of one job."""
    jobs = model.history
    ours = (jobs["solver"] == label_code(config.name)) & jobs.known("cpus")
    jobs = jobs.take(ours & endings.finished(jobs))
    is_sized = jobs.has_any(name for name, each in config.parameters.items() if each.size)
    if is_sized.sum() > 1:
        sized = jobs.take(np.flatnonzero(is_sized)[-_LATEST_RUNS:])
        of_model = {name: each for name, each in config.parameters.items() if name not in COLUMNS}
        traits = ModelSize.fit(sized, of_model, RUNTIME).columns(sized)[:, :-1]
        traits = np.hstack([np.nan_to_num(traits), np.isnan(traits)])
        return Scaling.fit(sized["cpus"], sized["runtime_s"], traits)
    named = jobs.take(np.flatnonzero(jobs.known("name"))[-_LATEST_RUNS:])
    labels = np.nan_to_num([named[label] for label in ("user", "name", "workdir")]).T
    reruns = np.unique(labels, axis=0, return_inverse=True)[1].ravel()
    return Scaling.fit(named["cpus"], named["runtime_s"], groups=reruns)


def compare_cores(
    scaling: Scaling,
    rule: Tokens | None,
    times: Floats,
    cores: Floats,
    tokens: Floats,
    allowance: Allowance,
) -> CoreChoice | None:
    """Play the drawn `times` on each count. None if no count within the history can run."""
    usual = float(np.quantile(cores, 0.5, method="lower"))
    counts: list[CoreCount] = []
    typical = np.median(times, axis=0)
    for count in _counts(scaling, usual):
        is_as_given = (cores == count).all()
        held = np.full(len(cores), rule.on(count), float) if rule and not is_as_given else tokens
        if allowance.tokens and held.max() > allowance.tokens:
            continue
        factors = scaling.factor(count, cores)
        hours = times * factors / 3600
        core_hours = count * float(np.median(hours.sum(axis=1)))
        is_licensed = not np.isnan(held).any()
        counts.append(
            CoreCount(
                cores=count,
                time_to_finish_s=float(np.median(typical * factors)),
                efficiency=counts[0].core_hours / core_hours if counts else 1.0,
                tokens=float(held.max()) if is_licensed else None,
                at_once=allowance.width(held),
                span=play(times * factors, held, allowance)[1].widened(
                    *scaling.doubt(count, usual)
                ),
                core_hours=core_hours,
                token_hours=float(np.median(hours @ held)) if is_licensed else None,
                beyond_history=not scaling.covers(count),
            )
        )
    if not (tried := [each for each in counts if not each.beyond_history]):
        return None
    least = min(each.span.median for each in tried)
    soonest = next(each for each in tried if each.span.median <= _WORTH_IT * least)
    cheapest = min(tried, key=lambda each: each.token_hours or each.core_hours)
    return CoreChoice(counts, soonest, cheapest, scaling)


def _counts(scaling: Scaling, usual: float) -> list[int]:
    """The study's own count, halved and doubled to one step beyond the history."""
    least = max(min(scaling.fewest / 2, usual), usual / _REACH, 1)
    most = min(max(scaling.most * 2, usual), usual * _REACH)
    steps = usual * np.geomspace(1 / _REACH, _REACH, 2 * int(np.log2(_REACH)) + 1)
    return sorted({max(round(usual), 1), *(n for n in map(round, steps) if least <= n <= most)})
