"""Input past these limits is refused. docs/histories.md states them."""

MAX_FILE_BYTES = 2 * 2**30  # Once decompressed.
MAX_LINE_BYTES = 16 * 2**20  # A PBS record of a job on 10,000 nodes is under 1 MB.
# Real logs shrink 5 to 50 times. Anything goes below the floor.
MAX_EXPANSION = 300
EXPANSION_FLOOR_BYTES = 32 * 2**20
MAX_COLUMNS = 2000
MAX_LINES_ABOVE_HEADER = 50
MAX_ARRAY_TASKS = 4_000_001  # Slurm's own ceiling. It holds for all the groups of a file together.
MAX_SCRIPT_BYTES = 4 * 2**20  # Slurm's own default.
MAX_VALUE_CHARACTERS = 100  # A number, duration, size or date.
MAX_SHELL_LINE_CHARACTERS = 4096  # The rest of a longer line is not looked at.
MAX_CELLS = 500_000_000  # Of a Parquet file, where a few bytes can stand for any number of them.
MAX_LINES_IN_CELL = 1000
