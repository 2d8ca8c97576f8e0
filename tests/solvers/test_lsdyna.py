"""LS-DYNA decks and logs."""

from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hierrun.errors import InputError
from hierrun.history.runs import read_runs
from hierrun.solvers import find_main_deck, limits, read_deck
from hierrun.solvers.lsdyna.cards import Format
from hierrun.solvers.lsdyna.columns import Columns
from hierrun.solvers.lsdyna.log import read_logs

CUBE = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0), (0, 0, 1), (1, 0, 1), (1, 1, 1), (0, 1, 1)]
# Sound travels at 10 in this material, so it crosses the cube in 0.1.
STEEL = "*PART\ncube, all of it\n1,1,1\n*MAT_ELASTIC\n1,1.,100.,0.\n"
CONTROL = "*CONTROL_TERMINATION\n9.\n"
NODES = "*NODE\n" + "".join(f"{n},{x},{y},{z}\n" for n, (x, y, z) in enumerate(CUBE, 1))
FLUID = "*PART\n\n1,1,2,2\n*MAT_NULL\n2,1.\n"
BRICK = "*ELEMENT_SOLID\n1,1,1,2,3,4,5,6,7,8\n"


def deck(*pieces):
    return "*KEYWORD\n" + "".join(pieces) + "*END\n"


def row(width, *fields):
    return "".join(f"{field:>{width}}" for field in fields) + "\n"


@pytest.mark.parametrize(
    ("top", "sign", "number", "coordinate", "field"),
    [
        ("", "", 8, 16, 10),
        (" 20m long=y", "", 20, 20, 20),
        ("", " +", 20, 20, 20),
        (" LONG=Y", "-", 8, 16, 10),
        (" I10=Y", "", 10, 16, 10),
        ("", " %", 10, 16, 10),
    ],
)
@pytest.mark.parametrize("lines", [1, 2])
def test_every_format_reads_alike(check, top, sign, number, coordinate, field, lines):
    nodes = (row(number, n)[:-1] + row(coordinate, *map(float, at)) for n, at in enumerate(CUBE, 1))
    head = row(number, 1, 1)
    text = (
        f"*KEYWORD{top}\n*node{sign}\n$ a comment\n{''.join(nodes)}"
        f"*ELEMENT_SOLID{sign}\n{head if lines == 2 else head[:-1]}{row(number, *range(1, 9))}"
        f"*PART{sign}\n\n{row(field, 1, 1, 7)}*MAT_024_TITLE{sign}\nsteel\n{row(field, 7, 1, 100)}"
        f"*CONTROL_TERMINATION{sign}\n{row(field, 9.0)}*END\n*NODE\n9\n"
    )
    expected = {"mesh_nodes": 8, "elements": 1, "solid_share": 1, "estimated_cycles": 100}
    assert not check(text, solver="lsdyna", analysis="explicit", **expected).warnings


@pytest.mark.parametrize(
    ("block", "count"),
    [
        ("*ELEMENT_SHELL_THICKNESS\n" + (row(8, 1, 1, 1, 2, 3, 4) + row(16, *[1.5] * 4)) * 2, 2),
        ("*ELEMENT_SHELL_THICKNESS\n" + (row(8, 1, 1, 1, 2, 3, 4) + row(16, *[2] * 4)) * 2, 2),
        ("*ELEMENT_SHELL_THICKNESS\n1,1,1,2,3,4\n2,2,2,2\n2,1,1,2,3\n1,2,3,4,45\n", 2),
        ("*ELEMENT_SHELL_THICKNESS_MCID_OFFSET\n" + "1,1,1,2,3,4\n2,2,2,2,7\n\n" * 3, 3),
        ("*ELEMENT_SHELL_THICKNESS\n" + "1,1,1,2,3,4,5,6,7,8\n2,2,2,2\n2,2,2,2\n" * 2, 2),
        ("*ELEMENT_SHELL_COMPOSITE\n" + "1,1,1,2,3,4\n1,1,45,,1,1,90\n1,1,0\n" * 2, 2),
        ("*ELEMENT_BEAM_THICKNESS_OFFSET\n" + "1,1,1,2\n4,4,2,2\n1,1,1,1,1,1\n" * 2, 2),
        ("*ELEMENT_SHELL_BETA\n1,1,1,2,3,4\n\n2,1,1,2,3,4\n0.,0.,0.,0.,45.\n", 2),
        ("*ELEMENT_BEAM_ORIENTATION\n1,1,1,2\n0,0,1\n", 1),
        ("*ELEMENT_SOLID_ORTHO\n1,1\n1,2,3,4,5,6,7,8\n1.,0.,0.\n0.,1.,0.\n", 1),
        ("*ELEMENT_SOLID_H20\n1,1\n1,2,3,4,5,6,7,8,1,2\n1,2,3,4,5,6,7,8,1,2\n", 1),
        ("*ELEMENT_SPH\n1,1,0.5\n*ELEMENT_DISCRETE\n1,1,1,2\n*ELEMENT_SEATBELT\n1,1,1,2\n", 3),
        ("*ELEMENT_MASS\n1,1,2.\n*ELEMENT_SEATBELT_SLIPRING\n1,1,1,2\n*ELEMENT_SOLID\n", 0),
    ],
)
def test_an_element_counts_once_whatever_its_options(check, block, count):
    check(deck(NODES, block), elements=count, mesh_nodes=8, analysis=None)


@pytest.mark.parametrize(
    ("pieces", "cycles"),
    [
        ([BRICK, "*CONTROL_TIMESTEP\n,0.45\n"], 200),
        ([BRICK, "*CONTROL_TIMESTEP\n,,,,-0.5\n"], 20),
        ([BRICK, "*CONTROL_TIMESTEP\n,,,,-0.01\n"], 100),
        ([BRICK, "*CONTROL_TIMESTEP\n,,,,0.01\n"], 1000),
        ([BRICK, "*CONTROL_TERMINATION\n9.,30\n"], 30),
        ([BRICK, "*MAT_ELASTIC\n1,1.,100.,0.3\n"], 117),
        ([BRICK, "*MAT_ELASTIC\n1,1.0-2,1.0+2\n"], 1000),
        ([BRICK, FLUID, "*EOS_GRUNEISEN\n2,20.\n"], 200),
        ([BRICK, FLUID, "*EOS_LINEAR_POLYNOMIAL\n2,,,,,0.4,0.4\n1000.\n"], 237),
        (["*ELEMENT_SOLID\n1,1,1,2,4,5,5,5,5,5\n"], 174),
        (["*ELEMENT_SHELL\n1,1,1,2,3,3\n"], 142),
        (["*ELEMENT_BEAM\n1,1,1,3\n"], 71),
    ],
)
def test_cycles_follow_mesh_material_and_mass_scaling(check, pieces, cycles):
    check(deck(CONTROL, STEEL, NODES, *pieces), estimated_cycles=cycles)


def test_the_cycles_of_a_flow_are_said_to_be_too_few(check):
    still = (CONTROL, NODES, BRICK, FLUID, "*EOS_GRUNEISEN\n2,20.\n")
    assert not check(deck(*still), estimated_cycles=200).warnings
    (warning,) = check(deck(*still, "*CONTROL_ALE\n0,1\n"), estimated_cycles=200).warnings
    assert "the flow shortens the step" in warning


@pytest.mark.parametrize(("law", "warnings"), [("RIGID", 0), ("NULL", 0), ("OGDEN_RUBBER", 1)])
def test_parts_that_set_no_step_are_left_out(check, law, warnings):
    sliver = (
        f"*NODE\n9,0.5,0.001\n*ELEMENT_SHELL\n2,2,1,2,9,9\n*MAT_{law}\nstiff,1.,1e9\n"
        "*PART_CONTACT\nunused\n3,1,1\n0.1\nsliver\n2,1,stiff\n0.1\n"
    )
    found = check(deck(CONTROL, STEEL, NODES, BRICK, sliver), elements=2, estimated_cycles=100)
    assert [law in warning for warning in found.warnings] == [True] * warnings


def test_parameters_and_expressions(check):
    parameters = (
        f"*PARAMETER\n{row(10, 'R    tEnd', 4.5, 'Rstep', 0.5)}*PARAMETER\nR step,99.\n"
        "*PARAMETER_EXPRESSION\nR     nine 11-\n           2\nrhalf,min(&step,TEND)/2\n"
    )
    controls = "*CONTROL_TERMINATION\n     &nine\n*CONTROL_TIMESTEP\n,<2*half>,,,-&step\n"
    check(deck(controls, parameters), simulated_time=9, estimated_cycles=36, mass_scaling=True)


def test_includes_have_lists_paths_offsets_and_units(check, tmp_path):
    main = deck(
        CONTROL,
        "*INCLUDE_PATH_RELATIVE\nlibrary\n*INCLUDE\n$ both\ncu +\nbe.k\ncontact.k\n",
        "*INCLUDE_TRANSFORM\ncube.k\n100,100,100,100\n\n1.,0.5,0.001\n",
    )
    files = {
        "main.k": main,
        "library/cube.k": deck(STEEL, NODES, BRICK),
        "contact.k": "*CONTACT_AUTOMATIC_SINGLE_SURFACE\n0\n",
    }
    assert not check(files, mesh_nodes=16, elements=2, contacts=1, estimated_cycles=200).warnings
    assert find_main_deck(tmp_path).name == "main.k"


def test_an_absurd_offset_is_left_out(check):
    main = deck(CONTROL, "*INCLUDE_TRANSFORM\nb\n1e308\n")
    check({"a.k": main, "b": STEEL + NODES + BRICK}, estimated_cycles=100)


@pytest.mark.parametrize(
    ("cards", "expected"),
    [
        ("", {"analysis": "nonlinear_static", "increments": 18, "estimated_cycles": None}),
        ("*CONTROL_IMPLICIT_SOLUTION\n1\n", {"analysis": "static"}),
        ("*CONTROL_IMPLICIT_DYNAMICS\n1\n", {"analysis": "transient"}),
        ("*CONTROL_IMPLICIT_EIGENVALUE\n20\n", {"analysis": "modal", "modes": 20}),
        ("*CONTROL_IMPLICIT_GENERAL\n0,0.5\n", {"analysis": "explicit", "increments": None}),
        ("*CONTROL_IMPLICIT_GENERAL\n2\n", {"analysis": "explicit+nonlinear_static"}),
    ],
)
def test_implicit_runs(check, cards, expected):
    check(deck(CONTROL, "*CONTROL_IMPLICIT_GENERAL\n1,0.5\n", cards), **expected)


def test_what_is_out_of_sight_is_reported(check, write):
    secret = "-----BEGIN PGP MESSAGE-----\n\nhQEMA0123\n-----END PGP MESSAGE-----\n"
    assert "encrypted" in check(deck(NODES, secret), mesh_nodes=8).warnings[0]
    assert "gone.k" in check(deck(NODES, "*INCLUDE\ngone.k\n"), mesh_nodes=None).warnings[0]
    assert "*END" in check("*KEYWORD\n" + NODES, mesh_nodes=8).warnings[0]
    with pytest.raises(InputError, match="is encrypted"):
        read_deck(write({"secret.k": secret}))


def test_an_upload_cannot_reach_outside_itself(write, tmp_path):
    main = deck(f"*INCLUDE_PATH\n..\n{tmp_path}\n*INCLUDE\nmesh.k\n../mesh.k\n")
    path = write({"upload/main.k": main, "mesh.k": NODES})
    assert read_deck(path).parameters["mesh_nodes"] == 16
    assert read_deck(path, confined_to=path.parent).parameters["mesh_nodes"] is None


@pytest.mark.parametrize(
    ("limit", "text", "message"),
    [
        ("MAX_INCLUDE_DEPTH", "*INCLUDE\na.k\n", "Include loop"),
        ("MAX_INCLUDES", "*INCLUDE\nb\nc\nd\n", "includes, the limit"),
        ("MAX_DEFINITIONS", "*PART\n\n1\n\n2\n\n3\n", "parts, the limit"),
        ("MAX_DEFINITIONS", "*MAT_1\n1\n*MAT_1\n2\n*MAT_1\n3\n", "materials, the limit"),
        ("MAX_DEFINITIONS", "*PARAMETER\nRa,1,Rb,2,Rc,3\n", "parameters, the limit"),
    ],
)
def test_the_limits_hold(write, monkeypatch, limit, text, message):
    monkeypatch.setattr(limits, limit, 2)
    with pytest.raises(InputError, match=message):
        read_deck(write({"a.k": deck(text)}))


@given(st.lists(st.lists(st.integers(0, 99_999_999), max_size=4), min_size=1), st.data())
def test_fixed_and_free_lines_may_be_mixed(rows, data):
    layouts = [lambda r: row(8, *r)[:-1], lambda r: ",".join(map(str, r))]
    lines = [data.draw(st.sampled_from(layouts))(each) for each in rows]
    assert Columns("\n".join(["", *lines]), Format.STANDARD).whole_numbers(3).tolist() == [
        [*each, 0, 0, 0][:3] for each in rows
    ]


TOP = """
      Date: 03/02/2024      Time: 10:00:00
     |  LS-DYNA, A Program for Nonlinear Dynamic         |
     |  Precision  : Single precision (I4R4)             |
 Input file: /work/cube.k
"""
CYCLES = """ initial kinetic energy = 0.0
       1 t 0.0000E+00 dt 1.10E-08 flush i/o buffers            03/02/24 10:00:01
      50 t 4.0000E+00 dt 9.00E-02 write d3plot file            03/02/24 10:00:30
"""
END = """ *** termination time reached ***
 Total allocated memory
          Minimum   1000K on processor     1
          Maximum   3000K on processor     0
          Average   2000K
 Problem time       =    9.0000E+00
 Problem cycle      =       140
 Elapsed time      75 seconds for     140 cycles using  4 MPP procs
 N o r m a l    t e r m i n a t i o n                          03/02/24 10:01:15
"""
D3HSP = """total # of *ELEMENT_SPH.............................      5
     number of nodal+scalar points..................       80
     number of solid elements.......................       10
     number of shell elements.......................       25
     termination time...............................  0.9000E+01
"""
LOG = TOP + CYCLES + END


def test_a_log_gives_the_outcome_and_what_the_deck_would_say():
    found = read_logs({"mes0000": LOG, "d3hsp": TOP + D3HSP})
    assert (found.state, found.runtime_s, found.cpus) == ("completed", 75, 4)
    assert (found.started, found.deck_name) == (datetime(2024, 3, 2, 10), "cube.k")
    assert (found.memory_bytes, found.cycles, found.notes) == (32e6, 140, ())
    names = ("mesh_nodes", "elements", "solid_share", "analysis", "estimated_cycles")
    assert [found.parameters[name] for name in names] == [80, 40, 0.25, "explicit", 100]


@pytest.mark.parametrize(
    ("logs", "state", "note"),
    [
        ({"messag": TOP + CYCLES}, None, ""),
        ({"messag": LOG.replace("N o r m a l ", "E r r o r")}, "failed", ""),
        ({"messag": TOP + CYCLES.split("\n", 2)[2] + END}, "completed", "restart"),
        ({".out": LOG + TOP.replace("10:00", "11:00") + CYCLES}, None, "another run"),
        ({"messag": LOG, "d3hsp": TOP.replace("10:00", "11:00")}, None, "another run"),
    ],
)
def test_logs_that_are_not_of_one_whole_run(logs, state, note):
    found = read_logs(logs)
    assert (found.state, found.runtime_s) == (state, 75 if state else None)
    assert [note in each for each in found.notes] == [True] * bool(note)


def test_a_run_is_one_job_however_many_logs_it_left(write, tmp_path):
    cube = deck(CONTROL, STEEL, NODES, BRICK)
    write({"a/messag": LOG, "a/mes0001": LOG, "a/lsdyna.7.out": LOG, "a/cube.k": cube})
    write({"b/d3hsp": TOP + D3HSP, "b/run.log": LOG})
    write({"c/one.messag": LOG, "c/two.messag": LOG.replace("10:00:00", "12:00:00")})
    jobs = read_runs(tmp_path).jobs
    assert jobs["runtime_s"].tolist() == [75] * 4
    assert jobs["elements"].fillna(0).tolist() == [1, 40, 0, 0]
