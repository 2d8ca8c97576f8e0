"""The files that a model is made of. Naming them loads nothing heavy."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from hierrun.errors import InputError
from hierrun.jobs.reading.source import ReadOptions


@dataclass(frozen=True)
class ModelFiles:
    """What a model is made of. No bundle means the sample. `at` is the time asked about."""

    bundle: Path | None = None
    history: Sequence[Path] = ()
    queue: Path | None = None
    options: ReadOptions = field(default_factory=ReadOptions)
    at: datetime | None = None

    def __post_init__(self) -> None:
        if self.history and not self.bundle:
            raise InputError(
                "--history adds recent jobs to a model, but there is no --model. "
                "Make one first: hierrun train HISTORY --out MODEL"
            )
