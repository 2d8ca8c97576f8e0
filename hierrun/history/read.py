"""Read files and folders into one job table."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from hierrun.display import counted
from hierrun.errors import InputError
from hierrun.files import folders as files
from hierrun.files.limits import MAX_CELLS
from hierrun.files.report import Report, describe_faults, listed, quoted
from hierrun.files.source import FAULT, Unreadable
from hierrun.files.tables.times import UTC_ASSUMED
from hierrun.files.values import find_zone
from hierrun.history import formats, submissions
from hierrun.history.complete import (
    complete,
    derive,
    impossible,
    with_labelled,
    with_numeric_extras,
)
from hierrun.history.decks import with_decks
from hierrun.history.limits import MAX_JOBS
from hierrun.history.merge import merge
from hierrun.history.runs import is_run_tree, join_runs, read_runs
from hierrun.jobs.frames import conform, stated_tokens
from hierrun.jobs.reading.source import ReadOptions, Source
from hierrun.jobs.recognise_table import recognise_solvers
from hierrun.jobs.table import FIRST_COLUMNS

_HEADINGS_SHOWN = 60


@dataclass(frozen=True)
class Reading:
    jobs: pd.DataFrame
    report: Report
    # The files that were opened as records or tables, and whether all of each could be read.
    is_whole: dict[Path, bool] = field(default_factory=dict)

    def summary(self) -> list[str]:
        """What was read, by solver and state, then the warnings."""
        return [*self.contents(), *self.warnings()]

    def counts(self, column: str) -> dict[str, int]:
        """Jobs for each value of a column, the most common first."""
        counts: Counter[str] = Counter()
        for name, count in self.jobs[column].value_counts(dropna=False).items():
            counts[name if isinstance(name, str) else "unknown"] += int(count)
        return dict(counts)

    def contents(self) -> list[str]:
        formats = self.report.formats
        files = f"{counted(formats.total(), 'file')} ({', '.join(formats)})"
        lines = [f"Read {counted(len(self.jobs), 'job')} from {files}."]
        for column in ("solver", "state"):
            if counts := self.counts(column):
                shares = (f"{name} {count:,}" for name, count in counts.items())
                lines.append(f"  By {column}: {listed(shares, 12)}")
        if left_out := +self.report.left_out:
            kinds = ", ".join(f"{kind} {count:,}" for kind, count in left_out.items())
            lines.append(f"  Not counted as jobs: {kinds}")
        return [*map(_escaped, lines), *(f"  {line}" for line in self.mapping())]

    def mapping(self) -> list[str]:
        """Which of the tables' headings became which column, and which played no part."""
        read: dict[str, None] = {}
        unused: dict[str, None] = {}
        for each in self.report.headings:
            if each.column is None:
                unused[quoted(each.heading)] = None
            elif each.column == each.heading:
                read[each.column] = None
            else:
                unit = f" (in {each.unit})" if each.unit else ""
                read[f"{quoted(each.heading)} as {each.column}{unit}"] = None
        lines = [f"Headings read: {listed(read, _HEADINGS_SHOWN)}"] if read else []
        if unused:
            lines.append(
                f"Headings that play no part: {listed(unused, _HEADINGS_SHOWN)}. "
                "To use one, give --map COLUMN=HEADING."
            )
        return [_escaped(line) for line in lines]

    def warnings(self) -> list[str]:
        """What was skipped and why, and what was assumed."""
        assumed = [f"{listed(files, 2)}: {what}" for what, files in self.report.assumed.items()]
        return [_escaped(line) for line in (*self.report.skipped, *assumed)]


def read_history(paths: Sequence[Path], options: ReadOptions | None = None) -> Reading:
    """The jobs in histories, queue listings and job scripts, in the order of the files."""
    found = _Collection(options or ReadOptions())
    for path in map(Path, paths):
        found.add(path)
    if found.empty_folders and len(found.empty_folders) == len(paths):
        raise Unreadable(f"{found.empty_folders[0]} holds no job history. It is empty.")
    found.report.skipped += [f"{folder} is empty." for folder in found.empty_folders]
    return Reading(found.jobs(), found.report, found.is_whole)


class _Collection:
    def __init__(self, options: ReadOptions) -> None:
        self.options = options
        self.report = Report()
        # What schedulers and tables say of jobs, and what solvers' logs say of runs.
        self.records: list[pd.DataFrame] = []
        self.runs: list[pd.DataFrame] = []
        self.submissions: list[submissions.Record] = []
        self.empty_folders: list[Path] = []
        self.is_whole: dict[Path, bool] = {}
        self._rows = 0
        self._columns: set[str] = set()

    def add(self, path: Path) -> None:
        if not path.is_dir():
            self._add_file_or_log(path)
        elif submissions.is_inbox(path):
            records, notes = submissions.read_inbox(path)
            self._add_submissions(records)
            self.report.skip(str(path), notes)
        elif is_run_tree(path):
            self._add_runs(path)
        elif all(map(_is_empty, found := files.files_in(path))):
            self.empty_folders.append(path)
        else:
            self._add_each(str(path), [partial(self._add_file, each) for each in found])

    def jobs(self) -> pd.DataFrame:
        jobs = self._merged(self.records)
        # Whatever else knows more of the same jobs joins them here.
        if self.runs:
            jobs = derive(join_runs(jobs, self._merged(self.runs)))
        if self.submissions:
            jobs, unmatched = submissions.join(jobs, self.submissions, self.options.solvers)
            self.report.left_out["submission records without a job"] += unmatched
        faults = jobs.pop(FAULT) if FAULT in jobs else None
        jobs["solver"] = recognise_solvers(jobs, self.options.solvers)
        jobs["licence_tokens"] = stated_tokens(jobs, self.options.solvers)
        declared = {name for config in self.options.solvers.values() for name in config.parameters}
        jobs = conform(with_numeric_extras(with_labelled(jobs, self.options.solvers), declared))
        if self.options.keep_bad_rows:
            jobs = jobs.drop(columns="error", errors="ignore")
            jobs["error"] = pd.Series(faults, jobs.index, dtype="str")
        return jobs

    def _merged(self, frames: list[pd.DataFrame]) -> pd.DataFrame:
        origins = np.repeat(np.arange(len(frames)), [len(frame) for frame in frames])
        jobs = pd.concat(frames or [pd.DataFrame()], ignore_index=True)
        frames.clear()
        jobs = complete(jobs)
        merged = jobs if self.options.keep_bad_rows else merge(jobs, origins)
        self.report.left_out["duplicates"] += len(jobs) - len(merged)
        return jobs if len(merged) == len(jobs) else derive(merged)

    def _add_runs(self, folder: Path) -> None:
        runs = read_runs(folder, find_zone(self.options.timezone))
        self.runs.append(runs.jobs)
        self.report.formats["solver logs"] += len(runs.jobs)
        self.report.skip(str(folder), [f"Skipped {path}: {why}." for path, why in runs.skipped])
        self.report.skip(str(folder), runs.warnings)
        if self.options.timezone is None and runs.jobs["start_time"].notna().any():
            self.report.assume(str(folder), UTC_ASSUMED)

    def _add_submissions(self, records: Sequence[submissions.Record]) -> None:
        self.submissions += records
        self.report.formats.update("submission record" for _ in records)

    def _add_each(self, container: str, additions: Sequence[Callable[[], None]]) -> None:
        """A folder or an archive may hold other files too, which are only reported."""
        refusals = []
        for addition in additions:
            try:
                addition()
            except Unreadable as refusal:
                refusals.append(str(refusal))
        if len(refusals) == len(additions):
            reason = f"For one, {refusals[0]}" if refusals else "It is empty."
            raise Unreadable(f"{container} holds no job history. {reason}")
        self.report.skip(container, [f"Skipped {refusal}" for refusal in refusals])

    def _add_file_or_log(self, path: Path) -> None:
        try:
            self._add_file(path)
        except InputError:
            if not is_run_tree(path):
                raise
            self._add_runs(path)

    def _add_file(self, path: Path) -> None:
        self.is_whole[path] = False
        source = Source(str(path), files.load(path), self.options)
        members = files.members(source.data, source.name)
        if members is None:
            self._add_source(source, path.parent)
            self.is_whole[path] = not source.report.skipped
            return
        # Each source is the only holder of its bytes, which go as soon as they are read.
        sources = [Source(name, data, self.options) for name, data in members]
        del source, members
        self._add_each(str(path), [partial(self._add_member, each) for each in sources])

    def _add_member(self, source: Source) -> None:
        try:
            source.data = files.decompressed(source.data, source.name)
            if files.members(source.data, source.name) is not None:
                raise source.unreadable(
                    "an archive inside an archive is not read. Unpack it first."
                )
            self._add_source(source)
        finally:
            source.data = b""

    def _add_source(self, source: Source, folder: Path | None = None) -> None:
        """`folder` is where the paths in it start. A file in an archive has none."""
        if submissions.fits(source.data):
            self._add_submissions([submissions.read(source.data, source.name)])
            return
        name, jobs = formats.read(source)
        is_impossible = (impossible(jobs) & jobs[FAULT].isna()).to_numpy()
        if is_impossible.any():
            jobs[FAULT] = jobs[FAULT].mask(is_impossible, "the runtime is negative or absurd")
        if not self.options.keep_bad_rows:
            jobs = _without_damage(jobs, source)
            # hierrun's own table holds what the decks said then, which they may say no longer.
            names_decks = "deck" in jobs and not FIRST_COLUMNS.issubset(jobs.columns)
            is_history = "runtime_s" in jobs or "end_time" in jobs
            if names_decks and is_history and folder and not self.options.confined_to:
                jobs = with_decks(jobs, folder, source)
        source.report.formats[name] += 1
        self.report.add(source.report)
        self.records.append(jobs)
        self._rows += len(jobs)
        self._columns |= set(jobs.columns) - {FAULT}
        if self._rows > MAX_JOBS or self._rows * len(self._columns) > MAX_CELLS:
            raise InputError(
                f"{source.name}: with it, the history has over {MAX_JOBS:,} jobs or "
                f"{MAX_CELLS:,} cells, the limit. Give a shorter period."
            )


def _is_empty(path: Path) -> bool:
    with suppress(OSError):  # Reading it will say what is wrong.
        return path.is_file() and not path.stat().st_size
    return False


def _without_damage(jobs: pd.DataFrame, source: Source) -> pd.DataFrame:
    faults = jobs[FAULT].dropna()
    if faults.empty:
        return jobs
    faults = faults[~faults.index.duplicated()]
    described = describe_faults(faults, source.place)
    records = jobs.index.nunique() + source.report.left_out.total()
    if len(faults) * 2 > records:
        raise source.unreadable(
            f"it is mostly damaged, in {len(faults):,} of {counted(records, 'record')}; "
            f"{'; '.join(described[:3])}. {source.remedy}"
        )
    source.report.skipped.append(
        f"{source.name}: skipped {counted(len(faults), 'damaged record')}."
    )
    source.report.skipped += [f"  {each}" for each in described]
    return jobs[jobs[FAULT].isna().to_numpy()]


def _escaped(line: str) -> str:
    """The line with its control characters spelt out, so that a file cannot steer the terminal."""
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in line)
