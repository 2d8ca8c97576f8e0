"""Compare queues, core counts and walltimes by when a job's results would arrive."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

import numpy as np
import pandas as pd

from hierrun import display
from hierrun.answers.answer import Answer
from hierrun.answers.clock import Clock
from hierrun.answers.sentences import DOUBTFUL
from hierrun.bundle.model import SiteModel
from hierrun.describe import Job, typed_job
from hierrun.errors import InputError
from hierrun.features.facts import REQUEST, Facts, label_code
from hierrun.jobs.config import GENERIC
from hierrun.jobs.table import OUTCOMES
from hierrun.models.arrays import Floats
from hierrun.predictor.runtime import DEFAULT_RISK
from hierrun.predictor.runtime.advice import round_minutes
from hierrun.predictor.runtime.forecast import Forecast
from hierrun.predictor.wait.queues import Queue

AS_GIVEN = "as given"

_Typed = dict[str, Any]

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
    """A row for the job as given and for each single `change` to it, soonest results first.

    Each change comes with a walltime that suffices. A row that gives no results comes last, and
    one that lies outside the history has a `note`.
    """
    waits, outlook, at = model.contents.waits, model.outlook, at or datetime.now(UTC)
    if waits is None or outlook is None:
        raise InputError(f"Choices cannot be compared: {model.contents.about.why_no_waits}.")
    typed = {n: v for n, v in typed_job(job, model.solvers).items() if n not in OUTCOMES}
    typed = {"submit_time": at, "user": user} | typed
    core_range = _cores_seen(model, typed)
    # No speed-up is counted from more cores than the history has seen.
    credible = _on_cores(typed, core_range[1]) if typed.get("cpus", 0) > core_range[1] else typed
    given = Answer.of(model.answer(model.facts_of([credible]), user=None, at=at, risk=risk))
    advised = given.walltime_to_ask_s
    is_short = (given.p_hit_limit or 0) > DOUBTFUL and (advised or 0) > typed[REQUEST]
    safe = typed | {REQUEST: advised} if is_short else typed

    changes = [
        *(("queue", each) for each in _other_queues(safe, waits.queues)),
        *(("cores", each) for each in _other_cores(safe, waits.queues, core_range)),
        *(("walltime", each) for each in _other_walltimes(typed, advised)),
    ]
    names, variants = zip((AS_GIVEN, typed), *changes, strict=True)
    work, factors = _work(model, credible, model.facts_of(variants), core_range[1], risk)
    for variant, factor in zip(variants, factors, strict=True):
        if factor > 0 and advised and REQUEST in variant and not work.restarts[0]:
            slower = round_minutes(np.array([advised * math.exp(factor)]))
            variant[REQUEST] = max(variant[REQUEST], float(slower[0]))

    jobs = model.facts_of(variants)
    forecasts = [work, _varied(work, jobs, factors, is_short)]
    times, _ = outlook.answer(jobs, forecasts, at.timestamp())
    requests = pd.DataFrame(variants).reindex(columns=_REQUEST).astype({"queue": "str"})
    runtime = np.concatenate([each.runtime.quantile(0.5) for each in forecasts])
    finish = np.concatenate([each.finish.quantile(0.5) for each in forecasts])
    notes = [" ".join(_doubts(model, each, core_range)) or None for each in variants]
    table = (
        pd.DataFrame({"change": names})
        .join(requests)
        .assign(
            **times,
            predicted_runtime_s=runtime,
            time_to_finish_s=np.maximum(finish, runtime),
            p_hit_limit=np.concatenate([f.finish.above(jobs[REQUEST][f.rows]) for f in forecasts]),
            limit_outlook=np.concatenate([each.limit_outlook() for each in forecasts]),
            note=pd.Series(notes, dtype=object),
        )
    )
    return table.sort_values("results_by_s", kind="stable", ignore_index=True)


def choices_table(choices: pd.DataFrame, clock: Clock) -> display.Table:
    """The choices as text. A number in brackets points to one of `choices_notes`."""
    marks = {note: f" [{number}]" for number, note in _numbered(choices)}
    rows = [
        [
            each["change"] + marks.get(each["note"], ""),
            "-" if pd.isna(each["queue"]) else display.printable(each["queue"]),
            display.score(each["cpus"], ",.0f"),
            "-" if pd.isna(each[REQUEST]) else display.walltime(each[REQUEST]),
            display.duration(each["predicted_wait_s"]),
            display.duration(each["time_to_finish_s"]),
            *(
                ["restarts" if each["limit_outlook"] == "restarts" else "killed", "-"]
                if pd.isna(each["results_by_s"])
                else [clock.after(each["results_by_s"]), clock.after(each["results_by_high_s"])]
            ),
            display.chance(each["p_hit_limit"]),
        ]
        for each in choices.to_dict("records")
    ]
    request, times = ["queue", "cores", "walltime"], ["results by", "at the latest"]
    headings = ["change", *request, "wait", "needs", *times, "hits limit"]
    return display.Table(headings, rows, text_columns=2)


def choices_notes(choices: pd.DataFrame) -> list[str]:
    return [f"[{number}] {note}" for number, note in _numbered(choices)]


def _numbered(choices: pd.DataFrame) -> Iterator[tuple[int, str]]:
    return enumerate(choices["note"].dropna().unique(), start=1)


def _work(
    model: SiteModel, job: _Typed, variants: Facts, most_cores: float, risk: float
) -> tuple[Forecast, Floats]:
    """The job's forecast, and the log of how much longer it takes on each variant's cores.

    More cores neither slow a job down nor speed it up out of proportion, though in a history the
    larger models get more of them.
    """
    own, predictor = model.facts_of([job]), model.contents.runtime
    [work] = predictor.forecast(own, model.past, risk)
    cores = np.minimum(variants["cpus"], most_cores)
    nodes = np.where(cores == own["cpus"], own["nodes"], variants["nodes"])
    on_cores = own.take(np.zeros(len(variants), dtype=np.intp)).having(cpus=cores, nodes=nodes)
    [learnt] = predictor.forecast(on_cores, model.past, risk)
    medians = np.log(learnt.finish.quantile(0.5))
    ideal = np.nan_to_num(np.log(cores[0] / cores))
    return work, (medians - medians[0]).clip(np.minimum(ideal, 0), np.maximum(ideal, 0))


def _varied(work: Forecast, jobs: Facts, factors: Floats, was_short: bool) -> Forecast:
    """The same work under each request but the first. A request does not change the work."""
    rows = np.arange(1, len(jobs))
    same = np.zeros_like(rows)
    limit = np.where(np.isnan(work.limit), np.nan, jobs[REQUEST][rows])
    # The runtime as given ends at a limit which these requests have raised.
    held = work.finish if was_short else work.runtime
    return replace(
        work,
        rows=rows,
        limit=limit,
        finish=work.finish.take(same).scaled(factors[rows]),
        runtime=held.take(same).scaled(factors[rows]).capped(limit),
        restarts=work.restarts[same],
    )


def _cores_seen(model: SiteModel, job: _Typed) -> tuple[float, float]:
    """The fewest and the most cores that the job's solver ran on, or else that any did."""
    seen = {name: own["cpus"] for name, own in model.experience.seen.items() if "cpus" in own}
    solver = job.get("solver") or GENERIC
    counts = seen[solver] if solver in seen else np.concatenate([[], *seen.values()])
    return (float(counts.min()), float(counts.max())) if len(counts) else (0, math.inf)


def _doubts(model: SiteModel, job: _Typed, core_range: tuple[float, float]) -> Iterator[str]:
    """Where a request lies outside the history."""
    (fewest, most), cores = core_range, job.get("cpus")
    if cores and cores > most:
        yield f"No such job has had over {most:,.0f} cores, so no gain is counted from more."
    elif cores and cores < fewest:
        yield f"No such job has had under {fewest:,.0f} cores."
    requests = model.experience.longest_requests
    code = label_code(job["queue"]) if "queue" in job else 0
    if job.get(REQUEST, 0) > (longest := requests.get(code, requests[0])):
        where = " of this queue" if code and code in requests else ""
        yield f"No past job{where} asked for over {display.walltime(longest)}: it may be refused."


def _own_queues(job: _Typed, queues: Sequence[Queue]) -> list[Queue]:
    named = job.get("queue", "").casefold()
    return [queue for queue in queues if (queue.name or "").casefold() == named]


def _other_queues(job: _Typed, queues: Sequence[Queue]) -> Iterator[_Typed]:
    """The job in each other queue that has run such a request."""
    own = _own_queues(job, queues)
    for queue in queues:
        if queue.name and queue not in own and queue.has_run(job.get("cpus"), job.get(REQUEST)):
            yield job | {"queue": queue.name}


def _other_cores(
    job: _Typed, queues: Sequence[Queue], core_range: tuple[float, float]
) -> Iterator[_Typed]:
    """The job on other core counts that are usual in its queue, and that its solver has run on."""
    usual = {count for queue in _own_queues(job, queues) or queues for count in queue.cores}
    supported = sorted(count for count in usual if core_range[0] <= count <= core_range[1])
    return (_on_cores(job, count) for count in _core_counts(job.get("cpus"), supported))


def _other_walltimes(job: _Typed, advised_s: float | None) -> Iterator[_Typed]:
    """The job with the advised walltime, and halfway there from a far longer one."""
    own = job.get(REQUEST)
    if advised_s and advised_s != own:
        yield job | {REQUEST: advised_s}
        if own and own > 3 * advised_s:
            yield job | {REQUEST: 60 * ((own + advised_s) // 120)}


def _on_cores(job: _Typed, count: float) -> _Typed:
    changed = job | {"cpus": count}
    if job.get("cpus") and "nodes" in job:
        changed["nodes"] = max(1, round(job["nodes"] * count / job["cpus"]))
    return changed


def _core_counts(cores: float | None, usual: Sequence[float]) -> list[float]:
    """The usual counts nearest to half, twice and four times the job's own."""
    if not cores or not usual:
        return list(usual[:: 1 + len(usual) // 4])
    nearest = {min(usual, key=lambda n: max(n / (cores * x), cores * x / n)) for x in _CORE_FACTORS}
    return sorted(nearest - {cores})
