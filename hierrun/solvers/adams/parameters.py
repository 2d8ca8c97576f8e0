"""The parameters of an Adams deck."""

from collections import Counter

from hierrun.solvers.adams.files import model_and_commands
from hierrun.solvers.adams.simulation import Simulation
from hierrun.solvers.adams.statements import Statement, statements
from hierrun.solvers.deck import Parameters, only
from hierrun.solvers.source import Source

_COUNTED = {
    "parts": "PART POINT_MASS FLEX_BODY FE_PART",
    "joints": "JOINT JPRIM COUPLER GEAR PTCV CVCV GCON UCON MOTION",
    "forces": "SFORCE VFORCE VTORQUE GFORCE NFORCE MFORCE SPRINGDAMPER BUSHING BEAM FIELD "
    "FRICTION TIRE FE_LOAD",
    "contacts": "CONTACT",
    "flexible_bodies": "FLEX_BODY FE_PART",
}


def read_deck(source: Source) -> Parameters:
    model, commands = model_and_commands(source)
    simulation = Simulation()
    counts: Counter[str] = Counter()
    for statement in statements(source, model, has_title=True) if model else ():
        if statement.name == "END":
            source.reached_end_mark = True
            break
        simulation.read(statement)
        counts.update(_counted_as(statement))
    if model:
        source.expect_end_mark(model, "END")
    for command in statements(source, commands) if commands else ():
        if command.name == "STOP":
            break
        simulation.read(command)
        source.check_room(simulation.spans, "simulations")
    parameters = simulation.parameters() | {name: counts[name] for name in _COUNTED}
    if source.complete:
        return parameters
    return only(parameters, "analysis", *(() if model else ("simulated_time",)))


def _counted_as(statement: Statement) -> list[str]:
    if statement.name == "PART" and statement.has_flag("GROUND"):
        return []
    return [kind for kind, names in _COUNTED.items() if any(map(statement.is_a, names.split()))]
