from hierrun.submission.handover import Submission

__all__ = ["Submission"]
