"""A tree of old run folders, each with a deck beside its solver's logs, as a job history."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta, tzinfo
from pathlib import Path

import pandas as pd

from hierrun.errors import InputError
from hierrun.jobs.solvers import every_parameter, shipped_solvers
from hierrun.jobs.table import COLUMNS, conform
from hierrun.solvers.deck import Parameters
from hierrun.solvers.logs import Outcome
from hierrun.solvers.read import read_source
from hierrun.solvers.registry import solvers
from hierrun.solvers.run_folder import SCHEDULER_OUTPUT, LogSet, find_log_sets
from hierrun.solvers.source import Source

_TABLES = re.compile(r"\.(?:csv|tsv|xlsx?|parquet|jsonl?|swf)(?:\.(?:gz|bz2|xz|zip))?$", re.I)
_NEVER_RUN = "a deck without a log"
# How far a solver's clock may be from the scheduler's.
_CLOCK_SLACK = timedelta(minutes=2)
_ZONE_SLACK = timedelta(days=1)


@dataclass
class Runs:
    jobs: pd.DataFrame
    skipped: list[tuple[Path, str]] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def is_run_tree(folder: Path) -> bool:
    """Whether a solver's log lies anywhere under the folder."""
    return folder.is_dir() and any(find_log_sets(files) for files in _folders(folder, []))


def read_runs(folder: Path, timezone: tzinfo = UTC) -> Runs:
    """A job for each run that has a log. Logs give local times, which are read in `timezone`."""
    runs = Runs(pd.DataFrame())
    rows: list[dict[str, object]] = []
    used: set[Path] = set()
    others: list[Path] = []
    scheduler_ids: list[str | None] = []
    for files in _folders(folder, runs.skipped):
        found = _outcomes(files, used, runs.skipped)
        for logs, outcome in found:
            row = _job(logs, outcome, files, timezone, runs.warnings, used)
            own_id = Path(folder.resolve().name, files[0].parent.relative_to(folder), logs.name)
            scheduler_id = _scheduler_id(files) if len(found) == 1 else None
            rows.append({"job_id": _printable(own_id.as_posix())} | row)
            scheduler_ids.append(scheduler_id)
        others += files
    unused = (path for path in others if path.resolve() not in used)
    runs.skipped += [(path, reason) for path in unused if (reason := _why_skipped(path))]
    # There can be thousands of these, and they would bury what matters more.
    runs.skipped.sort(key=lambda skipped: skipped[1] == _NEVER_RUN)
    runs.jobs = _table(rows)
    # Copied folders carry their scheduler's output along, so an id seen twice proves nothing.
    ids = pd.Series(scheduler_ids, dtype="str")
    runs.jobs["job_id"] = ids.mask(ids.duplicated(keep=False)).fillna(runs.jobs["job_id"])
    return runs


def join_runs(scheduler_jobs: pd.DataFrame, run_jobs: pd.DataFrame) -> pd.DataFrame:
    """Add each run's deck to the scheduler's record of it. Other runs stay as jobs of their own.

    The scheduler's values stand, except that only the log knows the solver, and knows of a
    failure that the job's script did not pass on.
    """
    jobs, runs = conform(scheduler_jobs), conform(run_jobs)
    pairs = _pairs(jobs, runs)
    matched = runs.loc[list(pairs)].set_axis(list(pairs.values())).reindex(jobs.index)
    for name in matched:
        jobs[name] = jobs[name].fillna(matched[name]) if name in jobs else matched[name]
    jobs["solver"] = matched["solver"].fillna(jobs["solver"])
    jobs.loc[(jobs["state"] == "completed") & (matched["state"] == "failed"), "state"] = "failed"
    return conform(pd.concat([jobs, runs.drop(index=list(pairs))]))


def _folders(root: Path, skipped: list[tuple[Path, str]]) -> Iterator[list[Path]]:
    """The regular files of each folder. Links to folders are not followed, since they can loop."""

    def report(error: OSError) -> None:
        skipped.append((Path(error.filename), f"{error.strerror}"))

    for parent, folders, names in os.walk(root, onerror=report):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        paths = (Path(parent, name) for name in sorted(names) if not name.startswith("."))
        yield list(filter(os.path.isfile, paths))


def _outcomes(
    files: list[Path], used: set[Path], skipped: list[tuple[Path, str]]
) -> list[tuple[LogSet, Outcome]]:
    """Read the logs of each run in a folder."""
    found = []
    for logs in find_log_sets(files):
        used.update(path.resolve() for path in (logs.shared | logs.logs).values())
        try:
            if outcome := logs.outcome():
                found.append((logs, outcome))
        except OSError as error:
            skipped.append((Path(error.filename or files[0]), f"{error.strerror}"))
    return found


def _job(
    logs: LogSet,
    outcome: Outcome,
    files: list[Path],
    timezone: tzinfo,
    warnings: list[str],
    used: set[Path],
) -> dict[str, object]:
    folder = files[0].parent
    deck = logs.deck_among(files, outcome.deck_name)
    parameters, notes = _deck_parameters(deck, logs.solver, used)
    parameters = outcome.parameters | {
        name: outcome.parameters.get(name) if value is None else value
        for name, value in parameters.items()
    }
    notes += outcome.notes
    if outcome.state is None:
        notes.append("Its log is unfinished, so its state and runtime are unknown.")
    warnings += [_printable(f"{folder / logs.name}: {note}") for note in notes]
    return {
        "name": _printable(logs.name or (deck.stem if deck else folder.resolve().name)),
        "solver": logs.solver,
        "application": outcome.application,
        "state": outcome.state,
        "start_time": _utc(outcome.started, timezone),
        "end_time": _utc(outcome.ended, timezone),
        # A log has no submission time, and the start is the nearest thing to it.
        "submit_time": _utc(outcome.started, timezone),
        "runtime_s": outcome.runtime_s,
        "cpus": outcome.cpus,
        "used_memory_bytes": outcome.memory_bytes,
        "used_disk_bytes": outcome.disk_bytes,
        "workdir": _printable(str(folder.resolve())),
        "deck": _printable(deck.name) if deck else None,
        **parameters,
    }


def _deck_parameters(
    path: Path | None, solver: str, used: set[Path]
) -> tuple[Parameters, list[str]]:
    """The parameters of a run's deck, and warnings. One that cannot be read gives none."""
    if path is None:
        return {}, ["No deck of that name lies beside the log, so its parameters are unknown."]
    used.add(path.resolve())
    try:
        source = Source(path)
        deck = read_source(source, solver)
    except InputError as error:
        return {}, [f"Its parameters are unknown. {error}"]
    used.update(source.files)
    return deck.parameters, deck.warnings


def _scheduler_id(files: list[Path]) -> str | None:
    """The id in the name of the scheduler's output file, if the folder has seen only one job."""
    matches = filter(None, (SCHEDULER_OUTPUT.fullmatch(path.name) for path in files))
    ids = {match[match.lastindex or 0] for match in matches}
    return ids.pop() if len(ids) == 1 else None


def _why_skipped(path: Path) -> str | None:
    if _TABLES.search(path.name):
        return "a table inside a tree of runs; name it on its own to read it"
    if any(path.name.lower().endswith(each.sure_deck_endings) for each in solvers().values()):
        return _NEVER_RUN
    results = {".out"}.union(*(each.result_suffixes for each in solvers().values()))
    if path.suffix.lower() in results and not SCHEDULER_OUTPUT.fullmatch(path.name):
        return "not a log that hierrun can read"
    return None


def _utc(local: datetime | None, timezone: tzinfo) -> datetime | None:
    return local.replace(tzinfo=timezone).astimezone(UTC) if local else None


def _printable(text: str) -> str:
    """A file's name as text that a table can hold, though it be in an old encoding."""
    return os.fsencode(text).decode(errors="replace")


def _table(rows: list[dict[str, object]]) -> pd.DataFrame:
    jobs = pd.DataFrame(rows)
    extra = [name for name in jobs.columns if name not in COLUMNS]
    texts = {name for row in rows for name, value in row.items() if isinstance(value, str)}
    declared = every_parameter(shipped_solvers())
    texts |= {name for name, each in declared.items() if each.type == "category"}
    return conform(jobs.astype({name: "str" if name in texts else "float64" for name in extra}))


def _pairs(jobs: pd.DataFrame, runs: pd.DataFrame) -> dict[int, int]:
    """Row of a run -> row of its job. Where either could be another's, they are not paired."""

    def running_at(rows: list[int], time: datetime, slack: timedelta = timedelta(0)) -> list[int]:
        if not rows or pd.isna(time):
            return []
        near = jobs.loc[sorted(set(rows)), ["start_time", "end_time"]]
        running = (near["start_time"] - slack <= time) & ~(near["end_time"] + slack < time)
        return list(near.index[running])

    by_id = _rows_by(jobs["job_id"].str.replace(r"\..*", "", regex=True))
    by_folder = _rows_by(_real_folders(jobs["workdir"], runs["workdir"]))
    pairs = {}
    for row, (job_id, workdir, start) in enumerate(
        zip(runs["job_id"], runs["workdir"].fillna(""), runs["start_time"], strict=True)
    ):
        found = by_id[str(job_id).partition(".")[0]]
        if len(found) != 1:
            in_place = found or by_folder[workdir]
            found = running_at(in_place, start) or running_at(in_place, start, _CLOCK_SLACK)
        if not found:
            # Scratch folders are named for their job, but a study's 1000 and 2000 are not.
            numbers = re.findall(r"\d{3,}", Path(workdir).name)
            named = [job for number in numbers for job in by_id[number]]
            found = running_at(named, start, _ZONE_SLACK)
        if len(found) == 1:
            pairs[row] = found[0]
    claims = Counter(pairs.values())
    return {run: job for run, job in pairs.items() if claims[job] == 1}


def _real_folders(workdirs: pd.Series, wanted: pd.Series) -> pd.Series:
    """Resolve the links in schedulers' paths. Only those that could be wanted are looked up."""
    names = {Path(folder).name for folder in wanted.dropna()}
    written = (folder for folder in workdirs.dropna().unique() if folder.isprintable())
    return workdirs.map({f: os.path.realpath(f) for f in written if Path(f).name in names})


def _rows_by(keys: pd.Series) -> dict[str, list[int]]:
    groups = keys.groupby(keys).indices
    return defaultdict(list, {str(key): list(rows) for key, rows in groups.items()})
