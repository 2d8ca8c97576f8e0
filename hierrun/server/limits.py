"""Requests past these limits are refused. docs/limits.md states them."""

MAX_BODY_BYTES = 4 * 2**20
MAX_JOBS = 1000
MAX_TEXT_CHARACTERS = 8192
MAX_NAME_CHARACTERS = 100  # Of a field.
LEAST_TOKEN_CHARACTERS = 16
