"""Leave a record of a submission, which `hierrun.history.submissions` reads.

The Slurm hook runs this, so it imports nothing heavy.
"""

import json
import os
import re
import secrets
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from hierrun.files.atomic import written_whole
from hierrun.submission.limits import MAX_RECORDED_CHARACTERS


def own_folder() -> Path:
    """Where records go when the site names no folder."""
    state = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state")
    folder = state / "hierrun" / "records"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def write_record(
    folder: Path, job_id: str, job: Mapping[str, Any], prediction: Mapping[str, Any] | None
) -> Path:
    """A new file under a name of its own, renamed into place, so that NFS needs no lock."""
    now = datetime.now(UTC)
    record = {
        "kind": "hierrun submission",
        "format_version": 1,
        "job_id": job_id,
        "submit_time": f"{now:%Y-%m-%dT%H:%M:%SZ}",
        "job": _storable(job),
        "prediction": _storable(prediction)
        if prediction and not prediction.get("sample")
        else None,
    }
    number = re.sub(r"\D.*", "", job_id, flags=re.S)
    path = folder / f"{now:%Y%m%d}-{number}-{secrets.token_hex(6)}.submission.json"
    with written_whole(path) as scratch:
        scratch.write_text(json.dumps(record, indent=1, allow_nan=False) + "\n")
        # The account that ingests is not the user's, whatever the user's umask.
        scratch.chmod(0o644)
    return path


def _storable(fields: Mapping[str, Any]) -> dict[str, Any]:
    """Known single values, and text that is short and valid, which a file's name need not be."""
    return {
        name: value[:MAX_RECORDED_CHARACTERS].encode(errors="replace").decode()
        if isinstance(value, str)
        else value
        for name, value in fields.items()
        if isinstance(value, str | int | float)
    }
