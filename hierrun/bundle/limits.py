"""How much of a history a model keeps. docs/limits.md states these limits."""

# Older jobs than these would weigh next to nothing, and make every bundle large.
LATEST_JOBS = 250_000
LATEST_OF_EACH_SOLVER = 20_000
