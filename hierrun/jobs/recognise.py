"""Tell which solver a job runs, by the rules in the configs."""

import functools
import re
from collections.abc import Callable
from pathlib import PurePosixPath

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from hierrun.jobs.solvers import Solvers

# The most telling first.
_FIELDS = ("application", "command", "name")
_FOLDERS = re.compile(r"(?<!\S)\S*/")
_LOOKAROUND = re.compile(r"\(\?<?[!=][^()]*\)")


def recognise_solvers(jobs: pd.DataFrame, solvers: Solvers) -> pd.Series:
    """The job table's `solver` column, with its gaps filled where a rule fits."""
    found = _each_distinct(jobs["solver"], lambda name: solver_named(name, solvers))
    for field in _FIELDS:
        texts = jobs[field][found.isna()].dropna()
        texts = texts[_may_match(texts, field, solvers)]
        recognise = functools.partial(solver_in, field, solvers=solvers)
        found = found.fillna(_each_distinct(texts, recognise))
    decks = jobs["deck"][found.isna()].dropna()
    return found.fillna(_each_distinct(decks, lambda deck: solver_of_deck(deck, solvers)))


def solver_named(name: str, solvers: Solvers) -> str:
    """`nastran` for `MSC Nastran 2023`. A solver without a config keeps its name, in lower case."""
    name = name.strip().lower()
    if name in solvers:
        return name
    labelled = (config.name for config in solvers.values() if config.label.lower() == name)
    return next(labelled, None) or solver_in("application", name, solvers) or name


def solver_in(field: str, text: str, solvers: Solvers) -> str | None:
    """The solver that an `application`, `command` or `name` points to.

    The earliest match wins, and programs win over folders: `/home/abaqus/nastran` runs Nastran.
    """
    for part in (_FOLDERS.sub("", text), text) if field == "command" else (text,):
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
    suffix = PurePosixPath(deck).suffix.lower()
    owners = [
        config.name for config in solvers.values() if suffix in config.recognise.deck_suffixes
    ]
    return owners[0] if len(owners) == 1 else None


def _each_distinct(texts: pd.Series, recognise: Callable[[str], str | None]) -> pd.Series:
    codes, distinct = texts.factorize()
    names = pd.array([recognise(text) for text in distinct.tolist()], dtype="str")
    return pd.Series(names.take(codes, allow_fill=True), texts.index)


def _may_match(texts: pd.Series, field: str, solvers: Solvers) -> pd.Series:
    """A quick sieve for a million names, in Arrow's regex engine, which has no lookarounds."""
    patterns = [each for config in solvers.values() for each in getattr(config.recognise, field)]
    loose = "|".join(f"(?:{_LOOKAROUND.sub('', pattern)})" for pattern in patterns)
    # A command is also matched without its folders, where an anchor may hold anew.
    loose = re.sub(r"(?<![\[\\])\^", "", loose) + r"|[^\x00-\x7f]"
    try:
        hits = pc.match_substring_regex(pa.array(texts), loose, ignore_case=True)
    except pa.ArrowInvalid:
        return pd.Series(True, texts.index)
    return pd.Series(hits.to_numpy(zero_copy_only=False), texts.index, dtype=bool)
