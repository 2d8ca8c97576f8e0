"""How much the wait predictor takes, and how little it needs."""

LEAST_JOBS = 20
# A listing speaks for the queue this long.
FRESH_LISTING_S = 15 * 60
# The paper's comparison keeps every job's features in memory, and fits networks to them.
MOST_COMPARED_JOBS = 500_000
