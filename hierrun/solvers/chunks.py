"""A file as a stream of text, however it was saved.

A chunk is a run of whole lines, each with a newline *before* it, so that a pattern can find the
start of a line by a literal, which is many times faster than by `^`. A character stands for one
byte, so that columns count as they do for the solver.
"""

import codecs
import io
import itertools
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TextIO

from hierrun.errors import InputError
from hierrun.files.text import encoding_of
from hierrun.solvers.limits import MAX_LINE_BYTES

_ARCHIVES = (b"\x1f\x8b", b"PK\x03\x04", b"BZh9", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd")
# Enough to tell a file's encoding by.
HEAD_BYTES = 4096
ENCRYPTED = "\n-----BEGIN PGP MESSAGE"
TYPE_THEM_IN = "Give the solver's plain text input, or type the model's parameters in."


def chunks(path: Path) -> Iterator[str]:
    """Stream a file as chunks. One that is not text is refused."""
    try:
        with path.open("rb") as file:
            head = file.read(HEAD_BYTES)
            if head.startswith(_ARCHIVES):
                raise InputError(f"{path} is a compressed, binary file. Unpack it first.")
            file.seek(len(codecs.BOM_UTF8) if head.startswith(codecs.BOM_UTF8) else 0)
            # Solvers read eight-bit text, which therefore stays as it is, whatever its encoding.
            is_wide = b"\0" in head
            stream = io.TextIOWrapper(file, encoding_of(head) if is_wide else "latin-1", "replace")
            for text in _whole_lines(stream, path):
                yield text.encode().decode("latin-1") if is_wide else text
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error


def sections(texts: Iterable[str], keyword: re.Pattern[str], mark: str) -> Iterator[Iterator[str]]:
    """For each keyword line, what the pattern's group holds, then the runs of data below it.

    Every keyword line has `mark` in it. Most chunks have none, which is quick to see.
    """

    def numbered() -> Iterator[tuple[int, str]]:
        number = 0
        for text in texts:
            for position, part in enumerate(keyword.split(text) if mark in text else [text]):
                number += position % 2
                if number:
                    yield number, part

    for _, parts in itertools.groupby(numbered(), key=lambda part: part[0]):
        yield (text for _, text in parts)


def readable(text: str) -> str:
    """A piece of a chunk, as its author saw it and safe to print."""
    try:
        text = text.encode("latin-1").decode()
    except UnicodeError:
        text = text.strip()
    return "".join(letter if letter.isprintable() else "?" for letter in text[:300])


def _whole_lines(stream: TextIO, path: Path) -> Iterator[str]:
    while block := stream.read(MAX_LINE_BYTES) + stream.readline(MAX_LINE_BYTES + 1):
        text = "\n" + block.rstrip("\x1a").removesuffix("\n")  # DOS ends a file with Ctrl-Z.
        if "\0" in text:
            raise InputError(f"{path} is a binary file or an encrypted one. {TYPE_THEM_IN}")
        if len(text) - text.rfind("\n") - 1 > MAX_LINE_BYTES:
            raise InputError(
                f"{path} has a line of over {MAX_LINE_BYTES:,} bytes, the limit. "
                "Check that it is a deck, and that its line ends survived copying."
            )
        yield text
