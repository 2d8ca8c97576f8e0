"""Input past these limits is refused or, where noted, cut. docs/workflows.md states them."""

MAX_TASKS = 2_000_000
MAX_FILES = 500_000  # Snakemake writes one for each task.
MAX_COLUMNS = 1000
MAX_INPUTS = 200  # Of one process.
MAX_NAME_CHARACTERS = 1000
MAX_NUMBER = 1e24
MAX_LOG_BYTES = 16 * 2**20  # Of a longer log, the start and the end are searched.
