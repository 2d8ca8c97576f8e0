"""Tell which solver a job runs, by the rules in the configs."""

import re
import unicodedata
from collections.abc import Mapping
from pathlib import PurePosixPath

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from hierrun.jobs.solvers import Solvers

# The fields that may point to a solver, the surest first.
_FIELDS = ("solver", "application", "command", "licence", "name", "comment", "queue", "deck")
_FEW_VALUES = ("solver", "licence", "queue", "deck")
_FOLDERS = r"(^|\s)\S*/"
# Arrow's engine has no lookarounds, but at a pattern's two ends they can be spelt without.
_NOT_AFTER = re.compile(r"^\(\?<!(?:\[([^\]^]+)\]|(\\[dws]))\)")
_NOT_BEFORE = re.compile(r"\(\?!(?:\[([^\]^]+)\]|(\\[dws]))\)$")


def recognise_solver(job: Mapping[str, object], solvers: Solvers) -> str | None:
    """The solver that a job names, or else the one that its other fields point to."""
    found = (_pointed_to(field, str(job[field]), solvers) for field in _FIELDS if job.get(field))
    return next(filter(None, found), None)


def recognise_solvers(jobs: pd.DataFrame, solvers: Solvers) -> pd.Series:
    """`recognise_solver` for each row of a job table."""
    found = pd.Series(None, jobs.index, dtype="str")
    for field in _FIELDS:
        texts = jobs[field].where(found.isna()) if found.notna().any() else jobs[field]
        if texts.notna().any():
            recognise = _each_distinct if field in _FEW_VALUES else _in_bulk
            more = recognise(field, texts, solvers)
            found = found.fillna(more) if found.notna().any() else more
    return found


def solver_named(name: str, solvers: Solvers) -> str:
    """`nastran` for `MSC Nastran 2023`. A solver without a config keeps its name, in lower case."""
    name = unicodedata.normalize("NFKC", name).strip().lower()
    if name in solvers:
        return name
    labelled = (config.name for config in solvers.values() if config.label.lower() == name)
    return next(labelled, None) or solver_in("application", name, solvers) or name


def solver_in(field: str, text: str, solvers: Solvers) -> str | None:
    """The solver that a field such as `application`, `command` or `name` points to.

    The earliest match wins, and programs win over folders: `/home/abaqus/nastran` runs Nastran.
    """
    for part in (re.sub(_FOLDERS, r"\1", text), text) if field == "command" else (text,):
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


def _pointed_to(field: str, text: str, solvers: Solvers) -> str | None:
    if field == "solver":
        return solver_named(text, solvers) or None
    return solver_of_deck(text, solvers) if field == "deck" else solver_in(field, text, solvers)


def _each_distinct(field: str, texts: pd.Series, solvers: Solvers) -> pd.Series:
    codes, distinct = texts.factorize()
    names = pd.array([_pointed_to(field, str(text), solvers) for text in distinct.tolist()], "str")
    return pd.Series(names.take(codes, allow_fill=True), texts.index)


def _in_bulk(field: str, texts: pd.Series, solvers: Solvers) -> pd.Series:
    """`solver_in` for a million texts. Arrow settles those in which at most one solver shows."""
    rules = {
        name: "|".join(f"(?:{_without_lookarounds(pattern)})" for pattern in patterns)
        for name, config in solvers.items()
        if (patterns := getattr(config.recognise, field))
    }
    if not rules:
        return pd.Series(None, texts.index, dtype="str")
    parts = [pa.chunked_array(pa.array(texts))]
    is_unclear = np.asarray(pc.invert(pc.string_is_ascii(parts[0])).fill_null(False)).copy()
    if field == "command":
        parts.append(pc.replace_substring_regex(parts[0], _FOLDERS, r"\1"))
    codes = np.full(len(texts), -1)
    try:
        for part in parts:
            rows = np.flatnonzero(_matches(part, "|".join(rules.values())))
            named = part.take(rows)
            hits = np.array([_matches(named, rule) for rule in rules.values()])
            codes[rows] = hits.argmax(axis=0)
            is_unclear[rows[hits.sum(axis=0) > 1]] = True
    except pa.ArrowInvalid:  # A rule that only Python's engine takes.
        return _each_distinct(field, texts, solvers)
    found = pd.Series(pd.array(list(rules), dtype="str").take(codes, allow_fill=True), texts.index)
    if is_unclear.any():
        return found.mask(is_unclear, _each_distinct(field, texts.where(is_unclear), solvers))
    return found


def _matches(texts: pa.ChunkedArray, pattern: str) -> NDArray[np.bool_]:
    return np.asarray(pc.match_substring_regex(texts, pattern, ignore_case=True).fill_null(False))


def _without_lookarounds(pattern: str) -> str:
    pattern = _NOT_AFTER.sub(lambda found: f"(?:^|[^{found[1] or found[2]}])", pattern)
    return _NOT_BEFORE.sub(lambda found: f"(?:$|[^{found[1] or found[2]}])", pattern)
