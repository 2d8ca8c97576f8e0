"""Jobs as people give them: typed values, text such as `2h 30m`, a script or a deck."""

import math
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import pandas as pd

from hierrun.errors import InputError, unknown_name
from hierrun.files.values import parse_duration, parse_size, parse_time
from hierrun.jobs.config import GENERIC, Parameter
from hierrun.jobs.solvers import Solvers, every_parameter
from hierrun.jobs.table import COLUMNS, FLAG, NUMBER, STATES, TIME, conform
from hierrun.schedulers.scripts import is_script, read_script
from hierrun.solvers import read_deck

Job = Mapping[str, Any]

SHORT_NAMES = {
    "walltime": "requested_walltime_s",
    "memory": "requested_memory_bytes",
    "cores": "cpus",
}

_READER = "hierrun.read_history reads files, with their units and text."
_YES, _NO = ("true", "yes", "on", "1"), ("false", "no", "off", "0")


def typed_job(job: Job, solvers: Solvers) -> dict[str, Any]:
    """Check the names, and give each value its column's type. Unknown values are dropped."""
    if not isinstance(job, Mapping):
        raise InputError(f"Give a job as a dict of fields, not a {type(job).__name__}.")
    config = solvers.get(str(job.get("solver")).strip().lower(), solvers[GENERIC])
    parameters, typed = every_parameter(solvers) | config.parameters, {}
    for given, value in job.items():
        name = SHORT_NAMES.get(given, given)
        if name not in COLUMNS and name not in parameters:
            raise unknown_name("field", str(given), {*COLUMNS, *parameters, *SHORT_NAMES})
        if not (pd.api.types.is_scalar(value) and (pd.isna(value) or value == "")):
            try:
                typed[name] = _typed(name, value, parameters.get(name))
            except (ValueError, TypeError, OverflowError) as error:
                raise InputError(f"{given} cannot be {value!r}: {error}.") from error
    return typed


def typed_table(jobs: pd.DataFrame, solvers: Solvers) -> pd.DataFrame:
    """A caller's own DataFrame as a job table."""
    if not isinstance(jobs, pd.DataFrame):
        raise InputError(f"Give the jobs as a DataFrame, not a {type(jobs).__name__}. {_READER}")
    jobs = jobs.rename(columns={n: full for n, full in SHORT_NAMES.items() if full not in jobs})
    if len(repeated := jobs.columns[jobs.columns.duplicated()]):
        raise InputError(f"The table has two columns named {repeated[0]}. Keep one.")
    numeric = {name: NUMBER for name, p in every_parameter(solvers).items() if p.type != "category"}
    kinds = {name: kind for name, kind in (numeric | COLUMNS).items() if name in jobs}
    return conform(jobs.assign(**{n: _typed_column(jobs[n], kind) for n, kind in kinds.items()}))


def job_from_files(paths: Sequence[Path], solvers: Solvers) -> tuple[dict[str, Any], list[str]]:
    """The job that a script, a deck or both describe, and warnings. A script's deck is read too."""
    scripts = [path for path in paths if is_script(path)]
    decks = [path for path in paths if path not in scripts]
    if len(scripts) > 1 or len(decks) > 1:
        raise InputError("Give at most one job script and one deck. hierrun score takes many jobs.")
    job: dict[str, Any] = {}
    warnings: list[str] = []
    if scripts:
        script = read_script(scripts[0], solvers)
        job, warnings = dict(script.fields), list(script.warnings)
    if decks:
        deck = read_deck(decks[0])
        job |= {"solver": deck.solver, **deck.parameters}
        warnings += deck.warnings
    elif job.get("deck"):
        found, problems = named_deck(Path(job["deck"]))
        job, warnings = found | job, warnings + problems
    return declared(job, solvers), warnings


def named_deck(path: Path) -> tuple[dict[str, Any], list[str]]:
    """A deck that a job merely names may be out of reach. That is a warning, not an error."""
    try:
        deck = read_deck(path)
    except (InputError, OSError) as error:
        return {}, [f"The job's deck was not read: {error}"]
    return {"solver": deck.solver, **deck.parameters}, list(deck.warnings)


def declared(job: Job, solvers: Solvers) -> dict[str, Any]:
    """Without what no config declares, such as a parameter that a site has removed."""
    known = {*COLUMNS, *every_parameter(solvers)}
    return {name: value for name, value in job.items() if name in known and value is not None}


def zoned(time: datetime) -> datetime:
    """A time without a zone is in UTC."""
    return time if time.tzinfo else time.replace(tzinfo=UTC)


def _typed_column(column: pd.Series, kind: str) -> pd.Series:
    try:
        if kind == TIME:
            # pandas would take a number for nanoseconds since 1970.
            if pd.api.types.is_numeric_dtype(column) and column.notna().any():
                raise ValueError("it holds numbers, not times")
            return pd.to_datetime(column, utc=True)
        if column.name == "state":
            return column.map({given: _state(given) for given in column.dropna().unique()})
        return column.astype("boolean" if kind == FLAG else pd.api.types.pandas_dtype(kind))
    except (ValueError, TypeError, OverflowError) as error:
        reason = str(error).partition("\n")[0].rstrip(".")
        raise InputError(f"The column {column.name} cannot be read: {reason}. {_READER}") from error


def _typed(name: str, value: Any, parameter: Parameter | None) -> str | float | datetime:
    if COLUMNS.get(name) == TIME:
        return zoned(value) if isinstance(value, datetime) else parse_time(str(value))
    if name == "censored" or (parameter and parameter.type == "flag"):
        word = str(value).strip().lower().removesuffix(".0")
        if word not in (*_YES, *_NO):
            raise ValueError("give yes or no")
        return float(word in _YES)
    if COLUMNS.get(name) == NUMBER or (parameter and parameter.is_numeric):
        return _number(name, value, parameter)
    if name == "state":
        return _state(value)
    return str(value).strip()


def _state(given: object) -> str:
    if (state := str(given).strip().lower()) not in STATES:
        raise ValueError(f"a state is one of {', '.join(STATES)}")
    return state


def _number(name: str, value: Any, parameter: Parameter | None) -> float:
    if isinstance(value, str) and name.endswith(("_s", "_bytes")):
        value = parse_duration(value) if name.endswith("_s") else parse_size(value)
    try:
        number = float(value)
    except ValueError:
        raise ValueError("give a number, such as 250000 or 2.5e5") from None
    low, high = parameter.bounds if parameter else (0, math.inf)
    if not (math.isfinite(number) and low <= number <= high):
        raise ValueError(f"it must be {parameter.range_text if parameter else 'at least 0'}")
    return number
