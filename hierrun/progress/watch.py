"""One run under watch: its log is found once, and read on as it grows."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from hierrun.errors import InputError
from hierrun.progress.outlook import Job, Outlook, outlook_of
from hierrun.progress.run_log import RunLog, logs_in, open_log

# A file server's clock may be so far behind the scheduler's.
_CLOCK_SKEW_S = 60


class _NoLog(Exception):
    """Says why a listed job has no log to go by."""


@dataclass
class Watch:
    """A run and its log. A listed job's is looked for in its folder until it is there."""

    job: Job
    log: RunLog | None = None
    shares_folder: bool = False

    def look(self, now: float) -> Outlook:
        """The run as it stands. A log that cannot be read costs it its trail, and no more."""
        try:
            if self.log:
                self.log.excerpts.refresh()
            # A job's script may go on to another run.
            if self.log is None or (self.job.listed and self.log.state() != "running"):
                self.log = self._find_log()
            return outlook_of(self.log, self.job, now)
        except OSError as fault:
            return self._without_log(now, f"Cannot read {fault.filename}: {fault.strerror}.")
        except (_NoLog, InputError) as fault:
            return self._without_log(now, str(fault))

    def _without_log(self, now: float, why: str) -> Outlook:
        seen = Outlook(self.job, now, solver=self.job.listed.get("solver"), notes=(why,))
        return replace(seen, elapsed_s=now - self.job.started) if self.job.started else seen

    def _find_log(self) -> RunLog:
        listed, folder = self.job.listed, folder_of(self.job)
        if folder is None or self.job.started is None:
            raise _NoLog("The listing does not give its folder and its start.")
        since = self.job.started - _CLOCK_SKEW_S
        own = logs_in(folder, since=since, named=_own_files(listed))
        logs = own if self.shares_folder else logs_in(folder, since=since)
        running = [log for log in logs if log.state() == "running"]
        if len(running) == 1 or (logs and not running):
            return (running or logs)[0]
        if own:
            return own[0]
        if running or self.shares_folder:
            raise _NoLog(f"Several runs share {folder}, and no log has this job's name.")
        raise _NoLog(f"No solver has written a log in {folder} since the job started.")


def _own_files(listed: Mapping[str, Any]) -> str:
    """A pattern for the files that bear the name of a job or of its deck, or its number."""
    deck = re.sub(r"_\d{4}\.rad$|\.\w+$", "", Path(listed.get("deck", "")).name)
    names = "|".join(re.escape(name) for name in (deck, listed.get("name")) if name)
    number = re.escape(listed.get("job_id", "").partition(".")[0])
    return rf"(?:{names})(?:_\d{{4}})?\.\w+$|(?:slurm-|.+\.o){number}(?:\.out)?$"


def folder_of(job: Job) -> Path | None:
    """Where a listed job writes: beside its deck, or else where it was submitted."""
    deck, workdir = job.listed.get("deck"), job.listed.get("workdir", "")
    # OpenFOAM's deck is its whole folder.
    folder = Path(workdir, deck).parent if deck and Path(deck).suffix else Path(workdir)
    return folder if folder.is_absolute() else None


def watches_of(path: Path, job: Job) -> list[Watch]:
    """A log's run; or a folder's unfinished runs, or else its latest. Other files have none."""
    if path.is_dir():
        logs = logs_in(path)
        if not logs:
            raise InputError(f"{path} holds no solver's log. Give a run's own folder, or its log.")
        logs = [log for log in logs if log.state() == "running"] or logs[:1]
        return [Watch(job, log) for log in logs]
    log = open_log(path) if path.is_file() else None
    return [Watch(job, log)] if log else []
