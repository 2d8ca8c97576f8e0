"""Fill in a table of past jobs from the decks that it names."""

from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd

from hierrun.display import counted
from hierrun.errors import InputError
from hierrun.jobs.reading.source import Source
from hierrun.jobs.recognise import solver_named
from hierrun.jobs.table import epoch_seconds
from hierrun.solvers.read import read_deck_for


def with_decks(jobs: pd.DataFrame, folder: Path, source: Source) -> pd.DataFrame:
    """The jobs, with their gaps filled. Relative paths start at `folder` and the `workdir`."""
    keys = jobs.reindex(columns=["workdir", "deck", "solver"]).astype("str").fillna("")
    codes, distinct = pd.MultiIndex.from_frame(keys).factorize()
    found: dict[int, dict[str, object]] = {}
    changed = np.full(len(distinct), np.nan)
    notes: dict[str, list[str]] = defaultdict(list)
    for code, (workdir, name, solver) in enumerate(distinct):
        path = Path(folder, workdir, name)
        if not name:
            continue
        try:
            if not (path.is_file() or path.is_dir()):
                notes["could not be found"].append(str(path))
                continue
            deck = read_deck_for(solver_named(solver, source.options.solvers), path)
            changed[code] = path.stat().st_mtime
        except (InputError, OSError) as error:
            notes["could not be read"].append(str(error).rstrip("."))
            continue
        found[code] = {"solver": deck.solver, **deck.parameters}
        notes["gave warnings"] += [f"{path}: {each.rstrip('.')}" for each in deck.warnings[:1]]
    if "end_time" in jobs:
        newer = keys["deck"][changed[codes] > epoch_seconds(jobs["end_time"])].unique()
        notes["changed after the job ended, and may describe another run"] += list(newer)
    for what, examples in notes.items():
        if examples:
            source.assume(f"{counted(len(examples), 'deck')} {what}. For one, {examples[0]}.")
    return _filled(jobs, pd.DataFrame.from_dict(found, orient="index").reindex(codes))


def _filled(jobs: pd.DataFrame, found: pd.DataFrame) -> pd.DataFrame:
    for name, values in found.set_axis(jobs.index).items():
        known = values if values.dtype == "str" else values.astype(float)
        jobs[name] = (
            jobs[name].mask(jobs[name].isna(), known.array) if name in jobs else known.array
        )
    return jobs
