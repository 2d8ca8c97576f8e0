import pytest
from hypothesis import given
from hypothesis import strategies as st

from hierrun.errors import InputError
from hierrun.solvers import read_deck


def deck(bulk, control="", solution=101):
    return f"SOL {solution}\nCEND\n{control}\nBEGIN BULK\n{bulk}\nENDDATA\n"


def optistruct(bulk, control="SUBCASE 1\n LOAD=1"):
    return f"{control}\nBEGIN BULK\n{bulk}\nENDDATA\n"


def small(name, fields):
    rows = [fields[at : at + 8] for at in range(0, len(fields), 8)]
    heads = [name, *["+"] * len(rows)]
    return "\n".join(
        f"{h:8}" + "".join(f"{f:>8}" for f in r) for h, r in zip(heads, rows, strict=False)
    )


def large(name, fields):
    rows = ["".join(f"{f:>16}" for f in fields[at : at + 4]) for at in range(0, len(fields), 4)]
    return f"{name + '*':8}" + "\n*       ".join(rows)


def free(name, fields, comma=","):
    rows = [comma.join(map(str, fields[at : at + 8])) for at in range(0, len(fields), 8)]
    return name + comma + f"\n{comma}".join(rows)


LAYOUTS = [
    small,
    large,
    free,
    lambda name, fields: free(name, fields, "\t"),
    lambda name, fields: "  " + free(name.lower(), fields, ", "),
    lambda name, fields: small(name, fields).replace("\n", "\n$ GRID,1\n"),
]
# Name, nodes, whether it is a solid, and whether it is of second order.
SHAPES = [
    ("CQUAD4", 4, 0, 0),
    ("CTRIA6", 6, 0, 1),
    ("CTETRA", 4, 1, 0),
    ("CTETRA", 10, 1, 1),
    ("CHEXA", 8, 1, 0),
    ("CHEXA", 20, 1, 1),
    ("CPENTA", 6, 1, 0),
    ("CPENTA", 15, 1, 1),
]


@given(st.lists(st.tuples(st.sampled_from(SHAPES), st.sampled_from(LAYOUTS)), min_size=1))
def test_any_mix_of_field_formats_gives_the_same_mesh(check, cards):
    lines = [
        layout("GRID", [1, "", "0.", "0.", "0."]) + "\n" + layout(name, [7, 1, *range(1, n + 1)])
        for (name, n, *_), layout in cards
    ]
    check(
        deck("\n".join(lines)),
        mesh_nodes=len(cards),
        elements=len(cards),
        solid_share=round(sum(shape[2] for shape, _ in cards) / len(cards), 4),
        quadratic_share=round(sum(shape[3] for shape, _ in cards) / len(cards), 4),
    )


def test_cards_that_straddle_chunks_are_counted_once(check):
    block = (small("GRID", [1, "", 0, 0, 0]) + "\n" + small("CHEXA", range(1, 23)) + "\n") * 15_000
    check(deck(block).replace("\n", "\r\n"), mesh_nodes=15_000, elements=15_000, quadratic_share=1)


def test_rigid_elements_masses_and_lookalikes_are_not_counted(check):
    cards = "GRID,1\nGRIDB,2\nGRDSET\nRBE2,1\nCONM2,2\nPLOTEL,3\nCAERO1,4\nCORD2R,5\nCBUSH,6"
    check(deck(cards), mesh_nodes=1, elements=1)


def test_nothing_after_enddata_is_read(check):
    assert not check(deck("GRID,1") + "GRID,2\nINCLUDE 'gone'\n", mesh_nodes=1).warnings


def test_a_deck_without_enddata_may_be_cut_short(check):
    assert "ENDDATA" in check("BEGIN BULK\nGRID,1\n", mesh_nodes=1).warnings[0]


@pytest.mark.parametrize("text", ["BEGIN BULK\nGRID,1\nENDDATA", "$ mesh\nGRID,1"])
def test_bare_bulk_data_has_no_analysis(check, text):
    check(text, solver="nastran", elements=0, analysis=None, load_cases=None)


@pytest.mark.parametrize(
    ("lines", "nodes"),
    [("=,*1,==", 2), ("=,*(1),==\n=(8)", 10), ("=,*1\n=8", 10), ("=       5", 2), ("=(3),*1", 4)],
)
def test_replication(check, lines, nodes):
    check(deck(f"GRID,1,,0.,0.,0.\n{lines}\nCROD,1,1,1,2\n=,*1"), mesh_nodes=nodes, elements=2)


def test_replication_has_a_limit(write):
    with pytest.raises(InputError, match="replication of GRID generates over"):
        read_deck(write({"a.bdf": deck("GRID,1\n=,*1\n=(999999999)")}))


@pytest.mark.parametrize(
    ("solution", "control", "bulk", "expected"),
    [
        ("SESTATIC", "METHOD=1", "EIGRL,1,,,5", {"analysis": "static", "modes": None}),
        (103, "METHOD=2", "EIGRL,1,,,5\nEIGRL,2,,,12", {"analysis": "modal", "modes": 12}),
        (103, "METHOD=1", "EIGRL,1,0.,200.", {"modes": None}),
        (111, "FREQ=3", "FREQ1,3,0.,1.,99\nFREQ,3,5.5,6.5", {"frequencies": 102}),
        (111, "FREQ=3", "FREQ1,3,0.,1.,99\nFREQ4,3", {"frequencies": None}),
        (109, "TSTEP=4", "TSTEP,4,100,.1\n,,50,.2", {"analysis": "transient", "time_steps": 150}),
        (106, "NLPARM=1\nSUBCASE 1\nSUBCASE 2", "NLPARM,1,7", {"increments": 14, "load_cases": 2}),
        (400, "ANALYSIS=NLTRAN", "BCONECT,1\nBCONECT,2", {"analysis": "nonlinear_transient"}),
        (101, "DISP=ALL\nVECTOR=1\nSTRESS(PLOT)=ALL\nSPCF=NONE", "", {"output_requests": 2}),
        (101, "", "BCTSET,1,1,2\n,,3,4", {"contacts": 2}),
        (200, "", "DESVAR,1\nDOPTPRM,P1,1,DESMAX,9", {"max_design_iterations": 9}),
        (190, "", "", {"analysis": "sol_190"}),
    ],
)
def test_solution(check, solution, control, bulk, expected):
    check(deck(bulk, control, solution), solver="nastran", **expected)


def test_a_restart_has_its_mesh_elsewhere(check):
    check("RESTART VERSION=1\n" + deck("GRID,1"), mesh_nodes=None, analysis="static")


def test_the_content_tells_optistruct_from_nastran(check):
    check({"a.dat": optistruct("GRID,1")}, solver="optistruct", optimisation="none")
    check({"b.fem": "$ from OptiStruct\n" + deck("GRID,1")}, solver="nastran")
    check({"c.bdf": deck("GRID,1\nDTPL,1,PSHELL,1", solution=200)}, solver="optistruct")


@pytest.mark.parametrize(
    ("control", "analysis"),
    [
        ("SUBCASE 1\nLOAD=1\nSUBCASE 2\nSTATSUB(BUCKLING)=1\nMETHOD=1", "buckling"),
        ("SUBCASE 1\nLOAD=1\nSUBCASE 2\nMETHOD(STRUCTURE)=1", "static+modal"),
        ("SUBCASE 1\nMETHOD=1\nFREQUENCY=2\nDLOAD=3", "frequency_response"),
        ("SUBCASE 1\nNLPARM(LGDISP)=1\nLOAD=1", "nonlinear_static"),
        ("SUBCASE 1\nANALYSIS DTRAN\nTSTEP(TIME)=1", "transient"),
    ],
)
def test_optistruct_analysis_follows_from_the_subcases(check, control, analysis):
    check(optistruct("GRID,1", control), analysis=analysis)


MESH = "CQUAD4,1,1\nCQUAD4,2,1\nCTRIA3         3       2\nCQUAD4,4,3\n"


@pytest.mark.parametrize(
    ("cards", "kind", "variables"),
    [
        ("DTPL,1,PSHELL,1,2\n,MEMBSIZ,3", "topology", 3),
        ("DSIZE,1,PSHELL,3", "free_size", 1),
        ("DESVAR,1\nDESVAR,2\nDVPREL1,1", "size", 2),
        ("DESVAR,1\nDVGRID,1", "shape", 1),
        ("DTPG,1,PSHELL,1", "topography", None),
        ("DSHAPE,1,GRID", "free_shape", None),
        ("DTPL,1,SET,1", "topology", None),
        ("DTPL,1,PSHELL,1\nDESVAR,1\nDVPREL1,1", "topology+size", 3),
    ],
)
def test_optimisation(check, cards, kind, variables):
    text = optistruct(f"{MESH}{cards}\nDCONSTR,1\nDOPTPRM DESMAX  45      MINDIM  5.0")
    check(text, optimisation=kind, design_variables=variables, design_constraints=1)
    check(text, analysis="static", max_design_iterations=45)


def test_a_bare_analysis_line_switches_optimisation_off(check):
    text = optistruct(MESH + "DTPL,1,PSHELL,1", "ANALYSIS\nSUBCASE 1\nANALYSIS STATICS")
    check(text, optimisation="none", max_design_iterations=0, analysis="static")


@pytest.mark.parametrize(("rest", "warnings"), [("$ done", 0), ("GRID,2", 1), ("INCLUDE 'c'", 1)])
def test_enddata_in_an_include_ends_the_deck(check, rest, warnings):
    files = {"a": deck(f"INCLUDE 'b'\n{rest}"), "b": "GRID,1\nENDDATA"}
    assert len(check(files, mesh_nodes=1).warnings) == warnings
