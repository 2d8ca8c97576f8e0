"""Watch the running jobs of a queue listing, and set a model's answers by their logs."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from datetime import datetime, tzinfo
from typing import Any

import numpy as np
import pandas as pd

from hierrun import display, schedulers
from hierrun.predictor.runtime.forecast import ADVICE_FIELDS, FINISH_FIELDS
from hierrun.progress.outlook import Job, Outlook
from hierrun.progress.time_left import TimeLeft
from hierrun.progress.watch import Watch, folder_of

Answer = Mapping[Hashable, Any]


def listed_watches(
    jobs: pd.DataFrame, saved: datetime, scheduler: str | None = None, zone: tzinfo | None = None
) -> dict[Hashable, Watch]:
    """A watch on each running job, by its row, in a listing that was `saved` at a time."""
    running = {}
    for index, row in jobs[jobs["state"] == "running"].to_dict("index").items():
        listed = {str(name): value for name, value in row.items() if pd.notna(value)}
        running[index] = Job(_start(listed, saved), zone=zone, listed=listed, scheduler=scheduler)
    in_folder = Counter(map(folder_of, running.values()))
    return {
        index: Watch(job, shares_folder=in_folder[folder_of(job)] > 1)
        for index, job in running.items()
    }


def scheduler_of(format_names: Iterable[str]) -> str | None:
    """The scheduler that writes a listing's format."""
    for format_name in format_names:
        for name, each in schedulers.registered().items():
            own = [form.name for form in each.readers().formats]
            if format_name in own or format_name.startswith(each.title):
                return name
    return None


def prior_in(answer: Answer, elapsed_s: float | None) -> TimeLeft | None:
    """What a model's answer leaves of a job. The sample's model knows nothing of a real one."""
    median_s, high_s = answer["time_to_finish_s"], answer["time_to_finish_high_s"]
    if elapsed_s is None or answer["sample"] is True or not median_s > elapsed_s:
        return None
    return TimeLeft.reaching(median_s - elapsed_s, high_s - elapsed_s)


def with_trails(
    answers: pd.DataFrame,
    jobs: pd.DataFrame,
    *,
    saved: datetime,
    now: datetime,
    zone: tzinfo | None = None,
) -> pd.DataFrame:
    """A model's `answer_table` for a listing's jobs, in which running jobs follow their logs.

    It opens the jobs' folders, so it is not for a listing that came over the network.
    """
    answers = answers.assign(done_share=np.nan)
    for index, watch in listed_watches(jobs, saved, zone=zone).items():
        outlook = watch.look(now.timestamp())
        if outlook.state != "running" or not (outlook.left or outlook.warnings):
            continue
        (answer,) = answers.loc[[index]].to_dict("records")
        if pd.notna(answer["error"]):
            continue
        changes: dict[str, Any] = {"notes": (*answer["notes"], *outlook.warnings)}
        if outlook.left:
            changes = _by_trail(outlook.with_prior(prior_in(answer, outlook.elapsed_s)), answer)
            if answer["sample"]:
                # What is left of the answer is the job's own, and no demonstration.
                changes |= dict.fromkeys(set(ADVICE_FIELDS) - {"p_hit_limit"}, np.nan)
                changes["sample"] = False
        for name in changes.keys() & set(answers.columns):
            answers.at[index, name] = changes[name]
    return answers


def _start(listed: Mapping[str, Any], saved: datetime) -> float | None:
    """By the time so far where that is given, since a listing's dates name no zone."""
    if "runtime_s" in listed:
        return float(saved.timestamp() - listed["runtime_s"])
    return listed["start_time"].timestamp() if "start_time" in listed else None


def _by_trail(outlook: Outlook, answer: Answer) -> dict[str, Any]:
    """Every field of an answer that depends on how long the job runs."""
    left, elapsed_s = outlook.left or TimeLeft(0, 0), outlook.elapsed_s or 0
    # The model knows whether this site enforces its limits.
    is_enforced = pd.notna(answer["limit_outlook"])
    limit_s: float = max(outlook.job.limit_s or np.inf, elapsed_s) if is_enforced else np.inf
    finish = elapsed_s + np.array([left.median_s, left.low_s, left.high_s])
    held = finish.clip(max=limit_s)
    edges = np.array([float(edge) for edge in answer["edges_s"].split(",") if edge])
    beyond = np.array([left.chance_over(edge - elapsed_s) for edge in edges])
    finish_classes = -np.diff([1, *beyond, 0])
    held_classes = -np.diff([1, *np.where(edges < limit_s, beyond, 0), 0])
    likeliest = int(held_classes.argmax())
    advised_s = np.maximum(answer["recommended_walltime_s"], np.ceil(finish[2] / 60) * 60)
    p_hit_limit = outlook.p_hit_limit if outlook.p_hit_limit is not None else np.nan
    fate = "killed" if outlook.will_be_killed else "finishes"
    at_most = ["It ends sooner if it converges."] if outlook.at_most else []
    return {
        **dict(zip(FINISH_FIELDS, finish, strict=True)),
        **dict(zip(("predicted_runtime_s", "runtime_low_s", "runtime_high_s"), held, strict=True)),
        "remaining_s": held[0] - elapsed_s,
        "predicted_class": likeliest,
        "class_name": display.class_names(edges.tolist())[likeliest],
        **{f"p_class_{k}": chance for k, chance in enumerate(held_classes)},
        "p_finish_class": tuple(finish_classes.tolist()),
        "p_hit_limit": p_hit_limit,
        "limit_outlook": fate
        if answer["limit_outlook"] in ("killed", "finishes")
        else answer["limit_outlook"],
        "recommended_walltime_s": advised_s,
        "p_hit_advised_limit": np.nan
        if np.isnan(advised_s)
        else left.chance_over(advised_s - elapsed_s),
        "done_share": outlook.done_share,
        "basis": "trail",
        "notes": (f"Its times are by {outlook.log}.", *at_most, *outlook.warnings),
    }
