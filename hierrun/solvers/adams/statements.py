"""Statements and commands, which share a form: `NAME/id, FLAG, KEY = value`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from hierrun.solvers.numbers import real
from hierrun.solvers.source import Source

_COMMAND_FILE = re.compile(
    r"\n[ \t]*+FILE[ \t]*+/[ \t]*+COM[A-Z]*+[ \t]*+=(?P<name>[^,!\n]*).*", re.I
)
_LONGEST_STATEMENT = 2**16
_SHORTEST_NAME = 3


@dataclass(frozen=True)
class Statement:
    """A statement or a command. Any name in it may be cut short, as in `sim/dyn, dur=2`."""

    name: str
    # Kept apart, so that a short `D=2` is not taken for DYNAMICS.
    flags: list[str]
    values: dict[str, str]

    def is_a(self, name: str) -> bool:
        return len(self.name) >= _SHORTEST_NAME and name.startswith(self.name)

    def has_flag(self, name: str) -> bool:
        return any(map(name.startswith, self.flags))

    def text(self, key: str) -> str | None:
        return next((v for k, v in self.values.items() if k and key.startswith(k)), None)

    def number(self, key: str) -> float | None:
        return real(self.text(key) or "")


def statements(source: Source, path: Path, *, has_title: bool = False) -> Iterator[Statement]:
    for position, line in enumerate(logical_lines(source, path)):
        # A model's first line is its title, unless someone has left the title out.
        if has_title and position == 0 and not re.match(r"\w+ */ *\d* *(?:,|$)", line):
            continue
        for text in line.split(";"):
            name, slash, rest = text.partition("/")
            if not slash and name.strip().upper() not in ("END", "STOP"):
                continue  # A command file opens with bare file names.
            pairs = (argument.partition("=") for argument in rest.split(","))
            arguments = {key.strip().upper(): value.strip() for key, _, value in pairs}
            flags = [key for key, value in arguments.items() if key and not value]
            values = {key: value for key, value in arguments.items() if value}
            yield Statement(name.strip().upper(), flags, values)


def logical_lines(source: Source, path: Path) -> Iterator[str]:
    """Lines joined up: one goes on if it ends with `&`, or if the next starts with a comma."""
    held: str | None = None
    for text in source.text(_COMMAND_FILE, path):
        for written in text.split("\n")[1:]:
            line = written.partition("!")[0].strip()
            if held is None:
                held = line
            elif held.endswith("&") or line.startswith(","):
                held = held.removesuffix("&")[:_LONGEST_STATEMENT] + line
            elif line:
                yield held
                held = line
    if held:
        yield held
