"""The job that an uploaded deck, script or both describe. No other file is opened."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hierrun.app.uploads import Upload, unpacked, without_folders
from hierrun.describe import declared
from hierrun.errors import InputError
from hierrun.files.folders import files_in
from hierrun.jobs.solvers import Solvers
from hierrun.schedulers.scripts import Script, is_script, read_script
from hierrun.solvers import find_main_deck, read_deck


@dataclass(frozen=True)
class UploadedJob:
    """`sources` are the names of the script and the main deck."""

    job: dict[str, Any]
    sources: list[str]
    warnings: list[str]


def read_job(uploads: Sequence[Upload], solvers: Solvers) -> UploadedJob:
    with unpacked(uploads) as folder:
        paths = files_in(folder)
        scripts = {
            path: read_script(path, solvers, submit_folder=path.parent, confined_to=folder)
            for path in paths
            if is_script(path)
        }
        script_path = _job_script(scripts)
        job: dict[str, Any] = {}
        warnings: list[str] = []
        if script_path:
            script = scripts[script_path]
            job, warnings = dict(script.fields), list(script.warnings)
        deck_path = _named_deck(Path(job.pop("deck", "")), paths)
        if deck_path is None and (not scripts or len(paths) > len(scripts)):
            deck_path = find_main_deck(folder)
        if deck_path:
            deck = read_deck(deck_path, confined_to=folder)
            job |= {"solver": deck.solver, **deck.parameters}
            warnings += deck.warnings
        elif job.get("solver"):
            warnings.append("The script came without its deck. Add the deck to narrow the range.")
    if (workdir := job.get("workdir", "")) != without_folders(workdir):
        del job["workdir"]
    job.pop("command", None)
    sources = [path.name for path in (script_path, deck_path) if path]
    return UploadedJob(declared(job, solvers), sources, warnings)


def _named_deck(named: Path, uploaded: list[Path]) -> Path | None:
    """A script names its deck's place on the cluster, so a file of that name will do."""
    namesakes = (path for path in uploaded if path.name == named.name)
    return named if named in uploaded else next(namesakes, None)


def _job_script(scripts: dict[Path, Script]) -> Path | None:
    """A run's folder may hold other shell scripts beside the one that is submitted."""
    paths = [path for path, script in scripts.items() if script.scheduler] or list(scripts)
    if len(paths) > 1:
        names = ", ".join(path.name for path in paths[:5])
        raise InputError(f"There are several job scripts: {names}. Give one.")
    return paths[0] if paths else None
