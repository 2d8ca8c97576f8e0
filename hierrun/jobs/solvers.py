"""Load the shipped solver configs, and a site's own on top of them."""

import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from hierrun.display import size
from hierrun.errors import InputError, unknown_name
from hierrun.files.text import decode
from hierrun.jobs.config import GENERIC, Parameter, SolverConfig
from hierrun.jobs.limits import MAX_CONFIG_BYTES

Solvers = Mapping[str, SolverConfig]

SITE_FOLDER_VARIABLE = "HIERRUN_SOLVERS"


def load_solvers(site_folder: Path | None = None) -> dict[str, SolverConfig]:
    """Configs by name. The site's folder defaults to the one named by `HIERRUN_SOLVERS`."""
    if site_folder is None and (named := os.environ.get(SITE_FOLDER_VARIABLE)):
        site_folder = Path(named)
    site_files = _config_files(site_folder) if site_folder else []
    return _load_all(_config_files(_shipped_folder()) + site_files)


def find_solver(solvers: Solvers, name: str) -> SolverConfig:
    if config := solvers.get(name.strip().lower()):
        return config
    raise unknown_name("solver", name, solvers)


def every_parameter(solvers: Solvers) -> dict[str, Parameter]:
    return {name: each for config in solvers.values() for name, each in config.parameters.items()}


def shipped_solvers() -> dict[str, SolverConfig]:
    return _load_all(_config_files(_shipped_folder()))


def _load_all(paths: list[Path]) -> dict[str, SolverConfig]:
    solvers: dict[str, SolverConfig] = {}
    # `generic` comes first, since the others build on it.
    for path in sorted(paths, key=lambda path: path.stem.lower() != GENERIC):
        config = _load(path, solvers)
        solvers[config.name] = config
    return solvers


def _shipped_folder() -> Path:
    in_wheel = Path(__file__).with_name("solver_configs")
    return in_wheel if in_wheel.is_dir() else Path(__file__).parents[2] / "configs" / "solvers"


def _config_files(folder: Path) -> list[Path]:
    entries = folder.iterdir() if folder.is_dir() else ()
    paths = [p for p in entries if p.suffix.lower() == ".toml" and not p.name.startswith(".")]
    if not paths:
        raise InputError(f"{folder} is not a folder of solver configs: it holds no .toml file.")
    return sorted(paths)


def _load(path: Path, loaded: Solvers) -> SolverConfig:
    """A file changes the loaded config of its name; a new solver starts from `generic`'s inputs."""
    settings = {"name": path.stem.lower()} | _parse(path)
    if earlier := loaded.get(str(settings["name"])):
        settings = _merged(earlier.model_dump(), settings)
    elif GENERIC in loaded:
        settings = _merged(loaded[GENERIC].model_dump(include={"parameters"}), settings)
    try:
        return SolverConfig.model_validate(settings)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        reason = first["msg"].removeprefix("Value error, ")
        raise InputError(f"{path}: {place}: {reason}. See docs/solvers.md for the keys.") from error


def _parse(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_CONFIG_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    if len(content) > MAX_CONFIG_BYTES:
        raise InputError(f"{path} is over {size(MAX_CONFIG_BYTES)}, the limit for a solver config.")
    try:
        # No-break spaces come with text that was copied from a web page.
        return tomllib.loads(re.sub(r"\r\n?", "\n", decode(content)).replace("\u00a0", " "))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}. Correct it there.") from error


def _merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """Tables merge key by key. `false` in place of a table removes it."""
    merged = dict(base)
    for key, value in changes.items():
        if isinstance(base.get(key), dict) and isinstance(value, dict):
            merged[key] = _merged(base[key], value)
        elif isinstance(base.get(key), dict) and value is False:
            del merged[key]
        else:
            merged[key] = value
    return merged
