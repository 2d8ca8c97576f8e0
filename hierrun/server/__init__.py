"""Predictions over HTTP, and the scheduler hooks that ask for them."""

DEFAULT_PORT = 8642
