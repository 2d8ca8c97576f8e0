"""What is recorded, read and replayed. docs/limits.md states these limits."""

MIN_INTERVAL_S, MAX_INTERVAL_S = 0.01, 3600
MIN_SAMPLES = 32
MAX_SAMPLES = 3_000_000  # A month at one sample a second. Gaps count.
MAX_CELLS = 100_000_000  # A day of 1,000 nodes at one sample a second.
MAX_VALUE = 1e30
MAX_PERIOD_SAMPLES = 4096
# A replay of a longer series scores only its end.
MAX_REPLAYED_PERIODS = 200
MAX_REPLAYED_SAMPLES = 50_000
# How long `--follow` waits for a file that has stopped growing, if that is over three samples.
FOLLOW_PATIENCE_S = 120
