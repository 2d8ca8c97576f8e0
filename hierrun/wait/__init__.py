"""The queue wait predictor, and the time from submission to results."""

# A minute, half an hour and four hours.
DEFAULT_EDGES = (60.0, 1800.0, 14_400.0)
