"""Pair a model with its command file, whichever of the two was given."""

import itertools
from pathlib import Path, PureWindowsPath

from hierrun.errors import InputError
from hierrun.solvers.adams.statements import logical_lines, statements
from hierrun.solvers.source import Source

_STATEMENTS_SEARCHED = 200


def model_and_commands(source: Source) -> tuple[Path | None, Path | None]:
    main = source.main
    if _holds_commands(source, main):
        return source.find(_model_name(source, main) or main.stem + ".adm", main), main
    return main, _commands_for(source, main)


def _holds_commands(source: Source, path: Path) -> bool:
    for statement in itertools.islice(statements(source, path), _STATEMENTS_SEARCHED):
        if statement.is_a("SIMULATE") or statement.name == "FILE":
            return True
        if statement.name in ("PART", "UNITS") and not _is_acf(path.name):
            return False
    return _is_acf(path.name)


def _is_acf(name: str) -> bool:
    return name.lower().endswith(".acf")


def _model_name(source: Source, commands: Path) -> str | None:
    """The model that a command file runs: that of FILE/MODEL, or else its first line."""
    for command in statements(source, commands):
        if command.name == "FILE" and (name := command.text("MODEL")):
            return _with_suffix(name.strip("\"'"))
    first = next(logical_lines(source, commands), "")
    is_command = "=" in first or (first.upper().startswith("SIM") and "/" in first)
    return _with_suffix(first) if first and not is_command else None


def _with_suffix(name: str) -> str:
    return name if name.lower().endswith(".adm") else name + ".adm"


def _commands_for(source: Source, model: Path) -> Path | None:
    """The command file of the same name, or else the only one that names this model."""
    found = source.siblings(lambda name: _is_acf(name) and name[:-4] == model.stem)
    found = found or [path for path in source.siblings(_is_acf) if _runs(source, path, model)]
    if len(found) == 1:
        return found[0]
    reason = "Several command files run" if found else "No command file (.acf) runs"
    source.warn(f"{reason} {model.name}, so the analysis is unknown. Give the .acf file.")
    return None


def _runs(source: Source, commands: Path, model: Path) -> bool:
    """Whether a command file runs this model. Its faults are not this deck's."""
    try:
        name = _model_name(Source(commands, source.confined_to), commands) or ""
    except InputError:
        return False
    return PureWindowsPath(name).name.lower() == model.name.lower()
