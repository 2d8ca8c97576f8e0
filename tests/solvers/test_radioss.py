import pytest


def ints(*fields):
    return "".join(f"{field:>10}" for field in fields) + "\n"


def reals(*fields):
    return "".join(f"{field:>20}" for field in fields) + "\n"


def nodes(side):
    corners = [(0, 0), (side, 0), (side, side), (0, side)]
    return "/NODE\n" + "".join(f"{n:10}" + reals(x, y, 0) for n, (x, y) in enumerate(corners, 1))


MM_MS = reals("kg", "mm", "ms")
SHELL = "/SHELL/1\n" + ints(1, 1, 2, 3, 4)
# Sound travels at 100, so it crosses a side of 2 in 0.02, and the step is 0.018.
PART = f"/PART/1\n\n{ints(1, 1)}/MAT/PLAS_JOHNS/1\nsteel\n# RHO\n{reals(2)}{reals('2E4', 0.3)}"
RUN = "/RUN/box/1\n18.\n"


def run(model=None, *engines, units=MM_MS * 2):
    model = nodes(2) + SHELL + PART if model is None else model
    starter = f"#RADIOSS STARTER\n/BEGIN\nbox\n{ints(2022, 0)}{units}{model}/END\n"
    numbered = {f"box_{n:04}.rad": text for n, text in enumerate(engines, 1)}
    return {"box_0000.rad": starter} | numbered


@pytest.mark.parametrize(
    ("engines", "cycles", "scaled"),
    [
        ([RUN], 1000, False),
        ([RUN + "/DT\n0.45 0\n"], 2000, False),
        ([RUN + "/DT/NODA/CST/0\n0.9 0.1\n"], 180, True),
        ([RUN + "/DT/NODA/CST\n0.9 0.001\n"], 1000, True),
        ([RUN + "/DT/AMS\n0.67 0.5\n"], 36, True),
        ([RUN + "/DTIX\n0 0.009\n"], 2000, False),
        ([RUN, "/RUN/box/2\n36.\n"], 2000, False),
    ],
)
def test_cycles(check, engines, cycles, scaled):
    check(run(None, *engines), analysis="explicit", estimated_cycles=cycles, mass_scaling=scaled)


def test_units_are_converted(check):
    check(
        run(None, "/RUN/box/1\n0.018\n", units=MM_MS + reals("kg", "m", "s")), estimated_cycles=1000
    )
    in_metres = PART.replace("JOHNS/1", "JOHNS/1/5") + "/UNIT/5\n\n" + reals("kg", "m", "ms")
    check(run(nodes(2) + SHELL + in_metres, RUN), estimated_cycles=1_000_000)


def test_parameters(check):
    defined = "/PARAMETER/GLOBAL/REAL/1\n\nhalf      9.\n"
    derived = "/PARAMETER/GLOBAL/REAL_EXPR/2\n\nstop      2*half\n"
    model = defined + derived + nodes(2) + SHELL + PART
    check(run(model, "/RUN/box/1\n&stop\n"), simulated_time=18, estimated_cycles=1000)


def test_a_submodel_numbers_its_own_nodes(check):
    model = f"{nodes(1)}{SHELL}{PART}//SUBMODEL/1\n\n{nodes(2)}{SHELL}{PART}//ENDSUB\n"
    check(run(model, RUN), mesh_nodes=8, elements=2, estimated_cycles=2000)


@pytest.mark.parametrize(
    ("options", "analysis"),
    [
        ("/IMPL/LINEAR", "static"),
        ("/IMPL/NONLIN/1", "nonlinear_static"),
        ("/IMPL/NONLIN\n/IMPL/DYNA/2", "transient"),
    ],
)
def test_implicit_runs_have_no_cycles(check, options, analysis):
    check(run(None, RUN + options), analysis=analysis, estimated_cycles=None, mass_scaling=None)


def test_elements_of_several_lines(check):
    tetras = "/TETRA10/1\n" + (ints(1) + ints(*range(1, 11))) * 2
    bricks = "/BRIC20/2\n" + (ints(*range(1, 10)) + ints(*range(9, 17)) + "\n") * 3
    groups = "/GRNOD/NODE/1\nset\n" + ints(1, 2) + "/INTER/TYPE7/1\n/INTER/SUB/2\n"
    check(run(tetras + bricks + groups), elements=5, solid_share=1, contacts=1)


@pytest.mark.parametrize("ending", ["", "/END\n" + nodes(1), "#enddata\n" + nodes(1)])
def test_an_include_ends_only_itself(check, ending):
    files = run("#include mesh.inc\n" + SHELL) | {"mesh.inc": nodes(2) + ending}
    check(files, mesh_nodes=4, elements=1)


def test_without_an_engine_file_the_run_is_unknown(check):
    deck = check(run(), mesh_nodes=4, analysis=None, simulated_time=None, estimated_cycles=None)
    assert "engine file" in deck.warnings[0]


def test_the_engine_file_leads_to_the_starter(check):
    check(dict(reversed(run(None, RUN).items())), mesh_nodes=4, estimated_cycles=1000)
    check({"alone_0001.rad": RUN}, mesh_nodes=None, simulated_time=18)


def test_one_file_holds_both_whatever_its_name(check):
    text = RUN + "/END/ENGINE\n" + run()["box_0000.rad"]
    check({"crash_2024.rad": text}, mesh_nodes=4, estimated_cycles=1000)


def test_a_parameter_may_call_a_function(check):
    modulus = "/PARAMETER/GLOBAL/REAL_EXPR/1\n\nE         sqrt(4e8) * pi / PI\n"
    model = nodes(2) + SHELL + modulus + PART.replace("2E4", " &E")
    check(run(model, RUN), estimated_cycles=1000)


def test_the_cycles_of_a_flow_are_said_to_be_too_few(check):
    files = run(None, RUN)
    files["box_0000.rad"] = files["box_0000.rad"].replace("/END", "/ALE/MAT/1\n0\n/END")
    (warning,) = check(files, estimated_cycles=1000).warnings
    assert "the flow shortens the step" in warning
