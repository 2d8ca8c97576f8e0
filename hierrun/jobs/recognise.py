"""Tell which solver a job runs, by the rules in the configs."""

import re
import unicodedata
from collections.abc import Mapping
from pathlib import PurePosixPath

from hierrun.jobs.solvers import Solvers

# The fields that may point to a solver, the surest first.
FIELDS = ("solver", "application", "command", "licence", "name", "comment", "queue", "deck")
FOLDERS = r"(^|\s)\S*/"


def recognise_solver(job: Mapping[str, object], solvers: Solvers) -> str | None:
    """The solver that a job names, or else the one that its other fields point to."""
    found = (pointed_to(field, str(job[field]), solvers) for field in FIELDS if job.get(field))
    return next(filter(None, found), None)


def solver_named(name: str, solvers: Solvers) -> str:
    """`nastran` for `MSC Nastran 2023`. A solver without a config keeps its name, in lower case."""
    name = unicodedata.normalize("NFKC", name).strip().lower()
    if not name or name in solvers:
        return name
    labelled = (config.name for config in solvers.values() if config.label.lower() == name)
    return next(labelled, None) or solver_in("application", name, solvers) or name


def solver_in(field: str, text: str, solvers: Solvers) -> str | None:
    """The solver that a field such as `application`, `command` or `name` points to.

    The earliest match wins, and programs win over folders: `/home/abaqus/nastran` runs Nastran.
    """
    for part in (re.sub(FOLDERS, r"\1", text), text) if field == "command" else (text,):
        matches = [
            (match.start(), -len(match[0]), config.name)
            for config in solvers.values()
            for pattern in getattr(config.recognise, field)
            if (match := re.search(pattern, part, re.IGNORECASE))
        ]
        if matches:
            return min(matches)[2]
    return None


def solver_of_deck(deck: str, solvers: Solvers) -> str | None:
    """The one solver whose decks have this suffix."""
    suffix = PurePosixPath(deck).suffix.lower()
    rules = {name: config.recognise for name, config in solvers.items()}
    owners = [
        name
        for name, rule in rules.items()
        if suffix in rule.deck_suffixes and suffix not in rule.shared_suffixes
    ]
    return owners[0] if len(owners) == 1 else None


def pointed_to(field: str, text: str, solvers: Solvers) -> str | None:
    if field == "solver":
        return solver_named(text, solvers) or None
    return solver_of_deck(text, solvers) if field == "deck" else solver_in(field, text, solvers)
