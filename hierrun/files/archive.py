"""The container of every saved model: a zip of a JSON manifest and plain data files."""

import io
import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hierrun.errors import InputError
from hierrun.files.atomic import written_whole
from hierrun.files.limits import MAX_UNPACKED_BYTES

_MANIFEST = "manifest.json"
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    ArithmeticError,
    LookupError,
    ValueError,
    TypeError,
    AttributeError,
    RuntimeError,
)


@dataclass(frozen=True)
class Archive:
    manifest: dict[str, Any]
    members: Mapping[str, bytes]


@dataclass(frozen=True)
class ArchiveFormat:
    """A kind of saved model. Raise `version` when an older release could not read a new file."""

    kind: str
    version: int

    def pack(self, archive: Archive) -> bytes:
        manifest = {"kind": self.kind, "format_version": self.version} | archive.manifest
        members = {_MANIFEST: json.dumps(manifest, indent=1).encode(), **archive.members}
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as file:
            for name, content in members.items():
                # A bare ZipInfo has a fixed date, so equal models give equal bytes.
                file.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
        return buffer.getvalue()

    def write(self, path: Path, archive: Archive) -> None:
        with written_whole(path) as scratch:
            scratch.write_bytes(self.pack(archive))

    @contextmanager
    def opened(self, path: Path) -> Iterator[Archive]:
        """Yield the archive. Whatever its content breaks inside the block is reported as damage."""
        try:
            yield self._read(path)
        except InputError:
            raise
        except OSError as error:
            raise InputError(f"Cannot read the model {path}: {error.strerror or error}.") from error
        except _DAMAGE as error:
            reason = str(error).partition("\n")[0][:120]
            raise InputError(
                f"{path} is damaged, or is not a {self.kind} ({reason}). "
                "Copy it again, or train a new one."
            ) from error

    def _read(self, path: Path) -> Archive:
        with zipfile.ZipFile(path) as file:
            if sum(member.file_size for member in file.infolist()) > MAX_UNPACKED_BYTES:
                raise InputError(
                    f"{path} unpacks to more than {MAX_UNPACKED_BYTES // 2**30} GB, the limit for "
                    "a model. Train it again on a shorter history."
                )
            manifest = json.loads(file.read(_MANIFEST))
            if manifest["kind"] != self.kind:
                raise InputError(f"{path} is a {manifest['kind']}, but this needs a {self.kind}.")
            if manifest["format_version"] < 1:
                raise ValueError("its format version is below 1")
            if manifest["format_version"] > self.version:
                raise InputError(
                    f"{path} has format version {manifest['format_version']}, and this hierrun "
                    f"reads up to {self.version}. Upgrade hierrun."
                )
            return Archive(manifest, {name: file.read(name) for name in file.namelist()})


def has_manifest(path: Path) -> bool:
    """Whether this is one of hierrun's archives, though its members may be damaged."""
    try:
        with zipfile.ZipFile(path) as archive:
            return _MANIFEST in archive.namelist()
    except (zipfile.BadZipFile, OSError):
        return False
