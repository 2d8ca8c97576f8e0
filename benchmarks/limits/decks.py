"""The limits of what the deck and log readers take."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path

from benchmarks.limits.trial import Prepare, Trial
from benchmarks.measuring import HIERRUN
from hierrun.solvers import limits

_Files = Mapping[str, Iterable[str]]

_BULK, _END = "SOL 101\nCEND\nBEGIN BULK\n", "ENDDATA\n"
_COMMENTS = ("$" + " " * 1022 + "\n") * 1024  # A megabyte.
_EXPLICIT = "*MATERIAL,NAME=M\n*ELASTIC\n9.\n*DENSITY\n1.\n*STEP\n*DYNAMIC,EXPLICIT\n,1.\n"
_RADIOSS = "#RADIOSS STARTER\n/BEGIN\na\n2022\nkg m s\nkg m s\n"


def _deck(files: Callable[[], _Files]) -> Prepare:
    """The first file is the main one."""

    def prepare(folder: Path) -> list[object]:
        for name, pieces in (written := files()).items():
            with (folder / name).open("w") as file:
                file.writelines(pieces)
        return [*HIERRUN, "deck", folder / next(iter(written))]

    return prepare


def _numbered(line: str, count: int) -> Iterator[str]:
    return (line.replace("@", str(number)) for number in range(1, count + 1))


def _file(name: str, top: str, line: str = "", count: int = 0, end: str = "") -> Prepare:
    return _deck(lambda: {name: [top, *_numbered(line, count), end]})


def _long_line(length: int) -> Prepare:
    return _deck(lambda: {"a.bdf": [_BULK, "$" * length, "\n", _END]})


def _preamble(size: int) -> Prepare:
    return _deck(lambda: {"a.bdf": [*[_COMMENTS] * (size // 2**20), _BULK, _END]})


def _nested(depth: int) -> Prepare:
    chain = {f"{level}": [f"INCLUDE '{level + 1}'\n"] for level in range(1, depth)}
    return _deck(lambda: {"a.bdf": [_BULK, "INCLUDE '1'\n"], **chain, f"{depth}": [_END]})


def _includes(count: int, *, exist: bool = True) -> Prepare:
    def files() -> _Files:
        parts = {f"{n}": [f"GRID,{n}\n"] for n in range(1, count + 1) if exist}
        return {"a.bdf": [_BULK, *_numbered("INCLUDE '@'\n", count), _END], **parts}

    return _deck(files)


def _repeats(size: int) -> Prepare:
    uses = "INCLUDE 'b'\n" * (size // 2**20 + 1)
    return _deck(lambda: {"a.bdf": [_BULK, uses, _END], "b": ["GRID,1,,0.,0.,0\n" * 2**16]})


def _replicated(count: int) -> Prepare:
    return _file("a.bdf", f"{_BULK}GRID,1\n=,*1\n=({count - 1})\n{_END}")


def _generated(count: int) -> Prepare:
    nodes = f"*NODE\n1\n{count}\n*NGEN,NSET=A\n1,{count}\n"
    return _file("a.inp", f"{nodes}*ELEMENT,TYPE=B21\n1,1,2\n*ELGEN\n1,{count - 1}\n")


def _subcases(count: int) -> Prepare:
    return _file("a.bdf", "SOL 111\nCEND\n", "SUBCASE @\nFREQ=@\n", count, f"BEGIN BULK\n{_END}")


def _tetrahedra(count: int) -> Prepare:
    nodes = "*NODE\n1,0,0,0\n2,1,0,0\n3,0,1,0\n4,0,0,1\n*ELEMENT,TYPE=C3D4\n"
    return _file("a.inp", nodes, "@,1,2,3,4\n", count, _EXPLICIT)


def _long_log(folder: Path) -> list[object]:
    with (folder / "a.log").open("w") as log:
        log.write("Abaqus JOB a\nWed 01 May 2024 10:00:00 AM CEST\n")
        log.writelines([_COMMENTS] * (100 * limits.LOG_END_BYTES // 2**20))
        log.write("Wed 01 May 2024 10:06:00 AM CEST\nAbaqus JOB a COMPLETED\n")
    return [*HIERRUN, "ingest", folder, "--out", folder / "jobs.csv"]


_DEFINED, _NODES = limits.MAX_DEFINITIONS, "*NGEN\n1,2\n"
_CASES: list[tuple[str, str, Prepare, str]] = [
    ("MAX_LINE_BYTES", "at the limit", _long_line(limits.MAX_LINE_BYTES), ""),
    ("MAX_LINE_BYTES", "twice as long", _long_line(2 * limits.MAX_LINE_BYTES), "the limit"),
    ("MAX_PREAMBLE_BYTES", "just under it", _preamble(limits.MAX_PREAMBLE_BYTES - 2**20), ""),
    ("MAX_PREAMBLE_BYTES", "twice as long", _preamble(2 * limits.MAX_PREAMBLE_BYTES), "the limit"),
    ("MAX_INCLUDE_DEPTH", "at the limit", _nested(limits.MAX_INCLUDE_DEPTH), ""),
    ("MAX_INCLUDE_DEPTH", "one more", _nested(limits.MAX_INCLUDE_DEPTH + 1), "the limit"),
    ("MAX_INCLUDES", "at the limit", _includes(limits.MAX_INCLUDES), ""),
    ("MAX_INCLUDES", "one more", _includes(limits.MAX_INCLUDES + 1), "the limit"),
    ("MAX_WARNINGS", "every include missing", _includes(limits.MAX_INCLUDES, exist=False), ""),
    ("MAX_REPEATED_BYTES", "at the limit", _repeats(limits.MAX_REPEATED_BYTES), ""),
    ("MAX_REPEATED_BYTES", "a repeat more", _repeats(limits.MAX_REPEATED_BYTES + 2**20), "repeats"),
    ("MAX_GENERATED", "replication at the limit", _replicated(limits.MAX_GENERATED), ""),
    ("MAX_GENERATED", "one more", _replicated(limits.MAX_GENERATED + 1), "the limit"),
    ("MAX_GENERATED", "*NGEN and *ELGEN at the limit", _generated(limits.MAX_GENERATED), ""),
    ("MAX_GENERATED", "ten more", _generated(limits.MAX_GENERATED + 10), "the limit"),
    ("MAX_DEFINITIONS", "subcases at the limit", _subcases(_DEFINED), ""),
    ("MAX_DEFINITIONS", "one more", _subcases(_DEFINED + 1), "the limit"),
    (
        "MAX_DEFINITIONS",
        "Abaqus steps at the limit",
        _file("a.inp", "*HEADING\n", "*STEP\n*STATIC\n0.1,1.\n*END STEP\n", _DEFINED),
        "",
    ),
    (
        "MAX_DEFINITIONS",
        "one Radioss part more",
        _file("a_0000.rad", _RADIOSS, "/PART/@\n\n1 1\n", _DEFINED + 1),
        "the limit",
    ),
    (
        "MAX_EXPRESSION_CHARACTERS",
        "longer, and unknown",
        _file("a.inp", "*HEADING\n*PARAMETER\nt=", "(", limits.MAX_EXPRESSION_CHARACTERS + 1, "\n"),
        "",
    ),
    (
        "MAX_HELD_IDS",
        "one more, and unknown",
        _file("a.inp", "*NODE,NSET=A\n", "@\n", limits.MAX_HELD_IDS + 1, _NODES),
        "",
    ),
    (
        "MAX_MEASURED_ELEMENTS",
        "50 times as many",
        _tetrahedra(50 * limits.MAX_MEASURED_ELEMENTS),
        "",
    ),
    (
        "MAX_CHECKED_SOLIDS",
        "500 times as many",
        _file("a.bdf", _BULK, "CTETRA,@,1,1,2,3,4\n", 500 * limits.MAX_CHECKED_SOLIDS, _END),
        "",
    ),
    ("LOG_END_BYTES", "100 times as long, and cut", _long_log, ""),
]
TRIALS = [Trial(f"solvers.{limit}", case, make, words) for limit, case, make, words in _CASES]
