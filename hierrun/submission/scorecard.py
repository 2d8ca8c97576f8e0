"""How the predictions made at submission turned out, and whether they are getting worse."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from hierrun import display
from hierrun.errors import InputError
from hierrun.history.submissions import PREDICTION_COLUMNS
from hierrun.jobs.config import GENERIC
from hierrun.jobs.table import has_finished
from hierrun.models.calibration import HIGH, LOW
from hierrun.submission.dates import without_future

_RECENT, _BASELINE = pd.Timedelta(days=7), pd.Timedelta(weeks=8)
# People submit near-copies, which miss together, so a drop must be large as well as significant.
_LEAST_DROP, _SIGNIFICANCE, _LEAST_JOBS = 0.1, 0.01, 20


@dataclass(frozen=True)
class Row:
    """The scores of one solver's jobs that ended in one week, which is named by its Monday.

    The total has neither a week nor a solver.
    """

    week: str | None
    solver: str | None
    jobs: int
    accuracy: float
    coverage: float
    median_error_s: float
    advice_too_short: float
    wait_coverage: float

    @classmethod
    def of(cls, week: str | None, solver: str | None, outcomes: pd.DataFrame) -> "Row":
        shares = outcomes[["accuracy", "coverage", "advice_too_short", "wait_coverage"]].mean()
        error_s = float(outcomes["error_s"].median())
        named = {str(name): float(share) for name, share in shares.items()}
        return cls(week, solver, len(outcomes), median_error_s=error_s, **named)


@dataclass(frozen=True)
class Scorecard:
    weeks: list[Row]
    total: Row
    # Jobs with a prediction that have not ended, or that never ran.
    unscored: int
    warnings: list[str]

    def table(self) -> display.Table:
        headings = ["week of", "solver", "jobs", "right class", "in 90% range", "median error"]
        headings += ["advice too short", "wait in range"]
        rows = [
            [
                row.week or "all",
                display.printable(row.solver or "all"),
                f"{row.jobs:,}",
                display.score(row.accuracy, ".0%"),
                display.score(row.coverage, ".0%"),
                display.duration(row.median_error_s),
                display.score(row.advice_too_short, ".1%"),
                display.score(row.wait_coverage, ".0%"),
            ]
            for row in (*self.weeks, self.total)
        ]
        shown = slice(-1 if np.isnan(self.total.wait_coverage) else None)
        return display.Table(headings[shown], [row[shown] for row in rows], text_columns=2)


def scorecard(jobs: pd.DataFrame, weeks: int) -> Scorecard:
    """Score the latest `weeks` in which predicted jobs ended."""
    jobs, left_out = without_future(jobs)
    jobs = _predicted(jobs)
    ended = has_finished(jobs) & (jobs["runtime_s"] > 0) & jobs["end_time"].notna()
    if not ended.any():
        raise InputError(
            "No finished job in these files has a prediction. Give the folder of submission "
            "records together with the accounting records of the same period."
        )
    outcomes = _outcomes(jobs[ended])
    shown = outcomes[outcomes["week"].isin(sorted(set(outcomes["week"]))[-weeks:])]
    return Scorecard(
        [
            Row.of(str(week), str(solver), part)
            for (week, solver), part in shown.groupby(["week", "solver"])
        ],
        Row.of(None, None, shown),
        int((~ended).sum()),
        [*left_out, *_drifts(outcomes)],
    )


def _predicted(jobs: pd.DataFrame) -> pd.DataFrame:
    given = jobs.reindex(columns=PREDICTION_COLUMNS)
    numbers = given.drop(columns="edges_s").apply(pd.to_numeric, errors="coerce").astype(float)
    edges = given["edges_s"].astype("str").fillna("")
    jobs = jobs.assign(**{str(name): numbers[name] for name in numbers}, edges_s=edges)
    return jobs[jobs["predicted_runtime_s"].notna()]


def _outcomes(jobs: pd.DataFrame) -> pd.DataFrame:
    """Judge each job, in the week of its end: by submission, the last has only short jobs."""
    runtime, end, advice = jobs["runtime_s"], jobs["end_time"], jobs["recommended_walltime_s"]
    monday = end - pd.to_timedelta(end.dt.day_of_week, unit="D")
    true_class = pd.Series(map(_class_of, runtime, jobs["edges_s"]), jobs.index, dtype=float)
    # A job that was killed at its limit does not show whether a longer one would have done.
    can_tell = advice.notna() & ((advice <= runtime) | (jobs["state"] != "timeout"))
    too_short = (advice < runtime) | (jobs["state"] == "timeout")
    is_right = true_class == jobs["predicted_class"]
    return pd.DataFrame(
        {
            "end": end,
            "week": monday.dt.strftime("%Y-%m-%d"),
            "solver": jobs["solver"].fillna(GENERIC),
            "accuracy": _known(is_right, true_class.notna() & jobs["predicted_class"].notna()),
            "coverage": _inside(jobs, "runtime"),
            "wait_coverage": _inside(jobs, "wait"),
            "error_s": (jobs["predicted_runtime_s"] - runtime).abs(),
            "advice_too_short": _known(too_short, can_tell),
        }
    )


def _class_of(runtime_s: float, edges: str) -> float:
    """A runtime's class under its own prediction's edges, which retraining moves."""
    try:
        return sum(runtime_s > float(edge) for edge in edges.split(",") if edge)
    except ValueError:
        return np.nan


def _inside(jobs: pd.DataFrame, what: str) -> pd.Series:
    truth, low, high = (jobs[f"{what}{part}_s"] for part in ("", "_low", "_high"))
    return _known((low <= truth) & (truth <= high), truth.notna() & low.notna() & high.notna())


def _known(flags: pd.Series, known: pd.Series) -> pd.Series:
    return flags.astype(float).where(known)


def _drifts(outcomes: pd.DataFrame) -> Iterator[str]:
    """Warn of drift in the last seven days: for each solver, or else for all together."""
    age = outcomes["end"].max() - outcomes["end"]
    outcomes = outcomes.assign(recent=age < _RECENT)[age < _RECENT + _BASELINE]
    for check in (_accuracy_drift, _coverage_drift):
        found = [(str(solver), check(part)) for solver, part in outcomes.groupby("solver")]
        if not any(drift for _, drift in found):
            found = [("all solvers", check(outcomes))]
        yield from (f"{display.printable(who)}: {drift}" for who, drift in found if drift)


def _accuracy_drift(outcomes: pd.DataFrame) -> str | None:
    is_recent = outcomes["recent"]
    now, before = (outcomes["accuracy"][rows].dropna() for rows in (is_recent, ~is_recent))
    if min(len(now), len(before)) < _LEAST_JOBS or before.mean() - now.mean() < _LEAST_DROP:
        return None
    counts = [[int(each.sum()), int((1 - each).sum())] for each in (now, before)]
    if stats.fisher_exact(counts, alternative="less").pvalue > _SIGNIFICANCE:
        return None
    return (
        f"accuracy has drifted. The class was right for {now.mean():.0%} of {len(now):,} jobs in "
        f"the last 7 days, against {before.mean():.0%} in the weeks before."
    )


def _coverage_drift(outcomes: pd.DataFrame) -> str | None:
    now, promised = outcomes["coverage"][outcomes["recent"]].dropna(), HIGH - LOW
    if len(now) < _LEAST_JOBS or promised - now.mean() < _LEAST_DROP:
        return None
    if stats.binom.cdf(now.sum(), len(now), promised) > _SIGNIFICANCE:
        return None
    return (
        f"coverage has drifted. The {promised:.0%} range held {now.mean():.0%} of {len(now):,} "
        "jobs in the last 7 days."
    )
