"""How many jobs the comparisons of published methods take. docs/limits.md states these limits."""

# Encoded jobs are dense rows of up to a few thousand numbers.
MAX_ENCODED_JOBS = 50_000
# Every job's features are kept in memory, and networks are fitted to them.
MAX_WAITS_COMPARED = 500_000
