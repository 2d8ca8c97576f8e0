"""Make a DataFrame a job table. A single job needs none of this, and so no pandas."""

import pandas as pd

from hierrun.errors import InputError
from hierrun.jobs.licences import tokens_in
from hierrun.jobs.recognise_table import recognise_solvers
from hierrun.jobs.solvers import Solvers, every_parameter
from hierrun.jobs.table import (
    CENSORED_STATES,
    COLUMNS,
    FLAG,
    NUMBER,
    SHORT_NAMES,
    TEXT,
    TIME,
    state_named,
)

_READER = "hierrun.read_history reads files, with their units and text."


def conform(jobs: pd.DataFrame) -> pd.DataFrame:
    """Give already parsed values the table's columns, order and types. Extra columns follow."""
    jobs = jobs.reset_index(drop=True)
    own = {name: _conformed(jobs, name, dtype) for name, dtype in COLUMNS.items()}
    extra = {name: jobs[name] for name in jobs.columns if name not in COLUMNS}
    return pd.DataFrame(own | extra, copy=False)


def typed_table(jobs: pd.DataFrame, solvers: Solvers) -> pd.DataFrame:
    """Check and type a caller's own DataFrame, and recognise its solvers."""
    if not isinstance(jobs, pd.DataFrame):
        raise InputError(f"Give the jobs as a DataFrame, not a {type(jobs).__name__}. {_READER}")
    jobs = jobs.rename(columns={n: full for n, full in SHORT_NAMES.items() if full not in jobs})
    if len(repeated := jobs.columns[jobs.columns.duplicated()]):
        raise InputError(f"The table has two columns named {repeated[0]}. Keep one.")
    numeric = {name: NUMBER for name, p in every_parameter(solvers).items() if p.type != "category"}
    kinds = {name: kind for name, kind in (numeric | COLUMNS).items() if name in jobs}
    jobs = conform(jobs.assign(**{n: _typed_column(jobs[n], kind) for n, kind in kinds.items()}))
    jobs = jobs.assign(solver=recognise_solvers(jobs, solvers))
    return jobs.assign(licence_tokens=stated_tokens(jobs, solvers))


def stated_tokens(jobs: pd.DataFrame, solvers: Solvers) -> pd.Series:
    """The table's `licence_tokens`, with its gaps filled from `licence`."""
    is_open = jobs["licence"].notna() & jobs["licence_tokens"].isna()
    if not is_open.any():
        return jobs["licence_tokens"]
    codes, distinct = pd.MultiIndex.from_frame(
        jobs.loc[is_open, ["licence", "solver"]].fillna("")
    ).factorize()
    counts = pd.Series([tokens_in(text, solver, solvers) for text, solver in distinct], dtype=float)
    tokens = jobs["licence_tokens"].copy()
    tokens[is_open] = counts.to_numpy()[codes]
    return tokens


def _conformed(jobs: pd.DataFrame, name: str, dtype: str) -> pd.Series:
    if name == "censored":
        given = jobs[name] if name in jobs else pd.Series(None, jobs.index, dtype="boolean")
        implied = _conformed(jobs, "state", TEXT).isin(CENSORED_STATES)
        return given.astype("boolean").fillna(implied).astype(bool)
    if name not in jobs:
        return pd.Series(None, jobs.index, dtype=dtype)
    if dtype == TIME:
        return pd.to_datetime(jobs[name], utc=True).dt.as_unit("us")
    return jobs[name].astype(pd.api.types.pandas_dtype(dtype))


def _typed_column(column: pd.Series, kind: str) -> pd.Series:
    try:
        if kind == TIME:
            # pandas would take a number for nanoseconds since 1970.
            if pd.api.types.is_numeric_dtype(column) and column.notna().any():
                raise ValueError("it holds numbers, not times")
            return pd.to_datetime(column, utc=True)
        if column.name == "state":
            return column.map({given: state_named(given) for given in column.dropna().unique()})
        return column.astype("boolean" if kind == FLAG else pd.api.types.pandas_dtype(kind))
    except (ValueError, TypeError, OverflowError) as error:
        reason = str(error).partition("\n")[0].rstrip(".")
        raise InputError(f"The column {column.name} cannot be read: {reason}. {_READER}") from error
