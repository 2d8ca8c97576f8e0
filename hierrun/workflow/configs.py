"""Requests as a Nextflow config or a Snakemake profile. Both are code, and names stay text."""

import itertools
import json
import math
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter
from pathlib import Path
from typing import Any

import yaml

from hierrun.errors import InputError
from hierrun.files.atomic import write_text
from hierrun.workflow.model import WorkflowModel
from hierrun.workflow.profiles import Inherited, profile_in
from hierrun.workflow.requests import RETRIES, Request, requests
from hierrun.workflow.resources import MB, MINUTE
from hierrun.workflow.tasks import Inputs

_SIGNATURE = "Written by hierrun"
_HEADING = f"{_SIGNATURE} from past runs. Attempt n of a task asks for n times the request."
# For each resource: the setting, and the seconds or bytes in its unit.
_NEXTFLOW = {
    "runtime": ("time", MINUTE, "min"),
    "memory": ("memory", MB, "MB"),
    "disk": ("disk", MB, "MB"),
}
_SNAKEMAKE = {"runtime": ("runtime", MINUTE), "memory": ("mem_mb", 1e6), "disk": ("disk_mb", 1e6)}
# Snakemake's other names for the same amounts.
_SYNONYMS = {"mem_mb": ("mem", "mem_mib"), "disk_mb": ("disk", "disk_mib")}


@dataclass(frozen=True)
class Config:
    engine: str
    text: str
    requests: Sequence[Request]
    warnings: Sequence[str] = ()

    def save(self, path: Path) -> Path:
        """A Snakemake profile is a folder, which is created."""
        path = destination(path, self.engine)
        if self.engine == "snakemake":
            path.parent.mkdir(parents=True, exist_ok=True)
        write_text(path, self.text)
        return path

    def as_json(self) -> dict[str, object]:
        wanted = [request.as_json() for request in self.requests]
        return {"engine": self.engine, "requests": wanted, "config": self.text}

    def usage(self, path: Path) -> str:
        commands = {
            "nextflow": "nextflow run PIPELINE -c",
            "snakemake": "snakemake --workflow-profile",
        }
        return f"{commands[self.engine]} {shlex.quote(str(path))}"


def configure(
    model: WorkflowModel, given: Inputs, engine: str | None = None, site: Inherited | None = None
) -> Config:
    """The config for a run with the `given` inputs."""
    if (engine or model.engine) == "snakemake":
        config = _snakemake(requests(model, given, by_size=True), site or Inherited())
    else:
        config = _nextflow(requests(model, given))
    return replace(config, warnings=[*model.unlike_past(given), *config.warnings])


def first_attempt(request: Request, engine: str) -> str:
    """The amount as the engine's config has it, with its unit."""
    if engine == "snakemake":
        unit = "min" if request.resource.name == "runtime" else "MB"
        return f"{_snakemake_amount(request)} {unit}"
    _, size, unit = _NEXTFLOW[request.resource.name]
    return f"{_rounded_up(request.amount / size):,} {unit}"


def destination(out: Path, engine: str) -> Path:
    """The file to write. One that is there already must be ours."""
    if engine == "snakemake" and out.suffix not in (".yaml", ".yml"):
        if out.is_file():
            raise InputError(f"{out} is a file, but a profile is a folder. Name another.")
        out = profile_in(out) or out / "config.yaml"
    if out.is_file() and out.stat().st_size and _SIGNATURE.encode() not in _start_of(out):
        merging = ", and merge it in with --profile" if engine == "snakemake" else ""
        raise InputError(
            f"{out} is not hierrun's, and would be lost. Write to another place{merging}."
        )
    return out


def _start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(len(_HEADING))


def _nextflow(wanted: Sequence[Request]) -> Config:
    lines = [
        f"// {_HEADING}",
        "process {",
        "    // A task that is killed ends with 128 plus the signal's number, or else with no exit",
        "    // status, for which Nextflow gives the largest integer.",
        "    errorStrategy = {",
        "        task.exitStatus in ((130..145) + [null, 2147483647]) ? 'retry' : 'finish'",
        "    }",
        f"    maxRetries = {RETRIES}",
    ]
    for process, own in itertools.groupby(wanted, attrgetter("process")):
        lines += ["", f"    withName: '{_selector(process)}' {{"]
        for request in own:
            setting, size, unit = _NEXTFLOW[request.resource.name]
            amount = f"{_rounded_up(request.amount / size)}.{unit}"
            lines.append(f"        {setting} = {{ {amount} * task.attempt }}  // {request.reason}")
        lines.append("    }")
    return Config("nextflow", "\n".join([*lines, "}", ""]), wanted)


def _selector(process: str) -> str:
    """A selector is a Java regular expression inside a Groovy string. A character's code means
    nothing special to either."""
    return re.sub(r"[^A-Za-z0-9_:]", lambda odd: rf"\\x{{{ord(odd[0]):x}}}", process)


def _snakemake(wanted: Sequence[Request], site: Inherited) -> Config:
    settings = site.settings | {"retries": RETRIES}
    if isinstance(retries := site.settings.get("retries"), int):
        settings["retries"] = max(retries, RETRIES)
    lines = [f"# {_HEADING}", *_yaml_lines(settings, ""), "set-resources:"]
    warnings = []
    others = {rule: dict(resources) for rule, resources in site.rules.items()}
    taken = {request.process for request in wanted}
    for process, own in itertools.groupby(wanted, attrgetter("process")):
        # Snakemake pastes the name into RULE:RESOURCE=EXPRESSION, so quotes would not contain it.
        rule = re.sub(r"^-|[^\w.-]", "_", process)
        if rule != process:
            while rule in taken:
                rule += "_"
            taken.add(rule)
            warnings.append(f"{process!r} cannot name a Snakemake rule, and is written as {rule}.")
        lines.append(f"  {json.dumps(rule, ensure_ascii=False)}:")
        kept = others.pop(rule, {})
        for request in own:
            setting, _ = _SNAKEMAKE[request.resource.name]
            for name in (setting, *_SYNONYMS.get(setting, ())):
                was = kept.pop(name, None)
                if was is not None and not str(was).startswith("attempt * "):
                    warnings.append(f"The request for {rule} replaces its {name} of {was}.")
            amount = _snakemake_amount(request)
            lines.append(f"    {setting}: attempt * {amount}  # {request.reason}")
        lines += _yaml_lines(kept, "    ")
    lines += _yaml_lines(others, "  ")
    return Config("snakemake", "\n".join([*lines, ""]), wanted, warnings)


def _snakemake_amount(request: Request) -> str:
    """A number, or an expression in the size of a task's input."""
    _, size = _SNAKEMAKE[request.resource.name]
    amount = str(_rounded_up(request.amount / size))
    if not request.per_input_byte:
        return amount
    line = f"{amount} + {request.per_input_byte * MB / size:.4g} * input.size_mb"
    return f"max({_rounded_up(request.resource.least_request / size)}, int({line}))"


def _yaml_lines(mapping: Mapping[str, Any], indent: str) -> list[str]:
    text = yaml.safe_dump(mapping, sort_keys=False) if mapping else ""
    return [indent + line for line in text.splitlines()]


def _rounded_up(amount: float) -> int:
    """To a whole number with two significant digits."""
    step = 10 ** max(len(str(math.ceil(amount))) - 2, 0)
    return int(math.ceil(amount / step) * step)
