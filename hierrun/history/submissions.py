"""The records that `hierrun submit` and the hooks leave, and their join to the accounting.

A record is no job: it adds a deck's parameters, and the prediction, to the scheduler's own account.
"""

import os
import re
import stat
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, ValidationError

from hierrun.display import size
from hierrun.files.source import Unreadable
from hierrun.files.text import as_utf8
from hierrun.history.limits import MAX_RECORD_BYTES
from hierrun.jobs.selection import submission_times
from hierrun.jobs.solvers import Solvers, every_parameter
from hierrun.jobs.table import COLUMNS, epoch_seconds

FORMAT_VERSION = 1
PREDICTION_COLUMNS = [
    "predicted_class",
    "edges_s",
    "predicted_runtime_s",
    "runtime_low_s",
    "runtime_high_s",
    "time_to_finish_s",
    "time_to_finish_low_s",
    "time_to_finish_high_s",
    "soft_walltime_s",
    "recommended_walltime_s",
    "predicted_wait_s",
    "wait_low_s",
    "wait_high_s",
]

_SUFFIX = ".submission.json"
_KIND = re.compile(rb'"kind"\s*:\s*"hierrun submission"')
# Of the job table's own columns, a record may fill only what accounting tends to lack.
_TEXTS = ("solver", "application", "command", "deck")
# Arrays share their number: 12_3, 12[3].server. Later parts of a heterogeneous job do not count.
_NUMBER = r"^(\d+)(?:$|[._\[]|\+0$)"
# Ids are reused, so times must agree too, though the accounting's may be in an unstated zone.
_SLACK_S = 86_400
# A record without an id is dated by the server that dates its job, while the hook runs.
_HOOK_SLACK_S = 15

_Values = dict[str, bool | float | str | None]


class Record(BaseModel):
    """Version 1. Unknown keys are ignored, so that adding one needs no new version."""

    model_config = ConfigDict(allow_inf_nan=False)

    kind: Literal["hierrun submission"]
    format_version: int = Field(ge=1)
    # The PBS hook runs before the job has one.
    job_id: str | None = Field(pattern=_NUMBER)
    submit_time: AwareDatetime
    job: _Values
    prediction: _Values | None = None


def fits(data: bytes) -> bool:
    head = as_utf8(data[:MAX_RECORD_BYTES]).lstrip()
    return head.startswith(b"{") and _KIND.search(head) is not None


def is_inbox(folder: Path) -> bool:
    """Whether this is a folder for everyone's records, where no other file can be trusted.

    A sticky folder that all may list could be plain scratch space, so its content must tell.
    """
    mode = folder.stat().st_mode
    if not mode & stat.S_ISVTX:
        return False
    if mode & (stat.S_IWOTH | stat.S_IROTH) == stat.S_IWOTH:
        return True
    names = [entry.name for entry in _visible(folder)]
    return not names or any(name.endswith(_SUFFIX) for name in names)


def read_inbox(folder: Path) -> tuple[list[Record], list[str]]:
    """The records, and a note on all else. Nothing that a user puts there can stop the reading."""
    records, notes = [], []
    for entry in _visible(folder):
        try:
            if not entry.is_file(follow_symlinks=False):
                raise Unreadable(f"{entry.path}: only plain files are read here.")
            with Path(entry).open("rb") as file:
                records.append(read(file.read(MAX_RECORD_BYTES + 1), entry.path))
        except OSError as error:
            notes.append(f"Skipped {entry.path}: cannot read it: {error.strerror}.")
        except Unreadable as refusal:
            notes.append(f"Skipped {refusal}")
    return records, notes


def read(data: bytes, name: str) -> Record:
    if len(data) > MAX_RECORD_BYTES:
        raise Unreadable(f"{name}: a submission record is at most {size(MAX_RECORD_BYTES)}.")
    if not fits(data):
        raise Unreadable(f"{name}: it is no submission record. Name it on its own to read it.")
    data = as_utf8(data)
    version = re.search(rb'"format_version"\s*:\s*(\d{1,9})', data)
    if version and int(version[1]) > FORMAT_VERSION:
        raise Unreadable(
            f"{name}: it has format version {int(version[1])}, and this hierrun reads up to "
            f"{FORMAT_VERSION}. Upgrade hierrun."
        )
    try:
        return Record.model_validate_json(data)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"][:2]))
        reason = f"{place} is missing or wrong" if place else first["msg"]
        raise Unreadable(f"{name}: the record is damaged ({reason[:200]}). Delete it.") from None


def join(
    jobs: pd.DataFrame, records: Sequence[Record], solvers: Solvers
) -> tuple[pd.DataFrame, int]:
    """The jobs with their gaps filled from the records, and how many records found no job."""
    kinds = {n: p.type for n, p in every_parameter(solvers).items() if n not in COLUMNS}
    texts = {*_TEXTS, "edges_s", *(name for name, kind in kinds.items() if kind == "category")}
    pairs = _pairs(jobs, records)
    best = pairs.drop_duplicates("row")
    # The tasks of an array share one record.
    used, record_of_row = np.unique(best["record"], return_inverse=True)
    added = pd.DataFrame([_additions(records[at], [*_TEXTS, *kinds]) for at in used])
    columns = {}
    for name in map(str, added):
        if name in texts:
            values = added[name].astype("str").str.strip()
        else:
            values = _numbers(added[name], kinds.get(name))
        values = values.take(record_of_row).set_axis(jobs.index[best["row"]]).reindex(jobs.index)
        columns[name] = _filled(jobs[name], values) if name in jobs else values
    return jobs.assign(**columns), len(records) - pairs["record"].nunique()


def _visible(folder: Path) -> list[os.DirEntry[str]]:
    """Without the hidden files, which records are while they are written."""
    try:
        with os.scandir(folder) as entries:
            return sorted((e for e in entries if e.name[0] != "."), key=lambda entry: entry.name)
    except PermissionError:
        raise Unreadable(f"{folder}: only its owner may list it. Run this as that user.") from None


def _pairs(jobs: pd.DataFrame, records: Sequence[Record]) -> pd.DataFrame:
    """Each job's row with each record that could be its own, the fullest and nearest first."""
    rows = pd.DataFrame(
        {
            "row": np.arange(len(jobs)),
            "number": jobs["job_id"].str.extract(_NUMBER, expand=False).to_numpy(),
            "time": epoch_seconds(submission_times(jobs)),
            "user": jobs["user"].to_numpy(),
            "name": jobs["name"].to_numpy(),
        }
    )
    stored = pd.DataFrame(
        {
            "record": np.arange(len(records)),
            "number": [each.job_id and re.split(r"\D", each.job_id)[0] for each in records],
            "at": [each.submit_time.timestamp() for each in records],
            "by": [each.job.get("user") for each in records],
            "name": [each.job.get("name") for each in records],
            "fields": [len(each.job) for each in records],
        }
    )
    rows = rows.astype(dict.fromkeys(("number", "user", "name"), "str"))
    stored = stored.astype(dict.fromkeys(("number", "by", "name"), "str"))
    rows["name"], stored["name"] = rows["name"].str.strip(), stored["name"].str.strip()
    has_id = stored["number"].notna()
    pairs = rows.merge(stored[has_id], on="number")
    pairs["gap"] = (pairs["time"] - pairs["at"]).abs()
    user, by = (pairs[name].astype("str").str.strip().str.lower() for name in ("user", "by"))
    pairs = pairs[(pairs["gap"] <= _SLACK_S) & (user.isna() | by.isna() | (user == by))]
    pairs = pairs.sort_values(["fields", "gap"], ascending=[False, True], kind="stable")
    return pd.concat([each[["row", "record"]] for each in (pairs, _nearest(rows, stored[~has_id]))])


def _nearest(rows: pd.DataFrame, stored: pd.DataFrame) -> pd.DataFrame:
    """Each job's row with the record of its user and name that was made as it was submitted."""
    if stored.empty:
        return stored.assign(row=stored["record"])
    pairs = pd.merge_asof(
        rows.dropna(subset=["time", "user", "name"]).sort_values("time"),
        stored.sort_values("at"),
        left_on="time",
        right_on="at",
        left_by=["user", "name"],
        right_by=["by", "name"],
        direction="nearest",
        tolerance=_HOOK_SLACK_S,
    )
    return pairs.dropna(subset="record").astype({"record": int})


def _additions(record: Record, names: Sequence[str]) -> dict[str, Any]:
    given = {name: record.job.get(name) for name in names}
    given |= {name: (record.prediction or {}).get(name) for name in PREDICTION_COLUMNS}
    return {name: value for name, value in given.items() if value not in (None, "")}


def _numbers(values: pd.Series, kind: str | None) -> pd.Series:
    """What a table could not hold, as under another version of a config, stays unknown."""
    numbers = pd.to_numeric(values, errors="coerce").astype(float)
    if kind == "flag":
        return numbers.where(numbers.isin((0, 1)))
    # Adding zero turns -0.0 into 0.0, since no count may be written with a minus.
    return numbers.where(np.isfinite(numbers) & ((numbers >= 0) | (kind != "integer"))) + 0.0


def _filled(own: pd.Series, values: pd.Series) -> pd.Series:
    """A table's extra columns may still be text."""
    if own.isna().all():
        return values
    if own.dtype != values.dtype:
        own, values = (each.astype("str") for each in (own, values))
    return own.fillna(values)
