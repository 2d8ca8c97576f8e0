"""Score a queue listing: a row out for each row in, whatever is wrong with it."""

from datetime import UTC, datetime, tzinfo
from pathlib import Path

import pandas as pd

from hierrun.bundle.model import SiteModel
from hierrun.describe import JobFiles, describe_job
from hierrun.jobs.solvers import Solvers
from hierrun.jobs.table import LIVE_STATES
from hierrun.predictor.runtime import DEFAULT_RISK
from hierrun.predictor.wait.outlook import LISTING_NOTES
from hierrun.progress.listing import with_trails

LIKELY = 0.5

_SHOWN = ["job_id", "user", "name", "queue", "solver", "state", "cpus", "requested_walltime_s"]


def score_jobs(
    model: SiteModel,
    jobs: pd.DataFrame,
    *,
    user: str | None = None,
    at: datetime | None = None,
    risk: float = DEFAULT_RISK,
    received: datetime | None = None,
    reads_logs: bool = False,
    zone: tzinfo | None = None,
) -> tuple[pd.DataFrame, list[str]]:
    """Each job with its answer, and those of their notes that are about the listing itself.

    A row that was read with an `error` keeps it, and gets no answer.
    Jobs that are queued or running are also the state of the queue, as it was when `received`.
    With `reads_logs`, running jobs go by the logs in their folders, whose dates are in `zone`.
    """
    damage = jobs.reindex(columns=["error"])["error"].astype("str")
    sound, now = jobs[damage.isna()], at or datetime.now(UTC)
    if sound["state"].isin(LIVE_STATES).any():
        model = model.with_listing(sound, None, received or now)
    answers = model.answer_table(sound, user=user, time=at, risk=risk)
    noted = set().union(*answers["notes"])
    if reads_logs:
        answers = with_trails(answers, sound, saved=received or now, now=now, zone=zone)
    answers["notes"] = [" ".join(notes) or None for notes in answers["notes"]]
    answers = answers.drop(columns="p_finish_class").reindex(jobs.index)
    answers["error"] = damage.fillna(answers["error"].astype("str"))
    return pd.concat([jobs[_SHOWN], answers, jobs["wait_reason"]], axis=1), [
        n for n in LISTING_NOTES if n in noted
    ]


def has_ended(scored: pd.DataFrame) -> pd.Series:
    return scored["state"].notna() & ~scored["state"].isin(LIVE_STATES)


def kills_in_brief(scored: pd.DataFrame) -> tuple[int | None, int]:
    """How many jobs will probably hit their limit, and for how many more that cannot be told.

    The first is None if it can be told for none. Jobs that have ended count in neither.
    """
    chances = scored["p_hit_limit"][~has_ended(scored)]
    unknown = int(chances.isna().sum())
    likely = int((chances > LIKELY).sum())
    return None if unknown and unknown == len(chances) else likely, unknown


def with_decks(jobs: pd.DataFrame, solvers: Solvers) -> tuple[pd.DataFrame, list[str]]:
    """Fill in what the jobs' decks say, where they can be reached. Each is read once."""
    named = jobs[jobs["deck"].notna()]
    folders, runs = named["workdir"].fillna(""), named["solver"].fillna("")
    decks = list(zip(map(Path, folders, named["deck"]), runs, strict=True))
    read = {
        (path, solver): describe_job(solvers, {"solver": solver}, JobFiles(deck=path, lenient=True))
        for path, solver in dict.fromkeys(decks)
    }
    found = pd.DataFrame([read[deck].job for deck in decks], named.index)
    known = {str(name): jobs[name].fillna(found[name]) for name in found if name in jobs}
    added = {str(name): found[name] for name in found if name not in jobs}
    warnings = [warning for each in read.values() for warning in each.warnings]
    return jobs.assign(**known, **added), warnings
