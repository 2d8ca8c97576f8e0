from zoneinfo import ZoneInfo

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hierrun.history.runs import is_run_tree, join_runs, read_runs
from hierrun.jobs.frames import conform
from hierrun.solvers.dates import timestamp
from tests.damage import damaged

BDF = "SOL 101\nCEND\nBEGIN BULK\nGRID,1\nGRID,2\nENDDATA\n"
F04 = """1
 MACHINE   MODEL   OPERATING SYSTEM   MSC Nastran   BUILD DATE     RUN DATE
 Intel     Xeon    Linux              i8 V2023.1    JAN  5, 2023   MAY  1, 2024
 Day_Time  Elapsed  I/O_Mb  Del_Mb  CPU_Sec  Del_CPU  Subroutine
 10:00:00     0:00     0.0     0.0      0.0      0.0  SEMTRN   BGN
 11:15:30    75:30   900.0     0.0   4000.0      0.0  SESTATIC 400   EXIT    BEGN
 *** TOTAL MEMORY AND DISK USAGE STATISTICS ***
    HIWATER               SUB_DMAP        DMAP
    (WORDS)   DAY_TIME      NAME         MODULE
    1000000   10:30:00    SEKRRS    10   DCMP
"""
DAT = """
   Abaqus 2024      Date 01-May-2024   Time 10:00:00
       WALLCLOCK TIME (SEC) =   20
   THE ANALYSIS HAS BEEN COMPLETED
       WALLCLOCK TIME (SEC) =  300
"""
LOG = "Abaqus JOB a\nWed 01 May 2024 10:00:00 AM CEST\nWed 01 May 2024 10:06:00 AM CEST\n"
OUT = """ **   Altair OptiStruct(TM) 2024.1   **
   Number of CPU processors :  8
 MAXIMUM MEMORY USED   2 MB
 EXECUTION STARTED     Wed May 01 10:00:00 2024
 ELAPSED TIME          26:00:05
"""
STARTER = "**   OpenRadioss Starter   **\n ELAPSED TIME....=  2.50 s\n   0 ERROR(S)\n"
ENGINE_BEGUN = "**   OpenRadioss Engine   **\n NUMBER OF HMPP PROCESSES   16\n"
ENGINE = ENGINE_BEGUN + " ELAPSED TIME  =  100.00 s\n  NORMAL TERMINATION\n"
MSG = " command: FILE/COMMAND=a.acf\n Begin Simulation\n{}\nElapsed time = 7.5s,  CPU time = 7s\n"
RUNS = {
    "nastran": ({"a.bdf": BDF, "a.f04": F04}, "completed", 4530),
    "nastran, fatal": ({"a.f04": F04, "a.f06": " *** USER FATAL MESSAGE 9050"}, "failed", 4530),
    "nastran, early exit": ({"a.f04": F04.replace("SESTATIC", "ERRPH2")}, "failed", 4530),
    "nastran, unfinished": ({"a.f04": F04.partition("EXIT")[0]}, None, None),
    "abaqus": ({"a.inp": "*NODE\n1", "a.dat": DAT}, "completed", 320),
    "abaqus, log": ({"a.dat": DAT, "a.log": LOG + "Abaqus JOB a COMPLETED"}, "completed", 360),
    "abaqus, copy of log": ({"a.dat": DAT, "run.log": LOG}, "completed", 320),
    "abaqus, error": ({"a.log": LOG + "Abaqus/Analysis exited with errors"}, "failed", 360),
    "abaqus, unfinished": ({"a.dat": DAT.partition("THE")[0], "a.log": LOG}, None, None),
    "optistruct": ({"a.out": OUT, "slurm-7.out": OUT}, "completed", 93_605),
    "optistruct, error": ({"a.out": OUT + " *** PROGRAM STOPPED: FATAL"}, "failed", 93_605),
    "optistruct, unfinished": ({"a.out": OUT.partition("ELAPSED")[0]}, None, None),
    "radioss": (
        {"a_0000.out": STARTER, "a_0001.out": ENGINE, "a_0002.out": ENGINE},
        "completed",
        202.5,
    ),
    "radioss, error": ({"a_0000.out": STARTER.replace("0 ERR", "2 ERR")}, "failed", 2.5),
    "radioss, unfinished": ({"a_0001.out": ENGINE, "a_0002.out": ENGINE_BEGUN}, None, None),
    "adams": ({"a.msg": MSG.format(" End Simulation")}, "completed", 7.5),
    "adams, error": ({"a.msg": MSG.format("Simulation failure detected.")}, "failed", 7.5),
}


def write(folder, files, encoding="utf-8"):
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (folder / name).write_bytes(text.encode(encoding))


def only_job(folder):
    (job,) = read_runs(folder).jobs.to_dict("records")
    return {name: None if pd.isna(value) else value for name, value in job.items()}


@pytest.mark.parametrize("case", RUNS)
@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-16", "\r\n")])
def test_state_and_runtime(tmp_path, case, encoding, newline):
    files, state, runtime_s = RUNS[case]
    write(tmp_path, {name: text.replace("\n", newline) for name, text in files.items()}, encoding)
    job = only_job(tmp_path)
    assert (job["solver"], job["state"], job["runtime_s"]) == (case.split(",")[0], state, runtime_s)


def test_a_job_has_its_deck_cores_memory_and_times(tmp_path):
    write(tmp_path / "runs" / "v1", {"a.bdf": BDF, "a.f04": F04, "a.log": "nastran a.bdf smp=4"})
    job = only_job(tmp_path / "runs")
    assert (job["job_id"], job["analysis"], job["mesh_nodes"]) == ("runs/v1/a", "static", 2)
    assert (job["cpus"], job["used_memory_bytes"], job["nodes"]) == (4, 8e6, None)
    jobs = read_runs(tmp_path, ZoneInfo("Europe/Rome")).jobs
    assert jobs["end_time"][0] == pd.Timestamp("2024-05-01 09:15:30Z")
    assert jobs["modes"].dtype == "float64"


def test_one_bad_run_is_reported_and_the_rest_are_read(tmp_path):
    write(tmp_path / "good", {"a.bdf": BDF, "a.f04": F04})
    write(tmp_path / "loop", {"a.bdf": "INCLUDE 'a.bdf'", "a.f04": F04})
    write(tmp_path / "junk", {"a.bdf": BDF, "a.f04": "\0\1\2", "times.csv": "a,b"})
    (tmp_path / "again").symlink_to(tmp_path)
    runs = read_runs(tmp_path)
    assert runs.jobs["mesh_nodes"].fillna(0).tolist() == [2, 0]
    assert "Include loop" in runs.warnings[0]
    assert [path.name for path, _ in runs.skipped] == ["a.f04", "times.csv", "a.bdf"]


def test_a_run_tree_needs_a_log(tmp_path):
    write(tmp_path, {"a.dat": BDF, "jobs.csv": "a,b", "server.log": "hello"})
    assert not is_run_tree(tmp_path)
    assert read_runs(tmp_path).jobs.empty
    write(tmp_path / "deep", {"a.f04": F04})
    assert is_run_tree(tmp_path)


def scheduled(**fields):
    day = {"start_time": "2024-05-01 09:59", "end_time": "2024-05-01 11:20"}
    return (
        {"job_id": "4711.pbs", "user": "ada", "state": "completed", "runtime_s": 4860}
        | day
        | fields
    )


@pytest.mark.parametrize(
    ("folder", "marker", "fields", "joins"),
    [
        ("v1", "run.o4711", {"start_time": None}, True),
        ("v1", "slurm-4711.out", {"job_id": "4711"}, True),
        ("4711.pbs", "", {"start_time": "2024-05-01 17:59", "end_time": None}, True),
        ("4711", "", {"start_time": "2025-01-01", "end_time": "2025-01-02"}, False),
        ("v1", "", {"workdir": "{}/v1/"}, True),
        ("v1", "", {"workdir": "{}/link/v1"}, True),
        ("v1", "", {"workdir": "{}/v1", "end_time": "2024-05-01 09:00"}, False),
        ("v1", "", {"workdir": "{}/other/v1"}, False),
    ],
)
def test_joining(tmp_path, folder, marker, fields, joins):
    write(tmp_path / folder, {"a.bdf": BDF, "a.f04": F04, marker or "notes": ""})
    (tmp_path / "link").symlink_to(tmp_path)
    job = scheduled(**{name: value and value.format(tmp_path) for name, value in fields.items()})
    jobs = join_runs(conform(pd.DataFrame([job])), read_runs(tmp_path).jobs)
    found = jobs[["user", "runtime_s", "mesh_nodes"]].astype(object).fillna("").to_numpy().tolist()
    assert found == ([["ada", 4860, 2]] if joins else [["ada", 4860, ""], ["", 4530, 2]])


def test_the_log_knows_of_a_failure_that_the_scheduler_missed(tmp_path):
    write(tmp_path, RUNS["nastran, fatal"][0] | {"a.o4711": ""})
    jobs = join_runs(pd.DataFrame([scheduled(job_id="1"), scheduled()]), read_runs(tmp_path).jobs)
    assert jobs["state"].tolist() == ["completed", "failed"]
    assert jobs["solver"].fillna("").tolist() == ["", "nastran"]


def test_a_job_that_ran_two_decks_takes_neither(tmp_path):
    write(tmp_path, {"a.f04": F04, "b.f04": F04})
    jobs = pd.DataFrame([scheduled(workdir=str(tmp_path))])
    assert len(join_runs(jobs, read_runs(tmp_path).jobs)) == 3


def test_joining_with_nothing(tmp_path):
    nothing = read_runs(tmp_path).jobs
    write(tmp_path, RUNS["nastran"][0])
    runs = read_runs(tmp_path).jobs
    pd.testing.assert_frame_equal(join_runs(nothing, runs), runs)
    pd.testing.assert_frame_equal(join_runs(runs, nothing), runs)


@given(
    st.sampled_from(list(RUNS)),
    st.lists(st.tuples(st.integers(0, 999), st.sampled_from(["", "9" * 400, "-1", ":", ".", "²"]))),
)
def test_damaged_logs(tmp_path_factory, case, changes):
    folder = tmp_path_factory.mktemp("run")
    for name, text in RUNS[case][0].items():
        write(folder, {name: damaged(text, changes, r"\w+|\s+|.")})
    assert read_runs(folder).jobs["runtime_s"].dropna().between(0, 1e10).all()


def test_real_runs(public_data):
    runs = read_runs(public_data / "decks")
    jobs = runs.jobs.set_index(runs.jobs["job_id"].str.removeprefix("decks/"))
    assert len(jobs) == 30
    assert list(jobs.index[jobs["state"] == "failed"]) == [
        "abaqus/contact_static/Job-1",
        "nastran/failed_run_with_log/beamdyn_sol101",
        "optistruct/failed_run_with_log/test",
    ]
    unfinished = list(jobs.index[jobs["runtime_s"].isna()])
    assert unfinished == ["adams/drill_string/test_analysis_1_unfinished"]
    assert jobs["runtime_s"]["radioss/two_engine_runs/CRA2V44"] == 1.77
    assert jobs["deck"].notna().all()
    assert {"expected.csv", "qa_runs.csv"} <= {path.name for path, _ in runs.skipped}


@pytest.mark.parametrize(
    "text",
    [
        "Wed May  1 14:00:05 2024",
        "Wed May 01 14:00:05 CEST 2024",
        "Wed 01 May 2024 02:00:05 PM CEST",
        "MAY  1, 2024 14:00:05",
        "01-May-2024 14:00:05",
        "01-5月-2024 14:00:05",
        "2024-05-01 14:00:05",
        "2024/05/01 14:00:05",
        "5/1/2024 2:00:05 PM",
        "01.05.2024 14:00:05",
    ],
)
def test_a_time_is_read_in_each_locale(text):
    assert timestamp(text).isoformat() == "2024-05-01T14:00:05"


@pytest.mark.parametrize(
    "text", ["14:00:05", "2024 14:00:05", "Wed May 01 14:00:05 20", "01/05/2024 14:00:05"]
)
def test_a_time_that_is_partial_or_ambiguous_is_unknown(text):
    assert timestamp(text) is None


@pytest.mark.parametrize(("pool_mb", "memory"), [(1, 8e6), (7, None)])
def test_nastrans_buffer_pool_is_not_taken_for_its_need(tmp_path, pool_mb, memory):
    write(tmp_path, {"a.f04": f"{F04}  BUFFER POOL AREA (BPOOL4)  =  {pool_mb}  MB (4 BUFFERS)\n"})
    assert only_job(tmp_path)["used_memory_bytes"] == memory


@pytest.mark.parametrize(
    ("first", "last"),
    [
        ("Sun 30 Mar 2025 01:55:00 AM CET", "Sun 30 Mar 2025 03:05:00 AM CEST"),
        ("Sun Nov  2 01:55:00 EDT 2025", "Sun Nov  2 01:05:00 EST 2025"),
        ("25-Mar-25 11:55:00 PM", "26-Mar-25 12:05:00 AM"),
    ],
)
def test_a_run_over_a_night_or_a_change_of_the_clocks(tmp_path, first, last):
    write(tmp_path, {"a.log": f"Abaqus JOB a\n{first}\n{last}\nAbaqus JOB a COMPLETED\n"})
    assert only_job(tmp_path)["runtime_s"] == 600


@pytest.mark.parametrize(
    ("cause", "state"),
    [
        ("time reached", "completed"),
        ("due to mass increase", "failed"),
        ("due to sense switch: sw1.", "cancelled"),
    ],
)
def test_not_every_normal_termination_of_lsdyna_is_a_finished_run(tmp_path, cause, state):
    log = f" LS-DYNA\n *** termination {cause} ***\n N o r m a l    t e r m i n a t i o n\n"
    write(tmp_path, {"messag": log + " Elapsed time     600 seconds for 3 cycles\n"})
    job = only_job(tmp_path)
    assert (job["state"], job["censored"]) == (state, state == "cancelled")


def test_a_moved_include_is_found_in_any_case(tmp_path):
    deck = BDF.replace("GRID,2", "INCLUDE 'C:\\old\\DOOR.blk'")
    write(tmp_path, {"a.bdf": deck, "door.blk": "GRID,2\n", "a.f04": F04})
    assert only_job(tmp_path)["mesh_nodes"] == 2


@pytest.mark.parametrize(("then", "state"), [("", "cancelled"), (DAT, "completed")])
def test_a_data_check_alone_is_no_finished_run(tmp_path, then, state):
    dat = DAT.partition("THE")[0] + "ANALYSIS DATACHECK COMPLETE\n" + then
    write(tmp_path, {"a.dat": dat, "a.log": LOG + "Abaqus JOB a COMPLETED"})
    assert only_job(tmp_path)["state"] == state
