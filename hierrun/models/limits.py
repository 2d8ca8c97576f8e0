"""The largest tree and seed. docs/limits.md states these limits."""

MAX_DEPTH = 4
MAX_EDGES = 2**MAX_DEPTH - 1
MAX_SEED = 2**31 - 1
