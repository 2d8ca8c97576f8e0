"""A keyword deck as a stream of blocks, with its includes in place and its parameters known."""

import itertools
import os
import re
from collections import ChainMap
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from hierrun.solvers.chunks import ENCRYPTED, chunks, sections
from hierrun.solvers.confinement import is_within, real_path
from hierrun.solvers.lsdyna.cards import Card, Format, split, value_of
from hierrun.solvers.numbers import at, positive
from hierrun.solvers.source import Reading, Source

# Stands in for the opening line of an encrypted passage, so that the passage is a block.
CIPHER = "CIPHER"

_KEYWORD = re.compile(r"\n\*(.*)")
_NAME = re.compile(r"(\w*(?:-\w+)*)[ \t]*([-+%]?)")
_COMMENT = re.compile(r"\n\$.*")
_BLANK = re.compile(r"\n[ \t]*+$", re.M)
_FORMAT_SIGNS = {"-": Format.STANDARD, "%": Format.I10, "+": Format.LONG}


@dataclass(frozen=True)
class Transform:
    """What *INCLUDE_TRANSFORM adds to a file's numbers, and multiplies its units by."""

    nodes: int = 0
    parts: int = 0
    materials: int = 0
    length: float = 1.0
    time: float = 1.0

    def then(self, offsets: Card, factors: Card) -> "Transform":
        return Transform(
            nodes=self.nodes + offsets.offset(0),
            parts=self.parts + offsets.offset(2),
            materials=self.materials + offsets.offset(3),
            length=self.length * (positive(factors.number(2)) or 1),
            time=positive(self.time * (factors.number(1) or 1)) or self.time,
        )


@dataclass(frozen=True)
class Scope:
    """How a file is read. An included file starts from the scope of its *INCLUDE."""

    # The files that lead to this one, and then itself.
    chain: list[Path]
    values: ChainMap[str, float | None]
    format: Format = Format.STANDARD
    transform: Transform = Transform()


@dataclass
class Block:
    """A keyword without its star, and the data below it, to read once."""

    name: str
    texts: Iterator[str]
    scope: Scope

    def lines(self) -> Iterator[str]:
        """Every line, with the blank ones, which stand for a title or for defaults."""
        return (line for text in self.texts for line in text.split("\n")[1:])

    def batches(self) -> Iterator[list[str]]:
        """The lines that are not blank, a batch for each chunk."""
        for text in self.texts:
            yield list(itertools.filterfalse(str.isspace, filter(None, text.split("\n"))))

    def line_count(self) -> int:
        """How many lines are not blank, without the cost of taking them apart."""
        return sum(text.count("\n") - len(_BLANK.findall(text)) for text in self.texts)

    def card(self, line: str) -> Card:
        return Card(split(line, [self.scope.format.field] * 8), self.scope.values)

    def first_cards(self, count: int) -> list[Card]:
        """The cards below the title, if there is one. Those that are left out are blank."""
        start = int(self.name.endswith("_TITLE"))
        lines = list(itertools.islice(self.lines(), start, start + count))
        return [self.card(at(lines, position)) for position in range(count)]


def blocks(source: Source) -> Iterator[Block]:
    return _file_blocks(source, Scope([source.main], ChainMap()), Reading())


def _file_blocks(source: Source, scope: Scope, reading: Reading) -> Iterator[Block]:
    for texts in sections(map(_plain, chunks(scope.chain[-1])), _KEYWORD, "*"):
        line = next(texts).upper()
        name, sign = _NAME.findall(line)[0]
        block = Block(name, texts, replace(scope, format=_FORMAT_SIGNS.get(sign, scope.format)))
        if name == "END":
            source.reached_end_mark |= len(scope.chain) == 1
            return
        if name.startswith("KEYWORD"):
            scope = replace(scope, format=_declared_format(line) or scope.format)
        elif name.startswith("PARAMETER") and name != "PARAMETER_DUPLICATION":
            _define(block, source)
        elif name.startswith("INCLUDE_PATH"):
            _add_folders(block, source)
        elif name in ("INCLUDE", "INCLUDE_TRANSFORM", "INCLUDE_AUTO_OFFSET"):
            for file_name, inner in _includes(block):
                if path := source.enter(file_name, scope.chain, reading):
                    inner = replace(
                        inner, chain=[*scope.chain, path], values=scope.values.new_child()
                    )
                    yield from _file_blocks(source, inner, reading)
        else:
            yield block


def _plain(text: str) -> str:
    """A chunk without comments. Most of a mesh has neither sign, which is quick to see."""
    if "$" in text:
        text = _COMMENT.sub("", text)
    return text.replace(ENCRYPTED, f"\n*{CIPHER} ") if "P" in text else text


def _declared_format(line: str) -> Format | None:
    if re.search(r"LONG *= *[YK]", line):
        return Format.LONG
    if re.search(r"I10 *= *Y", line):
        return Format.I10
    return Format.STANDARD if re.search(r"LONG *= *S", line) else None


def _define(block: Block, source: Source) -> None:
    """Take in parameters. A name's first letter is its type, and its first definition stands."""
    values = block.scope.values
    table = values.maps[0 if "LOCAL" in block.name else -1]
    for typed_name, text in _definitions(block):
        name = typed_name[1:].strip().upper()
        if name and (name not in table or "MUTABLE" in block.name):
            table[name] = value_of(text, values)
            source.check_room(table, "parameters")


def _definitions(block: Block) -> Iterator[tuple[str, str]]:
    width = block.scope.format.field
    if "EXPRESSION" not in block.name:
        for line in block.lines():
            fields = block.card(line).fields
            yield from zip(fields[::2], fields[1::2], strict=False)
        return
    name, pieces = "", [""]
    for line in block.lines():
        is_free = "," in line[: width + 1]
        head, rest = line.split(",", 1) if is_free else (line[:width], line[width:])
        # An expression runs on over the lines that leave the name blank.
        if head.strip():
            yield name, f"<{''.join(pieces)}>"
            name, pieces = head.strip(), []
        pieces.append(rest.strip())
    yield name, f"<{''.join(pieces)}>"


def _add_folders(block: Block, source: Source) -> None:
    for name in filter(None, _file_names(block.lines())):
        folder = source.main.parent / name.replace("\\", "/")
        if is_within(folder, source.confined_to) and os.path.isdir(folder):  # noqa: PTH112
            known = (*source.include_folders, real_path(folder))
            source.include_folders = list(dict.fromkeys(known))


def _includes(block: Block) -> Iterator[tuple[str, Scope]]:
    """Each file that a block names, with the scope to read it in."""
    lines = block.lines()
    scope = block.scope
    if block.name != "INCLUDE_TRANSFORM":
        for name in filter(None, _file_names(lines)):
            yield name, scope
    elif name := next(_file_names(lines), ""):
        offsets, _, factors = (block.card(next(lines, "")) for _ in range(3))
        yield name, replace(scope, transform=scope.transform.then(offsets, factors))


def _file_names(lines: Iterator[str]) -> Iterator[str]:
    """A name on each line. One that ends in ` +` goes on in the next."""
    pieces = []
    for line in map(str.strip, lines):
        pieces.append(line.removesuffix(" +"))
        if not line.endswith(" +"):
            yield "".join(pieces)
            pieces = []
