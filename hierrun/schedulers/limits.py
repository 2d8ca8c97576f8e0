"""How much of a listing or a script is read. docs/limits.md states these limits."""

MAX_ARRAY_TASKS = 4_000_001  # Slurm's own ceiling. It holds for all the groups of a file together.
MAX_SCRIPT_BYTES = 4 * 2**20  # Slurm's own default.
MAX_SHELL_LINE_CHARACTERS = 4096  # Of a directive, or of one word of a command.
MAX_FOLLOWED_CHARACTERS = 200_000  # Of a script's commands, with their variables filled in.
# Commands of a script, and words of each. Any word costs several looks at the disk.
DECK_SEARCH_DEPTH = 100
