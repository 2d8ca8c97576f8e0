"""What holds for both readers: damaged input, real runs, and the jobs that are theirs."""

import json
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hierrun.errors import InputError
from hierrun.jobs.recognise import solver_in, solver_of_deck
from hierrun.solvers import read_deck
from hierrun.solvers.registry import solvers
from hierrun.solvers.run_folder import find_log_sets
from tests.damage import damaged
from tests.solvers import test_ansys as ansys
from tests.solvers import test_lsdyna as lsdyna
from tests.solvers.test_fuzz import SOLVERS, edits

TOKENS = r"[\w.]+| +|.|\n"
DECKS = {
    "explicit": {
        "a.k": lsdyna.deck(
            "*PARAMETER\nRt,9.\n*PARAMETER_EXPRESSION\nRs,t/90\n*CONTROL_TERMINATION\n&t,500\n",
            "*CONTROL_TIMESTEP\n,0.9,,,-&s\n*INCLUDE_PATH\n.\n*INCLUDE_TRANSFORM\nb\n9,9,9,9\n\n1,2,3\n",
        ),
        "b": lsdyna.STEEL + lsdyna.NODES + lsdyna.BRICK + "*ELEMENT_SOLID\n2,1\n1,2,4,5\n"
        "*ELEMENT_SHELL_BETA\n" + lsdyna.row(8, 3, 2, 1, 2, 3, 4) + "*PART_COMPOSITE\n\n2\n1,0.1\n",
    },
    "implicit": {
        "a.k": lsdyna.deck(
            lsdyna.CONTROL, "*CONTROL_IMPLICIT_GENERAL\n1,.5\n*CONTROL_IMPLICIT_BUCKLE\n3\n"
        )
    },
    "workbench": {"ds.dat": ansys.MESH + "/solu\nantype,4\ndeltim,.5\ntime,2\n" + ansys.SOLVE},
    "archive": {
        "a": "/PREP7\nn=3\ncdread,db,b\nantype,2\nmodopt,,n\nsolve\n",
        "b.cdb": ansys.ARCHIVE,
    },
}
LOGS = {"lsdyna": lsdyna.TOP + lsdyna.D3HSP + lsdyna.CYCLES + lsdyna.END, "ansys": ansys.LOG}


def assert_admitted(solver, parameters):
    json.dumps(parameters, allow_nan=False)
    for name, value in parameters.items():
        parameter = SOLVERS[solver].parameters[name]
        if parameter.is_numeric and value is not None:
            assert value >= parameter.min, name


@pytest.mark.parametrize("files", DECKS.values(), ids=DECKS)
@given(changes=edits)
def test_damaged_decks(write, tmp_path, files, changes):
    path = write({name: damaged(text, changes, TOKENS) for name, text in files.items()})
    try:
        deck = read_deck(path, confined_to=tmp_path)
    except InputError:
        assert changes
        return
    json.dumps(deck.warnings, ensure_ascii=False).encode()
    assert_admitted(deck.solver, deck.parameters)


@pytest.mark.parametrize("solver", LOGS)
@given(changes=edits, length=st.integers(0, 3000))
def test_damaged_and_half_written_logs(solver, changes, length):
    outcome = solvers()[solver].read_logs({".out": damaged(LOGS[solver], changes, TOKENS)[:length]})
    assert outcome.state or outcome.runtime_s is None
    assert all(0 < (n or 1) < math.inf for n in (outcome.cpus, outcome.memory_bytes))
    assert_admitted(solver, outcome.parameters)


@pytest.mark.parametrize(
    ("field", "text", "solver"),
    [
        ("command", "mpiexec /ansys_inc/v231/ansys/bin/lsdyna_sp_mpp.e i=a.k", "lsdyna"),
        ("command", "mpirun ls-dyna_mpp_s_R13_1_0_x64_centos78 i=a.k", "lsdyna"),
        ("command", "srun mppdyna_d i=a.k", "lsdyna"),
        ("command", "mpp971 i=a.k", "lsdyna"),
        ("command", "ansys231 -b -i ds.dat", "ansys"),
        ("command", "/apps/v242/ansys/bin/mapdl -dis -b", "ansys"),
        ("command", "/apps/ansys/v231/CFX/bin/cfx5solve -def a.def", None),
        ("command", "python dynamics.py", None),
        ("application", "LS-DYNA", "lsdyna"),
        ("application", "ansys-lsdyna", "lsdyna"),
        ("application", "ANSYS", "ansys"),
        ("application", "Ansys Mechanical 2023 R1", "ansys"),
        ("application", "module load intel ansys/2023R1", None),
        ("application", "ANSYS Fluent", "fluent"),
        ("application", "ANSYS CFX", None),
        ("licence", "mppdyna:32", "lsdyna"),
        ("licence", "anshpc:28", None),
        ("name", "dynamic_case", None),
    ],
)
def test_their_jobs_are_recognised(field, text, solver):
    assert solver_in(field, text, SOLVERS) == solver


def test_shared_suffixes_stay_with_their_first_solver():
    found = [solver_of_deck(name, SOLVERS) for name in ("a.dat", "a.inp", "a.k", "a.cdb")]
    assert found == ["nastran", "abaqus", "lsdyna", "ansys"]


@pytest.mark.parametrize(
    ("solver", "log", "least"), [("lsdyna", "d3hsp", 4), ("ansys", "solve.out", 6)]
)
def test_real_decks_count_as_their_logs_do(public_data, solver, log, least):
    compared = 0
    for path in (public_data / "runs" / solver).rglob(log):
        files = sorted(filter(lambda file: file.is_file(), path.parent.iterdir()))
        logs = find_log_sets(files)[0]
        outcome = logs.outcome()
        if deck := logs.deck_among(files, outcome.deck_name):
            found = read_deck(deck).parameters
            for name in ("mesh_nodes", "elements"):
                assert found[name] == outcome.parameters[name], (deck, name)
            compared += 1
    assert compared >= least
