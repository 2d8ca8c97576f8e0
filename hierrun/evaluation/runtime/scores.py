from hierrun.evaluation.scores import StoredScores as RuntimeScores

__all__ = ["RuntimeScores"]
