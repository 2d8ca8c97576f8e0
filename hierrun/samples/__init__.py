"""The measured sample history, and example inputs."""

from pathlib import Path

HISTORY = Path(__file__).with_name("history.csv")

_WHAT_RAN = {
    "nastran": "MYSTRAN ran in place of Nastran",
    "abaqus": "CalculiX ran in place of Abaqus",
    "optistruct": "a design loop around CalculiX ran in place of OptiStruct",
    "radioss": "CalculiX ran in place of Radioss",
    "adams": "Exudyn ran in place of Adams",
}


def notice(solver: str | None = None) -> str:
    """The line that goes wherever the sample is used."""
    ran = _WHAT_RAN.get(solver or "", "the open solvers MYSTRAN, CalculiX and Exudyn ran")
    return f"Sample data: {ran}, on small generated models. Your site needs its own history."
