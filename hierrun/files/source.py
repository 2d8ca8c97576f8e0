"""One file while it is read: its bytes, how to read them, and what there is to report."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from io import BytesIO
from typing import Literal

from hierrun.display import size
from hierrun.errors import InputError
from hierrun.files.limits import MAX_CELLS, MAX_COLUMNS, MAX_FILE_BYTES, MAX_LINE_BYTES, MAX_ROWS
from hierrun.files.report import Report

# A reader returns a frame indexed by line number. This column says why a row is damaged, as
# `kind: detail`, and is missing for a sound one.
FAULT = "\0fault"

HEAD_BYTES = 2**18
_PIECE_BYTES = 2**20
_NO_MEMORY = re.compile(r"(?i)(?:out of|not enough|allocate) memory|bad_alloc|launch worker")


class Unreadable(InputError):
    """The file is not of the kind wanted. In a folder, it is skipped rather than refused."""


def raise_if_out_of_memory(error: Exception) -> None:
    """Libraries report a lack of memory among their other errors. It is no fault of the file."""
    if isinstance(error, MemoryError) or _NO_MEMORY.search(str(error)):
        raise MemoryError from error


@dataclass(frozen=True)
class Locale:
    """How a file writes times and numbers, where it cannot say so itself."""

    # For times that name no zone. Without it they are taken as UTC, with a warning.
    timezone: str | None = None
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    decimal: Literal["point", "comma"] | None = None


@dataclass
class Source:
    name: str
    data: bytes
    options: Locale = field(default_factory=Locale)
    report: Report = field(default_factory=Report)
    # What the index of the reader's frame counts.
    place: str = "line"
    # What to do if most of it is damaged.
    remedy: str = "Correct or export it again."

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

    def unreadable(self, reason: str) -> Unreadable:
        return Unreadable(f"{self.name}: {reason}")

    def line_count(self) -> int:
        import numpy as np  # Several times faster than `bytes.count`. A script is never counted.

        letters = np.frombuffer(self.data, np.uint8)
        pieces = (letters[at : at + _PIECE_BYTES] for at in range(0, len(letters), _PIECE_BYTES))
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
