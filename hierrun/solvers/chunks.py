"""A file as a stream of text, however it was saved.

A chunk is a run of whole lines, each with a newline *before* it, so that a pattern can find the
start of a line by a literal, which is many times faster than by `^`. A character stands for one
byte, so that columns count as they do for the solver.
"""

import codecs
import itertools
import re
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import BinaryIO

from hierrun.errors import InputError
from hierrun.solvers.limits import MAX_LINE_BYTES

_ARCHIVES = (b"\x1f\x8b", b"PK\x03\x04", b"BZh9", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd")
_WIDE_ENCODINGS = {
    "utf-32": re.compile(rb"\xff\xfe\0\0|\0\0\xfe\xff"),
    "utf-16": re.compile(rb"\xff\xfe|\xfe\xff"),
    "utf-16-le": re.compile(rb"(?:[\t-~]\0){8}"),
    "utf-16-be": re.compile(rb"(?:\0[\t-~]){8}"),
}


def chunks(path: Path) -> Iterator[str]:
    try:
        with path.open("rb") as file:
            yield from _whole_lines(_with_plain_newlines(_blocks(file, path)), path)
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


def wide_encoding(start: bytes) -> str | None:
    return next((name for name, mark in _WIDE_ENCODINGS.items() if mark.match(start)), None)


def readable(text: str) -> str:
    """A piece of a chunk, as its author saw it and safe to print."""
    try:
        text = text.encode("latin-1").decode()
    except UnicodeError:
        text = text.strip()
    return "".join(letter if letter.isprintable() else "?" for letter in text[:300])


def _blocks(file: BinaryIO, path: Path) -> Iterator[bytes]:
    start = file.read(16)
    if start.startswith(_ARCHIVES):
        raise InputError(f"{path} is a compressed, binary file. Unpack it, and give the deck.")
    file.seek(len(codecs.BOM_UTF8) if start.startswith(codecs.BOM_UTF8) else 0)
    blocks: Iterator[bytes] = iter(partial(file.read, MAX_LINE_BYTES), b"")
    if encoding := wide_encoding(start):
        blocks = (text.encode() for text in codecs.iterdecode(blocks, encoding, "replace"))
    for block in blocks:
        if b"\0" in block:
            raise InputError(f"{path} is a binary file, not a deck. Give the solver's text input.")
        yield block


def _with_plain_newlines(blocks: Iterator[bytes]) -> Iterator[str]:
    split_pair = False
    for block in blocks:
        if split_pair:
            block = block.removeprefix(b"\n")
        split_pair = block.endswith(b"\r")
        if b"\r" in block:
            block = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        yield block.decode("latin-1")


def _whole_lines(blocks: Iterator[str], path: Path) -> Iterator[str]:
    rest = "\n"
    for block in blocks:
        last = block.rfind("\n")
        if len(rest) - 1 + (block.find("\n") if last >= 0 else len(block)) > MAX_LINE_BYTES:
            raise InputError(
                f"{path} has a line of over {MAX_LINE_BYTES:,} bytes, the limit. "
                "Check that it is a deck, and that its line ends survived copying."
            )
        if last < 0:
            rest += block
        else:
            yield rest + block[:last]
            rest = block[last:]
    # DOS editors end a file with Ctrl-Z.
    if (rest := rest.rstrip("\x1a")) != "\n":
        yield rest
