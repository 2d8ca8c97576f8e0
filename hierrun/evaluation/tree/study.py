"""One solver's jobs, checked and ready to evaluate, and the recipe to evaluate them with."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
import pandas as pd

from hierrun.display import counted
from hierrun.errors import InputError
from hierrun.evaluation.splits import Scheme
from hierrun.jobs.config import GENERIC, Parameter, SolverConfig
from hierrun.jobs.selection import jobs_of, known_parameters, out_of_range
from hierrun.jobs.solvers import Solvers
from hierrun.jobs.table import has_finished
from hierrun.models.arrays import Floats, Mask
from hierrun.models.boosting import Boosting
from hierrun.models.learners import DEFAULT_BOOSTING, PAPER_BOOSTING, RegressorName
from hierrun.models.thresholds import Cleaning

_LEAST_JOBS = 20


@dataclass(frozen=True)
class Recipe:
    cleaning: Cleaning = "p99"
    thresholds: str | tuple[float, ...] = "kmeans"
    min_share: float = 0.4
    depth: int = 2
    leaves: Literal["classes", "regress", "mixed"] = "classes"
    regressor: RegressorName = "xgboost"
    cv: Scheme = "loo"
    paper: bool = False
    seed: int = 0

    @property
    def boosting(self) -> Boosting:
        return PAPER_BOOSTING if self.paper else DEFAULT_BOOSTING


@dataclass(frozen=True)
class Study:
    config: SolverConfig
    jobs: pd.DataFrame
    parameters: dict[str, Parameter]
    unfinished: int
    out_of_range: dict[str, int]
    unlabelled: bool

    @classmethod
    def of(cls, history: pd.DataFrame, config: SolverConfig) -> Self:
        own = jobs_of(history, config)
        finished = own[has_finished(own)]
        culprits = out_of_range(finished, config)
        jobs = finished[culprits.isna()].reset_index(drop=True)
        counts = {str(name): int(count) for name, count in culprits.value_counts().items()}
        if len(jobs) < _LEAST_JOBS:
            raise InputError(_too_few(history, config, len(own), len(jobs), counts))
        unlabelled = config.name != GENERIC and bool(history["solver"].isna().all())
        parameters = known_parameters(jobs, config)
        return cls(config, jobs, parameters, len(own) - len(finished), counts, unlabelled)

    @property
    def missing_parameters(self) -> list[str]:
        return [name for name in self.config.parameters if name not in self.parameters]

    @property
    def total(self) -> int:
        return len(self.jobs) + self.unfinished + sum(self.out_of_range.values())

    def features(self, seen: Mask) -> Floats:
        """The paper's features: each parameter as it is. A category not `seen` is unknown."""
        columns = [
            _numbered(self.jobs[name].astype("str"), seen)
            if parameter.type == "category"
            else self.jobs[name].to_numpy(dtype=float, na_value=np.nan)
            for name, parameter in self.parameters.items()
        ]
        # With no parameter at all the models still need a column, and learn the classes' shares.
        return np.column_stack(columns or [np.zeros(len(self.jobs))])


def studies_of(
    jobs: pd.DataFrame, name: str | None, solvers: Solvers, warn: Callable[[str], None]
) -> list[Study]:
    """The named solver's jobs, or else those of each solver that has enough."""
    present = set(jobs["solver"].dropna())
    names = [name] if name else [each for each in solvers if each in present] or [GENERIC]
    studies, refusals = [], []
    for each in names:
        try:
            studies.append(Study.of(jobs, solvers[each]))
        except InputError as refusal:
            refusals.append(refusal)
    if not studies:
        raise refusals[0]
    for skipped in refusals:
        warn(f"Skipped: {skipped}")
    if names != [GENERIC] and not name and (others := (~jobs["solver"].isin(names)).sum()):
        warn(f"{others:,} jobs name no known solver; --solver generic takes every job.")
    return studies


def _too_few(
    history: pd.DataFrame, config: SolverConfig, own: int, usable: int, culprits: dict[str, int]
) -> str:
    if own == 0:
        found = ", ".join(sorted(history["solver"].dropna().unique())) or "none"
        return (
            f"The history has no {config.label} jobs; its solvers are: {found}. "
            "Name one of those, or use --solver generic for every job."
        )
    ranges = "".join(
        f" {counted(n, 'job')} had {name} out of range." for name, n in culprits.items()
    )
    return (
        f"Too few jobs for {config.name}: {usable} of {own} have a usable runtime_s, and at least "
        f"{_LEAST_JOBS} are needed.{ranges} Give a longer history of finished jobs."
    )


def _numbered(labels: pd.Series, seen: Mask) -> Floats:
    # Shorter first puts numeric ids in numeric order, which is often the order of arrival.
    known = sorted(labels[seen].dropna().unique(), key=lambda label: (len(label), label))
    codes = pd.Index(known, dtype="str").get_indexer(pd.Index(labels))
    return np.where(codes < 0, np.nan, codes)
