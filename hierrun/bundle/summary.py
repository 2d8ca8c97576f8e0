"""What a bundle says about itself."""

from dataclasses import asdict
from typing import Any

from hierrun import display, samples
from hierrun.bundle.contents import About, Contents, Waits
from hierrun.evaluation.wording import scores_json
from hierrun.predictor.runtime.predictor import POOLED


def sentences(about: About) -> list[str]:
    jobs = display.counted(sum(about.jobs_by_solver.values()), "finished job")
    period = ""
    if about.first_submit_time and about.last_event_time:
        period = f" from {about.first_submit_time:%Y-%m-%d} to {about.last_event_time:%Y-%m-%d}"
    edges = about.thresholds if isinstance(about.thresholds, str) else "given"
    return [
        *([samples.notice()] if about.sample else []),
        f"Learnt from {jobs}{period}, with hierrun {about.hierrun_version}. "
        f"Class edges: {edges}. Seed: {about.seed}.",
    ]


def wait_sentence(contents: Contents) -> str:
    if contents.waits is None:
        return f"It gives runtime only: {contents.about.why_no_waits}."
    return (
        f"It predicts queue waits too, from those of {display.counted(contents.waits.jobs, 'job')}."
    )


def soft_sentence(contents: Contents) -> str:
    rule = contents.soft
    jobs = display.counted(rule.replayed, "job")
    why = f"chosen by replaying {jobs}" if rule.replayed else "the default"
    fate = {
        "request": "It counts on hierrun revise to replace one that a job outlives.",
        "extend": "It leaves the scheduler to extend one that a job outlives.",
    }[rule.outlived]
    return f"The soft walltime is {rule.in_words()} ({why}). {fate}"


def solver_table(contents: Contents) -> display.Table:
    rows = [
        [name, each["model"], " | ".join(display.class_names(each["edges_s"])), f"{each['jobs']:,}"]
        for name, each in _solvers(contents).items()
    ]
    return display.Table(["solver", "model", "classes", "jobs"], rows, text_columns=3)


def as_json(contents: Contents) -> dict[str, Any]:
    about = contents.about
    return {
        "format_version": about.format_version,
        "hierrun_version": about.hierrun_version,
        "sample": about.sample,
        "first_submit_time": about.first_submit_time,
        "last_event_time": about.last_event_time,
        "settings": {"thresholds": about.thresholds, "seed": about.seed},
        "solvers": _solvers(contents),
        "test": about.test,
        "scores": scores_json(about.scores) if about.scores else None,
        "waits": _waits(contents.waits) if contents.waits else None,
        "why_no_waits": about.why_no_waits,
        "soft_rule": asdict(contents.soft),
    }


def _waits(waits: Waits) -> dict[str, Any]:
    return {
        "jobs": waits.jobs,
        "queues": [queue.name for queue in waits.queues if queue.name],
        "scores": scores_json(waits.scores) if waits.scores else None,
    }


def _solvers(contents: Contents) -> dict[str, dict[str, Any]]:
    runtime, described = contents.runtime, {}
    for name, count in contents.about.jobs_by_solver.items():
        scope = name if name in runtime.scopes else POOLED
        edges = runtime.scopes[scope].hierarchy.edges
        described[name] = {"jobs": count, "model": scope, "edges_s": edges}
    return described
