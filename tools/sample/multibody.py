"""Build the mechanism that `model.json` in this folder describes, and simulate it in Exudyn."""

import itertools
import json
from pathlib import Path
from typing import Any

import exudyn
from exudyn import itemInterface as items

_GRAVITY = 9.81
_BOOM_ELEMENTS = 4


def main() -> None:
    model = json.loads(Path("model.json").read_text())
    container = exudyn.SystemContainer()
    system = container.AddSystem()
    _BUILDERS[model["family"]](system, system.AddObject(items.ObjectGround()), model["parts"])
    system.Assemble()
    settings = _settings(model)
    if "static" in model["analysis"]:
        exudyn.SolveStatic(system, settings, updateInitialValues=True)
    if "dynamic" in model["analysis"]:
        solvers = exudyn.DynamicSolverType
        hht = model["integrator"] == "hht"
        exudyn.SolveDynamic(
            system, settings, solvers.GeneralizedAlpha if hht else solvers.TrapezoidalIndex2
        )
    print("Simulation finished")


def _settings(model: dict[str, Any]) -> Any:
    settings = exudyn.SimulationSettings()
    settings.linearSolverType = exudyn.LinearSolverType.EigenSparse
    settings.solutionSettings.writeSolutionToFile = False
    settings.staticSolver.numberOfLoadSteps = 10
    settings.staticSolver.newton.relativeTolerance = model["tolerance"]
    if model["time_steps"]:
        settings.timeIntegration.endTime = model["simulated_time"]
        settings.timeIntegration.numberOfSteps = model["time_steps"]
        settings.timeIntegration.newton.relativeTolerance = model["tolerance"]
    return settings


def _marker(system: Any, body: Any, x: float, y: float = 0) -> Any:
    return system.AddMarker(items.MarkerBodyPosition(bodyNumber=body, localPosition=[x, y, 0]))


def _weigh(system: Any, body: Any) -> None:
    mass = system.AddMarker(items.MarkerBodyMass(bodyNumber=body))
    system.AddLoad(items.Gravity(markerNumber=mass, loadVector=[0, -_GRAVITY, 0]))


def _link(system: Any, x: float, hinge: Any) -> Any:
    """A one-metre bar that starts at `x`, hinged there to the marker `hinge`."""
    node = system.AddNode(items.Rigid2D(referenceCoordinates=[x + 0.5, 0, 0]))
    body = system.AddObject(
        items.RigidBody2D(physicsMass=1, physicsInertia=1 / 12, nodeNumber=node)
    )
    system.AddObject(items.RevoluteJoint2D(markerNumbers=[hinge, _marker(system, body, -0.5)]))
    _weigh(system, body)
    return body


def _spring(system: Any, first: Any, second: Any, length: float) -> None:
    spring = items.SpringDamper(
        markerNumbers=[first, second], stiffness=2000, damping=2, referenceLength=length
    )
    system.AddObject(spring)


def _coordinate(system: Any, node: Any, index: int) -> Any:
    return system.AddMarker(items.MarkerNodeCoordinate(nodeNumber=node, coordinate=index))


def _fixed_coordinate(system: Any) -> Any:
    return _coordinate(system, system.AddNode(items.NodePointGround()), 0)


def _slider(system: Any, fixed: Any, height: float) -> tuple[Any, Any]:
    """A point mass that can only move up and down."""
    node = system.AddNode(items.Point2D(referenceCoordinates=[0, height]))
    body = system.AddObject(items.MassPoint2D(physicsMass=1, nodeNumber=node))
    system.AddObject(
        items.CoordinateConstraint(markerNumbers=[fixed, _coordinate(system, node, 0)])
    )
    _weigh(system, body)
    return node, body


def _chain(system: Any, ground: Any, parts: int) -> None:
    hinge = _marker(system, ground, 0)
    for position in range(parts):
        hinge = _marker(system, _link(system, position, hinge), 0.5)


def _pendulum_row(system: Any, ground: Any, parts: int) -> None:
    neighbour = _marker(system, ground, -1)
    for position in range(parts):
        body = _link(system, 2 * position, _marker(system, ground, 2 * position))
        tip = _marker(system, body, 0.5)
        _spring(system, neighbour, tip, 2)
        neighbour = tip


def _sprung_train(system: Any, ground: Any, parts: int) -> None:
    fixed, above = _fixed_coordinate(system), _marker(system, ground, 0)
    for position in range(1, parts + 1):
        below = _marker(system, _slider(system, fixed, -position)[1], 0)
        _spring(system, above, below, 1)
        above = below


def _bouncing_masses(system: Any, _ground: Any, parts: int) -> None:
    fixed = _fixed_coordinate(system)
    for position in range(parts):
        node, _ = _slider(system, fixed, 0)
        gap = 0.01 + 0.2 * position / parts
        state = items.NodeGenericData(initialCoordinates=[gap], numberOfDataCoordinates=1)
        contact = items.ObjectContactCoordinate(
            markerNumbers=[fixed, _coordinate(system, node, 1)],
            nodeNumber=system.AddNode(state),
            contactStiffness=1e5,
            contactDamping=5,
            offset=-gap,
        )
        system.AddObject(contact)


def _flexible_booms(system: Any, _ground: Any, parts: int) -> None:
    fixed, length = _fixed_coordinate(system), 1 / _BOOM_ELEMENTS
    for boom in range(parts):
        nodes = [
            system.AddNode(items.Point2DS1(referenceCoordinates=[n * length, boom, 1, 0]))
            for n in range(_BOOM_ELEMENTS + 1)
        ]
        for pair in itertools.pairwise(nodes):
            cable = items.Cable2D(
                physicsLength=length,
                physicsMassPerLength=1,
                physicsBendingStiffness=5 + boom % 7,
                physicsAxialStiffness=1e5,
                nodeNumbers=list(pair),
            )
            _weigh(system, system.AddObject(cable))
        for index in (0, 1, 3):
            clamp = [fixed, _coordinate(system, nodes[0], index)]
            system.AddObject(items.CoordinateConstraint(markerNumbers=clamp))


_BUILDERS = {
    "chain": _chain,
    "pendulum_row": _pendulum_row,
    "sprung_train": _sprung_train,
    "bouncing_masses": _bouncing_masses,
    "flexible_booms": _flexible_booms,
}

if __name__ == "__main__":
    main()
