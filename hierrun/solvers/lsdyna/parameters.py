"""The parameters of an LS-DYNA deck."""

from hierrun.errors import InputError
from hierrun.solvers.chunks import TYPE_THEM_IN
from hierrun.solvers.deck import Parameters, joined, only
from hierrun.solvers.lsdyna.cycles import estimated_cycles
from hierrun.solvers.lsdyna.model import Model
from hierrun.solvers.numbers import positive, steps_in
from hierrun.solvers.source import Source


def read_deck(source: Source) -> Parameters:
    model = Model(source)
    _report_encryption(model)
    source.expect_end_mark(source.main, "*END")
    end_time = positive(model.control("TERMINATION"))
    analyses = _analyses(model)
    is_explicit = analyses[:1] == ["explicit"]
    modes = model.control("IMPLICIT_EIGENVALUE") or model.control("IMPLICIT_BUCKLE")
    mesh = model.mesh.parameters()
    parameters: Parameters = {
        "analysis": joined(analyses),
        **{name: mesh[name] for name in ("mesh_nodes", "elements", "solid_share")},
        "simulated_time": end_time,
        "estimated_cycles": estimated_cycles(model) if is_explicit and source.complete else None,
        "increments": None if is_explicit else steps_in(end_time, _implicit_step(model)),
        "modes": positive(int(modes or 0)),
        "contacts": model.contacts,
        "mass_scaling": model.control("TIMESTEP", 4) != 0 if is_explicit else None,
    }
    return parameters if source.complete else only(parameters, "analysis", "simulated_time")


def _report_encryption(model: Model) -> None:
    """Suppliers mostly encrypt their materials, and leave the mesh to be read."""
    if not model.has_encrypted_part:
        return
    if not model.mesh.nodes and not model.control("TERMINATION"):
        raise InputError(f"{model.source.main} is encrypted. {TYPE_THEM_IN}")
    model.source.warn("Part of the deck is encrypted. The counts and cycles leave that part out.")


def _analyses(model: Model) -> list[str]:
    """The kinds of solution, in order. A file without an end time is a mesh, and has none."""
    switch = model.control("IMPLICIT_GENERAL")
    if model.control("SOLUTION") == 1:
        return ["heat_transfer"]
    if not switch:
        return [] if model.control("TERMINATION") == 0 else ["explicit"]
    if (model.control("IMPLICIT_EIGENVALUE") or 0) > 0:
        return ["modal"]
    if model.control("IMPLICIT_DYNAMICS"):
        implicit = "transient"
    else:
        implicit = "static" if model.control("IMPLICIT_SOLUTION") in (1, -1) else "nonlinear_static"
    # With 2, an explicit run is followed by its springback.
    before = ["explicit"] if switch == 2 else []
    return [*before, implicit, *(["buckling"] if model.control("IMPLICIT_BUCKLE") else [])]


def _implicit_step(model: Model) -> float | None:
    return abs(model.control("IMPLICIT_GENERAL", 1) or 0) or None
