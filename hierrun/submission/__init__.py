"""The submission path: estimate a job, hand it to the scheduler, and learn from how it went."""
