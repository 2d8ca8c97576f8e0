"""Files in, job table out. No unit, text duration or scheduler quirk gets past this package."""

from hierrun.readers.history import read_history
from hierrun.readers.options import ReadOptions
from hierrun.readers.report import Reading

__all__ = ["ReadOptions", "Reading", "read_history"]
