"""The model that a past run solved, from its deck and from what its logs say of it."""

from dataclasses import dataclass, field
from pathlib import Path

from hierrun.errors import InputError
from hierrun.solvers.deck import Parameters
from hierrun.solvers.read import read_source
from hierrun.solvers.registry import solvers
from hierrun.solvers.run_folder import Run
from hierrun.solvers.source import Source

_COUNTS = ("mesh_nodes", "elements")
# Solvers and readers do not count quite the same things.
_COUNT_SLACK = 0.1
# A folder that is copied gets new times, in any order.
_COPYING_S = 600


@dataclass
class PastModel:
    parameters: Parameters
    notes: list[str] = field(default_factory=list)
    deck: Path | None = None
    # The deck and its includes.
    files: set[Path] = field(default_factory=set)


def model_of(run: Run, files: list[Path], *, is_alone: bool) -> PastModel:
    """The deck's parameters, with the logs' in the gaps, or in their place if the deck changed."""
    logs, outcome = run
    path = logs.deck_among(files, outcome.deck_name)
    if path:
        return _checked_against_logs(run, path)
    # A run need not have its deck's name. The only deck beside it will do, if their counts agree.
    endings = solvers()[logs.solver].sure_deck_endings
    decks = [path for path in files if path.name.lower().endswith(endings)]
    if is_alone and len(decks) == 1 and any(map(outcome.parameters.get, _COUNTS)):
        model = _checked_against_logs(run, decks[0])
        if not model.notes:
            return model
    if any(outcome.parameters.values()):  # In an old tree this is the rule, and no news.
        return PastModel(outcome.parameters)
    return _from_logs(run, "No deck of that name lies beside the log.")


def _checked_against_logs(run: Run, path: Path) -> PastModel:
    try:
        source = Source(path)
        if read_past_deck := solvers()[run.logs.solver].read_past_deck:
            parameters = read_past_deck(source, run.logs.texts())
            return PastModel(parameters, source.warnings, path, source.files)
        read, logged = read_source(source, run.logs.solver).parameters, run.outcome.parameters
    except InputError as error:
        return _from_logs(run, str(error), path)
    if difference := _difference(read, logged):
        return _from_logs(run, f"{path.name} is not the deck that ran: it has {difference}.", path)
    notes = list(source.warnings)
    last_written = max(log.stat().st_mtime for log in run.logs.logs.values())
    if path.stat().st_mtime > last_written + _COPYING_S:
        notes.append(f"{path.name} was saved after the run, so what the logs say comes first.")
        return PastModel(_filled(logged, read), notes, path, source.files)
    return PastModel(_filled(read, logged), notes, path, source.files)


def _from_logs(run: Run, reason: str, deck: Path | None = None) -> PastModel:
    logged = run.outcome.parameters
    known = any(logged.values())
    result = "Its parameters come from its logs." if known else "Its parameters are unknown."
    return PastModel(logged, [f"{reason} {result}"], deck, {deck.resolve()} if deck else set())


def _difference(read: Parameters, logged: Parameters) -> str | None:
    """How the deck's mesh differs from the logs', if every count that both give does."""
    pairs = [
        (name, ours, theirs)
        for name in _COUNTS
        if isinstance(ours := read.get(name), int) and isinstance(theirs := logged.get(name), int)
    ]
    if not pairs or any(abs(ours - theirs) <= _COUNT_SLACK * theirs for _, ours, theirs in pairs):
        return None
    name, ours, theirs = pairs[-1]
    return f"{ours:,} {name.replace('_', ' ')}, and the log {theirs:,}"


def _filled(first: Parameters, second: Parameters) -> Parameters:
    return first | {name: value for name, value in second.items() if first.get(name) is None}
