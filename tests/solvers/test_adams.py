import pytest

MODEL = """Part of a car
PART/01
! the ground
, GROUND
PART/2, MASS = 1
POINT_MASS/3
FLEX_BODY/4
, MNF_FILE = arm.mnf
JOINT/1, REVOLUTE ; JPRIM/2
BUSH/1
! CONTACT/9
CONTACT/1
INTEGRATOR/WSTIFF, HMAX = 0.5
END
PART/5
"""
COUNTS = {"parts": 3, "flexible_bodies": 1, "joints": 2, "forces": 1, "contacts": 1}


def test_a_model_alone_has_no_analysis(check):
    deck = check({"car.adm": MODEL}, **COUNTS, analysis=None, simulated_time=None)
    assert ".acf" in deck.warnings[0]


@pytest.mark.parametrize("header", ["car.adm\nlinear", "car\n", "\nfile/model=car"])
def test_either_file_leads_to_the_other(check, header):
    files = {"car.adm": MODEL, "drop.acf": f"{header}\nsim/dyn, end=2, steps=40\nstop\n"}
    for order in (files, dict(reversed(files.items()))):
        check(order, **COUNTS, analysis="dynamic", time_steps=40, integrator="wstiff")


def test_commands_are_followed_in_order(check):
    commands = """car
out
sim/stat
int/hht, &
  err=1E-5
SIMULATE/DYNAMIC, END=2, DTOUT=0.1
sim/dyn, end=2, dtout=0.1
! sim/dyn, end=99
FILE/COMMAND=more.acf
stop
sim/kin, end=100
"""
    check(
        {"car.acf": commands, "car.adm": MODEL, "more.acf": "sim/dyn, dur=3, dtout=1"},
        analysis="static+dynamic",
        integrator="hht",
        tolerance=1e-5,
        simulated_time=5,
        time_steps=20 + 6,
    )


def test_a_missing_model_leaves_the_counts_unknown(check):
    deck = check({"a.acf": "gone.adm\n\nSIM/DYN, END=2"}, parts=None, simulated_time=2)
    assert "gone.adm" in deck.warnings[0]
