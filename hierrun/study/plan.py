"""Plan a study: forecast its variants, learn from those that have run, and play it through."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import numpy as np
import pandas as pd

from hierrun.answers.answer import Answer
from hierrun.bundle import caveats
from hierrun.bundle.model import SiteModel
from hierrun.describe import Job, typed_job
from hierrun.errors import InputError
from hierrun.features import endings
from hierrun.features.facts import REQUEST, Facts, label_code
from hierrun.jobs.config import SolverConfig, Tokens
from hierrun.jobs.frames import typed_table
from hierrun.jobs.table import OUTCOMES
from hierrun.models.arrays import Floats, Mask
from hierrun.predictor.runtime import DEFAULT_RISK
from hierrun.predictor.runtime.advice import round_minutes
from hierrun.predictor.runtime.forecast import FINISH_FIELDS, gathered
from hierrun.study import so_far
from hierrun.study.cores import CoreChoice, compare_cores, solver_scaling
from hierrun.study.draws import Needs, draw_times
from hierrun.study.schedule import Allowance, Range, play
from hierrun.study.variants import Study


@dataclass(frozen=True)
class Plan:
    """What is left of a study, if no limit stops a job. Times count from the first start."""

    jobs: int
    finished_jobs: int
    running_jobs: int
    # How many runs of the study, or of the same model, have sharpened it.
    runs_learnt_from: int
    # The name of each variant that the totals leave out, and why.
    left_out: list[tuple[str, str]]
    allowance: Allowance
    at_once: int
    first_result: Range
    span: Range
    core_hours: Range
    token_hours: Range | None
    expected_kills: float
    recommended_walltime_s: float | None
    # The answer for the first variant alone, which has the wait.
    first: Answer
    cores: CoreChoice | None
    notes: list[str]


@dataclass(frozen=True)
class _Progress:
    """The runs that tell of a study's error, and how far each variant has come."""

    runs: Facts
    seconds: Floats
    at_least: Mask
    is_done: Mask
    elapsed: Floats


def plan_study(
    model: SiteModel,
    study: Study,
    *,
    at_once: int | None = None,
    tokens: int | None = None,
    history: pd.DataFrame | None = None,
    user: str | None = None,
    at: datetime | None = None,
) -> Plan:
    """Plan a study under its throttle, `at_once` and a pool of `tokens`.

    `history` is a job table of recent jobs. The variants that it shows as completed are done.
    """
    at, notes = at or datetime.now(UTC), []
    variants, left_out = _usable(study.variants, model)
    if history is not None:
        model, history = model.with_history(history), typed_table(history, model.solvers)
    variants, assumed = _with_cores_and_tokens(variants, model)
    notes += assumed
    jobs = _as_new(Facts.of(variants, model.parameters), user, at)
    progress = _progress(model, variants, jobs, history, user, at)
    if progress.is_done.all():
        notes.append("The history shows every variant as completed, so this is a plan for a rerun.")
        progress = _progress(model, variants, jobs, None, user, at)
    # Those that run go first.
    order = np.argsort(progress.elapsed == 0, kind="stable")
    order = order[~progress.is_done[order]]
    variants, jobs, elapsed = variants.iloc[order], jobs.take(order), progress.elapsed[order]
    allowance = Allowance(min(filter(None, (at_once, study.throttle)), default=None), tokens)
    _refuse_if_short_of_tokens(variants, tokens)

    times, advised = _draw(model, jobs, elapsed, progress)
    to_go, cores, held = np.maximum(times - elapsed, 1e-3), jobs["cpus"], jobs["licence_tokens"]
    first_result, span = play(to_go, held, allowance)
    extremes = [0, times.mean(axis=0).argmax(), times.mean(axis=0).argmin()]
    answers = model.answer(jobs.take(np.array(extremes)), user=user, at=at, risk=DEFAULT_RISK)
    first = Answer.of(answers)
    notes += dict.fromkeys(note for each in answers["notes"] for note in each)
    choice, why_not = _core_choice(model, variants, to_go, allowance, bool(elapsed.any()))
    notes += [*why_not, *_crowding(model, np.sort(cores)[: allowance.width(held)].sum())]
    return Plan(
        jobs=len(jobs),
        finished_jobs=int(progress.is_done.sum()),
        running_jobs=int((elapsed > 0).sum()),
        runs_learnt_from=len(progress.runs),
        left_out=left_out,
        allowance=allowance,
        at_once=allowance.width(held),
        first_result=first_result,
        span=span,
        core_hours=Range.of(to_go @ cores / 3600),
        token_hours=Range.of(np.nansum(to_go * held, 1) / 3600) if (held > 0).any() else None,
        expected_kills=float((times > jobs[REQUEST]).sum(axis=1).mean()),
        recommended_walltime_s=advised if first.recommended_walltime_s else None,
        first=first,
        cores=choice,
        notes=notes,
    )


def cost_of_cores(
    model: SiteModel, job: Job, *, user: str | None = None, at: datetime | None = None
) -> CoreChoice | None:
    """One job's time, core-hours and token-hours on each count. None if the history cannot tell."""
    table = typed_table(pd.DataFrame([typed_job(job, model.solvers)]), model.solvers)
    return plan_study(model, Study(table), user=user, at=at).cores


def _usable(variants: pd.DataFrame, model: SiteModel) -> tuple[pd.DataFrame, list[tuple[str, str]]]:
    """The variants that can be forecast, each with a `label`, and why the others cannot."""
    if variants.empty:
        raise InputError("The study has no variants. Give a row or a deck for each.")
    rows = "row " + pd.Series(range(1, len(variants) + 1), variants.index).astype("str")
    variants = variants.assign(label=variants["job_id"].fillna(rows))
    jobs = Facts.of(variants, model.parameters)
    faults = caveats.sentences(list(caveats.inadmissible(jobs, model.solvers)), len(jobs))
    errors = variants.reindex(columns=["error"])["error"].astype("str")
    errors = errors.fillna(pd.Series([" ".join(x) or None for x in faults], variants.index))
    left_out = list(zip(variants["label"][errors.notna()], errors.dropna(), strict=True))
    if len(left_out) == len(variants):
        raise InputError("No variant can be planned. For one, {}: {}".format(*left_out[0]))
    return variants[errors.isna()].reset_index(drop=True), left_out


def _with_cores_and_tokens(
    variants: pd.DataFrame, model: SiteModel
) -> tuple[pd.DataFrame, list[str]]:
    """Fill in the solver's usual cores and its rule's tokens, and say what was assumed."""
    past, notes = model.history, []
    cores, tokens = variants["cpus"].where(variants["cpus"] > 0), variants["licence_tokens"].copy()
    for solver, rows in variants.groupby(variants["solver"].fillna("")).groups.items():
        if cores[rows].isna().any():
            alike = past.known("cpus") & (past["solver"] == label_code(solver))
            seen = past["cpus"][alike if alike.any() else past.known("cpus")]
            usual = np.quantile(seen, 0.5, method="lower") if len(seen) else 1
            cores[rows] = cores[rows].fillna(usual)
            notes.append(f"Where no cores are given, {usual:g} are assumed. Give --set cpus=N.")
        config = model.solvers.get(str(solver))
        if config and (rule := _token_rule(config, variants.loc[rows])):
            by_rule = cores[rows].map({count: rule.on(count) for count in cores[rows].unique()})
            if (tokens[rows] < by_rule).any():
                notes.append(
                    f"Some variants ask for fewer tokens than {config.label} takes on their cores, "
                    f"which is up to {by_rule.max():,}. The plan counts what they ask for."
                )
            tokens[rows] = tokens[rows].fillna(by_rule)
    if tokens.isna().any() and tokens.notna().any():
        notes.append(f"The token-hours leave out {tokens.isna().sum():,} with unknown tokens.")
    return variants.assign(cpus=cores, licence_tokens=tokens), notes


def _token_rule(config: SolverConfig, variants: pd.DataFrame) -> Tokens | None:
    """The solver's rule, unless another program runs its decks, as CalculiX does Abaqus's."""
    others = [name for rule in config.recognise.command for name in re.compile(rule).groupindex]
    return None if variants["application"].isin(others).all() else config.licence.tokens


def _refuse_if_short_of_tokens(variants: pd.DataFrame, pool: int | None) -> None:
    tokens, labels = variants["licence_tokens"], variants["label"]
    if pool and tokens.isna().any():
        raise InputError(
            f"It is not known how many tokens {labels[tokens.isna()].iloc[0]} takes. Give "
            "--set licence_tokens=N, or a rule for tokens in its solver's config."
        )
    if pool and tokens.max() > pool:
        greediest = labels.iloc[int(tokens.argmax())]
        raise InputError(
            f"{greediest} needs {tokens.max():,.0f} tokens, but there are only "
            f"{pool:,}, so it would never start. Give it fewer cores, or find more tokens."
        )


def _as_new(jobs: Facts, user: str | None, at: datetime) -> Facts:
    """The jobs as if they were submitted now."""
    return jobs.without([*OUTCOMES, "elapsed_s"]).having(
        submit_time=np.full(len(jobs), at.timestamp()),
        user=np.nan_to_num(jobs["user"], nan=label_code(user) if user else np.nan),
    )


def _progress(
    model: SiteModel,
    variants: pd.DataFrame,
    jobs: Facts,
    history: pd.DataFrame | None,
    user: str | None,
    at: datetime,
) -> _Progress:
    table = so_far.own_runs(variants[:0] if history is None else history, variants, user)
    runs, now = Facts.of(table, model.parameters), at.timestamp()
    is_live = runs.in_state("running") | (runs["end_time"] > now)
    so_long = np.where(runs.known("elapsed_s"), runs["elapsed_s"], now - runs["start_time"])
    seconds = np.where(is_live, so_long, runs["runtime_s"])
    is_complete = endings.finished(runs) & ~is_live
    is_telling = (is_complete | is_live | endings.hit_limit(runs)) & (seconds > 0)

    rows = so_far.run_of_each(variants, table, model)
    has_run = np.append(is_telling, False)[rows]
    own = rows[has_run]
    others = np.setdiff1d(so_far.siblings(variants, table, model), own)
    others = others[is_telling[others]]
    # A run is judged as the variant that it is, on the cores that it had.
    ran = jobs.take(has_run)
    ran = ran.having(cpus=np.where(runs.known("cpus")[own], runs["cpus"][own], ran["cpus"]))
    every = np.concatenate([own, others])
    learnt = Facts.joined([ran, _as_new(runs.take(others), user, at)])
    return _Progress(
        runs=learnt.having(submit_time=runs["submit_time"][every]),
        seconds=seconds[every],
        at_least=~is_complete[every],
        is_done=np.append(is_complete, False)[rows],
        elapsed=np.append(np.where(is_live & is_telling, seconds, 0), 0)[rows],
    )


def _draw(
    model: SiteModel, jobs: Facts, elapsed: Floats, progress: _Progress
) -> tuple[Floats, float]:
    """The drawn times to finish, and a walltime that suits every variant."""
    asked = Facts.joined([jobs, progress.runs])
    # All are forecast as of the study's beginning, or its runs would be learnt from twice.
    asked = asked.having(submit_time=np.full(len(asked), np.nanmin(asked["submit_time"])))
    fields: dict[str, Any] = gathered(
        model.contents.runtime.forecast(asked, model.past), len(asked)
    )
    needs = Needs.of(*(fields[name] for name in FINISH_FIELDS))
    is_run = np.arange(len(asked)) >= len(jobs)
    observed = needs.take(is_run).scores(progress.seconds)
    times = draw_times(needs.take(~is_run), elapsed, observed, progress.at_least)
    advised = np.quantile(times, 1 - DEFAULT_RISK, axis=0)
    if not is_run.any():
        advised = np.fmax(fields["recommended_walltime_s"], np.median(times, axis=0))
    return times, float(round_minutes(advised).max())


def _core_choice(
    model: SiteModel, variants: pd.DataFrame, times: Floats, allowance: Allowance, is_running: bool
) -> tuple[CoreChoice | None, list[str]]:
    """The comparison of core counts, or else why there is none."""
    solvers = variants["solver"].unique()
    if is_running:
        return None, []
    if len(solvers) > 1 or solvers[0] not in model.solvers:
        return None, ["Core counts are compared only for a study of one known solver."]
    config = model.solvers[solvers[0]]
    if not (scaling := solver_scaling(model, config)):
        why = f"the history has no like {config.label} models on different cores"
        return None, [f"Core counts are not compared: {why}."]
    cores, tokens = (variants[name].to_numpy(dtype=float) for name in ("cpus", "licence_tokens"))
    choice = compare_cores(scaling, _token_rule(config, variants), times, cores, tokens, allowance)
    return choice, [] if choice else ["No count of cores near the study's is within the history."]


def _crowding(model: SiteModel, cores: float) -> list[str]:
    waits = model.contents.waits
    if not waits or cores <= (capacity := waits.predictor.informed.encoder.capacity):
        return []
    return [
        f"This takes {cores:,.0f} cores at once, and the history seldom has over {capacity:,.0f} "
        "in use. If fewer jobs get to run together it takes longer: try --at-once."
    ]
