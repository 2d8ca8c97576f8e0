"""An Abaqus deck as a stream of keywords, each with its data lines."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass

from hierrun.solvers.chunks import sections
from hierrun.solvers.numbers import evaluate
from hierrun.solvers.source import Source

# *INCLUDE stands for a file, and the mesh keywords can take their data lines from one.
_DIRECTIVE = re.compile(
    r"""(?P<keep>
        \n[ \t]*+\*[ ]*+(?:(?P<include>INCLUDE)\b[ \t]*+,?|(?:NODE|ELEMENT|NSET|ELSET)[ \t]*+,)
        (?:
            (?:[^,\n]*+,|[ \t]*+\n(?=[ \t]*+[A-Z])){0,12}? [ \t]*+INP(?:UT?)?[ \t]*+=
          | (?(include)|(?!))  # An *INCLUDE is never passed over, however it is written.
        )
        [ \t]*+(?P<name>"[^"\n]*"|[^,\n]*).*
    )""",
    re.I | re.X,
)
# An *INCLUDE line must not end the block that it stands in, so it goes with the comments.
_COMMENT = re.compile(r"\n[ \t]*+\*(?:\*|[ ]*+INCLUDE\b(?:.*,[ \t]*+\n){0,12}).*", re.I)
_KEYWORD = re.compile(r"\n[ \t]*+\*(.*)")
_REFERENCE = re.compile(r"<(\w{1,80})>")
_OPTION = re.compile(r'(?:"[^"]*+"|[^,])++')
_FLAGS = ("NLGEOM", "EXPLICIT", "GENERATE", "DIRECT", "PERTURBATION", "STEADYSTATE", "INTERNAL")
_LONGEST_KEYWORD = 4096


@dataclass
class Block:
    """A keyword and its options, in capitals without blanks, and data that can be read once."""

    name: str
    options: dict[str, str]
    # Data lines, a batch for each chunk of the file.
    batches: Iterator[list[str]]
    # The part or instance in which the block stands, or "" at the top.
    scope: str = ""

    def rows(self) -> Iterator[list[str]]:
        for line in itertools.chain.from_iterable(self.batches):
            yield _squeezed(line).split(",")

    def first_row(self) -> list[str]:
        return next(self.rows(), [])


def blocks(source: Source) -> Iterator[Block]:
    values: dict[str, float | None] = {}
    scope = ""
    texts = (_COMMENT.sub("", text) if "*" in text else text for text in source.text(_DIRECTIVE))
    for section in sections(texts, _KEYWORD, "*"):
        block = _block(_substituted(text, values) for text in section)
        if block.name == "PARAMETER":
            _define(block, values, source)
        elif block.name in ("PART", "INSTANCE"):
            scope = f"{block.name} {block.options.get('NAME', '')}"
        elif block.name in ("ENDPART", "ENDINSTANCE"):
            scope = ""
        block.scope = scope
        yield block


def _block(texts: Iterator[str]) -> Block:
    line = next(texts)
    batches = ([line for line in text.split("\n") if line.strip()] for text in texts)
    first: list[str] = []
    if line.rstrip().endswith(","):
        first = next(filter(None, batches), [])
        while first and len(line) < _LONGEST_KEYWORD and _goes_on(line, first[0]):
            line += first.pop(0)
    name, *options = [_squeezed(option) for option in _OPTION.findall(line)] or [""]
    pairs = (option.partition("=") for option in options)
    return Block(name, {key: value for key, _, value in pairs}, itertools.chain([first], batches))


def _goes_on(line: str, below: str) -> bool:
    """Whether the line below holds more options, and is not data after a stray comma."""
    has_options = "=" in below or _squeezed(below).partition(",")[0] in _FLAGS
    return has_options and line.rstrip().endswith(",")


def _squeezed(text: str) -> str:
    return "".join(text.replace('"', "").split()).upper()


def _define(block: Block, values: dict[str, float | None], source: Source) -> None:
    for line in itertools.chain.from_iterable(block.batches):
        for statement in line.partition("#")[0].split(";"):
            name, _, expression = statement.partition("=")
            values[name.strip()] = evaluate(expression, values)
        source.check_room(values, "parameters")


def _substituted(text: str, values: dict[str, float | None]) -> str:
    def written(reference: re.Match[str]) -> str:
        value = values.get(reference[1])
        return reference[0] if value is None else f"{value:.15g}"

    return _REFERENCE.sub(written, text) if "<" in text else text
