"""A Radioss file as a stream of keywords, each with its data lines."""

import itertools
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from hierrun.solvers.chunks import sections
from hierrun.solvers.numbers import at, integer, real
from hierrun.solvers.source import Source

Values = Mapping[str, float | None]

# An included submodel may be a whole deck, so /END ends only the file that it is in.
_DIRECTIVE = re.compile(
    r"\n(?:#include[ \t]++(?P<name>.*)|(?P<leave>#enddata|/END[ \t]*+$))", re.I | re.M
)
_COMMENT = re.compile(r"\n[#$].*")
_KEYWORD = re.compile(r"\n/(.*)")
_NUMBERS = re.compile(r"\n([ \t]*+[\d&].*)")
_NUMBERS_OR_BLANK = re.compile(r"\n([ \t]*+(?:[\d&].*|$))", re.M)
_LINES_OF_A_DEFINITION = 12


@dataclass
class Block:
    """A keyword, as in the words MAT, LAW2 and 7 of `/MAT/LAW2/7`, and data to read once."""

    words: list[str]
    texts: Iterator[str]
    # Which submodel the block stands in, since each numbers its own nodes. The top is 0.
    scope: int

    @property
    def ids(self) -> list[int | None]:
        """The block's own number, then that of its units."""
        return [*(integer(word) for word in self.words if word.isdigit()), None, None][:2]

    def batches(self, *, with_blanks: bool = False) -> Iterator[list[str]]:
        """Lines of numbers, a batch for each chunk. An include may open with a notice in prose."""
        return map((_NUMBERS_OR_BLANK if with_blanks else _NUMBERS).findall, self.texts)

    def first_lines(self) -> list[str]:
        """A definition's lines, with the blank ones, which stand for a title or for defaults."""
        lines = (line for text in self.texts for line in text.split("\n")[1:])
        return list(itertools.islice(lines, _LINES_OF_A_DEFINITION))


def blocks(source: Source, path: Path) -> Iterator[Block]:
    scopes = [0]
    plain = map(_without_comments, source.text(_DIRECTIVE, path))
    for position, texts in enumerate(sections(plain, _KEYWORD, "/"), start=1):
        words = [word.strip() for word in next(texts).upper().split("/")]
        if words[:2] == ["", "SUBMODEL"]:
            scopes.append(position)
        elif words[:2] == ["", "ENDSUB"] and len(scopes) > 1:
            scopes.pop()
        yield Block(words, texts, scopes[-1])


def columns(line: str, *widths: int) -> list[str]:
    """Fixed columns. A line that does not keep to them is split at its blanks."""
    edges = list(itertools.accumulate(widths, initial=0))
    fields = [line[start:end].strip() for start, end in itertools.pairwise(edges)]
    if "\t" in line or any(" " in field for field in fields):
        words = line.split()
        return [at(words, position) for position in range(len(widths))]
    return fields


def number(text: str, values: Values) -> float | None:
    """A number, or a reference to a parameter, such as `&thickness`."""
    sign, _, name = text.partition("&")
    if not name:
        return real(text)
    value = values.get(name.upper())
    return -value if value and sign == "-" else value


def _without_comments(text: str) -> str:
    return _COMMENT.sub("", text) if "#" in text or "$" in text else text
