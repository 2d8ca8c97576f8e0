"""Read a log of any size in bounded time: its head, samples of its middle, and its tail."""

import codecs
import os
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from hierrun.files.text import encoding_of
from hierrun.progress.limits import LOG_HEAD_BYTES, LOG_SAMPLES_BYTES, LOG_TAIL_BYTES
from hierrun.solvers.chunks import HEAD_BYTES

_SAMPLES = 32
_SAMPLE_BYTES = LOG_SAMPLES_BYTES // _SAMPLES
# So much of what was read last is read again, to see that the log was not written anew.
_OVERLAP_BYTES = 256


@dataclass(frozen=True)
class Passage:
    """Whole lines, with a newline before and after each. A line that was cut is in `rest`."""

    text: str
    rest: str
    # The bytes that were passed over just before it, for each byte of its own.
    skipped: float


class Excerpts:
    """What has been read of a log that may still grow."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.written = 0.0
        self._pieces: list[tuple[int, bytes]] = []  # Each with its offset.
        self.refresh()

    def refresh(self) -> None:
        """Read what is new. A log that was written anew is read afresh."""
        with self.path.open("rb", buffering=0) as file:
            status = os.fstat(file.fileno())
            self.written = status.st_mtime
            if not self._goes_on_in(file):
                self._pieces = []
            for start, stop in _spans(self._size, status.st_size):
                file.seek(start)
                self._add(start, file.read(stop - start))
        self._thin()

    def passages(self) -> list[Passage]:
        head = self._pieces[0][1][:HEAD_BYTES] if self._pieces else b""
        encoding = encoding_of(head) if b"\0" in head else "latin-1"
        # Only a file's start tells the order of its bytes.
        mark = head[:2] if encoding == "utf_16" else b""
        passages, reached = [], 0
        for start, data in self._pieces:
            marked = mark + data if start else data.removeprefix(codecs.BOM_UTF8)
            text = marked.decode(encoding, "replace").replace("\r\n", "\n").replace("\r", "\n")
            lines, _, rest = ("\n" + (text.partition("\n")[2] if start else text)).rpartition("\n")
            passages.append(Passage(lines + "\n", rest, (start - reached) / len(data)))
            reached = start + len(data)
        return passages

    @property
    def _size(self) -> int:
        return self._pieces[-1][0] + len(self._pieces[-1][1]) if self._pieces else 0

    def _goes_on_in(self, file: BinaryIO) -> bool:
        known = self._pieces[-1][1][-_OVERLAP_BYTES:] if self._pieces else b""
        file.seek(self._size - len(known))
        return file.read(len(known)) == known

    def _add(self, start: int, data: bytes) -> None:
        if self._pieces and start == self._size:
            start, before = self._pieces.pop()
            data = before + data
        if data:
            self._pieces.append((start, data))

    def _thin(self) -> None:
        """Let go of the middle of a log that has been followed for long."""
        if self._pieces and len(self._pieces[-1][1]) > 4 * LOG_TAIL_BYTES:
            start, data = self._pieces.pop()
            cut = _even(len(data) - LOG_TAIL_BYTES)
            kept = _SAMPLE_BYTES if start else LOG_HEAD_BYTES
            self._pieces += [(start, data[:kept]), (start + cut, data[cut:])]
        if len(self._pieces) > 2 * _SAMPLES:
            head, *middle, tail = self._pieces
            samples = [(start, data[:_SAMPLE_BYTES]) for start, data in middle[::2]]
            self._pieces = [head, *samples, tail]


def _spans(start: int, stop: int) -> list[tuple[int, int]]:
    """The parts of a stretch of a file that are worth reading."""
    if stop - start <= LOG_HEAD_BYTES + LOG_SAMPLES_BYTES + LOG_TAIL_BYTES:
        return [(start, stop)]
    middle, tail = start + LOG_HEAD_BYTES, _even(stop - LOG_TAIL_BYTES)
    stride = _even((tail - middle) // _SAMPLES)
    ends = (_even(middle) + number * stride for number in range(1, _SAMPLES + 1))
    samples = [(max(end - _SAMPLE_BYTES, middle), end) for end in ends]
    return [(start, middle), *samples, (tail, stop)]


def _even(offset: int) -> int:
    """An offset that splits no unit of UTF-16."""
    return offset - offset % 2
