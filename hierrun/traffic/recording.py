"""The file that `traffic record` writes: a banner, then CSV with a column of bytes for each node.

# hierrun traffic 1 source=mpi_t state=finished
t_s,node0,node1
1,52000,48000
"""

import csv
import io
import re
from dataclasses import dataclass
from pathlib import Path

from hierrun.errors import InputError
from hierrun.files.atomic import write_text
from hierrun.traffic.recorder.counters import Tally

_FORMAT_VERSION = 1
_BANNER = re.compile(rb"# hierrun traffic (\d{1,9})(?: source=(\w+) state=(\w+))?")


@dataclass(frozen=True)
class Banner:
    source: str
    is_finished: bool


def read_banner(data: bytes, name: str) -> Banner | None:
    """None for a file that something else wrote."""
    banner = _BANNER.match(data)
    if not banner:
        return None
    if int(banner[1]) > _FORMAT_VERSION:
        raise InputError(f"{name} was recorded by a newer hierrun. Upgrade hierrun to read it.")
    return Banner((banner[2] or b"").decode(), banner[3] != b"running")


class RecordingWriter:
    """Appends rows as they settle, so that the file can be followed while the job runs."""

    def __init__(self, path: Path, interval_s: float) -> None:
        self._path, self._interval_s = path, interval_s
        self._heading = ""
        self._written_tick = 0

    def write(self, tally: Tally, last_tick: int, *, finished: bool = False) -> None:
        """A new node or source, and the end, rewrite the file, with any readings that came late."""
        state = "finished" if finished else "running"
        banner = f"# hierrun traffic {_FORMAT_VERSION} source={tally.source} state={state}\n"
        heading = banner + _csv_line(["t_s", *tally.nodes])
        if heading != self._heading:
            write_text(self._path, heading + self._rows(tally, 0, last_tick))
            self._heading, self._written_tick = heading, last_tick
        elif last_tick > self._written_tick:
            self._heading = ""  # If the append fails part way, the next write starts afresh.
            with self._path.open("a", encoding="utf-8") as file:
                file.write(self._rows(tally, self._written_tick, last_tick))
            self._heading, self._written_tick = heading, last_tick

    def _rows(self, tally: Tally, after_tick: int, last_tick: int) -> str:
        return "".join(
            f"{tick * self._interval_s:.12g},{','.join(map(str, sent))}\n"
            for tick, sent in tally.rows(after_tick, last_tick)
        )


def _csv_line(cells: list[str]) -> str:
    line = io.StringIO()
    csv.writer(line, lineterminator="\n").writerow(cells)
    return line.getvalue()
