"""The largest history. docs/limits.md states these limits."""

MAX_JOBS = 6_500_000  # Of all the files together, before duplicates merge.
MAX_RECORD_BYTES = 2**18  # Of a submission record.
