"""How large a study may be. docs/limits.md states this limit."""

MAX_VARIANTS = 100_000
