"""A larger solver config is refused. docs/limits.md states the limit."""

MAX_CONFIG_BYTES = 2**20
