"""The recorder's parts, and jobs that need no MPI."""

import os
import signal
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hierrun.traffic.recorder.counters import InterfaceCounters, RankLogs, Tally
from hierrun.traffic.recording import RecordingWriter

SH = ["/bin/sh", "-c"]


@pytest.fixture
def record(hierrun, tmp_path, monkeypatch):
    """Record in an empty folder, with no mpicc on PATH."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path))
    return lambda *args: hierrun("traffic", "record", *args)


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(str(text))


def test_without_mpicc_the_job_runs_and_the_message_says_what_is_needed(record, tmp_path):
    result = record("--", *SH, "exit 3")
    assert result.status == 3
    assert "There is no mpicc on PATH. Load the Open MPI 5 module" in result.err
    assert result.out == ""
    assert "source=interface state=finished" in (tmp_path / "traffic.csv").read_text()


def test_a_broken_mpicc_is_quoted(record, tmp_path):
    write(tmp_path / "mpicc", "#!/bin/sh\necho 'fatal error: mpi.h: No such file' >&2; exit 1")
    (tmp_path / "mpicc").chmod(0o755)
    result = record("--", *SH, "exit 0")
    assert result.status == 0
    assert "could not build the monitor (fatal error: mpi.h: No such file)" in result.err


def test_an_earlier_recording_is_kept(record, tmp_path):
    write(tmp_path / "traffic.csv", "earlier")
    record("--", *SH, "exit 0")
    assert (tmp_path / "traffic.csv").read_text() == "earlier"
    assert (tmp_path / "traffic-2.csv").exists()


@pytest.mark.parametrize("out", ["missing/traffic.csv", ".", os.devnull])
def test_a_hopeless_destination_does_not_stop_the_job(record, tmp_path, out):
    result = record("--out", out, "--", *SH, ": > ran; exit 4")
    assert (result.status, (tmp_path / "ran").exists()) == (4, True)
    assert "The job runs without being recorded" in result.err


def test_a_failure_while_recording_is_reported_once(record, monkeypatch):
    def full_disk(*args, **kwargs):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(RecordingWriter, "write", full_disk)
    result = record("--interval", 0.05, "--", *SH, "/bin/sleep 1.3; exit 5")
    assert result.status == 5
    assert result.err.count("No space left on device. The job is not affected.") == 1


def test_a_missing_command_leaves_nothing_behind(record, tmp_path):
    result = record("--", "no-such-solver")
    assert result.status == 2
    assert "Cannot run 'no-such-solver'" in result.err
    assert list(tmp_path.iterdir()) == []


def test_a_killed_job_has_the_shells_status(record):
    assert record("--", *SH, "kill -KILL $$").status == 137


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGUSR1])
def test_signals_reach_the_job_and_the_recording_is_finished(tmp_path, number):
    job = (
        "import signal, sys, time\n"
        f"signal.signal({int(number)}, lambda *_: sys.exit(9))\n"
        "time.sleep(0.2); print(flush=True); time.sleep(30)"
    )
    command = ["traffic", "record", "--source", "interface", "--", sys.executable, "-c", job]
    with subprocess.Popen(
        [sys.executable, "-m", "hierrun", *command],
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        start_new_session=True,
    ) as recorder:
        recorder.stdout.readline()
        recorder.send_signal(number)
        assert recorder.wait() == 9
    assert "state=finished" in (tmp_path / "traffic.csv").read_text()


def test_interfaces_count_each_byte_once_and_survive_a_reset(tmp_path):
    types = {"lo": 772, "eth0": 1, "bond0": 1, "ib0": 32}
    for name, kind in types.items():
        write(tmp_path / "net" / name / "type", kind)
    for name in ("eth0", "ib0"):
        (tmp_path / "net" / name / "device").mkdir()

    def set_counters(count):
        for name in types:
            write(tmp_path / "net" / name / "statistics/tx_bytes", count)
        write(tmp_path / "infiniband/mlx5_0/ports/1/counters/port_xmit_data", count)

    set_counters(1000)
    counters = InterfaceCounters(tmp_path)
    for tick, count in enumerate([1100, 30], start=1):
        set_counters(count)
        counters.sample(tick)
    assert list(counters.tally.rows(0, 2)) == [(1, [100 + 4 * 100]), (2, [30 + 4 * 30])]


def test_ranks_are_summed_by_node_and_a_half_written_line_waits(tmp_path):
    write(tmp_path / "a@job/0", "1 10\n2 30\n")
    write(tmp_path / "a@job/1", "1 1\n2 2")
    write(tmp_path / "b@job/2", "1 5\n3 11\nend\n")
    logs = RankLogs(tmp_path)
    logs.collect(3)
    assert logs.reported_tick(3) == 1
    write(tmp_path / "a@job/1", "1 1\n2 25\n")
    logs.collect(3)
    assert list(logs.tally.rows(0, 3)) == [(1, [11, 5]), (2, [44, 3]), (3, [0, 3])]


@given(
    st.lists(st.binary(max_size=8) | st.from_regex(rb"-?[0-9]{1,20} [0-9]{1,15}", fullmatch=True))
)
def test_damaged_rank_logs_never_crash_or_count_backwards(tmp_path_factory, lines):
    spool = tmp_path_factory.mktemp("spool")
    (spool / "a@job").mkdir()
    (spool / "a@job/0").write_bytes(b"\n".join(lines))
    logs = RankLogs(spool)
    logs.collect(5)
    sent = [size for _, row in logs.tally.rows(0, 6) for size in row]
    assert all(size >= 0 for size in sent)
    assert sum(sent) == logs.tally.total_bytes


def test_the_file_grows_and_late_readings_are_in_it_at_the_end(tmp_path):
    path, tally = tmp_path / "traffic.csv", Tally("mpi_t")
    writer = RecordingWriter(path, 0.1)
    for tick in (1, 2, 3):
        tally.add("node10", tick - 1, tick, 7)
        writer.write(tally, tick)
    assert path.read_text().endswith("state=running\nt_s,node10\n0.1,7\n0.2,7\n0.3,7\n")
    tally.add("node9", 0, 2, 5)
    writer.write(tally, 3, finished=True)
    assert path.read_text().endswith("finished\nt_s,node9,node10\n0.1,2,7\n0.2,3,7\n0.3,0,7\n")
