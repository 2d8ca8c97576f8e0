"""The job that a set of uploaded files describes, whatever order they came in."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hierrun.app import uploads
from hierrun.describe import JobFiles, describe_job
from hierrun.errors import InputError
from hierrun.files.folders import files_in
from hierrun.files.report import listed
from hierrun.jobs.solvers import Solvers
from hierrun.schedulers import registered, scripts
from hierrun.solvers import find_main_deck, registry
from hierrun.solvers.read import read_source
from hierrun.solvers.source import Source

# Prose may quote directives and cards, and would be taken for a script or a deck.
_PROSE = re.compile(r"read_?me(\.txt)?|.*\.(md|rst)", re.IGNORECASE)
# A browser uploads files without their folders, so here this is the rule, and no cause to warn.
_FOUND_BY_NAME = "was read in its place."


@dataclass(frozen=True)
class Script:
    """An uploaded job script, and the title of the scheduler that it addresses."""

    name: str
    data: bytes
    scheduler: str | None


@dataclass(frozen=True)
class Uploaded:
    """What the files say of a job, and the names of those that it was read from."""

    job: dict[str, Any] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    sources: list[str] = field(default_factory=list)
    script: Script | None = None
    refusal: str | None = None


def read_job(files: Sequence[uploads.Upload], solvers: Solvers, solver: str = "") -> Uploaded:
    """Read the files as a job of `solver`, unless that cannot run the deck. No other is opened."""
    with uploads.unpacked(files) as folder:
        for prose in (each for each in files_in(folder) if _PROSE.fullmatch(each.name)):
            prose.unlink()
        path, read = _script_in(folder, solvers)
        deck, warnings = _deck_in(folder, path, Path(read.fields.get("deck", "")))
        chosen = JobFiles(path, deck, upload=folder)
        found = describe_job(solvers, {}, chosen)
        if solver and solver != (own := found.job.get("solver", "")):
            if deck and _language(solver) not in (None, _language(own)):
                warnings.append(f"{deck.name} is for {own}. Remove it to ask about {solver}.")
            else:
                found = describe_job(solvers, {"solver": solver}, chosen)
                found.job["solver"] = solver
        warnings += [each for each in found.warnings if not each.endswith(_FOUND_BY_NAME)]
        if deck and (spare := _spare_decks(folder, deck, solvers)):
            warnings.append(f"Not used, since {deck.name} does not include it: {listed(spare)}.")
        title = registered()[read.scheduler].title if read.scheduler else None
        script = Script(path.name, path.read_bytes(), title) if path else None
        warnings = [uploads.without_folders(each) for each in warnings]
        return Uploaded(found.job, warnings, found.sources, script)


def _script_in(folder: Path, solvers: Solvers) -> tuple[Path | None, scripts.Script]:
    found = {
        path: scripts.read_script(path, solvers, submit_folder=path.parent, confined_to=folder)
        for path in filter(scripts.is_script, files_in(folder))
    }
    # A run's folder may hold other shell scripts beside the one that is submitted.
    submitted = [path for path in found if found[path].scheduler] or list(found)
    if len(submitted) > 1:
        names = listed(path.name for path in submitted)
        raise InputError(f"There are several job scripts: {names}. Give one.")
    return (submitted[0], found[submitted[0]]) if submitted else (None, scripts.Script(None, {}))


def _deck_in(folder: Path, script: Path | None, named: Path) -> tuple[Path | None, list[str]]:
    """The main deck, or why a script is read without one."""
    if script is None:
        return find_main_deck(folder), []
    paths = files_in(folder)
    # A script names its deck's place on the cluster, so a file of that name will do.
    if deck := named if named in paths else next((p for p in paths if p.name == named.name), None):
        return deck, []
    if all(map(scripts.is_script, paths)):
        return None, []
    try:
        deck = find_main_deck(folder)
    except InputError as error:
        return None, [f"No deck was read. {error}"]
    if named.suffix and named.stem.lower() != deck.stem.lower():
        return None, [
            f"{script.name} runs {named.name}, so {deck.name} was not used. "
            f"Add {named.name}, or remove the script."
        ]
    return deck, []


def _spare_decks(folder: Path, deck: Path, solvers: Solvers) -> list[str]:
    """The files that are named like decks, and are no part of this one."""
    suffixes = {suffix for each in solvers.values() for suffix in each.recognise.deck_suffixes}
    others = [p for p in files_in(folder) if p != deck and p.suffix.lower() in suffixes]
    if not others:
        return []
    read_source(source := Source(deck, confined_to=folder))
    return [str(path.relative_to(folder)) for path in others if path not in source.files]


def _language(solver: str) -> str | None:
    """The language of a solver's decks, if hierrun reads them."""
    known = registry.solvers().get(solver)
    return (known.dialect_of or solver) if known else None
