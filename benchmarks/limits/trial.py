"""One try of one limit: an input on one side of it, and the command that meets it."""

import importlib
import pkgutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks import limits
from benchmarks.measuring import Caps

# Input past a limit must be turned away cheaply. Input inside it may take a workstation's memory.
REFUSAL_CAPS = Caps(memory_gb=4, cpu_s=60)
ACCEPTANCE_CAPS = Caps(memory_gb=8, cpu_s=300)

Prepare = Callable[[Path], Sequence[object]]


@dataclass(frozen=True)
class Trial:
    """`prepare` writes the input into an empty folder, and returns the command to run on it.

    `limit` is the constant's place, as in `files.MAX_COLUMNS`. With a `refusal`, the command must
    exit with status 2 and say those words. Without one, it must succeed.
    """

    limit: str
    case: str
    prepare: Prepare
    refusal: str = ""

    @property
    def caps(self) -> Caps:
        return REFUSAL_CAPS if self.refusal else ACCEPTANCE_CAPS


def all_trials() -> list[Trial]:
    names = (f"{limits.__name__}.{module.name}" for module in pkgutil.iter_modules(limits.__path__))
    modules = (importlib.import_module(name) for name in names if not name.endswith("__main__"))
    return [trial for module in modules for trial in getattr(module, "TRIALS", ())]
