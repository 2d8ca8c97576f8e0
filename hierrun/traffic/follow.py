"""Forecast a recording while it grows."""

import time
from collections.abc import Callable, Iterator
from pathlib import Path

from hierrun.display import duration
from hierrun.errors import InputError
from hierrun.traffic.limits import FOLLOW_PATIENCE_S
from hierrun.traffic.outlook import ForecastOptions, Outlook, outlook_of, start_replay
from hierrun.traffic.reading import Selection, read_table
from hierrun.traffic.replay import Replay
from hierrun.traffic.series import Series, TooShort

_POLL_S = 0.5
# Following shares a node with the job, so it rests this many times as long as it works.
_REST_FACTOR = 5


def follow(
    path: Path,
    selection: Selection,
    options: ForecastOptions,
    sleep: Callable[[float], None] = time.sleep,
) -> Iterator[Outlook]:
    """Yield an outlook each period, and a last one when the recording ends or stops growing."""
    follower = _Follower(path, selection, options)
    seen, idle_s = None, 0.0
    while not follower.is_finished and idle_s < follower.patience_s:
        started = time.process_time()
        if (state := _state_of(path)) != seen:
            seen, idle_s = state, 0.0
            yield from follower.catch_up()
        if not follower.is_finished:
            rest_s = max(_POLL_S, _REST_FACTOR * (time.process_time() - started))
            sleep(min(rest_s, follower.patience_s / 4))
            idle_s += min(rest_s, follower.patience_s / 4)
    yield from follower.conclude()


def _state_of(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return status.st_size, status.st_mtime_ns


class _Follower:
    def __init__(self, path: Path, selection: Selection, options: ForecastOptions) -> None:
        self.is_finished = False
        self.patience_s: float = FOLLOW_PATIENCE_S
        self._path, self._selection, self._options = path, selection, options
        self._current: tuple[Series, Replay] | None = None
        self._reported_samples = 0
        self._obstacle = InputError(
            f"{path} did not appear within {duration(FOLLOW_PATIENCE_S)}. Check its name."
        )

    def catch_up(self) -> Iterator[Outlook]:
        try:
            table = read_table(self._path, growing=True)
            self.is_finished = table.is_finished
            followed = self._current[0].name if self._current else None
            series = table.series(self._selection, preferred=followed)
            replay = self._replay_for(series)
        except TooShort as error:
            self._obstacle = error
            return
        self._current = series, replay
        self.patience_s = max(FOLLOW_PATIENCE_S, 3 * series.interval_s)
        made = len(replay.forecasts)
        replay.advance(series.values)
        if len(replay.forecasts) > made:
            self._reported_samples = len(series.values)
            yield outlook_of(series, replay)

    def conclude(self) -> Iterator[Outlook]:
        if not self._current:
            raise self._obstacle
        if len(self._current[0].values) != self._reported_samples:
            yield outlook_of(*self._current)

    def _replay_for(self, series: Series) -> Replay:
        """What has been learnt is kept, unless the file has been replaced by another series."""
        if self._current:
            before, replay = self._current
            is_same = (
                (before.name, before.start_s) == (series.name, series.start_s)
                and abs(before.interval_s / series.interval_s - 1) < 0.05
                and len(before.values) <= len(series.values)
            )
            if is_same:
                return replay
        return start_replay(series, self._options)
