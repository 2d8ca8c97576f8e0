"""What a deck or a solver's log may ask of the readers. docs/limits.md states each limit."""

MAX_LINE_BYTES = 2**20
# Pre-processors put megabytes of comments above the first line that tells the language.
MAX_PREAMBLE_BYTES = 64 * 2**20
MAX_INCLUDE_DEPTH = 32
MAX_INCLUDES = 20_000
# Files that include each other many times over can stand for terabytes.
MAX_REPEATED_BYTES = 2**30
# Nodes and elements made by replication, or by any one of *NGEN and its like.
MAX_GENERATED = 5_000_000
# Subcases, steps, parts, materials and other definitions that are held in memory.
MAX_DEFINITIONS = 1_000_000

# Past these, the reader samples, looks no further, or leaves a value unknown. It refuses nothing.
MAX_EXPRESSION_CHARACTERS = 1_000
# Listed nodes, elements and set members, which generators, XFEM and rigid bodies need in memory.
MAX_HELD_IDS = 10_000_000
MAX_MEASURED_ELEMENTS = 200_000
MAX_CHECKED_SOLIDS = 10_000
MAX_WARNINGS = 50
LOG_END_BYTES = 4 * 2**20
