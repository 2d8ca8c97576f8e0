"""Files in, job table out. No unit, text duration or scheduler quirk gets past this package."""

from hierrun.history.read import read_history
from hierrun.jobs.reading.options import ReadOptions
from hierrun.jobs.reading.report import Reading

__all__ = ["ReadOptions", "Reading", "read_history"]
