"""The limits of the server, the app's uploads and the submission path."""

import json
import os
import sys
import zipfile
from collections.abc import Callable
from pathlib import Path

from benchmarks.limits.models import write_history
from benchmarks.limits.trial import Prepare, Trial
from benchmarks.measuring import HIERRUN, run
from hierrun.app.limits import MAX_DECK_FILES, MAX_UPLOAD_MB
from hierrun.server.limits import (
    MAX_BODY_BYTES,
    MAX_JOBS,
    MAX_NAME_CHARACTERS,
    MAX_TEXT_CHARACTERS,
)
from hierrun.submission import limits

_CALLER = sys.executable, "-m", "benchmarks.limits.callers"
_BULK = "SOL 101\nCEND\nBEGIN BULK\n"


def _posted(body: Callable[[], str]) -> Prepare:
    def prepare(folder: Path) -> list[object]:
        (folder / "body.json").write_text(body())
        return [*_CALLER, "post", folder / "body.json"]

    return prepare


def _jobs(count: int, size: int = 0, text: int = 4000, field: str = "command") -> Prepare:
    return _posted(lambda: json.dumps([{field: "/" * text}] * count).ljust(size))


def _largest_upload(folder: Path) -> list[object]:
    with (folder / "a.bdf").open("w") as deck:
        deck.write(_BULK)
        deck.writelines(["GRID,1,,0.,0.,0\n" * 2**16] * MAX_UPLOAD_MB)
    return [*_CALLER, "upload", folder / "a.bdf"]


def _zipped_deck(files: int) -> Prepare:
    def prepare(folder: Path) -> list[object]:
        with zipfile.ZipFile(folder / "deck.zip", "w") as archive:
            names = [f"part{number}.bdf" for number in range(files - 1)]
            archive.writestr("whole.bdf", _BULK + "".join(f"INCLUDE '{n}'\n" for n in names))
            for name in names:
                archive.writestr(name, "GRID,1,,0.,0.,0.\n")
        return [*_CALLER, "upload", folder / "deck.zip"]

    return prepare


def _submitted(script_bytes: int = 0, output_bytes: int = 0, name: int = 4) -> Prepare:
    """To a stand-in for sbatch."""

    def prepare(folder: Path) -> list[object]:
        answer = f"head -c {output_bytes} /dev/zero; echo; echo Submitted batch job 1"
        (folder / "sbatch").write_text(f"#!/bin/sh\n{answer}\n")
        (folder / "sbatch").chmod(0o755)
        top = f"#!/bin/sh\n#SBATCH -J {'n' * name}\n"
        (folder / "job.sh").write_text(top + "nastran a.bdf\n" * (script_bytes // 14))
        path = f"PATH={folder}{os.pathsep}{os.defpath}"
        return ["env", path, *HIERRUN, "submit", folder / "job.sh", "--records", folder]

    return prepare


def _retraining(folder: Path) -> list[object]:
    import pandas as pd

    history = write_history(folder, 3 * limits.MAX_JOBS_COMPARED)
    pd.read_parquet(history).head(100).to_parquet(folder / "old.parquet")
    run(*HIERRUN, "train", folder / "old.parquet", "--out", folder / "live.hierrun")
    return [*HIERRUN, "retrain", history, "--model", folder / "live.hierrun", "--jobs", 1]


_CASES: list[tuple[str, str, Prepare, str]] = [
    ("server.MAX_BODY_BYTES", "at the limit, and MAX_JOBS", _jobs(MAX_JOBS, MAX_BODY_BYTES), ""),
    ("server.MAX_BODY_BYTES", "a byte more", _jobs(1, MAX_BODY_BYTES + 1), "at most"),
    ("server.MAX_JOBS", "one more", _jobs(MAX_JOBS + 1), "may hold"),
    ("server.MAX_TEXT_CHARACTERS", "500 at the limit", _jobs(500, text=MAX_TEXT_CHARACTERS), ""),
    ("server.MAX_TEXT_CHARACTERS", "one more", _jobs(1, text=MAX_TEXT_CHARACTERS + 1), "at most"),
    (
        "server.MAX_NAME_CHARACTERS",
        "one more",
        _jobs(1, field="f" * (MAX_NAME_CHARACTERS + 1)),
        "is no field",
    ),
    ("app.MAX_UPLOAD_MB", "a deck at the limit", _largest_upload, ""),
    ("app.MAX_DECK_FILES", "a zip at the limit", _zipped_deck(MAX_DECK_FILES), ""),
    ("app.MAX_DECK_FILES", "one more", _zipped_deck(MAX_DECK_FILES + 1), "files, the limit"),
    (
        "submission.SCRIPT_HEAD_BYTES",
        "100 times as long, and submitted",
        _submitted(script_bytes=100 * limits.SCRIPT_HEAD_BYTES),
        "",
    ),
    (
        "submission.OUTPUT_HEAD_BYTES",
        "1,000 times as long, and passed on",
        _submitted(output_bytes=1000 * limits.OUTPUT_HEAD_BYTES),
        "",
    ),
    (
        "submission.MAX_RECORDED_CHARACTERS",
        "a longer name, cut",
        _submitted(name=2 * limits.MAX_RECORDED_CHARACTERS),
        "",
    ),
    ("submission.MAX_JOBS_COMPARED", "more new jobs than are compared", _retraining, ""),
]
TRIALS = [Trial(*case) for case in _CASES]
