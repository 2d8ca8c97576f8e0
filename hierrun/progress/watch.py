"""One run under watch: its log is found once, and read on as it grows."""

from dataclasses import dataclass, replace
from pathlib import Path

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
        logs = logs_in(folder, since=self.job.started - _CLOCK_SKEW_S)
        logs = [log for log in logs if listed.get("solver") in (None, log.solver)] or logs
        deck = Path(listed.get("deck", "")).stem
        names = {deck, deck.removesuffix("_0000"), deck.removesuffix("_0001"), listed.get("name")}
        if own := [log for log in logs if log.run_name and log.run_name in names]:
            return own[0]
        if not logs:
            raise _NoLog(f"No solver has written a log in {folder} since the job started.")
        if self.shares_folder or sum(log.state() == "running" for log in logs) > 1:
            raise _NoLog(f"Several runs share {folder}, and none has this job's name.")
        return logs[0]


def folder_of(job: Job) -> Path | None:
    """Where a listed job writes: beside its deck, or else where it was submitted."""
    deck, workdir = job.listed.get("deck"), job.listed.get("workdir", "")
    # OpenFOAM's deck is its whole folder.
    folder = Path(workdir, deck).parent if deck and Path(deck).suffix else Path(workdir)
    return folder if folder.is_absolute() else None


def watches_of(path: Path, job: Job) -> list[Watch]:
    """The run of a log; or a folder's unfinished runs, or else its latest. None for other files."""
    if path.is_dir():
        logs = logs_in(path)
        if not logs:
            raise InputError(f"{path} holds no solver's log. Give a run's own folder, or its log.")
        logs = [log for log in logs if log.state() == "running"] or logs[:1]
        return [Watch(job, log) for log in logs]
    log = open_log(path) if path.is_file() else None
    return [Watch(job, log)] if log else []
