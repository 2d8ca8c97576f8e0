"""The limits of what the readers take, and of the tables that `ingest` writes."""

import gzip
import importlib
import io
import json
import os
import tarfile
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from benchmarks.limits.trial import Trial
from benchmarks.measuring import HIERRUN

# The limit's value to the pieces of one file.
_Content = Callable[[int], Iterable[bytes]]

_SACCT_HEADER = (
    b"JobID|Cluster|User|Group|Account|Partition|State|Submit|Eligible|Start|End|Elapsed|Timelimit|"
    b"NNodes|NCPUS|ReqMem|MaxRSS|TRESUsageInTot|WorkDir|SubmitLine|JobName\n"
)
_TIMES = b"17@0|17@1|17@5|18@5|01:06:40"
_USAGE = b"9@K|cpu=17:46:40,energy=0,fs/disk=31@,mem=9@K,pages=112,vmem=12@K"
_SACCT_JOB = (
    b"1@|hpc1|analyst42|cae|chassis|long|COMPLETED|%s|1-00:00:00|2|64|120G|||"
    b"/scratch/analyst42/programmes/m7/front_door/variants/run_@|"
    b"sbatch --nodes=2 --time=1-00:00:00 run_abaqus.sh door_@.inp|door_@\n" % _TIMES
)
_SACCT_STEPS = b"".join(
    b"1@.%s|hpc1|||chassis||COMPLETED|%s||2|64||%s|||%s\n" % (step, _TIMES, _USAGE, step)
    for step in (b"batch", b"extern")
)
_PBS_JOB = (
    b"11/14/2023 23:00:00;E;1@.srv;user=analyst42 group=cae project=chassis jobname=door_@ "
    b"queue=long ctime=17@0 qtime=17@0 etime=17@0 start=17@5 exec_host=n101/0*32+n102/0*32 "
    b"exec_vnode=(n101:ncpus=32:mem=62914560kb)+(n102:ncpus=32:mem=62914560kb) "
    b"Resource_List.mem=120gb Resource_List.mpiprocs=64 Resource_List.ncpus=64 "
    b"Resource_List.nodect=2 Resource_List.place=scatter Resource_List.walltime=24:00:00 "
    b"Resource_List.select=2:ncpus=32:mpiprocs=32:mem=60gb session=4711 end=18@5 Exit_status=0 "
    b"resources_used.cpupercent=6398 resources_used.cput=71:06:40 resources_used.mem=9@kb "
    b"resources_used.ncpus=64 resources_used.vmem=12@kb resources_used.walltime=01:06:40 "
    b"run_count=1\n"
)


def _numbered(record: bytes, count: int) -> Iterator[bytes]:
    """Copies of a record, each with seven digits of its own in place of every `@`."""
    thousand = [record.replace(b"@", b"@%03d" % number) for number in range(1000)]
    for first in range(0, count, 1000):
        yield b"".join(thousand[: count - first]).replace(b"@", b"%04d" % (first // 1000))


def _filling(record: bytes, size: int) -> Iterator[bytes]:
    return _numbered(record, size // len(record.replace(b"@", b"0" * 7)))


def _large_site(size: int) -> Iterator[bytes]:
    """The export that the manual asks for. An emoji in it is the hardest case for decoding."""
    jobs = 3_000_000
    record = _SACCT_JOB + _SACCT_STEPS
    spare = size // jobs - len(record.replace(b"@", b"0" * 7)) - 1
    yield _SACCT_HEADER + _SACCT_JOB.replace(b"door_@\n", "🚗\n".encode()).replace(b"@", b"9" * 7)
    yield from _numbered(record.replace(b"/m7/", b"/m7%s/" % (b"x" * spare)), jobs - 1)


def _many_steps(lines: int) -> Iterator[bytes]:
    steps = b"".join(b"1@.%d|01:06:40|COMPLETED|9@K\n" % step for step in range(4))
    yield b"JobID|Elapsed|State|MaxRSS\n"
    yield from _numbered(b"1@|01:06:40|COMPLETED|\n" + steps, (lines - 1) // 5)


def _overlapping(jobs: int) -> Iterator[bytes]:
    yield _SACCT_HEADER
    for _ in range(2):
        yield from _numbered(
            _SACCT_JOB.replace(b"/programmes/m7/front_door/variants", b""), jobs // 2
        )


def _wide_csv(cells: int, columns: int = 50) -> Iterator[bytes]:
    yield b"runtime_s" + b"".join(b",note%d" % number for number in range(columns - 1)) + b"\n"
    yield from _numbered(
        b"@" + b",x@" * (columns // 2) + b",y" * (columns // 2 - 1) + b"\n", cells // columns
    )


def _parquet(rows: int, columns: int, text: str = "steel") -> list[bytes]:
    import numpy as np
    import pyarrow as pa
    import pyarrow.parquet as pq

    note = pa.DictionaryArray.from_arrays(np.zeros(rows, np.int32), [text])
    notes = {f"note{number}": note for number in range(columns - 1)}
    pq.write_table(pa.table({"runtime_s": np.arange(rows)} | notes), file := io.BytesIO())
    return [file.getvalue()]


def _workbook(rows: Iterable[bytes]) -> list[bytes]:
    from openpyxl import Workbook

    sheet = "xl/worksheets/sheet1.xml"
    headings = b"".join(
        b'<c t="inlineStr"><is><t>%s</t></is></c>' % name
        for name in (b"job", b"runtime_s", b"cpus")
    )
    Workbook().save(empty := io.BytesIO())
    with (
        zipfile.ZipFile(empty) as parts,
        zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book,
    ):
        for name in set(parts.namelist()) - {sheet}:
            book.writestr(name, parts.read(name))
        top, bottom = parts.read(sheet).split(b"<sheetData></sheetData>")
        table = b"<sheetData><row>%s</row>%s</sheetData>" % (headings, b"".join(rows))
        book.writestr(sheet, top + table + bottom)
    return [file.getvalue()]


def _full_workbook(size: int) -> list[bytes]:
    cells = b"".join(b'<c r="%c1@" s="0"><v>1@</v></c>' % letter for letter in b"ABCDEFGHIJKL")
    return _workbook(_filling(b"<row>%s</row>" % cells, size))


def _sparse_workbook(cells: int) -> list[bytes]:
    row = b'<row><c><v>1@</v></c><c><v>60</v></c><c r="ALL1"/></row>'  # Column 1,000.
    return _workbook(_numbered(row, cells // 1000))


def _json(size: int, values: int) -> Iterator[bytes]:
    job = {"job_id": "1@", "runtime_s": 60, "name": ""} | {f"note{n}": "x@" for n in range(20)}
    jobs = values // (len(job) + 1) - 1
    record = json.dumps(job).encode() + b","
    spare = size // (jobs + 1) - len(record.replace(b"@", b"0" * 7))
    yield b"["
    yield from _numbered(record.replace(b'""', b'"%s"' % (b"x" * spare)), jobs)
    yield b'{"runtime_s": 60}]'


def _daily_logs(days: int) -> list[bytes]:
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w") as archive:
        for day in range(days):
            log = _PBS_JOB.replace(b"@", b"%07d" % day)
            member = tarfile.TarInfo(str(day))
            member.size = len(log)
            archive.addfile(member, io.BytesIO(log))
    return [file.getvalue()]


def _gzip_past(size: int) -> list[bytes]:
    piece = (os.urandom(2**14) + bytes(2**20 - 2**14)) * 8
    return [gzip.compress(piece)] * (size // len(piece) + 1)


def _script(size: int, line: bytes = b"nastran door.bdf mem=4gb\n") -> list[bytes]:
    top = b"#!/bin/sh\n#SBATCH --time=60\n"
    return [(top + line * (size // len(line) + 1))[:size]]


def _columns(count: int) -> list[bytes]:
    names = b"".join(b",note%d" % number for number in range(count - 1))
    return [b"runtime_s" + names + b"\n", *_numbered(b"@" + b",x" * (count - 1) + b"\n", 1000)]


def _arrays(tasks: int, name: bytes = b"sweep") -> list[bytes]:
    return [b"JobID|State|JobName\n7_[1-%d]|PENDING|%s\n" % (tasks, name)]


def _one_job(name: bytes = b"door", runtime: bytes = b"60") -> list[bytes]:
    return [b"runtime_s,name\n%s,%s\n" % (runtime, name)]


def _short_rows(count: int) -> list[bytes]:
    return [b"runtime_s\n", b"60\n" * count]


def _trial(
    limit: str, case: str, content: _Content, refusal: str = "", out: str = "parquet"
) -> Trial:
    def prepare(folder: Path) -> Sequence[object]:
        with (path := folder / "history").open("wb") as file:
            file.writelines(content(_value(limit)))
        return [*HIERRUN, "ingest", path, "--out", folder / f"jobs.{out}"]

    return Trial(limit, case, prepare, refusal)


def _value(limit: str) -> int:
    package, name = limit.split(".")
    return int(getattr(importlib.import_module(f"hierrun.{package}.limits"), name))


_DECOMPRESSED, _JSON = "once decompressed", "the JSON is over the limit"
TRIALS = [
    _trial("files.MAX_FILE_BYTES", "sacct, 3 million jobs with two steps each", _large_site),
    _trial(
        "files.MAX_FILE_BYTES",
        "PBS accounting of an eighth of it",
        lambda n: _filling(_PBS_JOB, n // 8),
    ),
    _trial("files.MAX_FILE_BYTES", "a byte more", lambda n: [bytes(n + 1)], _DECOMPRESSED),
    _trial("files.MAX_FILE_BYTES", "gzip that unpacks to more", _gzip_past, _DECOMPRESSED),
    _trial(
        "files.MAX_FILE_BYTES",
        "Parquet that repeats a long text",
        lambda n: _parquet(n // 2**16 + 1, 2, "x" * 2**16),
        "of values",
    ),
    _trial(
        "files.MAX_FILE_BYTES",
        "an array that repeats a long name",
        lambda n: _arrays(n // 2**16 + 1, b"x" * 2**16),
        "of values",
    ),
    _trial("files.MAX_ROWS", "sacct with four steps a job", _many_steps),
    _trial("files.MAX_ROWS", "a line more", _short_rows, "rows, the limit"),
    _trial("history.MAX_JOBS", "sacct that holds each job twice", _overlapping),
    _trial("history.MAX_JOBS", "a job more", lambda n: _short_rows(n + 1), "jobs or"),
    _trial("files.MAX_CELLS", "CSV of 50 columns", lambda n: _wide_csv(n - 50)),
    _trial("files.MAX_CELLS", "Parquet of 50 columns", lambda n: _parquet(n // 50, 50)),
    _trial(
        "files.MAX_CELLS",
        "Parquet with a row more",
        lambda n: _parquet(n // 50 + 1, 50),
        "cells, the limit",
    ),
    _trial(
        "files.MAX_CELLS",
        "CSV of short lines under a wide header",
        lambda n: [_columns(1000)[0], b"1\n" * (n // 1000 + 1)],
        "cells, the limit",
    ),
    _trial("files.MAX_LINE_BYTES", "a line at the limit", lambda n: _one_job(b"x" * (n - 3))),
    _trial(
        "files.MAX_LINE_BYTES",
        "a byte more",
        lambda n: _one_job(b"x" * (n - 2)),
        "line 2 is longer",
    ),
    _trial(
        "files.EXPANSION_FLOOR_BYTES",
        "gzip of one line, repeated up to the floor",
        lambda n: [gzip.compress(b"runtime_s\n" + b"3600.5\n" * (n // 7 - 2))],
    ),
    _trial(
        "files.MAX_EXPANSION",
        "the same past the floor",
        lambda _: [gzip.compress(b"3600.5\n" * 5_000_000)],
        "times its own size",
    ),
    _trial("files.MAX_ARCHIVE_FILES", "a tar of daily PBS logs", _daily_logs),
    _trial(
        "files.MAX_ARCHIVE_FILES", "a file more", lambda n: _daily_logs(n + 1), "files, the limit"
    ),
    _trial(
        "files.MAX_JSON_BYTES",
        "at this limit and MAX_JSON_VALUES",
        lambda n: _json(n, _value("files.MAX_JSON_VALUES")),
    ),
    _trial("files.MAX_JSON_BYTES", "a byte more", lambda n: [b"[{}", b" " * (n - 3), b"]"], _JSON),
    _trial(
        "files.MAX_JSON_VALUES", "a value more", lambda n: [b"[", b"{}," * (n // 2), b"1]"], _JSON
    ),
    _trial(
        "files.MAX_WORKBOOK_BYTES", "a sheet of 12 columns", lambda n: _full_workbook(n - 2**16)
    ),
    _trial("files.MAX_WORKBOOK_BYTES", "a larger one", _full_workbook, "the workbook is over"),
    _trial(
        "files.MAX_WORKBOOK_CELLS",
        "rows with an empty cell far to the right",
        lambda n: _sparse_workbook(n - 1000),
    ),
    _trial("files.MAX_WORKBOOK_CELLS", "a row more", _sparse_workbook, "cells, the limit"),
    _trial("files.MAX_COLUMNS", "1,000 rows at the limit", _columns),
    _trial("files.MAX_COLUMNS", "a column more", lambda n: _columns(n + 1), "columns, the limit"),
    _trial(
        "files.MAX_LINES_ABOVE_HEADER",
        "a title line more",
        lambda n: [b"Report\n" * (n + 1), *_one_job()],
        "no job history",
    ),
    _trial("schedulers.MAX_ARRAY_TASKS", "one array at the limit", _arrays),
    _trial(
        "schedulers.MAX_ARRAY_TASKS", "a task more", lambda n: _arrays(n + 1), "tasks, the limit"
    ),
    _trial(
        "files.MAX_VALUE_CHARACTERS",
        "a longer runtime",
        lambda n: _one_job(runtime=b"1" * (n + 1)),
        "is not a duration",
    ),
    _trial(
        "files.MAX_LINES_IN_CELL",
        "a cell of a line more",
        lambda n: _one_job(b'"%s"' % (b"x\n" * n)),
        "mostly damaged",
    ),
    _trial("schedulers.MAX_SCRIPT_BYTES", "a script of solver commands", _script),
    _trial("schedulers.MAX_SCRIPT_BYTES", "a byte more", lambda n: _script(n + 1), "at most"),
    _trial(
        "schedulers.MAX_SHELL_LINE_CHARACTERS",
        "longer lines, and past DECK_SEARCH_DEPTH",
        lambda n: _script(_value("schedulers.MAX_SCRIPT_BYTES"), b"nastran" + b" x" * n + b"\n"),
    ),
    _trial(
        "schedulers.MAX_FOLLOWED_CHARACTERS",
        "variables that stand for gigabytes, cut",
        lambda _: [*_script(30), b"\nA=%s\n" % (b"a" * 4000), b"x ${A%%*a*b} $A $A\n" * 200_000],
    ),
    _trial(
        "history.MAX_RECORD_BYTES",
        "a byte more",
        lambda n: [b'{"kind": "hierrun submission"}'.ljust(n + 1)],
        "at most",
    ),
    _trial(
        "files.EXCEL_MAX_ROWS",
        "a row more",
        lambda n: _short_rows(n + 1),
        "A sheet holds",
        "xlsx",
    ),
    _trial(
        "files.EXCEL_MAX_CHARACTERS",
        "a character more",
        lambda n: _one_job(b"x" * (n + 1)),
        "too long",
        "xlsx",
    ),
]
