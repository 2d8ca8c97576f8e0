"""Tell which solver each job of a large table runs, as `recognise` does for one job."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from hierrun.jobs.recognise import FIELDS, FOLDERS, pointed_to
from hierrun.jobs.solvers import Solvers

_FEW_VALUES = ("solver", "licence", "queue", "deck")
# Arrow's engine has no lookarounds, but at a pattern's two ends they can be spelt without.
_NOT_AFTER = re.compile(r"^\(\?<!(?:\[([^\]^]+)\]|(\\[dws]))\)")
_NOT_BEFORE = re.compile(r"\(\?!(?:\[([^\]^]+)\]|(\\[dws]))\)$")


def recognise_solvers(jobs: pd.DataFrame, solvers: Solvers) -> pd.Series:
    """`recognise_solver` for each row of a job table."""
    found = pd.Series(None, jobs.index, dtype="str")
    for field in FIELDS:
        texts = jobs[field].where(found.isna()) if found.notna().any() else jobs[field]
        if texts.notna().any():
            recognise = _each_distinct if field in _FEW_VALUES else _in_bulk
            more = recognise(field, texts, solvers)
            found = found.fillna(more) if found.notna().any() else more
    return found


def _each_distinct(field: str, texts: pd.Series, solvers: Solvers) -> pd.Series:
    codes, distinct = texts.factorize()
    names = pd.array([pointed_to(field, str(text), solvers) for text in distinct.tolist()], "str")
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
        parts.append(pc.replace_substring_regex(parts[0], FOLDERS, r"\1"))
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
