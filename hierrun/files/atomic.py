"""Write a file whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hierrun.errors import InputError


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
    scratch = target.with_name(f".partial-{secrets.token_hex(6)}{path.suffix}")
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


def _is_stream(path: Path) -> bool:
    """Pipes and devices such as /dev/null must be written to, not replaced."""
    return path.exists() and not path.is_file()
