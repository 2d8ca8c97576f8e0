"""Damage a sound text, for the property tests of the parsers."""

import re


def damaged(text, changes, word=r"\w+|.|\n"):
    """`changes` are pairs of a position and what replaces the word there."""
    words = re.findall(word, text) or [""]
    for position, new in changes:
        words[position % len(words)] = new
    return "".join(words)
