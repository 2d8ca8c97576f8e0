"""What a deck may ask of the reader. docs/decks.md states each limit."""

MAX_LINE_BYTES = 2**20
MAX_INCLUDE_DEPTH = 32
MAX_INCLUDES = 20_000
# Files that include each other many times over can stand for terabytes.
MAX_REPEATED_BYTES = 2**30
# Nodes and elements made by replication, *NGEN and their like.
MAX_GENERATED = 5_000_000
MAX_EXPRESSION_LENGTH = 1_000
# Subcases, steps, parts, materials and other definitions that are held in memory.
MAX_DEFINITIONS = 1_000_000

# Past these, the reader samples or looks no further. It refuses nothing.
MAX_MEASURED_ELEMENTS = 200_000
MAX_WARNINGS = 50
LOG_END_BYTES = 4 * 2**20
