"""An OpenFOAM case as a deck."""

import gzip
import json

import pytest

from hierrun.errors import InputError
from hierrun.solvers import limits, read_deck
from tests.solvers.foam_cases import BLOCK_LOG, SNAPPY_LOG, blocks, control, foam_file, owner

CONTROL, BLOCKS, OWNER = "system/controlDict", "system/blockMeshDict", "constant/polyMesh/owner"
CASE = {CONTROL: control(), OWNER: owner(400)}
SNAPPY = {"system/snappyHexMeshDict": foam_file("snappyHexMeshDict", "snap true;")}


def test_the_folder_is_the_deck(hierrun, write, tmp_path, monkeypatch):
    write(
        CASE
        | {
            "system/fvSchemes": "ddtSchemes { default backward; }",
            "system/decomposeParDict": "numberOfSubdomains 16;",
            "constant/turbulenceProperties": "simulationType LES;",
        }
    )
    found = json.loads(hierrun("deck", tmp_path, "--json").out)
    assert (found["solver"], found["warnings"]) == ("openfoam", [])
    assert found["parameters"] == {
        "analysis": "icoFoam",
        "elements": 400,
        "time_steps": 100,
        "simulated_time": 0.5,
        "max_courant": None,
        "transient": True,
        "turbulence": "les",
        "subdomains": 16,
    }
    monkeypatch.chdir(tmp_path / "system")
    assert read_deck(tmp_path.relative_to(tmp_path) / "controlDict").parameters["elements"] == 400


def test_a_steady_run_of_a_solver_module(check):
    text = control(application="foamRun", solver="incompressibleFluid", endTime=900, deltaT=1)
    files = {CONTROL: text, "system/fvSchemes": "ddtSchemes{default steadyState;}"}
    check(files, analysis="incompressibleFluid", time_steps=900, simulated_time=None)


def test_an_adaptive_step_leaves_the_steps_unknown(check):
    files = {CONTROL: control(adjustTimeStep="yes", maxCo=2)}
    check(files, time_steps=None, simulated_time=0.5, max_courant=2, transient=True)


@pytest.mark.parametrize(
    ("text", "steps"),
    [
        ('endTime 1; // endTime 2;\n/* endTime 3;\n#include "end"\n*/', 200),
        ('#include "end"', 800),
        ('#include "$FOAM_CASE/system/end"', 800),
        ('#include "<system>/end"\nendTime 1;', 200),
        ('#includeIfPresent "none"\n#includeEtc "caseDicts/x"\n#sinclude "end"', 800),
        ("a 2; b $a; a 3; endTime ${b};", 400),
        ("run { end 2; } endTime $run.end;", 400),
        ("run { end 2; } endTime $!run/end;", 400),
        ("run { endTime 2; } $run;", 400),
        ('a 4; endTime #calc "$a/2";', 400),
        ("a 4; endTime #eval{ sqrt(${a}) };", 400),
        ("a 4; endTime ${{ $a - 2 }}; deltaT 1;", 2),
        ("#default endTime 9;", 100),
        ("functions { #includeFunc f(p, a=(1 2))\n f { endTime 9; code #{ } #}; } } deltaT .1;", 5),
        ('functions { #include "forces" }', 100),
        ("endTime $FROM_THE_ENVIRONMENT;", None),
        ("#ifeq $a 1\nendTime 1;\n#else\nendTime 2;\n#endif", None),
        ("stopAt writeNow;", None),
    ],
)
def test_the_dictionary_language(check, text, steps):
    deck = check(CASE | {CONTROL: control() + text, "system/end": "endTime 4;"}, time_steps=steps)
    assert bool(deck.warnings) == (steps is None)


@pytest.mark.parametrize(
    "value",
    [
        '#codeStream { code #{ system("touch ran"); os << 1; #}; }',
        "#calc \"__import__('os').system('touch ran')\"",
    ],
)
def test_nothing_is_executed(check, tmp_path, monkeypatch, value):
    monkeypatch.chdir(tmp_path)
    check({CONTROL: control(endTime=value, solver="x")}, time_steps=None, analysis="icoFoam")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("folder", "steps", "warning"),
    [("0.3", 40, "resumes"), ("processor0/0.3", 40, "resumes"), ("0.5", 100, "has reached")],
)
def test_a_run_from_the_latest_time(check, folder, steps, warning):
    files = {CONTROL: control(startFrom="latestTime"), "0/U": "", "0.orig/U": "", f"{folder}/U": ""}
    assert warning in check(CASE | files, time_steps=steps).warnings[0]


def _list(length):
    return foam_file("owner", f"{length}\n(0 0 1", "labelList")


def _parts(*cells):
    return {f"processor{n}/{OWNER}": owner(each) for n, each in enumerate(cells)}


MESHES = {
    "gzipped": ({f"{OWNER}.gz": gzip.compress(owner(400).encode())}, 400, ""),
    "binary": ({OWNER: owner(400).encode() + bytes(range(256))}, 400, ""),
    "no note": ({OWNER: _list(36), "constant/polyMesh/neighbour": _list(12)}, 8, "estimated"),
    "damaged": ({f"{OWNER}.gz": b"\x1f\x8b\x08"}, None, "damaged"),
    "refined in parallel": ({OWNER: owner(400)} | _parts(3000, 4000), 7000, ""),
    "collated": ({f"processors4/{OWNER}": owner(100)}, 400, ""),
    "regions": ({f"constant/{n}/polyMesh/owner": owner(300) for n in ("air", "fin")}, 600, ""),
    "in a time folder": ({OWNER: owner(4), "0/polyMesh/owner": owner(9)}, 9, ""),
    "moved by the run": ({OWNER: owner(4), "0.2/polyMesh/owner": owner(9)}, 4, ""),
    "blocks": ({BLOCKS: blocks("$n #eval{round($n/3)} 2", "n 20;")}, 280, ""),
    "blocks with a list": ({BLOCKS: blocks("$n", "n 2 3 4;")}, 24, ""),
    "unknown blocks": ({BLOCKS: blocks("$n 2 2")}, None, "no mesh"),
    "edited blocks": ({OWNER: owner(400), BLOCKS: blocks("9 9 9")}, 400, "elements=729"),
    "background blocks": ({BLOCKS: blocks("20 20 1")} | SNAPPY, None, "not yet meshed"),
    "background mesh": ({OWNER: owner(400), BLOCKS: blocks("20 20 1")} | SNAPPY, None, "not yet"),
    "logged": ({"log.blockMesh": BLOCK_LOG, "log.snappy": SNAPPY_LOG} | SNAPPY, 7000, ""),
    "parts removed": ({OWNER: owner(400), "snappyHexMesh.log": SNAPPY_LOG}, 7000, ""),
    "meshed since": ({OWNER: owner(9000), "log.snappyHexMesh": SNAPPY_LOG}, 9000, ""),
}


@pytest.mark.parametrize(("files", "cells", "warning"), MESHES.values(), ids=MESHES)
def test_the_cells(check, files, cells, warning):
    warnings = check({CONTROL: control()} | files, elements=cells).warnings
    assert warning in warnings[0] if warning else not warnings


@pytest.mark.parametrize(
    ("text", "warning"), [('#include "gone"', "refers to gone"), ("deltaT 0.0", "cut short")]
)
def test_what_is_out_of_sight_is_reported(check, text, warning):
    assert warning in check(CASE | {CONTROL: control() + text}).warnings[0]


def test_another_file_of_the_case_is_not_the_deck(write):
    with pytest.raises(InputError, match="Give the case's folder"):
        read_deck(write({BLOCKS: blocks("1 1 1")}))


def test_an_upload_may_lack_its_folders_and_is_never_left(write, tmp_path):
    text = control() + '#include "../end"'
    path = write({"up/controlDict": text, "up/owner": owner(7), "end": "endTime 4;"})
    write({f"elsewhere/{OWNER}": owner(99)})
    (tmp_path / "up" / "processor0").symlink_to(tmp_path / "elsewhere")
    found = read_deck(path, confined_to=path.parent).parameters
    assert (found["elements"], found["time_steps"]) == (7, 100)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('#include "controlDict"', "Include loop"),
        ("a 1;" + "a $a $a;" * 60, "words, the limit"),
        ("a {" * 40, "levels of braces, the limit"),
        ('#include "0"', "deep, the limit"),
        ('#sinclude "none"\n' * 101, "includes, the limit"),
        ('#include "large"\n' * 3, "of text, the limit"),
    ],
    ids=range(6),
)
def test_the_limits_hold(write, monkeypatch, text, message):
    monkeypatch.setattr(limits, "MAX_INCLUDES", 100)
    monkeypatch.setattr(limits, "MAX_PREAMBLE_BYTES", 20_000)
    chain = {f"system/{n}": f'#include "{n + 1}"' for n in range(40)}
    with pytest.raises(InputError, match=message):
        read_deck(write({CONTROL: control() + text, "system/large": " " * 9000} | chain))
