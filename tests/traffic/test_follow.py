import pytest

from hierrun.errors import InputError
from hierrun.traffic.follow import follow
from hierrun.traffic.outlook import ForecastOptions, forecast_series
from hierrun.traffic.reading import Selection, read_table
from hierrun.traffic.recorder.counters import Tally
from hierrun.traffic.recording import RecordingWriter


def followed(path, sleep):
    return list(follow(path, Selection(), ForecastOptions(), sleep))


def tally_of(values, node="node0"):
    tally = Tally("mpi_t")
    for tick, sent in enumerate(values, start=1):
        tally.add(node, tick - 1, tick, int(sent))
    return tally


def test_it_waits_for_the_file_reports_each_period_and_ends_with_the_job(tmp_path, bursts):
    path, tally, ticks = (
        tmp_path / "traffic.csv",
        tally_of(bursts(cycles=8)),
        iter(range(10, 161, 10)),
    )
    writer = RecordingWriter(path, 1)

    def job_runs_on(seconds):
        tick = next(ticks)
        writer.write(tally, tick, finished=tick == 160)

    outlooks = followed(path, job_runs_on)
    lengths = [len(outlook.series.values) for outlook in outlooks]
    assert (lengths[0], lengths[-1]) == (40, 160)
    assert lengths[-2] - lengths[-3] == 20
    assert outlooks[-1].period_s == 20
    assert outlooks[-1].mse == forecast_series(read_table(path).series(Selection())).mse


def test_it_starts_afresh_when_the_recording_is_replaced(tmp_path, bursts):
    path = tmp_path / "traffic.csv"
    RecordingWriter(path, 1).write(tally_of(bursts(10, 12)), 120)

    def another_job(seconds):
        RecordingWriter(path, 1).write(tally_of(bursts(7, 9), "other"), 63, finished=True)

    outlooks = followed(path, another_job)
    assert [(o.series.name, o.period_s) for o in outlooks] == [("node0", 10), ("other", 7)]


def test_it_waits_for_a_node_whose_ranks_have_not_reported_yet(tmp_path, bursts):
    path = tmp_path / "traffic.csv"
    RecordingWriter(path, 1).write(tally_of([5, 5], "launcher"), 2)

    def ranks_report(seconds):
        RecordingWriter(path, 1).write(tally_of(bursts(7, 9), "node3"), 63, finished=True)

    (outlook,) = follow(path, Selection("node3"), ForecastOptions(), ranks_report)
    assert outlook.period_s == 7


@pytest.mark.parametrize(("text", "message"), [(None, "did not appear"), ("1\n2\n", "too short")])
def test_it_gives_up_on_a_file_that_never_grows(tmp_path, text, message):
    if text:
        (tmp_path / "traffic.csv").write_text(text)
    rests = []
    with pytest.raises(InputError, match=message):
        followed(tmp_path / "traffic.csv", rests.append)
    assert sum(rests) == pytest.approx(120, abs=30)
