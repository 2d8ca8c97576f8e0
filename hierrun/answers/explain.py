"""Why a job got its answer, and what the history says of jobs like it."""

import math
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd

from hierrun.bundle.model import SiteModel
from hierrun.describe import Job
from hierrun.features.facts import REQUEST, SCHEDULER_LABELS, SCHEDULER_NUMBERS, Facts, label_code
from hierrun.jobs.config import GENERIC, Parameter, SolverConfig
from hierrun.jobs.table import STATES
from hierrun.models.arrays import Floats, Mask
from hierrun.models.evidence import log
from hierrun.predictor.runtime import DEFAULT_RISK
from hierrun.predictor.runtime.forecast import gathered

_LATEST_JOBS = 5000
# Inputs whose ranks correlate this well stand in for each other, as nodes and elements do.
_TWINS = 0.9
_SLIGHT = 0.02
_LEAST_JOBS_OF_A_CORE_COUNT, _MOST_CORE_COUNTS = 3, 8
_SIMILAR_SIZE = np.log(3)
_TIMES = ("time_to_finish_low_s", "time_to_finish_s", "time_to_finish_high_s")


@dataclass(frozen=True)
class Profile:
    """A solver's latest jobs in brief.

    `drivers` are its own numbers, those that follow the runtime most closely first.
    """

    typical: Mapping[str, float | str]
    drivers: Sequence[str]
    twins: Sequence[Sequence[str]]

    @classmethod
    def of(cls, model: SiteModel, config: SolverConfig) -> "Profile":
        past = model.history.take(_runs_of(model.history, config.name))
        past = past.take(slice(-_LATEST_JOBS, None))
        typical = {name: _typical(past[name], each) for name, each in config.parameters.items()}
        numbers = [n for n in model_parameters(config) if config.parameters[n].is_numeric]
        table = pd.DataFrame({name: past[name] for name in ("runtime_s", *numbers)})
        agreement = table.corr("spearman").abs()
        strength = (agreement["runtime_s"] * table.notna().mean())[numbers].dropna()
        drivers = list(strength.sort_values(ascending=False, kind="stable").index)
        known = {name: value for name, value in typical.items() if value is not None}
        return cls(known, drivers, _twins(drivers, agreement))

    def starting_job(self) -> dict[str, float | str]:
        """Few values, since one that the analyst leaves as it is counts as a fact."""
        names = ("analysis", "cpus", *self.drivers[:1])
        return {name: self.typical[name] for name in names if name in self.typical}


@dataclass(frozen=True)
class Influence:
    """What knowing some inputs does to the expected time, and to the width of its range.

    Both are factors. `weight` is how far the range's ends and middle move, as a logarithm.
    """

    inputs: Sequence[str]
    longer: float
    wider: float
    weight: float


def model_parameters(config: SolverConfig) -> list[str]:
    """Those that describe the model, and not the request."""
    return [n for n in config.parameters if n not in (*SCHEDULER_NUMBERS, *SCHEDULER_LABELS)]


def influences(
    model: SiteModel, job: Job, profile: Profile, at: datetime | None
) -> list[Influence]:
    """Leave out each input in turn, and twins together. The weightiest come first."""
    groups = [given for twins in profile.twins if (given := [n for n in twins if n in job])]
    groups += [[name] for name in job if name != "solver" and name not in profile.drivers]
    blanked = [{n: value for n, value in job.items() if n not in group} for group in groups]
    whole, *others = log(_times_to_finish(model, [job, *blanked], at))
    found = [
        Influence(group, np.exp(shift[1]), np.exp(shift[2] - shift[0]), np.abs(shift).mean())
        for group, shift in zip(groups, (whole - other for other in others), strict=True)
    ]
    return sorted((each for each in found if each.weight > _SLIGHT), key=lambda each: -each.weight)


def similar_jobs(
    model: SiteModel, job: Job, config: SolverConfig, at: datetime | None, count: int = 8
) -> pd.DataFrame:
    """The nearest jobs that had ended by then; among equals, the latest."""
    facts, past = model.facts_of([job]), _earlier_runs(model, job, at)
    categories = [name for name, each in config.parameters.items() if each.type == "category"]
    distance = np.zeros(len(past))
    for name in filter(facts.columns.__contains__, (*config.parameters, "stem")):
        distance += _apart(past[name], facts[name][0], is_label=name in (*categories, "stem"))
    nearest = past.take(np.lexsort([-past["end_time"], distance])[:count])
    columns: dict[str, Any] = {
        "runtime_s": nearest["runtime_s"],
        "state": pd.Series(nearest["state"]).map(dict(enumerate(STATES))),
        "end_time": pd.to_datetime(nearest["end_time"], unit="s", utc=True),
        "used_memory_bytes": nearest["used_memory_bytes"],
    }
    for name in (*model_parameters(config), "cpus", REQUEST, "user"):
        columns[name] = nearest[name]
        if name in categories:
            spellings = (*config.parameters[name].choices, *([job[name]] if name in job else []))
            columns[name] = _spelt_out(nearest[name], spellings)
    return pd.DataFrame(columns).dropna(axis=1, how="all")


def core_scaling(model: SiteModel, job: Job, profile: Profile, at: datetime | None) -> pd.DataFrame:
    """The job's time at each core count that comparable jobs ran on. Empty without two."""
    past = _earlier_runs(model, job, at)
    comparable = _comparable(past, model.facts_of([job]), profile) & past.known("cpus")
    counts = pd.Series(past["cpus"][comparable]).value_counts()
    counts = counts[counts >= _LEAST_JOBS_OF_A_CORE_COUNT].head(_MOST_CORE_COUNTS).sort_index()
    if len(counts) < 2:
        return pd.DataFrame()
    # The node count would contradict the other core counts.
    rest = {name: value for name, value in job.items() if name != "nodes"}
    variants = [job if n == job.get("cpus") else rest | {"cpus": n} for n in counts.index]
    times = pd.DataFrame(_times_to_finish(model, variants, at), columns=list(_TIMES))
    return times.assign(cpus=counts.index.astype(int), jobs=counts.to_numpy())


def usual_nodes(model: SiteModel, cpus: int) -> int:
    """The nodes for these cores, going by the past jobs of the nearest size. 1 if none says."""
    history = model.history
    placed = history.known("cpus") & history.known("nodes")
    if not placed.any():
        return 1
    cores, nodes = history["cpus"][placed], history["nodes"][placed]
    gap = np.abs(np.log(cores / cpus))
    per_node = np.quantile((cores / nodes)[gap == gap.min()], 0.5, method="higher")
    return min(cpus, math.ceil(round(cpus / per_node, 6)))


def _times_to_finish(model: SiteModel, jobs: Sequence[Job], at: datetime | None) -> Floats:
    """A row for each job: the low end, the expected time and the high end."""
    facts = model.facts_of(jobs).having(submit_time=np.full(len(jobs), _seconds(at)))
    fields = gathered(model.contents.runtime.forecast(facts, model.past, DEFAULT_RISK), len(jobs))
    return np.column_stack([fields[name] for name in _TIMES])


def _seconds(at: datetime | None) -> float:
    return at.timestamp() if at else time.time()


def _runs_of(history: Facts, solver: str) -> Mask:
    ran: Mask = history["runtime_s"] > 0
    return ran if solver == GENERIC else ran & (history["solver"] == label_code(solver))


def _earlier_runs(model: SiteModel, job: Job, at: datetime | None) -> Facts:
    history = model.history
    later = history["end_time"] >= _seconds(at)
    return history.take(_runs_of(history, job.get("solver", GENERIC)) & ~later)


def _typical(values: Floats, parameter: Parameter) -> float | str | None:
    """The median, to two digits. For cores, and for the choices that can be named, the mode."""
    values = values[np.isfinite(values)]
    if parameter.type == "category":
        counts = {choice: int((values == label_code(choice)).sum()) for choice in parameter.choices}
        return max(filter(counts.get, counts), key=counts.__getitem__, default=None)
    if not len(values):
        return None
    if parameter.unit == "cores":
        return float(pd.Series(values).mode()[0])
    middle = float(np.quantile(values, 0.5, method="lower"))
    # Requests are round already, in their own units.
    if parameter.unit in ("s", "bytes"):
        return middle
    return float(np.clip(float(f"{middle:.2g}"), values.min(), values.max()))


def _twins(names: Sequence[str], agreement: pd.DataFrame) -> list[list[str]]:
    groups: list[list[str]] = []
    for name in names:
        if group := next((each for each in groups if agreement[name][each[0]] > _TWINS), None):
            group.append(name)
        else:
            groups.append([name])
    return groups


def _apart(values: Floats, own: float, *, is_label: bool) -> Floats:
    """1 for another label or an unknown value, and for a number about three times as large."""
    if is_label:
        return np.asarray(values != own, dtype=float)
    scale = log if own > 0 and not (values <= 0).any() else np.arcsinh
    apart: Floats = np.nan_to_num(np.abs(scale(values) - scale(np.array(own))), nan=1)
    return apart


def _spelt_out(codes: Floats, spellings: Iterable[str]) -> pd.Series:
    """A bundle keeps labels as hashes, so only those that are known from elsewhere can be named."""
    names = pd.Series(codes).map({label_code(each): each for each in spellings})
    return names.astype("str").fillna("another").mask(np.isnan(codes))


def _comparable(past: Facts, job: Facts, profile: Profile) -> Mask:
    """Models of about this size, or else the user's jobs of this name.

    Among all jobs, those with more cores are mostly larger models, which says nothing of speed.
    """
    size = next((name for name in profile.drivers if name in job.columns), None)
    comparable: Mask = (
        np.abs(log(past[size]) - log(job[size])) <= _SIMILAR_SIZE
        if size
        else (past["user"] == job["user"]) & (past["stem"] == job["stem"])
    )
    return comparable
