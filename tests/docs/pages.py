"""The manual's pages, and the code blocks in them."""

import re
import textwrap
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]

_BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)


def blocks(page):
    """Each block's language and text. One that names no language is for the shell."""
    found = _BLOCK.findall(page.read_text(encoding="utf-8"))
    return [(language or "sh", textwrap.dedent(text)) for language, text in found]


def prose(page):
    return _BLOCK.sub("", page.read_text(encoding="utf-8"))
