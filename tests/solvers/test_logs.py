"""What a run's logs say of it, with its deck or without."""

import os
import subprocess
from datetime import datetime
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hierrun.history import read_history
from hierrun.history.runs import is_run_tree, read_runs
from hierrun.solvers import read_deck
from hierrun.solvers.dates import start_and_span, timestamp
from hierrun.solvers.run_folder import find_log_sets
from tests.damage import damaged
from tests.needs import program
from tests.solvers.test_runs import DAT, ENGINE, F04, OUT, STARTER, only_job, write

NASTRAN_LOG = """MSC Nastran V2023.1 (Linux) Control File:
NPROC=64
MSC Nastran started Wed May  1 10:00:00 CEST 2024
 10:00:02 Finite element model generated 600 degrees of freedom.
 10:00:03 Solution of the system equations for normal modes started.
 10:02:05 NSEXIT: EXIT(0)
400.1user 2.0system 2:05.50elapsed 320%CPU (0avgtext+0avgdata 2048maxresident)k
 Consider using SMP = 32 ( The number of cores per socket )
"""
F06 = """1     MAY  1, 2024  MSC Nastran  1/ 5/23   PAGE     1
     Nastran now runs sooner with SMP=8.
0        N A S T R A N    E X E C U T I V E    C O N T R O L    E C H O
     SOL 111
     CEND
0                 C A S E    C O N T R O L    E C H O
        1        SUBCASE 1
        2          DISP = ALL
        3        SUBCASE 2
                  M O D E L   S U M M A R Y          BULK = 0
              ENTRY NAME        NUMBER OF ENTRIES
                   CHEXA                       40
                    GRID                      100
                    RBE2                        7
 ^^^ IFP OPERATIONS COMPLETE
"""
OLDER_F06 = """1   MAY  1, 2024  NX NASTRAN  1/ 5/23   PAGE     1
                  M O D E L   S U M M A R Y
              NUMBER OF GRID     POINTS   =      100
              NUMBER OF CQUAD4   ELEMENTS =       81
"""
DISK = """ +---- MAXIMUM DISK USAGE ----+
   (WORDS)   DAY_TIME   NAME   MODULE        (MB)   DAY_TIME   NAME   MODULE
   1000000   10:30:00   SEKRRS 10 DCMP      3.500   10:31:00   SEKRRS 10 DCMP
"""
SIZE = """  *Element, type=C3D8I
  *material, name=STEEL
  *plastic
     NUMBER OF ELEMENTS IS                      60
     NUMBER OF ELEMENTS DEFINED BY THE USER AND *TIE     40
     NUMBER OF NODES IS                        260
     NUMBER OF NODES DEFINED BY THE USER       100
     TOTAL NUMBER OF VARIABLES IN THE MODEL    820
"""
STEPS = """      S T E P       1     S T A T I C   A N A L Y S I S
     A SUGGESTED INITIAL TIME INCREMENT OF      0.100
     AND A TOTAL TIME PERIOD OF                  2.00
     LARGE DISPLACEMENT THEORY WILL BE USED
      S T E P       2     C A L C U L A T I O N   O F   E I G E N V A L U E S
     THE LANCZOS EIGENSOLVER IS USED FOR THIS ANALYSIS
     NUMBER OF EIGENVALUES                   12
     HIGHEST FREQUENCY OF INTEREST        250.00
   2 HOSTS x 2 MPI RANKS PER HOST x 4 THREADS PER RANK
"""
EXPLICIT = """Abaqus/Explicit 2024   DATE 01-May-2024  TIME 10:00:00
 STEP 1  ORIGIN 0.0000
        0  0.000E+00 0.000E+00  00:00:00 1.000E-06      5  0.0  0.0
     9000  2.000E-03 2.000E-03  00:01:00 1.000E-07      5  1.0  1.0
       WALLCLOCK TIME (SEC) =   61
  THE ANALYSIS HAS COMPLETED SUCCESSFULLY
"""
COUNTS = """ NUMNOD: NUMBER OF NODAL POINTS. . . .   100
 NUMELS: NUMBER OF 3D SOLID ELEMENTS . .   20
 NUMELC: NUMBER OF 3D SHELL ELEMENTS (4-NODES) . .   60
"""
PLAN = """ FINAL TIME . . . . . .   10.00000
   CYCLE    TIME      TIME-STEP  ELEMENT   ERROR  MAS.ERR
       0   0.000      0.1000E-02 NODE   1   0.0%
 TOTAL DISK SPACE USED .....:    3 MB
"""
CONSOLE = ENGINE.replace("\n", "\n ROOT: car   RESTART: 0001\n", 1)
GRIDS = """  Total # of Grids (Structural)  :  100
   CQUAD4   Elements   :       81
   Static Subcase Summary :
 MAXIMUM DISK SPACE USED   5 MB
"""


def abaqus_log(first, last, ending="Abaqus JOB a COMPLETED"):
    return f"Abaqus JOB a\nBegin Analysis\n{first}\nRun standard\n{last}\n{ending}\n"


FAILED_EARLIER = abaqus_log("01.05.2024 09:00:00", "01.05.2024 09:00:09", "exited with errors")
CASES = {
    "nastran .log": (
        {"a.log": NASTRAN_LOG},
        {"runtime_s": 125.5, "cpus": None, "analysis": "modal", "mesh_nodes": 100}
        | {"used_memory_bytes": None, "start_time": datetime.fromisoformat("2024-05-01T10:00Z")},
    ),
    "nastran .f06": (
        {"a.log": NASTRAN_LOG, "a.f06": F06},
        {"elements": 40, "dofs": 300, "quadratic_share": None, "cpus": None}
        | {"analysis": "frequency_response", "load_cases": 2, "output_requests": 1},
    ),
    "two runs in one .log": (
        {"a.log": NASTRAN_LOG + NASTRAN_LOG.partition(" 10:02:05")[0]},
        {"state": None, "runtime_s": None},
    ),
    "older .f06": ({"a.f04": F04, "a.f06": OLDER_F06}, {"elements": 81, "dofs": 600}),
    "nastran .f04": ({"a.f04": F04 + DISK}, {"analysis": "static", "used_disk_bytes": 3.5 * 2**20}),
    "nastran cores": ({"a.log": NASTRAN_LOG + "Cmd Line: nast a.bdf smp=4 dmp=2"}, {"cpus": 8}),
    "abaqus": (
        {"a.dat": DAT + SIZE, "a.msg": STEPS},
        {"mesh_nodes": 100, "elements": 40, "dofs": 300, "plasticity": 1, "cpus": 16}
        | {"analysis": "nonlinear_static+modal", "steps": 2, "increments": 20, "modes": 12}
        | {"max_frequency": 250, "eigensolver": "lanczos"},
    ),
    "steps that a failed run reached": (
        {"a.dat": DAT, "a.msg": STEPS + " THE ANALYSIS HAS NOT BEEN COMPLETED"},
        {"state": "failed", "steps": None, "increments": None},
    ),
    "planned cycles, not those taken": ({"a.sta": EXPLICIT}, {"estimated_cycles": 2000}),
    "an earlier attempt's .log": (
        {"a.dat": DAT, "a.log": FAILED_EARLIER},
        {"state": "completed", "runtime_s": 320},
    ),
    "two attempts in one .log": (
        {"a.log": FAILED_EARLIER + abaqus_log("01.05.2024 10:00:00", "01.05.2024 10:01:00")},
        {"state": "completed", "runtime_s": 60},
    ),
    "the banner tells day from month": (
        {"a.dat": DAT, "a.log": abaqus_log("01/05/2024 09:59:00 AM", "01/05/2024 01:00:00 PM")},
        {"runtime_s": 10_860, "start_time": datetime.fromisoformat("2024-05-01T09:59Z")},
    ),
    "radioss": (
        {"a_0000.out": STARTER + COUNTS, "a_0001.out": ENGINE + PLAN},
        {"elements": 80, "solid_share": 0.25, "estimated_cycles": 10_000}
        | {"used_disk_bytes": 3 * 2**20},
    ),
    "radioss console": ({"run.log": CONSOLE}, {"name": "car", "runtime_s": 100}),
    "a copy of its console": ({"run.log": CONSOLE, "car_0001.out": ENGINE}, {"runtime_s": 100}),
    "optistruct": (
        {"a.out": OUT + GRIDS},
        {"elements": 81, "dofs": 600, "analysis": "static", "used_disk_bytes": 5 * 2**20},
    ),
    "a scheduler's output alone": ({"slurm-7.out": OUT}, {"job_id": "7", "runtime_s": 93_605}),
}


@pytest.mark.parametrize("case", CASES)
def test_a_run_without_its_deck(tmp_path, case):
    files, expected = CASES[case]
    write(tmp_path, files)
    job = only_job(tmp_path)
    assert {name: job.get(name) for name in expected} == expected


@given(
    st.sampled_from(list(CASES)),
    st.lists(st.tuples(st.integers(0, 999), st.sampled_from(["", "9" * 400, "0", ":", ".", "²"]))),
)
def test_damaged_logs(tmp_path_factory, case, changes):
    folder = tmp_path_factory.mktemp("run")
    for name, text in CASES[case][0].items():
        write(folder, {name: damaged(text, changes, r"\w+|\s+|.")})
    assert read_runs(folder).jobs["runtime_s"].dropna().between(0, 1e10).all()


@pytest.mark.parametrize(
    ("message", "state"),
    [
        (" **ERROR : NODAL TIME STEP LESS OR EQUAL DTMIN", "failed"),
        (" ** RUN KILLED: ENERGY ERROR LIMIT REACHED\n USER BREAK", "failed"),
        (" ** RUN STOPPED: TOTAL MASS ERROR LIMIT REACHED\n USER BREAK", "failed"),
        (" ** RUN STOPPED: SENSOR 3 IS ACTIVATED\n USER BREAK", "completed"),
        (" USER BREAK", "cancelled"),
    ],
)
def test_a_controlled_stop_of_radioss(tmp_path, message, state):
    write(tmp_path, {"a_0001.out": ENGINE + message})
    assert only_job(tmp_path)["state"] == state


@pytest.mark.parametrize(
    ("first", "last"),
    [
        ("24/05/2024 23:58:00", "25/05/2024 00:02:00"),
        ("5/24/24 11:58:00 PM", "5/25/24 12:02:00 AM"),
        ("24/05/2024 11:58:00 p. m.", "25/05/2024 12:02:00 a. m."),
        ("24.5.2024 23.58.00", "25.5.2024 0.02.00"),
        ("24-5-2024 23:58:00", "25-5-2024 00:02:00"),
        ("2024-05-24 오후 11:58:00", "2024-05-25 오전 12:02:00"),
        ("2024年05月24日 星期五 23时58分00秒", "2024年05月25日 星期六 00时02分00秒"),
        ("Fr 24 Mai 2024 23:58:00 CEST", "Sa 25 Mai 2024 00:02:00 CEST"),
        ("ven 24 mag 2024, 23:58:00 +02", "sab 25 mag 2024, 00:02:00 +02"),
    ],
)
def test_a_log_that_crosses_midnight_in_each_locale(tmp_path, first, last):
    write(tmp_path, {"a.log": abaqus_log(first, last)})
    job = only_job(tmp_path)
    assert (job["runtime_s"], job["start_time"].isoformat()) == (240, "2024-05-24T23:58:00+00:00")


def test_a_span_can_be_known_when_the_date_is_not():
    assert start_and_span(["01/05/2024 23:58:00", "02/05/2024 00:02:00"]) == (None, 240)
    assert start_and_span(["Ср 01 мая 2024 10:00:00", "Ср 01 мая 2024 10:04:00"]) == (None, 240)  # noqa: RUF001


def test_tuesday_is_not_march():
    assert timestamp("mar. 02 avril 2024 10:00:00") == datetime(2024, 4, 2, 10)


@pytest.mark.parametrize(
    ("files", "warning"),
    [
        ({"a.dat": DAT, "a.log": abaqus_log("1 мая 2024 23:00:00", "2 мая 2024 1:00:00")}, "times"),
        ({"a.dat": DAT, "a.msg": STEPS.replace(" 1  ", " 3  ")}, "restart"),
        ({"a.f04": F04, "a.f06": F06.replace("SOL 111", "RESTART")}, "restart"),
        ({"a_0002.out": ENGINE}, "earlier engine run"),
    ],
)
def test_a_runtime_that_may_be_partial_is_reported(tmp_path, files, warning):
    write(tmp_path, files)
    assert any(warning in line for line in read_runs(tmp_path).warnings)


def plate(nodes, elements):
    cards = "GRID,1\n" * nodes + "CQUAD4,1\n" * elements
    return f"SOL 103\nCEND\nBEGIN BULK\n{cards}ENDDATA\n"


@pytest.mark.parametrize(
    ("name", "deck", "later_s", "expected", "warning"),
    [
        ("a.bdf", plate(101, 81), 0, (101, "modal"), ""),
        ("other.bdf", plate(101, 81), 0, (101, "modal"), ""),
        ("other.bdf", plate(400, 361), 0, (100, "static"), "no deck"),
        ("a.bdf", plate(400, 361), 0, (100, "static"), "361 elements, and the log 81"),
        ("a.bdf", plate(101, 81), 86_400, (100, "static"), "saved after the run"),
    ],
    ids=["as run", "renamed", "another", "remeshed", "edited"],
)
def test_a_deck_is_checked_against_its_logs(tmp_path, name, deck, later_s, expected, warning):
    write(tmp_path, {name: deck, "a.f04": F04, "a.f06": OLDER_F06})
    saved = (tmp_path / name).stat().st_mtime + later_s
    os.utime(tmp_path / name, (saved, saved))
    runs = read_runs(tmp_path)
    assert (runs.jobs["mesh_nodes"][0], runs.jobs["analysis"][0]) == expected
    assert warning in "".join(runs.warnings) if warning else not runs.warnings


def test_the_numbered_logs_of_an_earlier_run_are_reported(tmp_path):
    write(tmp_path, {"a.f04": F04, "a.f04.1": F04})
    assert [path.name for path, _ in read_runs(tmp_path).skipped] == ["a.f04.1"]


def test_a_log_says_nothing_of_the_wait(tmp_path):
    write(tmp_path, {"a.f04": F04})
    assert read_history([tmp_path]).jobs["wait_s"].isna().tolist() == [True]


def test_one_log_stands_for_its_own_run(tmp_path):
    write(tmp_path, {"a.log": NASTRAN_LOG, "a.f06": F06, "b.log": NASTRAN_LOG, "c.log": "hello"})
    assert len(read_runs(tmp_path).jobs) == 2
    assert is_run_tree(tmp_path / "a.log")
    assert not is_run_tree(tmp_path / "c.log")
    job = only_job(tmp_path / "a.log")
    assert (job["name"], job["elements"]) == ("a", 40)


TETRAHEDRON = """*NODE
1,0,0,0
2,1,0,0
3,0,1,0
4,0,0,1
*ELEMENT,TYPE=C3D4,ELSET=E
1,1,2,3,4
*MATERIAL,NAME=S
*ELASTIC
210000,.3
*SOLID SECTION,ELSET=E,MATERIAL=S
*BOUNDARY
1,1,3
2,1,3
3,1,3
*STEP,NLGEOM
*STATIC
*CLOAD
4,3,1
*END STEP
"""


@pytest.mark.parametrize(("material", "state"), [("S", "completed"), ("NONE", "failed")])
def test_a_real_run_of_calculix(tmp_path, material, state):
    ccx = program("ccx")
    write(tmp_path, {"a.inp": TETRAHEDRON.replace("MATERIAL=S", f"MATERIAL={material}")})
    with (tmp_path / "ccx.out").open("w") as console:
        subprocess.run([ccx, "a"], cwd=tmp_path, stdout=console, check=False)
    deck = read_deck(tmp_path / "a.inp").parameters
    (tmp_path / "a.inp").unlink()
    job = only_job(tmp_path)
    assert (job["solver"], job["application"], job["state"]) == ("abaqus", "calculix", state)
    assert (job["runtime_s"] is not None) == (state == "completed")
    assert all(job[name] == deck[name] for name in ("mesh_nodes", "elements"))
    assert state == "failed" or job["analysis"] == deck["analysis"]


@pytest.mark.parametrize("solver", ["nastran", "abaqus", "optistruct"])
def test_real_decks_and_logs_are_on_one_scale(public_data, solver):
    compared = 0
    for folder, _, names in os.walk(public_data / "runs" / solver):
        files = [Path(folder, name) for name in names]
        for logs in find_log_sets(files):
            if path := logs.deck_among(files):
                read, logged = read_deck(path).parameters, logs.outcome().parameters
                for name in ("mesh_nodes", "elements", "analysis", "steps"):
                    if read.get(name) and logged.get(name):
                        assert read[name] == logged[name], (path, name)
                        compared += 1
    assert compared >= 3
