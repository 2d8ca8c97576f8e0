"""Put an answer's advice into the analyst's own job script."""

from collections.abc import Mapping
from typing import Any

from hierrun.answers.answer import Answer
from hierrun.errors import InputError
from hierrun.schedulers.rewrite import Rewrite, rewrite_script

# What an estimate depends on, and an edit of the script leaves as it is.
_UNEDITED = {"cpus": "cores", "nodes": "nodes", "queue": "queue"}


def can_edit(answer: Answer) -> bool:
    """Whether there is advice, for a job that has yet to start."""
    is_advised = bool(answer.walltime_to_ask_s or answer.recommended_memory_bytes)
    return is_advised and not answer.has_ended and answer.elapsed_s is None


def advised_script(script: bytes, name: str, answer: Answer) -> Rewrite:
    """The script with the advised time and memory, and nothing else changed."""
    if not can_edit(answer):
        raise InputError(f"There is no advice for this job, so {name} stays as it is.")
    return rewrite_script(script, name, answer.walltime_to_ask_s, answer.recommended_memory_bytes)


def mismatch(job: Mapping[str, Any], scripted: Mapping[str, Any]) -> str | None:
    """A warning, if the job that was estimated is not placed as its script says."""
    changed = [word for name, word in _UNEDITED.items() if job.get(name) != scripted.get(name)]
    if not changed:
        return None
    listed = " and ".join(changed)
    return f"The advice is for the {listed} that you gave, not the script's. Change that by hand."
