"""Put a visitor's files in a folder of their own, which lasts only while they are read."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir
from typing import Protocol

from hierrun.app.limits import MAX_DECK_FILES
from hierrun.errors import InputError
from hierrun.files import folders as files

_PREFIX = "hierrun-upload-"


class Upload(Protocol):
    name: str
    file_id: str

    def getvalue(self) -> bytes: ...


def identities(uploads: Sequence[Upload]) -> tuple[str, ...]:
    return tuple(upload.file_id for upload in uploads)


@contextmanager
def saved(uploads: Sequence[Upload]) -> Iterator[list[Path]]:
    """Yield each file's path. Each has its own folder, since two may have the same name."""
    with _scratch() as scratch:
        yield [
            _write(scratch / str(number), upload.name, upload.getvalue())
            for number, upload in enumerate(uploads)
        ]


@contextmanager
def unpacked(uploads: Sequence[Upload]) -> Iterator[Path]:
    """Yield one folder with all the files, and the archives' members in their own folders."""
    with _scratch() as scratch:
        folder, count = scratch / "0", 0
        folder.mkdir()
        for upload in uploads:
            members = _members(upload)
            _check_count(count := count + len(members))
            for name, content in members:
                _write(folder, name, content)
        yield folder


@contextmanager
def runs(uploads: Sequence[Upload], under: str) -> Iterator[tuple[Path, list[Path]]]:
    """Yield a folder, and in it each upload apart: a file, or an archive as a whole folder."""
    with _scratch() as scratch:
        paths, count = [], 0
        for number, upload in enumerate(uploads):
            folder, members = scratch / str(number) / under, _members(upload, hidden=True)
            _check_count(count := count + len(members))
            folder.mkdir(parents=True)
            written = [_write(folder, name, content) for name, content in members]
            paths.append(written[0] if len(written) == 1 else folder)
        yield scratch, paths


def without_folders(message: str) -> str:
    """Name files as the visitor does, and not by their place on the server."""
    return re.sub(rf"{re.escape(str(_root() / _PREFIX))}\w+/\d+/?", "", message)


def _root() -> Path:
    return Path(gettempdir()).resolve()


@contextmanager
def _scratch() -> Iterator[Path]:
    with TemporaryDirectory(prefix=_PREFIX, dir=_root()) as folder:
        yield Path(folder)


def _check_count(files: int) -> None:
    if files > MAX_DECK_FILES:
        raise InputError(
            f"The upload holds over {MAX_DECK_FILES:,} files, the limit. "
            "Give one deck with its includes, or fewer runs."
        )


def _members(upload: Upload, *, hidden: bool = False) -> list[tuple[str, bytes]]:
    packed = upload.getvalue()
    content = files.decompressed(packed, upload.name)
    members = files.members(content, upload.name, MAX_DECK_FILES, hidden=hidden)
    if members is not None:
        return [(name.removeprefix(f"{upload.name}/"), each) for name, each in members]
    name = upload.name if content is packed else re.sub(r"\.(gz|bz2|xz|zst)$", "", upload.name)
    return [(name, content)]


def _write(folder: Path, name: str, content: bytes) -> Path:
    """Whatever the name, the file lands inside the folder, and is never a link."""
    parts = [part for part in re.split(r"[/\\]", name) if part not in ("", ".", "..")]
    path = folder.joinpath(*parts or ["upload"])
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    except (OSError, ValueError, RecursionError) as error:
        reason = getattr(error, "strerror", None) or "the name is not valid"
        raise InputError(f"Cannot store {name[:80]!r}: {reason}. Upload it again.") from error
    return path
