"""Read the headings that have a meaning of Slurm's own. The others are read like any table's."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from hierrun.files.source import FAULT
from hierrun.files.tables.cells import (
    Bulk,
    as_arrow,
    as_text,
    clocks,
    each_distinct,
    faults_of,
    kilobytes,
    mark,
    plain_numbers,
    renamed,
)
from hierrun.files.tables.grid import Grid
from hierrun.files.tables.headings import squeezed
from hierrun.jobs.reading import interpret
from hierrun.jobs.reading.headings import Vocabulary
from hierrun.jobs.reading.names import STATE_CALLED
from hierrun.jobs.reading.records import note_single_user
from hierrun.jobs.reading.source import Source
from hierrun.jobs.table import WAITING_STATES
from hierrun.schedulers.slurm import ids, steps, values

_IDS = ("jobid", "jobidraw")
_OWN_HEADINGS = {"elapsed", "elapsedraw", "timelimit", "timelimitraw", "time_limit", "partition"}
_OWN_HEADINGS |= {"ncpus", "alloccpus", "nnodes", "reqmem", "maxrss", "reqtres", "alloctres"}
_TEXTS = {
    "name": "jobname name",
    "user": "user username uid",
    "account": "account",
    "workdir": "workdir",
    "command": "submitline command",
    "comment": "comment",
    "licence": "licenses",
}
_REASONS = "reason nodelistreason"
_LEAST_MEMORY = "minmemory minmemor"
_TRES = "alloctres tresalloc reqtres"
# `squeue --long` prints the date above it.
_BANNER = re.compile(r"\s*(?:\w{3} \w{3} [\d :]+\s+)?CLUSTER: *(\S+)")
# Among the options of a command, and not among those of the script that follows them.
_LICENCE_OPTION = r"^\S+(?: -\S+(?: [^- ]\S*)?)*? (?:-L ?|--licenses[= ])(?P<licence>\S+)"


def is_slurm(headings: Sequence[str], delimiter: str | None) -> bool:
    names = {heading.strip().lower() for heading in headings}
    return bool(names & set(_IDS)) and (
        delimiter in ("|", "\x1f", " ") or bool(names & _OWN_HEADINGS)
    )


def read(grid: Grid, source: Source) -> pd.DataFrame:
    table = _Table(grid, source)
    table.fold_banners()
    table.fold_steps()
    own = table.read()
    jobs = interpret.read(replace(grid, cells=table.cells.assign(**own)), source, is_history=True)
    note_single_user(jobs, source, "export with --allusers as root: PrivateData hides them")
    jobs = _settle_attempts(jobs, table.had_nodes)
    return jobs if source.options.keep_bad_rows else ids.expand_arrays(jobs, source)


class _Table:
    """A Slurm table being read. Each method takes the headings that it reads out of `cells`."""

    def __init__(self, grid: Grid, source: Source) -> None:
        self.source = source
        self.cells, grid.cells = grid.cells, pd.DataFrame()
        self.mapped = Vocabulary(source.options).mapped
        self.had_nodes: np.ndarray | bool = False

    def fold_banners(self) -> None:
        """Give each job the cluster that `squeue --clusters` names above its part of the list."""
        if not (first := _BANNER.match(self.source.head())):
            return
        is_banner = self.cells.iloc[:, 0].str.startswith("CLUSTER:")
        rows = self.cells[is_banner].drop(columns=FAULT).fillna("").to_numpy()
        names = pd.Series(None, self.cells.index, dtype="str")
        names[is_banner] = ["".join(row).removeprefix("CLUSTER:").strip() for row in rows]
        self.cells = self.cells.assign(cluster=names.ffill().fillna(first[1]))[~is_banner]

    def fold_steps(self) -> None:
        """Drop the steps' rows, and give each job the peak memory that only they record."""
        job_ids = self._take(" ".join(_IDS), mask=False)
        has_digit_first = job_ids.between("0", ":", inclusive="left")
        if job_ids.notna().any():
            mark(self.cells, faults_of(job_ids[~has_digit_first].fillna(""), "is not a job's id"))
        used, totals = self._used_memory()
        is_step = (job_ids.str.contains(".", regex=False) & self.cells[FAULT].isna()).to_numpy()
        is_step = is_step & ~job_ids.str.endswith(("..", "]")).to_numpy()  # A long list of tasks.
        if is_step.any() and used.notna().any():
            owner = ids.owners(job_ids, is_step)
            peaks = steps.largest(used.to_numpy(), owner)
            if totals.notna().any():
                spans = [self.cells[name] for name in map(self._find, ("start", "end")) if name]
                peaks = np.maximum(peaks, steps.together(totals.to_numpy(), owner, job_ids, spans))
            used = pd.Series(peaks, used.index)
        self.cells["job_id"] = job_ids
        if used.notna().any():
            self.cells["used_memory_bytes"] = used
        if is_step.any():
            self.source.leave_out("steps", is_step.sum())
            # Column by column, so that the file is never in memory twice.
            kept = {name: self.cells.pop(name).array[~is_step] for name in list(self.cells.columns)}
            self.cells = pd.DataFrame(kept, job_ids.index[~is_step], copy=False)

    def read(self) -> dict[str, pd.Series]:
        if heading := self._find("nodelist"):
            hosts = self.cells[heading]
            self.had_nodes = (hosts.notna() & ~hosts.isin(["None assigned", "(null)"])).to_numpy()
        tres = [self._take(name) for name in _TRES.split() if self._find(name)]
        nodes = self._count("nnodes allocnodes nodes reqnodes", "node", tres)
        cpus = self._count("ncpus alloccpus cpus reqcpus", "cpu", tres)
        own = {column: self._text(names) for column, names in _TEXTS.items() if self._find(names)}
        own |= self._state_and_reason() | {
            "licence": _licences(own, tres, self.cells.index),
            "runtime_s": self._duration("runtime_s", "elapsedraw", 1, "elapsed time"),
            "requested_walltime_s": self._duration(
                "requested_walltime_s", "timelimitraw", 60, "timelimit timelimi"
            ),
            "nodes": nodes,
            "cpus": cpus,
            "requested_memory_bytes": self._requested_memory(nodes, cpus, tres),
        }
        return {name: own[name] for name in own if name not in self.mapped and own[name].count()}

    def _find(self, names: str) -> str | None:
        spoken_for = {squeezed(heading) for heading in self.mapped.values()} - set(_IDS)
        headings = {squeezed(heading): heading for heading in reversed(self.cells.columns)}
        found = (name for name in names.split() if name in headings and name not in spoken_for)
        return next((headings[name] for name in found), None)

    def _take(self, names: str, *, mask: bool = True) -> pd.Series:
        """The first of these columns. A damaged row's cells may be anybody's, so they are left."""
        heading = self._find(names)
        if heading is None:
            return pd.Series(None, self.cells.index, dtype="str")
        cells, damaged = as_text(self.cells.pop(heading)), self.cells[FAULT].notna()
        return cells.mask(damaged) if mask and damaged.any() else cells

    def _text(self, names: str) -> pd.Series:
        cells = self._take(names, mask=False)
        is_null = cells == "(null)"
        return cells.mask(is_null) if is_null.any() else cells

    def _parsed(
        self,
        cells: pd.Series,
        parse: Callable[[str], float],
        problem: str,
        bulk: Bulk | None = None,
    ) -> pd.Series:
        numbers, faults = each_distinct(cells, parse, problem, bulk)
        mark(self.cells, faults)
        return numbers

    def _state_and_reason(self) -> dict[str, pd.Series]:
        state = renamed(self._take("state st"), self._state_called)
        if not self._find(_REASONS):
            return {"state": state}
        reasons = self._take(_REASONS).where(state.isin(WAITING_STATES))
        return {
            "state": state.mask(reasons.str.match(r"\(?(JobHeld|.*held)"), "held"),
            "wait_reason": renamed(reasons, values.wait_reason),
        }

    def _state_called(self, text: str) -> str:
        """The state that a word means. An unknown word is kept, to be reported later."""
        return values.state(text) or STATE_CALLED.get(squeezed(text), text)

    def _duration(self, column: str, raw: str, raw_unit: int, names: str) -> pd.Series:
        unknown = pd.Series(np.nan, self.cells.index)
        if self._find(raw):
            cells = self._take(raw)
            self._take(names)
            seconds = self._parsed(
                cells, values.raw_number, "is not a number", plain_numbers(raw_unit)
            )
            return seconds.mask(seconds >= values.SENTINEL)
        heading = self._find(names)
        if heading is None or self.source.options.unit_of(column, heading):
            return unknown
        if self.cells[heading].dtype.kind == "m":  # Parquet's own durations.
            return unknown
        if column != "runtime_s":
            return self._parsed(self._take(names), values.limit, "is not a duration")
        # Slurm writes Elapsed as a clock, so bare numbers are somebody's own, in some unit.
        if as_text(self.cells[heading].dropna().head(1000)).str.fullmatch(r"[\d.,]+").mean() > 0.5:
            return unknown
        return self._parsed(self._take(names), values.elapsed, "is not a duration", clocks)

    def _count(self, names: str, resource: str, tres: list[pd.Series]) -> pd.Series:
        """What was allocated, or what was requested while nothing is."""
        counts = pd.Series(np.nan, self.cells.index)
        while self._find(names):
            given = self._parsed(self._take(names), values.count, "is not a number")
            counts = counts.fillna(given.where(given > 0))
        return self._from_tres(counts, tres, resource, values.count)

    def _from_tres(
        self, known: pd.Series, tres: list[pd.Series], resource: str, parse: Callable[[str], float]
    ) -> pd.Series:
        for cells in tres:
            if known.isna().any():
                amounts = _in_tres(cells.where(known.isna()), resource)
                known = known.fillna(self._parsed(amounts, parse, f"has an unreadable {resource}"))
        return known

    def _requested_memory(
        self, nodes: pd.Series, cpus: pd.Series, tres: list[pd.Series]
    ) -> pd.Series:
        def total(cells: pd.Series, unmarked: pd.Series | int) -> pd.Series:
            amount = self._parsed(cells, values.size, "is not a size")
            scope, _ = each_distinct(cells, lambda text: ord(values.memory(text)[1] or " "), "")
            return amount * np.select(
                [scope == ord("c"), scope == ord("n")], [cpus, nodes], unmarked
            )

        if self.source.options.unit_of("requested_memory_bytes"):
            return pd.Series(np.nan, self.cells.index)
        memory = self._from_tres(total(self._take("reqmem"), 1), tres[::-1], "mem", values.size)
        if not self._find(_LEAST_MEMORY):
            return memory
        least = total(self._take(_LEAST_MEMORY), nodes.fillna(1))
        if (memory.isna() & least.notna()).any():
            self.source.assume(
                "MIN_MEMORY was taken to be for each node, though --mem-per-cpu shows there too. "
                "squeue --json tells them apart."
            )
        return memory.fillna(least)

    def _used_memory(self) -> tuple[pd.Series, pd.Series]:
        """Each row's peak, and its sum over tasks. Without that the peak is the largest task's."""
        largest = totals = pd.Series(np.nan, self.cells.index)
        if self.source.options.unit_of("used_memory_bytes"):
            return largest, totals
        if self._find("maxrss"):
            largest = self._sizes(self._take("maxrss"))
        if self._find("tresusageintot"):
            totals = self._sizes(_in_tres(self._take("tresusageintot"), "mem")).replace(0, np.nan)
        elif self._find("ntasks") and largest.notna().any():
            tasks = self._parsed(self._take("ntasks"), values.count, "is not a number")
            mean = self._sizes(self._take("averss")).fillna(largest)
            totals = (mean * tasks.where(tasks > 0)).clip(lower=largest)
        return totals.fillna(largest), totals

    def _sizes(self, cells: pd.Series) -> pd.Series:
        return self._parsed(cells, values.used_size, "is not a size", kilobytes)


def _in_tres(cells: pd.Series, resource: str) -> pd.Series:
    """The `4` of `cpu=4,mem=8G`. An amount that ends in `+` was cut short."""
    return _extracted(cells, rf"(?:^|,){resource}=(?P<amount>[^,+]+)(?:,|$)")


def _extracted(cells: pd.Series, pattern: str) -> pd.Series:
    found = pc.extract_regex(as_arrow(cells), pattern)
    return pd.Series(pd.array(found.flatten()[0], "str"), cells.index, name=cells.name)


def _licences(texts: dict[str, pd.Series], tres: list[pd.Series], index: pd.Index) -> pd.Series:
    """From Licenses, or else from the TRES, which hold only those that the site tracks, or `-L`."""
    found = texts.get("licence", pd.Series(None, index, dtype="str"))
    for cells in tres:
        if (has_one := cells.str.contains("license/", regex=False)).any():
            found = found.fillna(renamed(cells.where(has_one), values.licences))
    commands = texts.get("command")
    if commands is not None and (has_one := commands.str.contains(" -L| --licenses")).any():
        found = found.fillna(_extracted(commands.where(has_one), _LICENCE_OPTION))
    return found


def _settle_attempts(jobs: pd.DataFrame, had_nodes: np.ndarray | bool) -> pd.DataFrame:
    """Mark requeued attempts as cancelled, and blank the times of jobs that never started."""
    unknown = pd.Series(pd.NaT, jobs.index, dtype="datetime64[us, UTC]")
    start, end = jobs.get("start_time", unknown), jobs.get("end_time", unknown)
    state = jobs.get("state", pd.Series(None, jobs.index, dtype="str"))
    runtime = jobs.get("runtime_s", pd.Series(np.nan, jobs.index))
    # The completion log gives a requeued attempt the state that its job went back to.
    was_requeued = (state == "queued") & (end > start) & runtime.isna() & had_nodes
    state = state.mask(was_requeued, "cancelled") if was_requeued.any() else state
    took_no_time = (runtime == 0) | (runtime.isna() & (end == start))
    no_start = start.isna() & ("start_time" in jobs) & (state != "running")
    never_started = took_no_time & (no_start | ((state == "cancelled") & ~np.asarray(had_nodes)))
    return jobs.assign(
        state=state, start_time=start.mask(never_started), runtime_s=runtime.mask(never_started)
    )
