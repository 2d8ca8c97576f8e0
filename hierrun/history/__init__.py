"""Files in, job table out. No unit, text duration or scheduler quirk gets past this package."""

from hierrun.history.read import Reading, read_history
from hierrun.jobs.reading.source import ReadOptions

__all__ = ["ReadOptions", "Reading", "read_history"]
