"""Write a file whole or not at all."""

import os
import platform
import re
import shutil
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from hierrun.errors import InputError

# A scratch file's name tells which machine and process write it, unless it is an old one.
_SCRATCH = re.compile(r"\.partial-[0-9a-f]{12}(?:-([0-9a-f]{8})-(\d{1,9}))?(?:\.[^.]*)?")
_ABANDONED_AFTER_S = 12 * 3600


def check_writable(path: Path) -> None:
    """Refuse a hopeless destination, so that a command can do so before its long work."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give the name of a file to write.")
    folder = path.resolve().parent
    if not folder.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {path.parent}. Create it first.")
    if not _is_stream(path) and not os.access(folder, os.W_OK):
        raise InputError(f"Cannot write {path}: no permission in {folder}. Choose another folder.")


@contextmanager
def written_whole(path: Path) -> Iterator[Path]:
    """Yield a scratch path with the same suffix, which replaces `path` if the block succeeds."""
    check_writable(path)
    if _is_stream(path):
        yield path
        return
    target = path.resolve()
    _remove_abandoned(target.parent)
    writer = f"{_machine()}-{os.getpid()}"
    scratch = target.with_name(f".partial-{os.urandom(6).hex()}-{writer}{path.suffix}")
    try:
        yield scratch
        with scratch.open("rb+") as file:
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, scratch)
        scratch.replace(target)
    except OSError as error:
        reason = error.strerror or error
        raise OSError(error.errno, f"Could not write {path}: {reason}. It is unchanged") from error
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with written_whole(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def _remove_abandoned(folder: Path) -> None:
    """Remove the scratch files of writers that were killed."""
    for scratch in folder.glob(".partial-*"):
        with suppress(OSError):
            if name := _SCRATCH.fullmatch(scratch.name):
                is_old = time.time() - scratch.stat().st_mtime > _ABANDONED_AFTER_S
                if is_old or (name[1] == _machine() and _has_ended(int(name[2]))):
                    scratch.unlink()


def _machine() -> str:
    return f"{zlib.crc32(os.fsencode(platform.node())):08x}"


def _has_ended(process_id: int) -> bool:
    try:
        if os.name == "posix":  # Elsewhere, this would do more than ask.
            os.kill(process_id, 0)
    except ProcessLookupError:
        return True
    return False


def _is_stream(path: Path) -> bool:
    """Pipes and devices such as /dev/null must be written to, not replaced."""
    return path.exists() and not path.is_file()
