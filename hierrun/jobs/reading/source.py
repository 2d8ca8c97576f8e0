"""One file on its way to becoming jobs."""

import codecs
from collections.abc import Iterator
from dataclasses import dataclass, field
from io import BytesIO

import numpy as np

from hierrun.display import size
from hierrun.errors import InputError
from hierrun.files.limits import MAX_CELLS, MAX_COLUMNS, MAX_FILE_BYTES, MAX_LINE_BYTES, MAX_ROWS
from hierrun.jobs.reading.options import ReadOptions
from hierrun.jobs.reading.report import Report

# A reader returns a frame indexed by line number. This column says why a row is damaged, as
# `kind: detail`, and is missing for a sound one.
FAULT = "\0fault"

HEAD_BYTES = 2**18
_PIECE_BYTES = 2**20
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


class NotAHistory(InputError):
    """No jobs can be had from the file. In a folder, it is skipped rather than refused."""


@dataclass
class Source:
    name: str
    data: bytes
    options: ReadOptions
    report: Report = field(default_factory=Report)
    # What the index of the reader's frame counts.
    place: str = "line"

    def lines(self) -> Iterator[tuple[int, str]]:
        """The lines that are not blank, with their numbers."""
        for number, line in enumerate(BytesIO(self.data), start=1):
            if text := line.decode().rstrip():
                yield number, text

    def head(self) -> str:
        """Enough of the start to tell the format by."""
        return self.data[:HEAD_BYTES].decode(errors="ignore")

    def assume(self, what: str) -> None:
        self.report.assume(self.name, what)

    def leave_out(self, kind: str, count: int = 1) -> None:
        self.report.left_out[kind] += int(count)

    def refusal(self, reason: str) -> InputError:
        return InputError(f"{self.name}: {reason}")

    def unreadable(self, reason: str) -> NotAHistory:
        return NotAHistory(f"{self.name}: {reason}")

    def line_count(self) -> int:
        pieces = (np.frombuffer(piece, np.uint8) for piece in _pieces(self.data))
        breaks = sum(int(np.count_nonzero(piece == ord("\n"))) for piece in pieces)
        return breaks + (not self.data.endswith(b"\n"))

    def check_size(self, *, rows: int = 0, columns: int = 0, text_bytes: float = 0) -> None:
        """Refuse a table before it is built. A few bytes of a file can stand for a large one."""
        if columns > MAX_COLUMNS:
            raise self.refusal(f"it has over {MAX_COLUMNS:,} columns, the limit. Remove some.")
        for amount, limit, wording in (
            (rows, MAX_ROWS, f"{MAX_ROWS:,} rows"),
            (rows * columns, MAX_CELLS, f"{MAX_CELLS:,} cells"),
            (text_bytes, MAX_FILE_BYTES, f"{size(MAX_FILE_BYTES)} of values"),
        ):
            if amount > limit:
                raise self.refusal(
                    f"it has over {wording}, the limit. Split it into several files."
                )

    def check_line_lengths(self) -> None:
        start = 0
        while len(self.data) - start > MAX_LINE_BYTES:
            end = self.data.rfind(b"\n", start, start + MAX_LINE_BYTES + 1)
            if end < 0:
                line = self.data.count(b"\n", 0, start) + 1
                raise self.refusal(
                    f"line {line} is longer than the limit of {size(MAX_LINE_BYTES)}. Remove it."
                )
            start = end + 1


def as_utf8(data: bytes) -> bytes:
    """Text as any system saved it, in UTF-8 with Unix line ends."""
    if encoding := _wide_encoding(data):
        data = _recoded(data, encoding, "replace")
    elif not data.isascii():
        # Users' locales differ, so one log can hold both UTF-8 and Windows or Latin-1 bytes.
        data = _recoded(data, "utf-8", "hierrun-windows")
    data = data.removeprefix(codecs.BOM_UTF8).removesuffix(b"\x1a")
    if not data.isascii():
        data = data.replace(b"\n" + codecs.BOM_UTF8, b"\n")  # Files that were joined end to end.
    if b"\r" not in data:
        return data
    # Where the first line ends the Unix way, a carriage return in quotes is part of the text.
    if 0 <= data.find(b"\n") < data.find(b"\r") and b'"' in data:
        return data
    for line_end in (b"\r\r\n", b"\r\n", b"\r"):
        data = data.replace(line_end, b"\n")
    return data


def _recoded(data: bytes, encoding: str, errors: str) -> bytes:
    """Piece by piece, since one emoji makes Python hold a whole text in four bytes a letter."""
    recoded = BytesIO()
    recoded.writelines(text.encode() for text in codecs.iterdecode(_pieces(data), encoding, errors))
    return recoded.getvalue()


def _pieces(data: bytes) -> Iterator[bytes]:
    return (data[start : start + _PIECE_BYTES] for start in range(0, len(data), _PIECE_BYTES))


def _wide_encoding(data: bytes) -> str | None:
    for mark, encoding in _MARKS.items():
        if data.startswith(mark):
            return encoding
    even, odd = data[0:400:2], data[1:400:2]
    for encoding, zeros, letters in (("utf-16-le", odd, even), ("utf-16-be", even, odd)):
        if zeros.count(0) > 0.7 * len(zeros) and letters.count(0) < 0.1 * len(letters):
            return encoding
    return None


def _as_windows(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", errors="replace"), error.end


codecs.register_error("hierrun-windows", _as_windows)
