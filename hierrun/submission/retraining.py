"""Decide whether training again would beat the live model, on jobs that neither has learnt from."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from hierrun.bundle.model import SiteModel
from hierrun.display import counted
from hierrun.jobs.selection import admissible, submission_times
from hierrun.jobs.table import has_finished
from hierrun.models.calibration import HIGH, LOW
from hierrun.submission.limits import LEAST_JOBS_COMPARED, MAX_JOBS_COMPARED

_QUANTILES = {"runtime_low_s": LOW, "predicted_runtime_s": 0.5, "runtime_high_s": HIGH}


@dataclass(frozen=True)
class Verdict:
    """What the comparison decided. `model` is the one to put live, or None to keep the old."""

    model: SiteModel | None
    reason: str
    tested: int = 0
    live_loss: float | None = None
    new_loss: float | None = None


def retrain(
    live: SiteModel | None, jobs: pd.DataFrame, train: Callable[[pd.DataFrame], SiteModel]
) -> Verdict:
    """Of the jobs that are new to `live`, a trial model learns the earlier half and both predict
    the later half. If the trial is not worse, the same training is given every job.
    """
    if live is None or live.contents.about.sample:
        return Verdict(train(jobs), "There was no model of this site to compare with.")
    new = _new_to(live, jobs)
    tested = new.tail(min(len(new) // 2, MAX_JOBS_COMPARED))
    if len(tested) < LEAST_JOBS_COMPARED:
        return Verdict(
            None,
            f"Only {counted(len(new), 'finished job')} came after the live model's history, and "
            f"a comparison needs {2 * LEAST_JOBS_COMPARED}.",
        )
    ended_before = jobs["end_time"] < submission_times(tested).min()
    earlier = jobs[ended_before & has_finished(jobs) & (jobs["runtime_s"] > 0)]
    if len(earlier) < LEAST_JOBS_COMPARED:
        return Verdict(None, "Too few jobs had ended before the latest ones. Give more history.")
    trial = train(earlier)
    live_loss, new_loss = (_loss(each.with_history(jobs), tested) for each in (live, trial))
    model = train(jobs) if new_loss <= live_loss else None
    if model:  # It has seen the tested jobs, so it can only disqualify itself.
        new_loss = max(new_loss, _loss(model, tested))
    is_worse = not new_loss <= live_loss
    reason = (
        f"On the latest {counted(len(tested), 'job')}, the new model is "
        f"{'worse' if is_worse else 'not worse'}: its loss is {new_loss:.3f}, and the live "
        f"model's is {live_loss:.3f}."
    )
    return Verdict(None if is_worse else model, reason, len(tested), live_loss, new_loss)


def _loss(model: SiteModel, jobs: pd.DataFrame) -> float:
    """The pinball loss of the estimate and of its range, in log time. It needs no class edges."""
    predicted = model.predict(jobs)[list(_QUANTILES)].to_numpy(dtype=float)
    misses = np.log(jobs["runtime_s"].to_numpy()[:, None] / predicted)
    levels = np.array(list(_QUANTILES.values()))
    return float(np.nanmean(np.maximum(levels * misses, (levels - 1) * misses)))


def _new_to(live: SiteModel, jobs: pd.DataFrame) -> pd.DataFrame:
    """The finished jobs that were submitted after everything that the model knows, in order."""
    jobs, _ = admissible(jobs, live.solvers)
    times = submission_times(jobs)
    last_event = live.contents.about.last_event_time
    is_new = times > last_event if last_event else times.notna()
    new = jobs[is_new & has_finished(jobs) & (jobs["runtime_s"] > 0)]
    return new.loc[times[new.index].sort_values(kind="stable").index]
