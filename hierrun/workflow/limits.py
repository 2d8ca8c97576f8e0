"""What the workflow commands refuse, cut or sample. docs/limits.md states them."""

MAX_TASKS = 1_000_000  # And lines below the header of one file.
MAX_INPUT_VALUES = 10_000_000  # Of all tasks together.
MAX_FILES = 200_000  # Snakemake writes one for each task.
MAX_COLUMNS = 1000  # And names of inputs, since `train --table` makes a column of each.
MAX_NAME_CHARACTERS = 1000
MAX_NUMBER = 1e24
MAX_LOG_BYTES = 16 * 2**20  # Of a longer log, the start and the end are searched.
MAX_DICTIONARY_CHARACTERS = 4_000_000  # Snakemake lists some 50,000 input files in this many.

MAX_PROCESSES = 1000
MAX_INPUTS = 200  # Of one process.
MAX_TEXT_VALUES = 300  # Of a model's text inputs together. Each becomes a column.
MAX_FITTED_TASKS = 20_000  # A model of more is fitted to a sample. Simple bounds use them all.
