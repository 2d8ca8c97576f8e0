"""What decides the cost of a vibration or crash run, beyond the size of its mesh."""

import pytest

from hierrun.errors import InputError
from hierrun.solvers import read_deck


def nastran(executive="SOL 111", case="METHOD=1", bulk="EIGRL,1,0.,200."):
    return f"{executive}\nCEND\n{case}\nBEGIN BULK\n{bulk}\nGRID,1\nENDDATA\n"


def frequency_step(options, row):
    return f"*NODE\n1\n*STEP\n*FREQUENCY{options}\n{row}\n*END STEP\n"


@pytest.mark.parametrize(
    ("deck", "highest", "eigensolver"),
    [
        (nastran(), 200, "lanczos"),
        (nastran(bulk="EIGRL,1,,2.+3\nEIGRL,2,,9000."), 2000, "lanczos"),
        (nastran(bulk="EIGR,1,AHOU,0.,50."), 50, "ahou"),
        (nastran(bulk="EIGRL,1,,,10"), None, "lanczos"),
        (nastran("SOL 111\nDOMAINSOLVER ACMS (PARTOPT=DOF)"), 200, "acms"),
        (nastran(bulk="EIGRL,1,,200.\nPARAM,AMLS,YES"), 200, "amls"),
        (nastran(bulk="EIGRL,1,,200.\nPARAM,AMLS,NO"), 200, "lanczos"),
        (nastran(case="PARAM,AMSES,YES\nMETHOD=1"), 200, "amses"),
        (nastran(bulk="EIGRA,1,,300."), 300, "amses"),
        (nastran(case="METHOD(STRUCT)=1\nMETHOD(FLUID)=2"), 200, "lanczos"),
        (nastran("SOL 105"), None, None),
        (nastran("SOL 101"), None, None),
        (frequency_step(", EIGENSOLVER=AMS", ", , 800."), 800, "ams"),
        (frequency_step(", EIGENSOLVER=SUBSPACE", "10, 90."), 90, "subspace"),
        (frequency_step("", "10"), None, "lanczos"),
    ],
)
def test_the_range_of_modes_and_their_solver(check, deck, highest, eigensolver):
    check(deck, max_frequency=highest, eigensolver=eigensolver)


@pytest.mark.parametrize(
    ("executive", "case", "analysis"),
    [
        ("SOL 601,129", "", "nonlinear_transient"),
        ("SOL 601,106", "", "nonlinear_static"),
        ("SOL 601,153", "", "heat_transfer"),
        ("SOL 600,NLTRAN PATH=1", "", "nonlinear_transient"),
        ("SOL 700,129", "", "explicit"),
        ("SOL 402", "SUBCASE 1\nANALYSIS=DYNAMICS", "nonlinear_transient"),
        ("SOL 401", "SUBCASE 1\nANALYSIS=STATICS\nTSTEP=1", "nonlinear_static"),
    ],
)
def test_a_solution_that_stands_for_another(check, executive, case, analysis):
    check(nastran(executive, case), analysis=analysis)


@pytest.mark.parametrize("name", ["PARTS:a.blk", "PARTS:/old/a.blk", "$PARTS/a.blk", r"%P%\a.blk"])
def test_an_include_under_a_symbol_is_sought_beside_the_deck(check, name):
    deck = check({"top.bdf": nastran(bulk=f"INCLUDE '{name}'"), "a.blk": "GRID,2"}, mesh_nodes=2)
    assert "beside the deck" in deck.warnings[0]


@pytest.mark.parametrize(
    ("kind", "dofs"),
    [
        *{"T2D2": 2, "T2D3": 2, "B21": 3, "PIPE21": 3, "SAX1": 3, "MAX1": 2, "T3D2": 3}.items(),
        *{"B31": 6, "CPE4T": 3, "C3D8RT": 4, "C3D8P": 4, "DC2D4": 1, "CGAX4": 3}.items(),
    ],
)
def test_degrees_of_freedom_at_a_node(check, kind, dofs):
    check(f"*NODE\n1\n*ELEMENT, TYPE={kind}\n1,1,1,1,1,1,1,1,1\n", dofs=dofs)


@pytest.mark.parametrize(
    "text",
    [
        "*PART, NAME=A\n*NODE\n1,0",
        "*NODE\n1,0",
        "*NODE\n1,0\n*STEP\n*STATIC\n*END STEP\n*STEP\n*STA",
        "SOL 103\nCEND\nSUBCASE 1\nMETH",
        "title\nPART/1, GROUND\nPART/2, MA",
    ],
)
def test_a_deck_that_is_cut_short(check, text):
    assert any("cut short" in warning for warning in check(text).warnings)


def test_an_encrypted_deck_or_include(check, write):
    secret = "-----BEGIN PGP MESSAGE-----\n\nGRID9x\n-----END PGP MESSAGE-----\n"
    with pytest.raises(InputError, match="is encrypted"):
        read_deck(write({"b.bdf": secret}))
    deck = check({"a.bdf": nastran(bulk="INCLUDE 'b.bdf'")}, mesh_nodes=None)
    assert "b.bdf is encrypted" in deck.warnings[0]


# Two squares, of sides 1 and 0.01. Sound crosses the large one in 1 ms.
CORNERS = [(side * x, side * y) for side in (1, 0.01) for x, y in ((0, 0), (1, 0), (1, 1), (0, 1))]


def radioss(groups, sensor=0):
    nodes = "".join(f"{n:10}{x:20}{y:20}{0:20}\n" for n, (x, y) in enumerate(CORNERS, 1))
    return {
        "a_0000.rad": f"/NODE\n{nodes}/MAT/ELAST/1\nsteel\n1\n1e6\n/PART/1\nlarge\n1 1\n"
        "/PART/2\nsmall\n2 1\n/SHELL/1\n1 1 2 3 4\n/SHELL/2\n2 5 6 7 8\n"
        f"{groups}\n/RBODY/1\npunch\n9 {sensor} 0 0 0 1\n/END\n",
        "a_0001.rad": "/RUN/a/1\n0.9\n",
    }


@pytest.mark.parametrize(
    ("files", "cycles"),
    [
        (radioss("/GRNOD/PART/1\npart 1\n2"), 1000),
        (radioss("/GRNOD/PROP/1\n\n2"), 1000),
        (radioss("/GRNOD/NODE/1\n\n5 6\n7 8"), 1000),
        (radioss("/GRNOD/GENE/1\n\n5 8"), 1000),
        (radioss("/GRNOD/GRNOD/1\n\n1 2\n/GRNOD/GRSHEL/2\n\n3\n/GRSHEL/PART/3\n\n2"), 1000),
        (radioss("/GRNOD/NODE/1\n\n5 6 7"), 100_000),
        (radioss("/GRNOD/NODE/1\n\n5 6\n/GRNOD/NODE/2\n\n7 8\n/RBODY/2\n\n9 0 0 0 0 2"), 100_000),
        (radioss("/GRNOD/PART/1\n\n2", sensor=4), 100_000),
    ],
)
def test_radioss_elements_inside_one_rigid_body_set_no_step(check, files, cycles):
    assert not check(files, estimated_cycles=cycles).warnings


def test_a_rigid_body_that_is_not_followed_is_reported(check):
    assert "BOX" in check(radioss("/GRNOD/BOX/1\n\n2"), estimated_cycles=100_000).warnings[0]


@pytest.mark.parametrize(
    ("assembly", "cycles"),
    [
        ("", 100_000),
        ("*RIGID BODY, ELSET=I.SMALL", 1000),
        ("*ELSET, ELSET=R, INSTANCE=I, GENERATE\n2,2\n*RIGID BODY, ELSET=R", 1000),
        ("*ELSET, ELSET=SMALL, INSTANCE=I\n1\n*RIGID BODY, ELSET=SMALL", 100_000),
    ],
)
def test_abaqus_elements_of_a_rigid_body_set_no_step(check, assembly, cycles):
    nodes = "".join(f"{n},{x},{y}\n" for n, (x, y) in enumerate(CORNERS, 1))
    deck = (
        f"*PART, NAME=P\n*NODE\n{nodes}*ELEMENT, TYPE=S4R\n1,1,2,3,4\n"
        "*ELEMENT, TYPE=S4R, ELSET=SMALL\n2,5,6,7,8\n*END PART\n"
        f"*INSTANCE, NAME=I, PART=P\n*END INSTANCE\n{assembly}\n"
        "*MATERIAL, NAME=M\n*DENSITY\n1\n*ELASTIC\n1e6\n*STEP\n*DYNAMIC, EXPLICIT\n,0.9\n*END STEP"
    )
    check(deck, estimated_cycles=cycles)
