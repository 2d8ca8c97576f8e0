"""Requests as a Nextflow config or a Snakemake profile. Both are code, and names stay text."""

import itertools
import json
import math
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path

from hierrun.errors import InputError
from hierrun.files.atomic import write_text
from hierrun.workflow.model import WorkflowModel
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


@dataclass(frozen=True)
class Config:
    engine: str
    text: str
    requests: Sequence[Request]
    warnings: Sequence[str] = ()

    def save(self, path: Path) -> Path:
        """A Snakemake profile is a folder, which is created."""
        if self.engine == "snakemake" and path.suffix not in (".yaml", ".yml"):
            if path.is_file():
                raise InputError(f"{path} is a file, but a profile is a folder. Name another.")
            path.mkdir(parents=True, exist_ok=True)
            path /= "config.yaml"
        if path.is_file() and path.stat().st_size and _SIGNATURE.encode() not in _start_of(path):
            raise InputError(f"{path} is not hierrun's, and would be lost. Write to another place.")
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


def configure(model: WorkflowModel, given: Inputs, engine: str | None = None) -> Config:
    if (engine or model.engine) == "snakemake":
        return _snakemake(requests(model, given, by_size=True))
    return _nextflow(requests(model, given))


def _start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(len(_HEADING))


def _nextflow(wanted: Sequence[Request]) -> Config:
    lines = [
        f"// {_HEADING}",
        "process {",
        "    // A task that is killed at a limit ends with 128 plus the signal's number.",
        "    errorStrategy = { task.exitStatus in 130..145 ? 'retry' : 'finish' }",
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


def _snakemake(wanted: Sequence[Request]) -> Config:
    lines = [f"# {_HEADING}", f"retries: {RETRIES}", "set-resources:"]
    warnings = []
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
        for request in own:
            setting, size = _SNAKEMAKE[request.resource.name]
            amount = str(_rounded_up(request.amount / size))
            if request.per_input_byte:
                line = f"{amount} + {request.per_input_byte * MB / size:.4g} * input.size_mb"
                amount = f"max({_rounded_up(request.resource.least_request / size)}, int({line}))"
            lines.append(f"    {setting}: attempt * {amount}  # {request.reason}")
    return Config("snakemake", "\n".join([*lines, ""]), wanted, warnings)


def _rounded_up(amount: float) -> int:
    """To a whole number with two significant digits."""
    step = 10 ** max(len(str(math.ceil(amount))) - 2, 0)
    return int(math.ceil(amount / step) * step)
