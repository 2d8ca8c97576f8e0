"""How much of a log is read."""

from pathlib import Path

import pytest

from hierrun.progress import limits
from hierrun.progress.excerpts import Excerpts
from hierrun.progress.outlook import Job
from hierrun.progress.watch import watches_of
from tests.progress import logs

MOST_BYTES = limits.LOG_HEAD_BYTES + limits.LOG_SAMPLES_BYTES + limits.LOG_TAIL_BYTES
CHATTER = "GAMG:  Solving for p, Initial residual = 0.05, No Iterations 8\n" * 60


@pytest.fixture
def reads(monkeypatch):
    """The size of each read from a file that is opened without a buffer."""
    sizes, really_open = [], Path.open

    def open_counted(path, *arguments, **options):
        file = really_open(path, *arguments, **options)
        if options.get("buffering") == 0:
            read = file.read
            file.read = lambda size: sizes.append(size) or read(size)
        return file

    monkeypatch.setattr(Path, "open", open_counted)
    return sizes


def steps(first, last):
    return "".join(CHATTER + logs.foam_step(n, 2 * n) for n in range(first, last + 1))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_long_log_is_sampled_and_gives_the_same_time(tmp_path, reads, encoding):
    log = tmp_path / "log.pimpleFoam"
    log.write_text(logs.FOAM_BANNER + steps(1, 4000), encoding)
    (watch,) = watches_of(log, Job(end_time=10_000))
    assert watch.look(0).left.median_s == pytest.approx(12_000, rel=0.02)
    assert MOST_BYTES / 2 < sum(reads) < MOST_BYTES + 1000 < log.stat().st_size / 5


def test_only_what_is_new_is_read_and_little_is_kept(tmp_path, reads):
    log = tmp_path / "log.pimpleFoam"
    log.write_text(logs.FOAM_BANNER)
    (watch,) = watches_of(log, Job(end_time=10_000))
    for first in range(1, 4000, 400):
        reads.clear()
        with log.open("a") as file:
            added = file.write(steps(first, first + 399))
        left = watch.look(0).left
        assert added <= sum(reads) < added + 1000
        assert left.median_s == pytest.approx(2 * (10_000 - first - 399), rel=0.02)
    assert sum(len(each.text) for each in watch.log.excerpts.passages()) < 2 * MOST_BYTES


@pytest.mark.parametrize("anew", ["b\n", "b\n" * 100])
def test_a_log_that_is_written_anew_is_read_afresh(tmp_path, anew):
    log = tmp_path / "log"
    log.write_text("a\n" * 10)
    excerpts = Excerpts(log)
    log.write_text(anew)
    excerpts.refresh()
    assert [passage.text for passage in excerpts.passages()] == ["\n" + anew]
