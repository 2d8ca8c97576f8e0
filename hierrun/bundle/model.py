"""A trained model, and the table of answers that it gives.

The methods that take or give a DataFrame import what they need, since one job needs no pandas.
"""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from hierrun import display
from hierrun.bundle import caveats, store
from hierrun.bundle.contents import Contents
from hierrun.describe import Job, typed_job
from hierrun.errors import InputError
from hierrun.features.facts import REQUEST, Facts, label_code
from hierrun.features.past import Past
from hierrun.jobs.config import Parameter
from hierrun.jobs.solvers import Solvers, every_parameter
from hierrun.jobs.table import LIVE_STATES
from hierrun.models.arrays import or_else
from hierrun.predictor.runtime import DEFAULT_RISK, RISK_RANGE
from hierrun.predictor.runtime.forecast import ADVICE_FIELDS, RISK_FIELDS, Forecast, gathered
from hierrun.predictor.soft import SOFT_WALLTIME
from hierrun.predictor.wait.listing import Listing
from hierrun.predictor.wait.outlook import Outlook, obstacles
from hierrun.predictor.wait.predictor import FIELDS as WAIT_FIELDS

if TYPE_CHECKING:
    import pandas as pd

Answers = dict[str, NDArray[Any]]

_DESCRIBED = ("class_name", "edges_s", "model", "basis", "limit_outlook", "p_finish_class")


@dataclass(frozen=True)
class SiteModel:
    """What was learnt, the jobs that it knows of, and the queue if one was listed."""

    contents: Contents
    history: Facts
    listing: Listing | None = None

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls(*store.read(path))

    def save(self, path: Path) -> None:
        store.write(path, self.contents, self.history)

    def with_history(self, jobs: pd.DataFrame) -> Self:
        from hierrun.features.merging import updated
        from hierrun.jobs.frames import typed_table
        from hierrun.predictor.wait.census import with_waits

        fresh = Facts.of(with_waits(typed_table(jobs, self.solvers)), self.parameters)
        return replace(self, history=updated(self.history, fresh))

    def predict(
        self,
        jobs: pd.DataFrame | Job | Sequence[Job],
        *,
        user: str | None = None,
        time: datetime | None = None,
        risk: float = DEFAULT_RISK,
    ) -> pd.DataFrame:
        """A row of answers for each job, as users get it: with its notes as one text."""
        answers = self.answer_table(jobs, user=user, time=time, risk=risk).drop(
            columns="p_finish_class"
        )
        notes = [" ".join(sentences) or None for sentences in answers["notes"]]
        return answers.assign(notes=np.array(notes, dtype=object))

    def answer_table(
        self,
        jobs: pd.DataFrame | Job | Sequence[Job],
        *,
        user: str | None = None,
        time: datetime | None = None,
        risk: float = DEFAULT_RISK,
    ) -> pd.DataFrame:
        """A row of answers for each job, with its notes as a tuple of sentences."""
        import pandas as pd

        from hierrun.jobs.frames import typed_table

        if isinstance(jobs, pd.DataFrame):
            facts = Facts.of(typed_table(jobs, self.solvers), self.parameters)
        else:
            facts = self.facts_of([jobs] if isinstance(jobs, Mapping) else jobs)
        answers = pd.DataFrame(self.answer(facts, user=user, at=time, risk=risk))
        answers = answers.astype({"predicted_class": "Int64"})
        return answers.set_axis(jobs.index) if isinstance(jobs, pd.DataFrame) else answers

    @property
    def solvers(self) -> Solvers:
        return self.contents.solvers

    @cached_property
    def parameters(self) -> dict[str, Parameter]:
        return every_parameter(self.solvers)

    @cached_property
    def past(self) -> Past:
        return Past(self.history)

    @cached_property
    def experience(self) -> caveats.Experience:
        return caveats.Experience.of(self.history, self.solvers)

    @cached_property
    def outlook(self) -> Outlook | None:
        waits = self.contents.waits
        return Outlook(waits.predictor, self.past, self.listing) if waits else None

    def with_listing(self, jobs: pd.DataFrame, time: datetime | None, received: datetime) -> Self:
        from hierrun.jobs.frames import typed_table

        taken = time.timestamp() if time else None
        listing = Listing.of(typed_table(jobs, self.solvers), taken, received.timestamp())
        model = replace(self, listing=listing)
        # A server gets a new listing every minute, and keeps the history's indexes.
        vars(model).update(past=self.past, experience=self.experience)
        return model

    def facts_of(self, jobs: Sequence[Job]) -> Facts:
        return Facts.of_records([typed_job(job, self.solvers) for job in jobs], self.parameters)

    def answer(self, jobs: Facts, *, user: str | None, at: datetime | None, risk: float) -> Answers:
        """A column for each field of the answer. A job with a value out of range gets an error."""
        if not RISK_RANGE[0] <= risk <= RISK_RANGE[1]:
            raise InputError(f"The risk must be from {RISK_RANGE[0]} to {RISK_RANGE[1]}: {risk}.")
        now = at.timestamp() if at else time.time()
        # The time so far is the listing's own figure, or else the time since the start.
        elapsed = or_else(jobs["elapsed_s"], now - jobs["start_time"])
        jobs = jobs.having(
            elapsed_s=np.where(jobs.in_state("running") & (elapsed >= 0), elapsed, np.nan),
            submit_time=or_else(jobs["submit_time"], now),
            user=or_else(jobs["user"], label_code(user) if user else np.nan),
        )
        if not (refusals := list(caveats.inadmissible(jobs, self.solvers))):
            return self._answer_valid(jobs, now, risk) | {"error": np.full(len(jobs), None)}
        faults = caveats.sentences(refusals, len(jobs))
        valid = ~faults.astype(bool)
        answers = self._answer_valid(jobs.take(valid), now, risk)
        answers = {name: _spread(values, valid) for name, values in answers.items()}
        answers["notes"][~valid] = caveats.sentences([], int((~valid).sum()))
        return answers | {"error": np.array([" ".join(x) or None for x in faults], dtype=object)}

    def _answer_valid(self, jobs: Facts, now: float, risk: float) -> Answers:
        forecasts = self.contents.runtime.forecast(jobs, self.past, risk)
        answers: Answers = gathered(forecasts, len(jobs))
        soft = self.contents.soft
        answers[SOFT_WALLTIME] = soft.walltimes(answers, jobs[REQUEST], jobs["elapsed_s"])
        answers.update(zip(_DESCRIBED, np.full((len(_DESCRIBED), len(jobs)), None), strict=True))
        for forecast in forecasts:
            _describe(forecast, answers)
        about, experience = self.contents.about, self.experience
        unlike = list(experience.novelties(jobs, self.solvers))
        remarks = obstacles(jobs)
        remarks += [*caveats.doubts(jobs, about, self.contents.runtime, self.past), *unlike]
        remarks.append(experience.unused_decks(jobs, answers["basis"]))
        remarks.append(experience.unheard_of(jobs, answers["recommended_walltime_s"]))
        if about.sample:
            outside = np.any([~jobs.known("solver"), *(rows for _, rows in unlike)], axis=0)
            remarks.append(("The sample is no basis for a request for this job.", outside))
            for name in ADVICE_FIELDS:
                answers[name][outside] = np.nan
        if self.outlook:
            times, doubts = self.outlook.answer(jobs, forecasts, now)
            answers, remarks = answers | times, remarks + doubts
        else:
            remarks.append((f"Runtime only: {about.why_no_waits}.", np.ones(len(jobs), dtype=bool)))
        finished = jobs.known("state") & ~jobs.in_state(*LIVE_STATES)
        if about.format_version > 1 and finished.any():
            for name in answers.keys() & {*RISK_FIELDS, *WAIT_FIELDS, "limit_outlook"}:
                answers[name][finished] = None
        answers["sample"] = np.full(len(jobs), about.sample, dtype=object)
        return answers | {"notes": caveats.sentences(remarks, len(jobs))}


def _describe(forecast: Forecast, answers: Answers) -> None:
    edges, rows = forecast.edges, forecast.rows
    names, listed = _in_words(tuple(edges))
    answers["class_name"][rows] = names[answers["predicted_class"][rows].astype(int)]
    answers["edges_s"][rows] = listed
    answers["model"][rows] = forecast.scope
    answers["basis"][rows] = forecast.basis()
    answers["limit_outlook"][rows] = forecast.limit_outlook()
    chances = forecast.finish.class_probabilities(edges).clip(min=0).tolist()
    answers["p_finish_class"][rows] = np.fromiter(map(tuple, chances), dtype=object)


@lru_cache
def _in_words(edges: tuple[float, ...]) -> tuple[NDArray[np.object_], str]:
    """The names of the classes, and their edges as one text."""
    names = np.array(display.class_names(edges), dtype=object)
    return names, ",".join(f"{edge:.15g}" for edge in edges)


def _spread(values: NDArray[Any], rows: NDArray[np.bool_]) -> NDArray[Any]:
    spread = np.full(len(rows), None if values.dtype == object else np.nan, dtype=values.dtype)
    spread[rows] = values
    return spread
