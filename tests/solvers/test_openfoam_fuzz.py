"""A damaged case or log gives a result that the config admits, or an InputError."""

import json

from hypothesis import given
from hypothesis import strategies as st

from hierrun.errors import InputError
from hierrun.jobs.solvers import load_solvers
from hierrun.solvers import read_deck
from hierrun.solvers.openfoam import SOLVER
from hierrun.solvers.source import Source
from tests.damage import damaged
from tests.solvers.foam_cases import BLOCK_LOG, SNAPPY_LOG, blocks, control, owner, solver_log

PARAMETERS = load_solvers()["openfoam"].parameters
CASE = {
    "system/controlDict": control(deltaT="$:a.step").replace("// * * * //", '#include "more"'),
    "system/more": 'a { step #calc "1/8"; } $a; #includeFunc f(p)\n#if 1\nb 2;\n#endif\n',
    "system/blockMeshDict": blocks("$n #eval{2*$n} 1", "n 4;"),
    "system/decomposeParDict": "numberOfSubdomains 4;",
    "constant/polyMesh/owner": owner(400),
    "log.snappyHexMesh": SNAPPY_LOG,
}
ODD = [*'\n{}();"$#/*²\0', "", "-1", "0", "1e308", "1e-320", "9" * 5000, "nan", "/*", "#{", "${{"]
edits = st.lists(
    st.tuples(st.integers(0, 999), st.sampled_from(ODD) | st.text(max_size=4)), max_size=6
)
WORD = r"[\w.]+|\s+|."


def _admitted(parameters, warnings):
    json.dumps([parameters, warnings], allow_nan=False, ensure_ascii=False).encode()
    for name, value in parameters.items():
        if PARAMETERS[name].is_numeric and value is not None:
            assert value >= PARAMETERS[name].min, name


@given(changes=edits, names=st.sets(st.sampled_from(list(CASE)), min_size=1))
def test_damaged_cases(write, tmp_path, changes, names):
    path = write(CASE | {name: damaged(CASE[name], changes, WORD) for name in names})
    try:
        deck = read_deck(path, confined_to=tmp_path)
    except InputError:
        assert changes
        return
    if deck.solver == "openfoam":
        _admitted(deck.parameters, deck.warnings)


@given(changes=edits)
def test_damaged_logs(write, changes):
    logs = {"": solver_log(start=0.1, steps=2), "log.mesh": BLOCK_LOG + SNAPPY_LOG}
    logs = {name: damaged(text, changes, WORD) for name, text in logs.items()}
    if (outcome := SOLVER.read_logs(logs)) is None:
        assert changes
        return
    _admitted(outcome.parameters, outcome.notes)
    assert outcome.runtime_s is None or outcome.runtime_s >= 0
    source = Source(write({"system/controlDict": control()}))
    _admitted(SOLVER.read_past_deck(source, logs), source.warnings)


@given(cut=st.integers(0, 999))
def test_a_log_cut_short_is_never_completed(cut):
    log = solver_log(steps=3)
    outcome = SOLVER.read_logs({"": log[: cut % (log.rindex("End") + 3)]})
    assert outcome is None or (outcome.state, outcome.runtime_s) == (None, None)
