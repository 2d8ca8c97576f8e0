"""Tell which column of the job table each heading means."""

from collections.abc import Sequence
from dataclasses import dataclass

from hierrun.errors import unknown_name
from hierrun.files.report import listed
from hierrun.files.tables.headings import LONGEST_HEADING, squeezed, without_unit
from hierrun.files.values import BYTES_IN, SECONDS_IN
from hierrun.jobs.config import Parameter
from hierrun.jobs.reading.names import ALIASES, OF_RESOURCES, WALLTIME, bare_nouns, column_called
from hierrun.jobs.reading.source import ReadOptions, Source
from hierrun.jobs.table import COLUMNS

DURATIONS = ("runtime_s", "wait_s", "requested_walltime_s")
SIZES = ("requested_memory_bytes", "used_memory_bytes", "used_disk_bytes")
# `--map COLUMN=-` says that the table does not have it.
_NOWHERE = "-"

# These are clear only with a unit, as in `max_minutes`.
_WITH_UNIT = {
    "run": "runtime_s",
    "time": "runtime_s",
    "tempo": "runtime_s",
    "zeit": "runtime_s",
    "queue": "wait_s",
    "max": "requested_walltime_s",
    "requested": "requested_walltime_s",
}
_RESOURCES = ("cpus", "nodes", "licence_tokens")
_LAST = 100


@dataclass(frozen=True)
class Meaning:
    column: str
    unit: str | None = None
    # Of two headings for one column, the lower rank wins.
    rank: int = 0
    is_walltime: bool = False


class Vocabulary:
    """The headings that hierrun knows: common names, configs' parameters and the user's map."""

    def __init__(self, options: ReadOptions) -> None:
        self.parameters: dict[str, Parameter] = {}
        self._names = dict(ALIASES)
        for config in options.solvers.values():
            for name, parameter in config.parameters.items():
                if name not in COLUMNS:
                    self.parameters.setdefault(name, parameter)
                    self._names.setdefault(squeezed(parameter.label), (name, 1))
        # A site's parameter wins over a common name, such as `model`, but not over a column's own.
        self._names |= {squeezed(name): (name, 0) for name in (*self.parameters, *COLUMNS)}
        self.mapped = {self._column(name): heading for name, heading in options.columns.items()}

    def meaning(self, heading: str) -> Meaning | None:
        if heading in COLUMNS or heading in self.parameters:
            return Meaning(heading, _own_unit(heading), -1)
        if len(heading) > LONGEST_HEADING:
            return None
        stem, unit = without_unit(heading)
        for name in (squeezed(heading), stem):
            if name in WALLTIME:
                return Meaning("runtime_s", unit, _LAST, is_walltime=True)
            if unit and name in _WITH_UNIT and unit in SECONDS_IN:
                return Meaning(_WITH_UNIT[name], unit, _LAST - 1)
            if name in self._names:
                column, rank = self._names[name]
                stated = None if name == squeezed(heading) else unit
                if stated is None or _takes_unit(column, stated):
                    own = _own_unit(column) if name == squeezed(column) else None
                    return Meaning(column, stated or own, rank)
        return self._counted(squeezed(heading))

    def _counted(self, name: str) -> Meaning | None:
        """The meaning of `No. of elements` or `CPUs used`."""
        for noun in bare_nouns(name, OF_RESOURCES):
            column = self._names.get(noun, ("", 0))[0]
            is_integer = column in self.parameters and self.parameters[column].type == "integer"
            if column in _RESOURCES or (is_integer and noun in bare_nouns(name)):
                return Meaning(column, None, _LAST)
        return None

    def score(self, cells: Sequence[str]) -> int:
        """How much a row looks like a header."""
        mapped = {squeezed(heading) for heading in self.mapped.values()} - {""}
        named = {cell.strip() for cell in cells if 0 < len(cell) <= LONGEST_HEADING}
        return sum(squeezed(cell) in mapped or self.meaning(cell) is not None for cell in named)

    def _column(self, name: str) -> str:
        if squeezed(name) in self._names:
            return self._names[squeezed(name)][0]
        if column := column_called(name):
            return column
        raise unknown_name("--map column", name, [*COLUMNS, *self.parameters])


def assign(headings: Sequence[str], words: Vocabulary, source: Source) -> dict[str, Meaning]:
    """The meaning of each heading that has one. No two share a column."""
    meanings = _mapped(headings, words, source)
    taken = set(words.mapped) - _absent(headings, words)
    known = [(heading, words.meaning(heading)) for heading in headings if heading not in meanings]
    ranked = sorted(((h, m) for h, m in known if m), key=lambda pair: pair[1].rank)
    for heading, meaning in ranked:
        if meaning.is_walltime:
            is_request = "runtime_s" in taken or source.options.keep_bad_rows
            meaning = Meaning("requested_walltime_s" if is_request else "runtime_s", meaning.unit)
            if meaning.column not in taken:
                source.assume(f"{heading!r} was read as {meaning.column}. If not, give --map.")
        if meaning.column not in taken:
            taken.add(meaning.column)
            meanings[heading] = meaning
    return meanings


def _mapped(headings: Sequence[str], words: Vocabulary, source: Source) -> dict[str, Meaning]:
    meanings = {}
    for column, wanted in words.mapped.items():
        if heading := _find(wanted, headings):
            meanings[heading] = Meaning(column, without_unit(heading)[1])
        elif wanted != _NOWHERE:
            # Not an error, since the option may be meant for another of the files.
            source.assume(f"--map names {wanted!r}, but the headings are {listed(headings, 30)}.")
    return meanings


def _absent(headings: Sequence[str], words: Vocabulary) -> set[str]:
    wanted = words.mapped.items()
    return {column for column, name in wanted if name != _NOWHERE and not _find(name, headings)}


def _find(wanted: str, headings: Sequence[str]) -> str | None:
    if wanted in headings:
        return wanted
    name = squeezed(wanted)
    alike = (h for h in headings if name and name in (squeezed(h), without_unit(h)[0]))
    return next(alike, None)


def _own_unit(column: str) -> str | None:
    return "s" if column in DURATIONS else "b" if column in SIZES else None


def _takes_unit(column: str, unit: str) -> bool:
    """`CPU hours` are not `cpus`."""
    if column in DURATIONS or column in SIZES:
        return unit in (SECONDS_IN if column in DURATIONS else BYTES_IN)
    return column not in COLUMNS or (column.endswith("_time") and unit in ("utc", "s", "ms"))
