"""The bundle file: a JSON manifest, XGBoost's own model files, and the hashed history."""

import io
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import TypeAdapter

from hierrun.bundle.about import About
from hierrun.bundle.wait_training import Waits
from hierrun.errors import InputError
from hierrun.features.facts import Facts
from hierrun.jobs.config import SolverConfig
from hierrun.runtime.predictor import RuntimePredictor
from hierrun.storage.archive import MAX_UNPACKED_BYTES, Archive, ArchiveFormat

FORMAT = ArchiveFormat("hierrun bundle", version=1)

_HISTORY = "history.parquet"


@dataclass(frozen=True)
class Contents:
    """The manifest mirrors these classes' fields, so a change to any of them changes the format."""

    about: About
    solvers: dict[str, SolverConfig]
    runtime: RuntimePredictor
    waits: Waits | None


_MANIFEST = TypeAdapter(Contents)


def write(path: Path, contents: Contents, history: Facts) -> None:
    members: dict[str, bytes] = {}
    manifest = _MANIFEST.dump_python(contents, mode="json", context=members)
    buffer = io.BytesIO()
    pq.write_table(pa.table(dict(history.columns)), buffer, compression="zstd")
    FORMAT.write(path, Archive(manifest, members | {_HISTORY: buffer.getvalue()}))


def read(path: Path) -> tuple[Contents, Facts]:
    with FORMAT.opened(path) as archive:
        contents = _MANIFEST.validate_python(archive.manifest, context=archive.members)
        file = pq.ParquetFile(io.BytesIO(archive.members[_HISTORY]))
        if 8 * file.metadata.num_rows * file.metadata.num_columns > MAX_UNPACKED_BYTES:
            raise InputError(f"{path} holds more jobs than a bundle may. Train it again.")
        table = file.read()
        columns = {name: table[name].to_numpy().astype(float) for name in table.column_names}
        return contents, Facts(table.num_rows, columns)
