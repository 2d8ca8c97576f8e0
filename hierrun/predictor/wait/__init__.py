"""The queue wait predictor, and the time from submission to results."""

# A minute, half an hour and four hours.
DEFAULT_EDGES = (60.0, 1800.0, 14_400.0)
# With fewer waits than this there is no wait model.
LEAST_JOBS = 20
# A listing speaks for the queue this long.
FRESH_LISTING_S = 15 * 60
