"""The measured sample history, and example inputs."""

from collections.abc import Iterable
from pathlib import Path

HISTORY = Path(__file__).with_name("history.csv")

_STAND_INS = {
    "nastran": "MYSTRAN",
    "abaqus": "CalculiX",
    "optistruct": "a design loop around CalculiX",
    "radioss": "CalculiX dynamics",
    "adams": "Exudyn",
}


def notice(solvers: Iterable[str] = ()) -> str:
    """The line that goes wherever the sample is used."""
    named = [f"{_STAND_INS[name]} ran in place of {name}" for name in solvers if name in _STAND_INS]
    ran = named[0] if len(named) == 1 else "the open solvers MYSTRAN, CalculiX and Exudyn ran"
    return f"Sample data: {ran}, on small generated models. Your site needs its own history."
