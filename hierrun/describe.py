"""Describe a job from its script, its deck and typed values, whichever door they came in by.

The readers of scripts and decks are imported only for a job that has them.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from hierrun.errors import InputError, unknown_name
from hierrun.files.values import parse_duration, parse_size, parse_time
from hierrun.jobs.config import GENERIC, Parameter
from hierrun.jobs.licences import tokens_in
from hierrun.jobs.recognise import recognise_solver, solver_named
from hierrun.jobs.solvers import Solvers, every_parameter
from hierrun.jobs.table import COLUMNS, NUMBER, SHORT_NAMES, TIME, state_named

if TYPE_CHECKING:
    from hierrun.schedulers.scripts import Script

Job = Mapping[str, Any]


_YES, _NO = ("true", "yes", "on", "1"), ("false", "no", "off", "0")


class _Withheld(str):
    """An empty text that is told from others by identity."""


# As a job's solver: it has none, and none is to be recognised from its other fields.
NO_SOLVER = _Withheld()


class FieldError(InputError):
    """A job's field is unknown, or cannot have the value given."""

    def __init__(self, field: str, message: str) -> None:
        super().__init__(message)
        self.field = field


@dataclass(frozen=True)
class JobFiles:
    """A job's script and deck. Without a `deck`, the one that the script names is read."""

    script: Path | None = None
    deck: Path | None = None
    # Whether a `deck` that cannot be read is only a warning, as a script's own always is.
    lenient: bool = False
    # The folder of an upload. No file outside it is opened.
    upload: Path | None = None
    # For a script that is being submitted from the current folder: to whom, and with what.
    scheduler: str | None = None
    options: Sequence[str] = ()
    script_arguments: Sequence[str] = ()
    # The text of a script that is in no file, such as one on standard input.
    content: bytes | None = None
    # Which task of an array is described.
    task: int | None = None

    @classmethod
    def among(cls, paths: Sequence[Path]) -> Self:
        """Tell a script from a deck by their content."""
        if not paths:
            return cls()
        from hierrun.schedulers.scripts import is_script

        scripts = [path for path in paths if not path.is_dir() and is_script(path)]
        decks = [path for path in paths if path not in scripts]
        if len(scripts) > 1 or len(decks) > 1:
            raise InputError(
                "Give at most one job script and one deck. hierrun score takes many jobs."
            )
        return cls(next(iter(scripts), None), next(iter(decks), None))


@dataclass(frozen=True)
class Description:
    """A typed job, what to warn of, and the names of the files that it was read from."""

    job: dict[str, Any]
    warnings: list[str]
    sources: list[str]
    script: "Script | None" = None


def describe_job(solvers: Solvers, values: Job, files: JobFiles | None = None) -> Description:
    """One job from all that is known of it. Without `files`, no path is opened.

    `values` override the script, and the script overrides the deck. An empty value blanks any
    field but the solver, which takes `NO_SOLVER`. The deck is read as the named solver's input.
    """
    files, found = files or JobFiles(), Description({}, [], [])
    script = _add_script(found, files.script, files, solvers) if files.script else None
    solver = solver_named(str(values.get("solver") or found.job.get("solver") or ""), solvers)
    if files.deck or (found.job.get("deck") and not files.upload):
        _add_deck(found, files, solver, solvers)
    elif files.upload and solver:
        found.warnings.append("The script came without its deck. Add the deck to narrow the range.")
    overridden = {SHORT_NAMES.get(name, name) for name in values} - {"solver"}
    read = {n: v for n, v in declared(found.job, solvers).items() if n not in overridden}
    # What the files say is not checked here, so that a form can flag it at its field.
    runs = solver or read.get("solver") or recognise_solver({**read, **values}, solvers)
    runs = NO_SOLVER if values.get("solver") is NO_SOLVER else runs
    job = read | typed_job({**values, "solver": runs}, solvers)
    job = _with_tokens(job, solvers)
    return Description(job, found.warnings, found.sources, script)


def typed_job(job: Job, solvers: Solvers) -> dict[str, Any]:
    """Check the names, type the values and recognise the solver. Unknown values are dropped."""
    if not isinstance(job, Mapping):
        raise InputError(f"Give a job as a dict of fields, not a {type(job).__name__}.")
    known = {name: value for name, value in job.items() if not _is_blank(value)}
    solver = NO_SOLVER if job.get("solver") is NO_SOLVER else recognise_solver(known, solvers)
    config = solvers.get(solver or GENERIC, solvers[GENERIC])
    parameters, typed = every_parameter(solvers) | config.parameters, {}
    # A parameter also goes by its label: OpenFOAM's `elements` are its `cells`.
    labelled = {each.label.lower(): name for name, each in config.parameters.items()}
    for given, value in job.items():
        is_own = given in COLUMNS or given in config.parameters
        name = given if is_own else (labelled | SHORT_NAMES).get(given, given)
        if name not in COLUMNS and name not in parameters:
            fields = {*COLUMNS, *parameters, *SHORT_NAMES}
            raise FieldError(given, str(unknown_name("field", str(given), fields)))
        if given in known and name != "solver":
            try:
                typed[name] = _typed(name, value, parameters.get(name))
            except (ValueError, TypeError, OverflowError) as error:
                raise FieldError(given, f"{given} cannot be {value!r}: {error}.") from error
    return _with_tokens(typed | ({} if solver is None else {"solver": solver}), solvers)


def declared(job: Job, solvers: Solvers) -> dict[str, Any]:
    """The job without what no config declares, such as a parameter that a site has removed."""
    known = {*COLUMNS, *every_parameter(solvers)}
    return {name: value for name, value in job.items() if name in known and value is not None}


def zoned(time: datetime) -> datetime:
    """The time, taken as UTC if it has no zone."""
    return time if time.tzinfo else time.replace(tzinfo=UTC)


def _with_tokens(job: dict[str, Any], solvers: Solvers) -> dict[str, Any]:
    tokens = tokens_in(job["licence"], job.get("solver"), solvers) if "licence" in job else None
    return {"licence_tokens": tokens} | job if tokens else job


def _add_script(found: Description, path: Path, files: JobFiles, solvers: Solvers) -> "Script":
    from hierrun.schedulers.scripts import read_script

    scheduler, upload = files.scheduler, files.upload
    folder = Path.cwd() if scheduler else path.parent if upload else None
    script = read_script(
        path,
        solvers,
        files.options,
        scheduler=scheduler,
        submit_folder=folder,
        confined_to=upload,
        content=files.content,
        script_arguments=files.script_arguments,
        task=files.task,
    )
    found.job.update(script.fields)
    found.warnings.extend(script.warnings)
    found.sources.append(path.name)
    if upload:  # Places in its folder say nothing of the cluster.
        in_upload = Path(found.job.get("workdir", "")).is_relative_to(upload)
        for name in ("deck", "command", *(["workdir"] if in_upload else [])):
            found.job.pop(name, None)
    return script


def _add_deck(found: Description, files: JobFiles, solver: str, solvers: Solvers) -> None:
    from hierrun.solvers.read import read_deck_for

    path = files.deck or Path(found.job["deck"])
    if files.script and not files.upload:
        found.job["deck"] = str(path.absolute())
    try:
        deck = read_deck_for(solver, path, files.upload)
    except (InputError, OSError) as error:
        if files.deck and not files.lenient:
            raise
        found.warnings.append(f"The job's deck was not read: {error}")
        return
    found.job.update({"solver": deck.solver, **deck.parameters} | found.job)
    found.warnings.extend(deck.warnings)
    found.sources.append(path.name or path.resolve().name)
    suffixes = solvers[solver].recognise.deck_suffixes if solver in solvers else ()
    if solver != deck.solver and suffixes and path.suffix.lower() not in suffixes:
        found.warnings.append(f"{path.name} is for {deck.solver}, but the job runs {solver}.")


def _is_blank(value: Any) -> bool:
    """Whether a value is empty or missing. A caller may pass NumPy's and pandas' own kinds."""
    if value is None or isinstance(value, str | int | float | datetime):
        return value in (None, "") or value != value
    import pandas as pd

    return pd.api.types.is_scalar(value) and bool(pd.isna(value))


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
        return state_named(value)
    return str(value).strip()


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
