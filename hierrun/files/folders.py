"""Find the files in folders and archives, and decompress them within the limits."""

import bz2
import gzip
import io
import itertools
import lzma
import os
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath
from typing import Any

import pyarrow as pa

from hierrun.display import size
from hierrun.errors import InputError
from hierrun.files.limits import (
    EXPANSION_FLOOR_BYTES,
    MAX_ARCHIVE_FILES,
    MAX_EXPANSION,
    MAX_FILE_BYTES,
    MAX_WORKBOOK_BYTES,
)
from hierrun.files.source import Unreadable, raise_if_out_of_memory

_DECOMPRESSORS: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"\xfd7zXZ\x00": lzma.open,
    b"\x28\xb5\x2f\xfd": lambda file: pa.CompressedInputStream(file, "zstd"),
}
_DECOMPRESSORS |= {b"BZh%d" % level: bz2.open for level in range(1, 10)}
_DAMAGE = (
    EOFError,
    OSError,
    RuntimeError,  # An encrypted zip.
    UnicodeError,
    lzma.LZMAError,
    pa.ArrowException,
    tarfile.TarError,
    zipfile.BadZipFile,
    zlib.error,
)
_CHUNK_BYTES = 2**22


def files_in(folder: Path) -> list[Path]:
    """Every file at any depth, by name, without hidden ones and the locks that Excel leaves.

    A folder that cannot be listed is among them, so that reading it says why.
    """
    found: list[Path] = []
    closed: list[OSError] = []
    for parent, folders, names in os.walk(folder, onerror=closed.append):
        folders[:] = [name for name in folders if not _is_hidden(name)]
        found += [Path(parent, name) for name in names if not _is_hidden(name)]
    unlisted = [Path(error.filename) for error in closed if isinstance(error, PermissionError)]
    return sorted([*filter(os.path.isfile, found), *unlisted])


def load(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            if not path.is_file():  # A pipe does not know its size.
                data = _read_within(file, MAX_FILE_BYTES, str(path))
            elif path.stat().st_size <= MAX_FILE_BYTES:
                data = file.read()
            else:
                raise _too_large(str(path))
    except OSError as error:
        raise_if_out_of_memory(error)
        raise Unreadable(f"{path}: cannot read it: {error.strerror}.") from error
    return decompressed(data, str(path))


def decompressed(data: bytes, name: str) -> bytes:
    for magic, opened in _DECOMPRESSORS.items():
        if data.startswith(magic):
            try:
                return _read_within(opened(io.BytesIO(data)), _allowance(data), name)
            except _DAMAGE as error:
                raise_if_out_of_memory(error)
                raise _damaged(name) from error
    return data


def members(
    data: bytes, name: str, most: int = MAX_ARCHIVE_FILES, *, hidden: bool = False
) -> list[tuple[str, bytes]] | None:
    """The files in a zip or tar archive. None for anything else, a workbook included."""
    try:
        if data.startswith(b"PK\x03\x04"):
            found = _zip_members(data, name, most)
        elif data[257:262] == b"ustar":
            found = list(_tar_members(data, name, most))
        else:
            return None
    except InputError:
        raise
    except (*_DAMAGE, ValueError) as error:
        raise_if_out_of_memory(error)
        raise _damaged(name) from error
    return found and sorted(
        (f"{name}/{member}", content)
        for member, content in found
        if hidden or not any(_is_hidden(part) for part in PurePosixPath(member).parts)
    )


def _zip_members(data: bytes, name: str, most: int) -> list[tuple[str, bytes]] | None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        files = [member for member in archive.infolist() if not member.is_dir()]
        # zipfile reads no further than the size that a member states.
        sizes = [member.file_size for member in files]
        _check_archive(sizes, data, name, most)
        if "mimetype" in archive.namelist():
            raise Unreadable(f"{name}: OpenDocument is not read. Save it as .xlsx or .csv.")
        if "[Content_Types].xml" not in archive.namelist():
            return [(member.filename, archive.read(member)) for member in files]
    if sum(sizes) > MAX_WORKBOOK_BYTES:
        raise InputError(
            f"{name}: the workbook is over the limit of {size(MAX_WORKBOOK_BYTES)} once "
            "decompressed. Save its jobs as .csv."
        )
    return None


def _tar_members(data: bytes, name: str, most: int) -> Iterator[tuple[str, bytes]]:
    with tarfile.open(fileobj=io.BytesIO(data), mode="r:") as archive:
        files = list(itertools.islice(filter(tarfile.TarInfo.isfile, archive), most + 1))
        _check_archive([member.size for member in files], data, name, most)
        # tarfile takes a damaged header, or a cut between two files, for the archive's end.
        if data[archive.offset : archive.offset + tarfile.BLOCKSIZE] != bytes(tarfile.BLOCKSIZE):
            raise _damaged(name)
        for member in files:
            if file := archive.extractfile(member):
                yield member.name, file.read()


def _check_archive(sizes: list[int], packed: bytes, name: str, most: int) -> None:
    if len(sizes) > most:
        raise InputError(f"{name}: it holds over {most:,} files, the limit. Unpack it first.")
    if sum(sizes) > _allowance(packed):
        raise _too_large(name)


def _allowance(packed: bytes) -> int:
    return min(MAX_FILE_BYTES, max(EXPANSION_FLOOR_BYTES, MAX_EXPANSION * len(packed)))


def _read_within(file: Any, limit: int, name: str) -> bytes:
    content = io.BytesIO()
    while chunk := file.read(_CHUNK_BYTES):
        content.write(chunk)
        if content.tell() > limit:
            raise _too_large(name)
    return content.getvalue()


def _too_large(name: str) -> InputError:
    return InputError(
        f"{name}: it is over the limit of {size(MAX_FILE_BYTES)} once decompressed, or of "
        f"{MAX_EXPANSION} times its own size. Split it into smaller files."
    )


def _damaged(name: str) -> InputError:
    return Unreadable(
        f"{name}: the compressed file is damaged or cut short, or has a password. Copy it again."
    )


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "~$", "__MACOSX")) and name != ".."
