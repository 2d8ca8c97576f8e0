import pytest

from hierrun.errors import InputError
from hierrun.solvers import read_deck

CUBE = """*NODE
1,0,0,0
2,10,0,0
3,10,10,0
4,0,10,0
5,0,0,2
6,10,0,2
7,10,10,2
8,0,10,2
*ELEMENT, TYPE=C3D8R, ELSET=ALL
1,1,2,3,4,5,6,7,8
"""
# Sound travels at 100, so it crosses the cube's height of 2 in 0.02, and the step is 0.018.
MATERIAL = "*SOLID SECTION, ELSET=ALL, MATERIAL=M\n*MATERIAL, NAME=M\n*ELASTIC\n2e4\n*DENSITY\n2\n"
EXPLICIT = "*STEP\n*DYNAMIC, EXPLICIT\n, 18.\n"
TWENTY = ",".join(map(str, range(1, 17))) + ",\n17,18,19,20,21"


@pytest.mark.parametrize(
    ("kind", "lines"),
    [
        ("C3D20R", f"{TWENTY}\n{TWENTY},"),
        ("C3D20", f"{TWENTY}\n{TWENTY}".replace(",\n", "\n** between\n\n")),
        ("C3D10", "1,1,2,3,4,5,6,7,\n8,9,10\n2,1,2,3,4,5,6,7,8,9,10,"),
        ("S4R", "1,1,2,3,4, \n2,1,2,3,4,"),
        ("B32", "1,1,2,\n3\n2,1,2,3,"),
        ("MASS", "1,1,\n2,2,"),
        ("GKPS4", "1,1,2,3,4,\n2,1,2,3,4,"),
        ("U7", f"{TWENTY}\n{TWENTY}"),
    ],
)
def test_a_comma_continues_only_an_element_that_lacks_nodes(check, kind, lines):
    check(f"*Element,\n type={kind}\n{lines}\n*Element Output\nS, E\n", elements=2)


def test_a_part_counts_once_for_each_instance(check):
    parts = f'*Part, name="A b"\n{CUBE}*End Part\n*Part, name=Spare\n{CUBE}*End Part\n'
    instances = "".join(f'*Instance, name=I{n}, part="a B"\n1,0,0\n*End Instance\n' for n in "123")
    text = f"{parts}*Assembly\n{instances}*Node\n1,0,0,0\n*End Assembly\n*Node Output\nU\n"
    check(text, mesh_nodes=25, elements=3, dofs=75, analysis=None, steps=None)


@pytest.mark.parametrize(
    "keyword",
    [
        "*Instance, name=I, part=Gone\n*End Instance",
        "*Instance, library=old, instance=I\n*End Instance",
        "*Import\nALL",
        "*Nfill\nLEFT, RIGHT, 4",
        "*Ngen\n1, <unset>",
        "*Node, input=gone.txt",
        "*Include",
    ],
)
def test_a_mesh_that_is_partly_out_of_sight_has_no_counts(check, keyword):
    assert check(f"{CUBE}{keyword}\n", mesh_nodes=None, elements=None, contacts=None).warnings


@pytest.mark.parametrize(
    "keyword",
    [
        "*NODE, NSET=A, INPUT=my nodes.txt",
        '*NODE\n*INCLUDE, INPUT="my nodes.txt"',
        "*node\n*include,\n input = my nodes.txt ",
        "*NODE,\nINPUT=my nodes.txt, NSET=A",
    ],
)
def test_data_lines_may_come_from_another_file(check, keyword):
    check({"a.inp": f"{keyword}\n*STEP\n", "my nodes.txt": "1,0\n2,1"}, mesh_nodes=2)


@pytest.mark.parametrize(
    ("keywords", "nodes", "elements"),
    [
        ("*NGEN\n1,8\n8,20,4", 11, 1),
        ("*NSET,NSET=A,GENERATE\n1,4\n*NCOPY,OLD SET=A,CHANGE NUMBER=4,MULTIPLE=3,SHIFT\n1", 16, 1),
        ("*NSET,NSET=A\n1,2\n*NODE,NSET=B\n101\n102\n*NFILL\nA,B,10,10", 28, 1),
        ("*ELGEN\n1,4,1,1,3,10,10,2,100,100", 8, 24),
        ("*ELGEN,ELSET=B\n1,5\n*ELCOPY,OLD SET=B,NEW SET=C,ELEMENT SHIFT=10,SHIFT NODES=9", 8, 10),
        ("*PARAMETER\nn = 2\nm = n**3 + 1 # rows\n*ELGEN\n1,<m>", 8, 9),
        ("*ELSET,ELSET=B,GENERATE\n1,999999999\n*ELGEN\n1,2", 8, 2),
    ],
)
def test_generated_mesh(check, keywords, nodes, elements):
    check(f"{CUBE}{keywords}\n", mesh_nodes=nodes, elements=elements)


@pytest.mark.parametrize(
    "keywords",
    [
        "*NGEN\n1,999999999",
        "*ELGEN\n1,1000,1,1,1000,1,1000,1000,1,1000000",
        "*NSET,NSET=A\n1\n*NCOPY,OLD SET=A,CHANGE NUMBER=1,MULTIPLE=999999999",
        "*NSET,NSET=A,GENERATE\n1,999999999\n*NFILL\nA,A,2",
    ],
)
def test_generation_has_a_limit(write, keywords):
    with pytest.raises(InputError, match="generates over 5,000,000"):
        read_deck(write({"a.inp": CUBE + keywords}))


def test_enriched_elements_have_phantom_nodes(check):
    check(f"{CUBE}*NODE\n9\n*ENRICHMENT, NAME=CRACK, ELSET=ALL\n", mesh_nodes=17)


def test_parameters_are_never_executed(check, tmp_path):
    trap = tmp_path / "ran"
    text = f"*PARAMETER\nt = open({str(trap)!r}, 'w').write('')\n{CUBE}{MATERIAL}"
    check(text + EXPLICIT.replace("18.", "<t>"), simulated_time=None, estimated_cycles=None)
    assert not trap.exists()


def test_steps(check):
    steps = ["*STEP, NLGEOM\n*STATIC\n0.1, 1.", "*STEP\n*STATIC", "*STEP\n*FREQUENCY\n12,"]
    contact = "*CONTACT PAIR, INTERACTION=A\nS1, S2\nS1, S3\n*CONTACT OUTPUT\nCSTRESS\n"
    check(
        CUBE + contact + "\n*END STEP\n".join(steps),
        analysis="nonlinear_static+modal",
        steps=3,
        increments=11,
        modes=12,
        nlgeom=True,
        plasticity=False,
        contacts=2,
        simulated_time=None,
    )


@pytest.mark.parametrize(
    ("step", "cycles", "scaled"),
    [
        (EXPLICIT, 1000, False),
        (EXPLICIT + "*END STEP\n" + EXPLICIT, 2000, False),
        (EXPLICIT + "*FIXED MASS SCALING, FACTOR=100", 100, True),
        (EXPLICIT + "*VARIABLE MASS SCALING, DT=0.1, TYPE=BELOW MIN", 180, True),
        ("*STEP\n*DYNAMIC, EXPLICIT, DIRECT USER CONTROL\n0.001, 18.", 18_000, False),
    ],
)
def test_explicit_cycles(check, step, cycles, scaled):
    check(CUBE + MATERIAL + step, analysis="explicit", estimated_cycles=cycles, mass_scaling=scaled)
