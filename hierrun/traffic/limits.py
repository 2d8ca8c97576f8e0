"""The bounds on what is recorded, read and replayed. docs/traffic.md states them."""

MIN_INTERVAL_S, MAX_INTERVAL_S = 0.01, 3600
MIN_SAMPLES = 32
MAX_SAMPLES = 3_000_000  # A month at one sample a second.
MAX_PERIOD_SAMPLES = 4096
# A replay of a longer series scores only its end.
MAX_REPLAYED_PERIODS = 200
MAX_REPLAYED_SAMPLES = 50_000
MAX_VALUE = 1e30
# How long `--follow` waits for a file that has stopped growing, if that is over three samples.
FOLLOW_PATIENCE_S = 120
