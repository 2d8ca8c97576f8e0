"""Ask a model what is left of runs under watch, given the time that they have run."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

import pandas as pd

from hierrun.bundle.model import SiteModel
from hierrun.describe import JobFiles, describe_job
from hierrun.progress.listing import prior_in
from hierrun.progress.outlook import Outlook
from hierrun.progress.watch import Watch


class Priors:
    """A model, and what it is told of each run: its row in a listing, or else its deck."""

    def __init__(self, model: SiteModel, watches: Sequence[Watch], user: str | None) -> None:
        self._model, self._user = model, user
        self._jobs = pd.DataFrame([self._described(watch) for watch in watches])

    def weigh_in(self, outlooks: Sequence[Outlook]) -> list[Outlook]:
        """Takes an outlook for each watch, in order."""
        so_far = pd.Series([outlook.elapsed_s for outlook in outlooks], dtype=float)
        now = datetime.fromtimestamp(outlooks[0].now, UTC)
        jobs = self._jobs.assign(state="running", runtime_s=so_far)
        answers = self._model.answer_table(jobs, user=self._user, time=now).to_dict("records")
        return [
            outlook.with_prior(prior_in(answer, outlook.elapsed_s))
            for outlook, answer in zip(outlooks, answers, strict=True)
        ]

    def _described(self, watch: Watch) -> dict[str, Any]:
        solvers, log = self._model.solvers, watch.log
        if watch.job.listed or log is None or log.solver not in solvers:
            return dict(watch.job.listed)
        files = JobFiles(deck=log.deck(), lenient=True)
        return describe_job(solvers, {"solver": log.solver}, files).job
