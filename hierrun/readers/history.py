"""Read files and folders into one job table."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from hierrun.display import counted
from hierrun.jobs.recognise import recognise_solvers
from hierrun.jobs.table import conform
from hierrun.readers import files, formats
from hierrun.readers.complete import complete, derive, impossible, with_numeric_extras
from hierrun.readers.merge import merge
from hierrun.readers.options import ReadOptions
from hierrun.readers.report import Reading, Report, describe_faults
from hierrun.readers.source import FAULT, NotAHistory, Source

_MOST_SKIPPED_FILES = 20


def read_history(paths: Sequence[Path], options: ReadOptions | None = None) -> Reading:
    """The jobs in histories, queue listings and job scripts, in the order of the files."""
    found = _Collection(options or ReadOptions())
    for path in map(Path, paths):
        found.add(path)
    return Reading(found.jobs(), found.report)


class _Collection:
    def __init__(self, options: ReadOptions) -> None:
        self.options = options
        self.report = Report()
        self.records: list[pd.DataFrame] = []

    def add(self, path: Path) -> None:
        if not path.is_dir():
            self._add_file(path)
        else:
            self._add_each(
                str(path), [partial(self._add_file, each) for each in files.files_in(path)]
            )

    def jobs(self) -> pd.DataFrame:
        origins = np.repeat(np.arange(len(self.records)), [len(each) for each in self.records])
        jobs = pd.concat(self.records or [pd.DataFrame()], ignore_index=True)
        self.records.clear()
        faults = jobs.pop(FAULT) if FAULT in jobs else None
        jobs = complete(jobs)
        if not self.options.keep_bad_rows:
            jobs = derive(merge(jobs, origins))
            self.report.left_out["duplicates"] += len(origins) - len(jobs)
        jobs["solver"] = recognise_solvers(jobs, self.options.solvers)
        declared = {name for config in self.options.solvers.values() for name in config.parameters}
        jobs = conform(with_numeric_extras(jobs, declared))
        if self.options.keep_bad_rows:
            jobs = jobs.drop(columns="error", errors="ignore")
            jobs["error"] = pd.Series(faults, jobs.index, dtype="str")
        return jobs

    def _add_each(self, container: str, additions: Sequence[Callable[[], None]]) -> None:
        """A folder or an archive may hold other files too, which are only reported."""
        refusals = []
        for addition in additions:
            try:
                addition()
            except NotAHistory as refusal:
                refusals.append(str(refusal))
        if len(refusals) == len(additions):
            reason = f"For one, {refusals[0]}" if refusals else "It is empty."
            raise NotAHistory(f"{container} holds no job history. {reason}")
        self.report.skipped += [f"Skipped {each}" for each in refusals[:_MOST_SKIPPED_FILES]]
        if (more := len(refusals) - _MOST_SKIPPED_FILES) > 0:
            self.report.skipped.append(f"Skipped {counted(more, 'more file')} in {container}.")

    def _add_file(self, path: Path) -> None:
        source = Source(str(path), files.load(path), self.options)
        members = files.members(source.data, source.name)
        if members is None:
            self._add_source(source)
        else:
            self._add_each(source.name, [partial(self._add_member, *each) for each in members])

    def _add_member(self, name: str, data: bytes) -> None:
        source = Source(name, files.decompressed(data, name), self.options)
        if files.members(source.data, name) is not None:
            raise source.unreadable("an archive inside an archive is not read. Unpack it first.")
        self._add_source(source)

    def _add_source(self, source: Source) -> None:
        name, jobs = formats.read(source)
        is_impossible = (impossible(jobs) & jobs[FAULT].isna()).to_numpy()
        if is_impossible.any():
            jobs[FAULT] = jobs[FAULT].mask(is_impossible, "the runtime is negative or absurd")
        if not self.options.keep_bad_rows:
            jobs = _without_damage(jobs, source)
        source.report.formats[name] += 1
        self.report.add(source.report)
        self.records.append(jobs)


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
            f"{'; '.join(described[:3])}. Correct or export it again."
        )
    source.report.skipped.append(
        f"{source.name}: skipped {counted(len(faults), 'damaged record')}."
    )
    source.report.skipped += [f"  {each}" for each in described]
    return jobs[jobs[FAULT].isna().to_numpy()]
