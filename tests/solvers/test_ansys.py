"""Ansys Mechanical decks and logs."""

from datetime import datetime

import pytest

from hierrun.errors import InputError
from hierrun.history.runs import read_runs
from hierrun.solvers import limits, read_deck
from hierrun.solvers.ansys.log import read_logs


def rows(*numbers, per_line=19):
    starts = range(0, len(numbers), per_line)
    return "".join("".join(f"{n:9}" for n in numbers[s : s + per_line]) + "\n" for s in starts)


def solid(kind, nodes):
    return rows(1, kind, 1, 1, 0, 0, 0, 0, nodes, 0, 1, *range(1, nodes + 1))


NODES = "nblock,3,,99\n(1i9,3e20.9e3)\n" + "".join(map(rows, range(1, 21))) + "-1\n"
MESH = (
    f"/batch\n/prep7\n{NODES}et,1,186\neblock,19,solid,,3\n(19i9)\n{solid(1, 20) * 3}-1\n"
    f"*set,cid,3\net,cid,174 ! contact\neblock,10,,,1\n(15i9)\n{rows(4, 3, 3, 3, 0, 1, 2, 3)}-1\n"
    f"CMBLOCK,FIXED,NODE,2\n(8i10)\n{rows(1, 2)}"
)
SOLVE = "*if,ANSINTER_,ne,0,then\n/eof\n*endif\nsolve\n"
ARCHIVE = (
    "/COM,ANSYS RELEASE 2023 $ N,1\n/PREP7\nETBLOCK,2,2\n(2i9,19a9)\n"
    f"{rows(1, 187)}{rows(2, 181)}{rows(-1)}{NODES.removesuffix('-1' + chr(10))}N,R5.3,LOC,  -1,\n"
    f"EBLOCK,19,SOLID,9,4\n(19i9)\n{solid(1, 10)}{solid(2, 4) * 2}{solid(1, 10)}{rows(-1)}"
)


def test_a_workbench_deck(check):
    text = f"{MESH}/solu\nantype,0\neqsl,pcg,1e-8\nnsub,4,10,1\n{SOLVE}"
    size = {"mesh_nodes": 20, "elements": 4, "dofs": 60, "solid_share": 0.75, "contacts": 1}
    solution = {"analysis": "static", "steps": 1, "increments": 4, "equation_solver": "pcg"}
    assert not check(text, solver="ansys", plasticity=False, **size, **solution).warnings


@pytest.mark.parametrize("read", ["cdread,db,mesh", "/INPUT,'mesh','cdb'", "/inp,mesh.cdb"])
def test_a_script_reads_an_archive(check, read):
    files = {"run.inp": f"/PREP7\n{read}\n/SOLU $ SOLVE\n/EOF\nSOLVE\n", "mesh.cdb": ARCHIVE}
    check(files, mesh_nodes=20, elements=4, solid_share=0.5, quadratic_share=0.5, steps=1)


def test_compact_blocks_and_single_elements(check):
    compact = f"eblock,11,COMPACT,,2\n(11i9)\n{rows(*range(1, 22), per_line=11) * 2}-1\n"
    single = "ET,3,BEAM188\nTYPE,3\nN,21,0,0,1\nE,1,21\nen,9,2,21\n"
    text = f"/prep7\n{NODES}et,2,SOLID186\nMAT,2 $ TYPE,2\n{compact}{single}"
    check(text, mesh_nodes=21, elements=4, solid_share=0.5)


@pytest.mark.parametrize(
    ("commands", "expected"),
    [
        ("nlgeom,on\ntb,plas,1\nsolve", {"analysis": "nonlinear_static", "plasticity": True}),
        (
            "solve\nantype,modal\nn=6\nmodopt,lanb,2*n\nsolve",
            {"analysis": "static+modal", "modes": 12},
        ),
        ("antype,2\nmodopt,lanb,99,0,2000\nsolve", {"modes": 99, "max_frequency": 2000}),
        ("antype,harm\nnsubst,50\nsolve", {"frequencies": 50, "increments": None}),
        ("antype,4\ndeltim,.5\ntime,2\nsolve\ntime,5\nsolve", {"steps": 2, "increments": 10}),
        ("et,1,279\nsolve", {"analysis": "heat_transfer", "dofs": 20}),
        ("*do,i,1,9\nsolve\n*enddo", {"analysis": "static", "steps": None, "elements": 4}),
        ("solve\nfinish\nsolve", {"steps": 1}),
    ],
)
def test_what_is_solved(check, commands, expected):
    check(f"{MESH}/solu\n{commands}\n", **expected)


@pytest.mark.parametrize(
    ("commands", "warning"),
    [
        ("vmesh,all", "VMESH"),
        ("resume,model,db", "binary database"),
        ("/decrypt,password", "encrypted"),
        ("antype,static,restart", "restart"),
        ("cdread,db,gone,cdb", "gone.cdb"),
    ],
)
def test_a_mesh_out_of_sight_is_reported(check, commands, warning):
    found = check(f"{MESH}{commands}\nsolve\n", analysis="static", elements=None, dofs=None)
    assert warning in found.warnings[0]


@pytest.mark.parametrize(("mesh", "nodes"), [(MESH, 20), ("/prep7\nn,1\n", None)])
def test_a_loop_hides_the_size_only_if_it_is_the_mesh(check, mesh, nodes):
    assert "loop" in check(f"{mesh}*do,i,2,9\nn,i\n*enddo\n", mesh_nodes=nodes).warnings[0]


@pytest.mark.parametrize(
    ("limit", "text", "message"),
    [
        ("MAX_INCLUDE_DEPTH", "/input,ds,dat\n", "Include loop"),
        ("MAX_INCLUDES", "/input,b\n" * 3, "includes, the limit"),
        ("MAX_DEFINITIONS", "solve\n" * 3, "load steps, the limit"),
        ("MAX_DEFINITIONS", "a=1\nb=2\nc=3\n", "parameters, the limit"),
        ("MAX_DEFINITIONS", "et,1,1\net,2,1\net,3,1\n", "element types, the limit"),
    ],
)
def test_the_limits_hold(write, monkeypatch, limit, text, message):
    monkeypatch.setattr(limits, limit, 2)
    with pytest.raises(InputError, match=message):
        read_deck(write({"ds.dat": "/batch\n" + text}))


TOP = """
 |   W E L C O M E   T O   T H E   A N S Y S (R)  P R O G R A M     |
       TOTAL OF     4 CORES REQUESTED
  INPUT FILE NAME              = C:\\Scratch\\dummy.dat
 CURRENT JOBNAME=file0  09:30:00  APR 03, 2024 CP=      0.406
 /INPUT FILE= ds.dat  LINE=       0
 --- Number of total nodes = 20
 --- Number of total elements = 4
 ******************* SOLVE FOR LS 1 OF 1 ****************
   ANALYSIS TYPE . . . . . . . . . . . . . . . . .STATIC (STEADY-STATE)
   EQUATION SOLVER OPTION. . . . . . . . . . . . .SPARSE
   *** ELEMENT MATRIX FORMULATION TIMES
  TYPE    NUMBER   ENAME      TOTAL CP  AVE CP

     1         3  SOLID186      0.000   0.000000
     3         1  CONTA174      0.000   0.000000
  Number of equations =          54,    Maximum wavefront =     60
"""
END = """ NUMBER OF ERROR   MESSAGES ENCOUNTERED=          0
Elapsed time spent computing solution             :        0.7 seconds
Sum of disk space used on all processes           :        1.5 GB
Sum of memory used on all processes               :      119.0 MB
 |        Elapsed Time (sec) =         42.000       Date  =  04/03/2024      |
"""
LOG = TOP + END


def test_a_log_gives_the_outcome():
    found = read_logs({".out": LOG})
    assert (found.state, found.runtime_s, found.cpus) == ("completed", 42, 4)
    assert (found.memory_bytes, found.disk_bytes) == (119 * 2**20, 1.5 * 2**30)
    assert (found.started, found.deck_name) == (datetime(2024, 4, 3, 9, 30), "ds.dat")


def test_a_log_gives_the_size_on_the_scale_of_the_deck(check):
    logged = read_logs({".out": LOG}).parameters
    assert logged["dofs"] == 60
    check(f"{MESH}/solu\neqslv,sparse\n{SOLVE}", **logged)


@pytest.mark.parametrize(
    ("text", "state", "runtime_s", "notes"),
    [
        (TOP, None, None, 0),
        (LOG.replace("=          0", "=          2"), "failed", 42, 0),
        (LOG + TOP, None, None, 1),
        (TOP + "  THIS WILL BE A RESTART\n" + END, "completed", 42, 1),
    ],
)
def test_logs_that_are_not_of_one_whole_run(text, state, runtime_s, notes):
    found = read_logs({".out": text})
    assert (found.state, found.runtime_s, len(found.notes)) == (state, runtime_s, notes)


def test_a_run_folder_is_one_job(write, tmp_path):
    write({"a/solve.out": LOG, "a/file1.out": TOP, "a/ds.dat": MESH + SOLVE})
    jobs = read_runs(tmp_path).jobs
    assert jobs[["solver", "deck", "increments"]].to_numpy().tolist() == [["ansys", "ds.dat", 1]]
