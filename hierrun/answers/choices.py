"""Compare queues, core counts and walltimes by when a job's results would arrive."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

import numpy as np
import pandas as pd

from hierrun import display
from hierrun.answers.answer import Answer
from hierrun.answers.clock import Clock
from hierrun.bundle.model import SiteModel
from hierrun.describe import Job, typed_job
from hierrun.errors import InputError
from hierrun.features.facts import REQUEST, Facts
from hierrun.jobs.table import OUTCOMES
from hierrun.predictor.runtime import DEFAULT_RISK
from hierrun.predictor.runtime.forecast import Forecast
from hierrun.predictor.wait.queues import Queue

AS_GIVEN = "as given"

_REQUEST = ("queue", "cpus", REQUEST)
_CORE_FACTORS = (0.5, 2, 4)


def compare_choices(
    model: SiteModel,
    job: Job,
    *,
    user: str | None = None,
    at: datetime | None = None,
    risk: float = DEFAULT_RISK,
) -> pd.DataFrame:
    """A row for the job as given and for each single `change` to it, soonest results first."""
    waits, outlook, at = model.contents.waits, model.outlook, at or datetime.now(UTC)
    if waits is None or outlook is None:
        raise InputError(f"Choices cannot be compared: {model.contents.about.why_no_waits}.")
    typed = {n: v for n, v in typed_job(job, model.solvers).items() if n not in OUTCOMES}
    typed = {"submit_time": at, "user": user} | typed
    given = Answer.of(model.answer(model.facts_of([typed]), user=None, at=at, risk=risk))
    changes = _changes(typed, given.recommended_walltime_s, waits.queues)
    names, variants = zip((AS_GIVEN, typed), *changes, strict=True)
    jobs = model.facts_of(variants)
    forecast = _same_work(model, jobs, risk)
    times, _ = outlook.answer(jobs, [forecast], at.timestamp())
    requests = pd.DataFrame(variants).reindex(columns=_REQUEST).astype({"queue": "str"})
    table = (
        pd.DataFrame({"change": names})
        .join(requests)
        .assign(
            **times,
            predicted_runtime_s=forecast.runtime.quantile(0.5),
            p_hit_limit=forecast.finish.above(jobs[REQUEST]),
        )
    )
    return table.sort_values("predicted_total_s", kind="stable", ignore_index=True)


def choices_table(choices: pd.DataFrame, clock: Clock) -> display.Table:
    rows = [
        [
            each["change"],
            "-" if pd.isna(each["queue"]) else display.printable(each["queue"]),
            display.score(each["cpus"], ",.0f"),
            "-" if pd.isna(each[REQUEST]) else display.walltime(each[REQUEST]),
            display.duration(each["predicted_wait_s"]),
            display.duration(each["predicted_runtime_s"]),
            clock.after(each["predicted_total_s"]),
            clock.after(each["total_high_s"]),
            display.score(each["p_hit_limit"], ".0%"),
        ]
        for each in choices.to_dict("records")
    ]
    request, times = ["queue", "cores", "walltime"], ["results by", "at the latest"]
    headings = ["change", *request, "wait", "run", *times, "hits limit"]
    return display.Table(headings, rows, text_columns=2)


def _same_work(model: SiteModel, jobs: Facts, risk: float) -> Forecast:
    """The runtimes of the first job's work, on each job's cores.

    A request tells of a job's runtime, but does not change it. Nor do more cores slow a job down,
    or speed it up out of proportion, though in a history the larger models get more of them.
    """
    first = np.zeros(len(jobs), dtype=np.intp)
    on_cores = jobs.take(first).having(cpus=jobs["cpus"], nodes=jobs["nodes"])
    [learnt] = model.contents.runtime.forecast(on_cores, model.past, risk)
    medians = np.log(learnt.runtime.quantile(0.5))
    ideal = np.nan_to_num(np.log(jobs["cpus"][0] / jobs["cpus"]))
    factors = (medians - medians[0]).clip(np.minimum(ideal, 0), np.maximum(ideal, 0))
    times = {
        name: getattr(learnt, name).take(first).scaled(factors) for name in ("finish", "runtime")
    }
    return replace(learnt, **times)


def _changes(
    job: dict[str, Any], advised_s: float | None, queues: Sequence[Queue]
) -> Iterator[tuple[str, dict[str, Any]]]:
    """Only requests like those that the queue has run: the model knows nothing of others."""
    cores, walltime, named = job.get("cpus"), job.get(REQUEST), job.get("queue", "").casefold()
    own = [queue for queue in queues if (queue.name or "").casefold() == named]
    for queue in queues:
        if queue.name and queue not in own and queue.has_run(cores, walltime):
            yield "queue", job | {"queue": queue.name}
    for count in _core_counts(cores, sorted({n for queue in own or queues for n in queue.cores})):
        changed = job | {"cpus": count}
        if cores and "nodes" in job:
            changed["nodes"] = max(1, round(job["nodes"] * count / cores))
        yield "cores", changed
    halfway = 60 * ((walltime + advised_s) // 120) if walltime and advised_s else None
    shorter = halfway if walltime and advised_s and walltime > 3 * advised_s else None
    for seconds in (advised_s, shorter):
        if seconds and seconds != walltime and any(q.has_run(None, seconds) for q in own or queues):
            yield "walltime", job | {REQUEST: seconds}


def _core_counts(cores: float | None, usual: Sequence[float]) -> list[float]:
    """The usual counts nearest to half, twice and four times the job's own."""
    if not cores or not usual:
        return list(usual[:: 1 + len(usual) // 4])
    nearest = {min(usual, key=lambda n: max(n / (cores * x), cores * x / n)) for x in _CORE_FACTORS}
    return sorted(nearest - {cores})
