"""The bundle file: a JSON manifest, XGBoost's own model files, and the hashed history."""

import hashlib
import io
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from hierrun.bundle import manifest as schema
from hierrun.bundle import version1
from hierrun.bundle.contents import Contents
from hierrun.errors import InputError
from hierrun.features.facts import Facts
from hierrun.files.archive import Archive, ArchiveFormat
from hierrun.files.limits import MAX_UNPACKED_BYTES

FORMAT = ArchiveFormat("hierrun bundle", version=2)

_HISTORY = "history.parquet"
_ENVELOPE = ("kind", "format_version", "sha256")


def write(path: Path, contents: Contents, history: Facts) -> None:
    members: dict[str, bytes] = {}
    manifest = schema.dump(contents, members)
    buffer = io.BytesIO()
    pq.write_table(pa.table(dict(history.columns)), buffer, compression="zstd")
    members[_HISTORY] = buffer.getvalue()
    FORMAT.write(path, Archive(manifest | {"sha256": _digest(manifest, members)}, members))


def read(path: Path) -> tuple[Contents, Facts]:
    with FORMAT.opened(path) as archive:
        if archive.manifest["sha256"] != _digest(archive.manifest, archive.members):
            raise ValueError("it was changed after it was written")
        is_old = archive.manifest["format_version"] == 1
        manifest = version1.migrated(archive.manifest) if is_old else archive.manifest
        contents = schema.load(manifest, archive.members)
        file = pq.ParquetFile(io.BytesIO(archive.members[_HISTORY]))
        if 8 * file.metadata.num_rows * file.metadata.num_columns > MAX_UNPACKED_BYTES:
            raise InputError(f"{path} holds more jobs than a bundle may. Train it again.")
        table = file.read()
        # Arrow's own `to_numpy` would import pandas.
        arrays = (np.from_dlpack(column.combine_chunks()).astype(float) for column in table.columns)
        columns = dict(zip(table.column_names, arrays, strict=True))
        return contents, Facts(table.num_rows, columns)


def _digest(manifest: Mapping[str, Any], members: Mapping[str, bytes]) -> str:
    """A checksum of all the content: the parts only work together, and XGBoost trusts them."""
    own = {name: value for name, value in manifest.items() if name not in _ENVELOPE}
    digest = hashlib.sha256(json.dumps(own, sort_keys=True).encode())
    for name in sorted(name for name in members if name.endswith((".ubj", ".parquet"))):
        digest.update(name.encode() + hashlib.sha256(members[name]).digest())
    return digest.hexdigest()
