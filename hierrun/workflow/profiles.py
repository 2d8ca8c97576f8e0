"""The settings of the Snakemake profiles that ours would otherwise hide.

Snakemake takes `set-resources` whole from the last profile that has it, and a workflow profile
takes the place of the workflow's default one. So ours must repeat what those say.
"""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from hierrun.errors import InputError

_FILE_NAME = re.compile(r"(?:profile|config)(?:\.v(\d+)\+)?\.yaml")
_WORKFLOW_DEFAULTS = (Path("profiles/default"), Path("workflow/profiles/default"))


@dataclass
class Inherited:
    """What to carry over: the resources of each rule, other settings, and the files read."""

    rules: dict[str, dict[str, Any]] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    files: list[Path] = field(default_factory=list)

    def add(self, path: Path, *, whole: bool) -> None:
        """Take a profile's resources, and its other settings too if ours replaces it whole."""
        settings = _read(path)
        for rule, resources in _rules(settings.pop("set-resources", None) or {}, path).items():
            self.rules.setdefault(rule, {}).update(resources)
        if whole:
            self.settings |= {key: _anchored(value, path) for key, value in settings.items()}
        self.files.append(path)


def inherited(names: Sequence[str], earlier: Path | None) -> Inherited:
    """From our `earlier` file, then the site's profiles, then the workflow's default profile."""
    found = Inherited()
    if earlier:
        found.add(earlier, whole=True)
    for name in names:
        if name != "none":
            found.add(_located(name), whole=False)
    if default := next(filter(None, map(profile_in, _WORKFLOW_DEFAULTS)), None):
        found.add(default, whole=True)
    return found


def profile_in(folder: Path) -> Path | None:
    """The file that Snakemake reads in a profile's folder: the one for the latest version."""
    versions = {
        path: int(name[1] or 0)
        for path in sorted(folder.glob("*.yaml"), reverse=True)
        if (name := _FILE_NAME.fullmatch(path.name))
    }
    return max(versions, key=versions.__getitem__, default=None)


def _located(name: str) -> Path:
    """Look where Snakemake looks for a --profile."""
    own = os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config"
    site = (os.environ.get("XDG_CONFIG_DIRS") or "/etc/xdg").split(os.pathsep)[0]
    for place in (Path(name), Path(own, "snakemake", name), Path(site, "snakemake", name)):
        if found := place if place.is_file() else profile_in(place):
            return found
    raise InputError(f"There is no Snakemake profile {name}. Give its folder to --profile.")


def _read(path: Path) -> dict[str, Any]:
    try:
        settings = yaml.safe_load(path.read_bytes()) or {}
    except OSError as error:
        raise InputError(f"Cannot read the profile {path}: {error.strerror}.") from error
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise InputError(f"{path} is not YAML: {' '.join(str(error).split())}") from error
    if not isinstance(settings, dict) or settings.get("__use_yte__"):
        raise InputError(f"{path} holds no plain settings. Give --profile a copy that does.")
    return settings


def _rules(entries: Any, path: Path) -> dict[str, dict[str, Any]]:
    """`set-resources` is a mapping of rules, or a list of `RULE:RESOURCE=VALUE`."""
    rules: dict[str, dict[str, Any]] = {}
    try:
        if isinstance(entries, dict):
            return {str(rule): dict(resources) for rule, resources in entries.items()}
        for entry in [entries] if isinstance(entries, str) else entries:
            key, value = entry.split("=", 1)
            rule, resource = key.split(":")
            # In a mapping, digits in quotes would be taken for text.
            rules.setdefault(rule, {})[resource] = int(value) if value.isdecimal() else value
    except (AttributeError, TypeError, ValueError):
        raise InputError(f"{path}: write set-resources as RULE: {{RESOURCE: VALUE}}.") from None
    return rules


def _anchored(value: Any, profile: Path) -> Any:
    """Snakemake takes a value that names a file beside the profile for that file."""
    if isinstance(value, str) and value and os.path.exists(beside := profile.parent / value):  # noqa: PTH110
        return str(beside.absolute())
    return value
