"""Read a study's variants from array scripts, folders of decks and tables."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from hierrun.answers.scoring import with_decks
from hierrun.describe import Job, JobFiles, declared, describe_job, typed_job
from hierrun.errors import InputError
from hierrun.history import ReadOptions, read_history
from hierrun.jobs.frames import typed_table
from hierrun.jobs.solvers import Solvers
from hierrun.schedulers.scripts import Script, is_script, read_script
from hierrun.study.decks import decks_in
from hierrun.study.limits import MAX_VARIANTS

# A variant's index in its array.
TASK = "array_task"


@dataclass(frozen=True)
class Study:
    """A job table of variants, in order of starting. One with an `error` is left out."""

    variants: pd.DataFrame
    # How many the array lets run at once.
    throttle: int | None = None
    warnings: list[str] = field(default_factory=list)


def read_study(
    paths: Sequence[Path],
    solvers: Solvers,
    values: Job | None = None,
    options: ReadOptions | None = None,
) -> Study:
    """The variants in all these files and folders. `values` override each variant's own."""
    given = typed_job(values or {}, solvers)
    options = replace(options or ReadOptions(), solvers=solvers, keep_bad_rows=True)
    parts = [_read(path, options) for path in paths]
    if len(parts) > 1 and any(part.throttle for part in parts):
        raise InputError("An array's throttle holds for its own tasks only. Plan it by itself.")
    variants = pd.concat([part.variants for part in parts], ignore_index=True)
    _refuse_too_many(len(variants), ", ".join(map(str, paths)))
    if "cpus" in given:
        variants = variants.assign(nodes=None)
    warnings = list(dict.fromkeys(warning for part in parts for warning in part.warnings))
    return Study(typed_table(variants.assign(**given), solvers), parts[0].throttle, warnings)


def _read(path: Path, options: ReadOptions) -> Study:
    if not path.is_dir() and is_script(path):
        return _tasks(path, options)
    decks, warnings = decks_in(path, options.solvers, options.confined_to)
    if len(decks):
        return Study(decks, warnings=warnings)
    if path.is_dir():
        raise InputError(
            f"{path} holds no solver deck. Give a folder of decks, an array script or a table."
        )
    return _rows(path, options)


def _rows(path: Path, options: ReadOptions) -> Study:
    reading = read_history([path], options)
    _refuse_too_many(len(reading.jobs), str(path))
    if options.confined_to:  # An uploaded table's decks are on the cluster.
        return Study(reading.jobs, warnings=reading.warnings())
    jobs, warnings = with_decks(reading.jobs, options.solvers)
    sizes = [n for c in options.solvers.values() for n, p in c.parameters.items() if p.size]
    unread = jobs["deck"].notna() & jobs.filter(items=list(dict.fromkeys(sizes))).isna().all(axis=1)
    errors = jobs.reindex(columns=["error"])["error"].astype("str")
    errors = errors.fillna("Its deck, " + jobs["deck"][unread] + ", could not be read.")
    notes = [*reading.mapping(), *reading.warnings(), *warnings]
    return Study(jobs.assign(error=errors), warnings=notes)


def _tasks(path: Path, options: ReadOptions) -> Study:
    """A variant for each task of an array. Any other script is one variant."""
    array = _script(path, None, options).array
    if array is None:
        job, warnings = _task(path, None, options)
        return Study(typed_table(pd.DataFrame([job]), options.solvers), warnings=warnings)
    _refuse_too_many(max(map(len, array.ranges)), str(path))
    _refuse_too_many(len(array), str(path))
    tasks = array.tasks
    probes = (tasks[0], tasks[len(tasks) // 2], tasks[-1])
    decks = {_script(path, task, options).fields.get("deck") for task in probes}
    if len(decks) == 1:
        read = [_task(path, tasks[0], options)] * len(tasks)
    else:
        read = [_task(path, task, options) for task in tasks]
    labels: dict[str, Any] = {TASK: tasks, "job_id": [f"task {task}" for task in tasks]}
    jobs = typed_table(pd.DataFrame([job for job, _ in read]).assign(**labels), options.solvers)
    if "error" in jobs and jobs["error"].notna().all():
        # The decks may be made later, or lie on the cluster. The request still says something.
        why = f"No task's deck was read, so the plan rests on the script. {jobs['error'][0]}"
        return Study(jobs.drop(columns="error"), array.throttle, [why])
    return Study(jobs, array.throttle, [warning for _, warnings in read for warning in warnings])


def _script(path: Path, task: int | None, options: ReadOptions) -> Script:
    upload = options.confined_to
    folder = path.parent if upload else None
    return read_script(path, options.solvers, task=task, submit_folder=folder, confined_to=upload)


def _task(path: Path, task: int | None, options: ReadOptions) -> tuple[dict[str, Any], list[str]]:
    solvers, upload = options.solvers, options.confined_to
    script = _script(path, task, options)
    job = declared(script.fields, solvers)
    if "deck" not in job:
        return job, list(script.warnings)
    try:
        deck = describe_job(
            solvers, {"solver": job.get("solver")}, JobFiles(deck=Path(job["deck"]), upload=upload)
        )
    except (InputError, OSError) as error:
        return job | {"error": str(error)}, []
    return deck.job | job, [*script.warnings, *deck.warnings]


def _refuse_too_many(count: int, place: str) -> None:
    if count > MAX_VARIANTS:
        raise InputError(
            f"{place}: {count:,} variants, and a study may have at most {MAX_VARIANTS:,}. "
            "Plan it in parts."
        )
