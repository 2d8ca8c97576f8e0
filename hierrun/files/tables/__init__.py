"""Anything with rows and columns. A file becomes a grid of text, and its columns become values."""
