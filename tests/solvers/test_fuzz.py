"""A damaged deck gives a result that its config admits, or an InputError."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hierrun.errors import InputError
from hierrun.jobs.solvers import load_solvers
from hierrun.solvers import read_deck
from tests.damage import damaged

EXAMPLES = Path(__file__).parents[2] / "hierrun" / "samples" / "decks"
SOLVERS = load_solvers()
CORNERS = "1,0,0,0\n2,1,0,0\n3,0,1,0\n4,0,0,1\n"
SEEDS = {
    "nastran": {
        "a.bdf": "SOL 200\nCEND\nSUBCASE 1\nMETHOD=1\nFREQ=2\nTSTEP=3\nNLPARM=4\nNLSTEP=5\n"
        "BEGIN BULK\nGRID,1\n=,*1\n=(3)\nCTETRA,1,1,1,2,3,4,5,6\n,7,8,9,10\nEIGRL,1,,,6\n"
        "FREQ1,2,0.,1.,9\nTSTEP,3,10,.1\nNLPARM,4,5\nNLSTEP,5\n,FIXED,4\nINCLUDE 'b'\nENDDATA\n",
        "b": "DTPL,1,PSOLID,1\nDOPTPRM,DESMAX,5\nBCTSET,1,1,2\n",
    },
    "abaqus": {
        "a.inp": f"*PARAMETER\nt=2*3\n*PART,NAME=P\n*NODE,NSET=N\n{CORNERS}"
        "*ELEMENT,TYPE=C3D4,ELSET=E\n1,1,2,3,4\n*ELGEN\n1,2\n*NCOPY,OLD SET=N,CHANGE NUMBER=9\n"
        "*END PART\n*INSTANCE,NAME=I,PART=P\n*END INSTANCE\n*ENRICHMENT,ELSET=I.E\n"
        "*MATERIAL,NAME=M\n*ELASTIC\n9.\n*DENSITY\n1.\n*STEP\n*DYNAMIC,EXPLICIT\n,<t>\n"
        "*FIXED MASS SCALING,FACTOR=4,DT=0.1\n*STEP\n*STATIC\n0.1,1.\n*STEP\n*BUCKLE\n3\n"
    },
    "generated": {"a.inp": (EXAMPLES / "beam.inp").read_text()},
    "radioss": {
        "a_0000.rad": "/BEGIN\na\n2022\nkg mm ms\nkg m s\n/NODE\n"
        + CORNERS.replace(",", " ")
        + "/TETRA4/1\n1 1 2 3 4\n/TETRA10/1\n2\n1 2 3 4\n/SPHCEL/1\n1\n/PROP/SPH/1\n\n2.\n"
        "/PARAMETER/GLOBAL/REAL/1\n\nE         9.\n/PART/1\n\n1 1\n/MAT/LAW2/1\n\n1.\n&E\n/END\n",
        "a_0001.rad": "/RUN/a/1\n2.\n/DT/NODA/CST\n0.9 1E-6\n/DTIX\n0 1.\n",
    },
    "adams": {name: (EXAMPLES / name).read_text()[:400] for name in ("chain.acf", "chain.adm")},
}
ODD = ["", "\n", ",", "-1", "0", "1e308", "1e-320", "9" * 30, "nan", "²", "*", "/", "=", "'", "&"]
edits = st.lists(
    st.tuples(st.integers(0, 999), st.sampled_from(ODD) | st.text(max_size=4)), max_size=6
)


@pytest.mark.parametrize("files", SEEDS.values(), ids=SEEDS)
@given(changes=edits)
def test_damaged_decks(write, tmp_path, files, changes):
    path = write({name: damaged(text, changes, r"[\w.]+|.|\n") for name, text in files.items()})
    try:
        deck = read_deck(path, confined_to=tmp_path)
    except InputError:
        assert changes
        return
    json.dumps([deck.parameters, deck.warnings], allow_nan=False, ensure_ascii=False).encode()
    for name, value in deck.parameters.items():
        parameter = SOLVERS[deck.solver].parameters[name]
        if parameter.is_numeric and value is not None:
            assert value >= parameter.min, name
