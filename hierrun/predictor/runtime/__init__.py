"""The runtime predictor, and its advice on what to request."""

# The share of jobs for which an advised request may be too small.
DEFAULT_RISK = 0.025
RISK_RANGE = (0.001, 0.5)
