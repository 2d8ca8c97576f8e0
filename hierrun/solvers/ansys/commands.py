"""An APDL file as a stream of commands, with the files that it reads in their place."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from hierrun.solvers.chunks import chunks, sections
from hierrun.solvers.numbers import at, evaluate
from hierrun.solvers.source import Reading, Source

# Any other line is a comment, or the data of a block.
_COMMAND = re.compile(r"\n[ \t]*+([A-Za-z_/*~].*)")
_ASSIGNMENT = re.compile(r"\s*+(\w++)\s*+=(.*)")
# The rest of such a line is prose, in which `$` starts no command.
_PROSE = ("/COM", "/TIT", "/STI", "C***", "/SYS")
_OPENERS = ("*DO", "*DOWHILE", "*CREATE")
_CLOSERS = ("*ENDDO", "*END")


@dataclass
class Command:
    """A command's name in capitals, its arguments, and the lines of data below it."""

    name: str
    arguments: list[str]
    texts: Iterator[str]
    values: dict[str, float | None]
    # In a loop or a macro, and so run an unknown number of times.
    is_repeated: bool

    def word(self, position: int) -> str:
        return at(self.arguments, position).upper()

    def number(self, position: int) -> float | None:
        word = self.word(position)
        if word.isdecimal() and len(word) < 15:
            return float(word)
        return evaluate(word.strip("%"), self.values) if word else None

    def count(self, position: int) -> int | None:
        number = self.number(position)
        return int(number) if number and 1 <= number < 1e15 else None


class Script:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._reading = Reading()
        self._values: dict[str, float | None] = {}
        self._loops = 0

    def commands(self, chain: list[Path]) -> Iterator[Command]:
        """The commands of the chain's last file. Every branch of an *IF is read."""
        conditions = 0
        for command in self._written(chain[-1]):
            name = command.name
            if name == "*IF":
                conditions += command.word(len(command.arguments) - 1) == "THEN"
            elif name == "*ENDIF":
                conditions -= 1
            elif name in ("/EOF", "/EXIT") and conditions <= 0 and not self._loops:
                return
            elif name in _OPENERS or name in _CLOSERS:
                self._loops = max(0, self._loops + (1 if name in _OPENERS else -1))
            elif name in ("*SET", "*GET"):
                self._values[command.word(0)] = command.number(1) if name == "*SET" else None
                self._source.check_room(self._values, "parameters")
            elif name.startswith(("/INP", "CDRE")):
                if path := self._source.enter(_file_name(command), chain, self._reading):
                    yield from self.commands([*chain, path])
            else:
                yield command

    def _written(self, path: Path) -> Iterator[Command]:
        for texts in sections(chunks(path), _COMMAND, "\n"):
            line = next(texts).partition("!")[0]
            if line[:4].upper() in _PROSE:
                continue
            for part in line.split("$"):
                if assignment := _ASSIGNMENT.match(part):
                    name, arguments = "*SET", [assignment[1], assignment[2].strip()]
                else:
                    name, *arguments = map(str.strip, part.rstrip(", \t").split(","))
                yield Command(name.upper(), arguments, texts, self._values, self._loops > 0)


def _file_name(command: Command) -> str:
    """The file of `/INPUT,name,extension,folder` or `CDREAD,option,name,extension,folder`."""
    is_archive = command.name.startswith("CDRE")
    name, extension, folder = (at(command.arguments, is_archive + n).strip("'") for n in range(3))
    name = name or "file"
    if is_archive and not extension and not Path(name).suffix:
        extension = "cdb"
    return (f"{folder}/" if folder else "") + name + (f".{extension}" if extension else "")
