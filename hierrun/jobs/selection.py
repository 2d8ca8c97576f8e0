"""Which jobs of a history belong to a solver, and which of those can be believed."""

import numpy as np
import pandas as pd

from hierrun.display import counted
from hierrun.jobs.config import GENERIC, Parameter, SolverConfig
from hierrun.jobs.solvers import Solvers
from hierrun.jobs.table import has_finished


def jobs_of(jobs: pd.DataFrame, config: SolverConfig) -> pd.DataFrame:
    """A solver's jobs. `generic` takes every job, as does any if the history names no solver."""
    if config.name == GENERIC or jobs["solver"].isna().all():
        return jobs
    return jobs[jobs["solver"] == config.name]


def known_parameters(jobs: pd.DataFrame, config: SolverConfig) -> dict[str, Parameter]:
    """The config's parameters that at least one job has a value for."""
    return {
        name: parameter
        for name, parameter in config.parameters.items()
        if name in jobs and jobs[name].notna().any()
    }


def out_of_range(jobs: pd.DataFrame, config: SolverConfig) -> pd.Series:
    """For each job, the first column that is outside its admissible range; else missing."""
    ranges = {"runtime_s": (config.runtime.min_s, config.runtime.max_s)}
    ranges |= {name: p.bounds for name, p in known_parameters(jobs, config).items() if p.is_numeric}
    culprits = pd.Series(None, jobs.index, dtype="str")
    for name, (low, high) in reversed(ranges.items()):
        values = jobs[name].astype(float)
        culprits[(values < low) | (values > high) | np.isinf(values)] = name
    return culprits


def admissible(jobs: pd.DataFrame, solvers: Solvers) -> tuple[pd.DataFrame, list[str]]:
    """The jobs without those whose own config rules them out, and a sentence for each rule."""
    config_of = jobs["solver"].where(jobs["solver"].isin(list(solvers)), GENERIC)
    # A job that has not run, or ran for no time, has no runtime to judge.
    judged = jobs.assign(runtime_s=jobs["runtime_s"].where(has_finished(jobs)).replace(0, np.nan))
    culprits = pd.Series(None, jobs.index, dtype="str")
    for name in config_of.unique():
        culprits[config_of == name] = out_of_range(judged[config_of == name], solvers[name])
    sentences = [
        f"Left out {counted(count, 'job')} with {name} outside its admissible range."
        for name, count in culprits.value_counts().items()
    ]
    return jobs[culprits.isna()], sentences


def in_submission_order(jobs: pd.DataFrame) -> pd.DataFrame:
    """Sorted by submission, or by the start or end where that is all there is; ties by job id."""
    number = pd.to_numeric(jobs["job_id"].str.extract(r"^(\d{1,15})", expand=False))
    order = np.lexsort((number.to_numpy(dtype=float), submission_times(jobs).to_numpy("M8[us]")))
    return jobs.iloc[order]


def submission_times(jobs: pd.DataFrame) -> pd.Series:
    """When each job was submitted, or failing that the earliest moment known of it."""
    runtime = pd.to_timedelta(jobs["runtime_s"].where(jobs["runtime_s"] < 1e9), unit="s")
    started = jobs["start_time"].fillna(jobs["end_time"] - runtime)
    return jobs["submit_time"].fillna(started.dt.as_unit("us"))
