"""Each solver's trail, in logs that are cut, restarted, damaged or saved in other ways."""

import os
import random
from datetime import timedelta

import pytest

from hierrun.progress.outlook import Job
from hierrun.progress.watch import watches_of
from hierrun.progress.wording import fields
from tests.progress import logs
from tests.progress.logs import NOW, ROW_S, save

SOLVER_OF = {
    logs.abaqus_explicit: "abaqus",
    logs.abaqus_standard: "abaqus",
    logs.calculix: "abaqus",
    logs.lsdyna_explicit: "lsdyna",
    logs.lsdyna_implicit: "lsdyna",
    logs.openfoam: "openfoam",
    logs.radioss: "radioss",
    logs.radioss_console: "radioss",
    logs.adams: "adams",
    logs.ansys: "ansys",
    logs.ansys_output: "ansys",
    logs.optistruct: "optistruct",
}
each_kind = pytest.mark.parametrize("kind", SOLVER_OF, ids=lambda kind: kind.__name__)
STARTED = ("--started", logs.start(40).isoformat())
AN_HOUR = pytest.approx(60 * ROW_S, rel=0.03)


@each_kind
def test_a_cut_log_gives_the_time_left(watch, tmp_path, kind):
    log = save(tmp_path, kind(40))
    (job,) = watch(log, *STARTED)
    assert (job["solver"], job["state"], job["basis"]) == (SOLVER_OF[kind], "running", "trail")
    assert job["done_share"] == pytest.approx(0.4)
    assert job["remaining_low_s"] < job["remaining_s"] == AN_HOUR
    assert job["remaining_s"] < job["remaining_high_s"]
    assert job["warnings"] == []
    assert watch(tmp_path, *STARTED) == [job]


@each_kind
def test_a_log_at_its_end_has_nothing_left(watch, tmp_path, kind):
    (job,) = watch(save(tmp_path, kind(100)), "--started", logs.start(100).isoformat())
    assert (job["done_share"], job["remaining_high_s"]) == (pytest.approx(1), 0)


@each_kind
def test_a_log_that_is_cut_at_any_byte_is_at_one_of_its_rows(tmp_path, kind):
    log = save(tmp_path, kind(40))
    text, shares = log.read_text(), set()
    for size in range(len(next(iter(kind(39).values()))), len(text) + 1, 3):
        log.write_text(text[:size])
        (watch,) = watches_of(log, Job())
        shares.add(round(watch.look(NOW.timestamp()).done_share, 6))
    assert 0.39 in shares
    assert shares <= {0.39, 0.4}


@each_kind
@pytest.mark.filterwarnings("error")
def test_a_damaged_log_gives_an_ordered_range_or_none(tmp_path, kind):
    log, chance = save(tmp_path, kind(40)), random.Random(0)
    clean = log.read_bytes()
    for _ in range(40):
        data = bytearray(clean)
        for _ in range(chance.choice((1, 5, 50))):
            at = chance.randrange(len(data))
            data[at : at + chance.randrange(3)] = bytes([chance.choice(b"0019-.E \n\0*\xff")])
        log.write_bytes(data)
        for watch in watches_of(log, Job(logs.start(40).timestamp())):
            said = fields(watch.look(NOW.timestamp()))
            times = [said[f"remaining{end}_s"] for end in ("_low", "", "_high")]
            assert times == [None] * 3 or 0 <= times[0] <= times[1] <= times[2] < float("inf")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_a_log_from_windows_reads_like_any(watch, tmp_path, encoding):
    log = save(tmp_path, logs.openfoam(40))
    log.write_bytes(log.read_text().replace("\n", "\r\n").encode(encoding))
    assert watch(log)[0]["remaining_s"] == AN_HOUR


@pytest.mark.parametrize("kind", [logs.abaqus_standard, logs.ansys_output])
def test_a_log_without_a_clock_may_date_its_start(watch, tmp_path, kind):
    assert watch(save(tmp_path, kind(40)))[0]["remaining_s"] == AN_HOUR


@pytest.mark.parametrize(
    ("kind", "earlier"), [(logs.calculix, "job.12d"), (logs.radioss, "car_0000.out")]
)
def test_another_file_may_date_the_start(watch, tmp_path, kind, earlier):
    log = save(tmp_path, kind(40))
    (unknown,) = watch(log)
    assert (unknown["done_share"], unknown["remaining_s"]) == (pytest.approx(0.4), None)
    assert "--started" in unknown["notes"][0]
    save(tmp_path, {earlier: ""}, logs.start(40))
    assert watch(log)[0]["remaining_s"] == AN_HOUR


def test_a_copy_of_an_old_log_without_a_clock_has_no_pace(watch, tmp_path):
    files = logs.abaqus_standard(40)
    files["job.sta"] = files["job.sta"].replace("2025", "2019")
    assert watch(save(tmp_path, files))[0]["remaining_s"] is None


def test_the_end_can_be_given_and_is_not_guessed(watch, tmp_path):
    log = save(tmp_path, {"job.sta": logs.abaqus_explicit(40)["job.sta"]})
    (job,) = watch(log)
    assert job["remaining_s"] is job["done_share"] is None
    assert "--end-time" in job["notes"][0]
    assert watch(log, "--end-time", 2)[0]["remaining_s"] == AN_HOUR
    assert watch(log, "--end-time", 0.5)[0]["remaining_s"] is None


@pytest.mark.parametrize("between", ["End\n\n" + logs.FOAM_BANNER, ""])
def test_a_restart_goes_by_its_own_pace(watch, tmp_path, between):
    files = logs.openfoam(45)
    faster = "".join(logs.foam_step(n / 50, 10 * (n - 40)) for n in range(41, 61))
    files["log.pimpleFoam"] += between + faster
    (job,) = watch(save(tmp_path, files))
    assert (job["state"], job["done_share"]) == ("running", 0.6)
    assert job["remaining_s"] == pytest.approx(400)


def test_an_explicit_run_counts_its_increments_anew_in_each_step(watch, tmp_path):
    files = logs.abaqus_explicit(25)
    rows = (logs.explicit_row(1000 * (n - 25), n / 50, 60 * n, origin=0.5) for n in range(25, 41))
    files["job.sta"] += "".join(rows)
    files["job.inp"] = "*HEADING\n" + "*STEP\n*DYNAMIC, EXPLICIT\n, 0.5\n*END STEP\n" * 4
    assert watch(save(tmp_path, files))[0]["remaining_s"] == AN_HOUR


def test_a_long_step_is_not_priced_by_a_short_one(watch, tmp_path):
    """A preload of 1 s takes as many increments as the creep of 10,000 s that follows it."""
    preload = [logs.standard_row(n, n / 50, 0.02) for n in range(1, 51)]
    creep = [logs.standard_row(n, 200 * n, 200, step=2, origin=1) for n in range(1, 51)]
    for done in (40, 60):
        text = logs.standard_banner(logs.start(done)) + "".join((preload + creep)[:done])
        (job,) = watch(save(tmp_path, {"job.sta": text, "job.inp": logs.static_deck(1, 10_000)}))
        assert job["remaining_s"] == pytest.approx((100 - done) * ROW_S, rel=0.03)


def test_cutbacks_cost_time_and_a_collapse_is_told(watch, tmp_path):
    files = logs.abaqus_standard(20)
    files["job.sta"] += "".join(
        logs.standard_row(21, 0.4, 0.02 / 4**n, attempt="1U") for n in range(4)
    )
    files["job.sta"] += "".join(
        logs.standard_row(20 + n, 0.4 + n * 2e-5, 2e-5) for n in range(1, 17)
    )
    (job,) = watch(save(tmp_path, files))
    assert job["done_share"] == pytest.approx(0.20016)
    assert job["remaining_s"] > 100 * 4 * 20 * ROW_S
    assert "collapsed, from 0.02 to 2e-05" in job["warnings"][0]


def test_an_implicit_step_that_is_tried_again_is_no_restart(watch, tmp_path):
    files = logs.lsdyna_implicit(40)
    files["mes0000"] += " BEGIN implicit statics  step      41 t= 8.0500E-01  03/25/25 18:00:30\n"
    (job,) = watch(save(tmp_path, files))
    assert (job["done_share"], job["remaining_s"]) == (0.4, AN_HOUR)


def test_threads_do_not_stretch_the_time_left(watch, tmp_path):
    assert watch(save(tmp_path, logs.adams(40, threads=4)), *STARTED)[0]["remaining_s"] == AN_HOUR


def test_runs_that_may_converge_get_at_most(watch, tmp_path):
    assert watch(save(tmp_path, logs.optistruct(40)), *STARTED)[0]["at_most"]
    files = logs.openfoam(40)
    assert not watch(save(tmp_path, files))[0]["at_most"]
    files["log.pimpleFoam"] = files["log.pimpleFoam"].replace(
        "\n\n", "\nSIMPLE: convergence criteria\n", 1
    )
    assert watch(save(tmp_path, files))[0]["at_most"]


def test_a_quiet_log_is_told(watch, tmp_path):
    (job,) = watch(save(tmp_path, logs.lsdyna_explicit(40), NOW - timedelta(hours=3)))
    assert "quiet for 3 h" in job["warnings"][0]
    assert (job["remaining_s"], job["results_time"]) == (AN_HOUR, None)


@pytest.mark.parametrize(
    ("closing", "state", "left_s"),
    [("COMPLETED SUCCESSFULLY", "completed", 0), ("NOT BEEN COMPLETED", "failed", None)],
)
def test_a_run_that_has_ended(watch, tmp_path, closing, state, left_s):
    files = logs.abaqus_explicit(40)
    files["job.sta"] += f" THE ANALYSIS HAS {closing}"
    (job,) = watch(save(tmp_path, files))
    assert (job["state"], job["remaining_s"]) == (state, left_s)


_RADIOSS_END = "\n     NORMAL TERMINATION\n     TOTAL NUMBER OF CYCLES  :   40001\n"
_DYNA_END = "\n N o r m a l    t e r m i n a t i o n\n"


@pytest.mark.parametrize(
    ("kind", "closing", "state"),
    [
        (logs.radioss, _RADIOSS_END, "completed"),
        (logs.radioss, f" ** RUN KILLED: ENERGY ERROR LIMIT REACHED{_RADIOSS_END}", "failed"),
        (logs.lsdyna_explicit, f" *** termination time reached ***{_DYNA_END}", "completed"),
        (logs.lsdyna_explicit, f" *** termination due to mass increase ***{_DYNA_END}", "failed"),
        (logs.ansys_output, " *** FATAL ***\n", "failed"),
    ],
)
def test_a_run_ends_as_a_history_would_have_it(watch, tmp_path, kind, closing, state):
    with (log := save(tmp_path, kind(40))).open("a") as file:
        file.write(closing)
    assert [job["state"] for job in watch(log)] == [state]


def test_lsdyna_runs_with_job_ids_share_a_folder(watch, tmp_path):
    for name, done in (("front", 40), ("side", 80)):
        files = logs.lsdyna_explicit(done)
        save(tmp_path, {f"{name}.messag": files.pop("messag")} | files)
    assert sorted(job["done_share"] for job in watch(tmp_path)) == pytest.approx([0.4, 0.8])


def test_a_folder_shows_its_unfinished_runs_and_opens_no_pipe(watch, tmp_path):
    ended = logs.abaqus_explicit(100)["job.sta"] + " THE ANALYSIS HAS COMPLETED SUCCESSFULLY\n"
    log = save(tmp_path, logs.abaqus_explicit(40) | {"old.sta": ended})
    os.mkfifo(tmp_path / "pipe.sta")
    assert [job["log"] for job in watch(tmp_path)] == [str(log)]
