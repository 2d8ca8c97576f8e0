"""A tree of old run folders, each with a solver's logs and perhaps its deck, as a job history."""

import itertools
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta, tzinfo
from pathlib import Path

import pandas as pd

from hierrun.display import counted
from hierrun.jobs.frames import conform
from hierrun.jobs.solvers import every_parameter, shipped_solvers
from hierrun.jobs.table import COLUMNS
from hierrun.solvers.past_model import PastModel, model_of
from hierrun.solvers.registry import solvers
from hierrun.solvers.run_folder import SCHEDULER_OUTPUT, LogSet, Run, find_log_sets, without_copies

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


def is_run_tree(path: Path) -> bool:
    """Whether this is a solver's log, or a folder with one anywhere under it."""
    if not path.is_dir():
        return path.is_file() and bool(find_log_sets([path]))
    return any(find_log_sets(files) for files in _folders(path, []))


def read_runs(path: Path, timezone: tzinfo = UTC) -> Runs:
    """A job for each run under a folder, or for the run of one log.

    Logs give local times, which are read in `timezone`.
    """
    runs = Runs(pd.DataFrame())
    rows: list[dict[str, object]] = []
    used: set[Path] = set()
    others: list[Path] = []
    scheduler_ids: list[str | None] = []
    is_tree = path.is_dir()
    root = path if is_tree else path.parent
    for files in itertools.islice(_folders(root, runs.skipped), None if is_tree else 1):
        log_sets = find_log_sets(files)
        wanted = [logs for logs in log_sets if is_tree or path in logs.logs.values()]
        found = _outcomes(wanted, used, runs.skipped)
        is_alone = len(found if is_tree else log_sets) == 1
        for run in found:
            model = model_of(run, files, is_alone=is_alone)
            used.update(model.files)
            folder = files[0].parent
            notes = [*model.notes, *run.outcome.notes]
            if run.outcome.state is None:
                notes.append("Its log is unfinished, so its state and runtime are unknown.")
            runs.warnings += [_printable(f"{folder / run.logs.name}: {note}") for note in notes]
            own_id = Path(root.resolve().name, folder.relative_to(root), run.logs.name).as_posix()
            rows.append({"job_id": _printable(own_id)} | _job(run, model, folder, timezone))
            scheduler_ids.append(_scheduler_id(files) if is_alone else None)
        others += files if is_tree else []
    if deckless := sum(row["deck"] is None for row in rows):
        news = f"{counted(deckless, 'run')} had no deck, and only logs to go by."
        runs.warnings.append(_printable(f"{path}: {news}"))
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
    log_sets: list[LogSet], used: set[Path], skipped: list[tuple[Path, str]]
) -> list[Run]:
    """Read the logs of each run in a folder."""
    found = []
    for logs in log_sets:
        used.update(path.resolve() for path in (logs.shared | logs.logs).values())
        try:
            if outcome := logs.outcome():
                found.append(Run(logs, outcome))
        except OSError as error:
            skipped.append((Path(error.filename or min(logs.logs.values())), f"{error.strerror}"))
    return without_copies(found)


def _job(run: Run, model: PastModel, folder: Path, timezone: tzinfo) -> dict[str, object]:
    (logs, outcome), deck = run, model.deck
    return {
        "name": _printable(outcome.run_name or logs.name or (deck or folder.resolve()).stem),
        "solver": logs.solver,
        "application": outcome.application,
        "state": outcome.state,
        "start_time": _utc(outcome.started, timezone),
        "end_time": _utc(outcome.ended, timezone),
        "runtime_s": outcome.runtime_s,
        "cpus": outcome.cpus,
        "used_memory_bytes": outcome.memory_bytes,
        "used_disk_bytes": outcome.disk_bytes,
        "workdir": _printable(str(folder.resolve())),
        "deck": _printable(deck.name) if deck else None,
        **model.parameters,
    }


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
    if path.suffix[1:].isdigit() and Path(path.stem).suffix.lower() in results:
        return "a numbered log of an earlier run; give it a name of its own to read it"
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
