from hierrun.evaluation.scores import StoredScores as WaitScores

__all__ = ["WaitScores"]
