"""Find a script's directives, and change their values without touching anything around them."""

import bisect
import difflib
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from hierrun.jobs.reading.source import Source
from hierrun.schedulers.limits import MAX_SHELL_LINE_CHARACTERS
from hierrun.schedulers.scheduler import Options, Scheduler

_LINE = re.compile(r"[^\r\n]*(?:\r*\n|\r)|[^\r\n]+")
_PIECE = re.compile(r"""'([^']*)'|"((?:\\.|[^"\\])*)"|\\(.)|([^\s'"\\]+|\S)""")
_WORD = re.compile(rf"#.*|(?:{_PIECE.pattern})+")


@dataclass(frozen=True)
class _Word:
    """A directive's word without its quotes, and where each of its letters stands in the line."""

    text: str
    places: list[int]
    span: tuple[int, int]


class Directives:
    """The directives of a script that one scheduler would obey, to read or to edit."""

    def __init__(self, text: str, scheduler: Scheduler, source: Source) -> None:
        self._prefix, self._dialect = scheduler.directive, scheduler.dialect()
        self._lines = _LINE.findall(text)
        self._obeyed = list(self._find_obeyed(source))
        self._added: list[str] = []
        # What the user should know about the edits.
        self.notes: list[str] = []

    def by_line(self) -> dict[int, Options]:
        """The options on each line, counted from 1."""
        return {index + 1: self._options(self._words(index)) for index in self._obeyed}

    def options(self) -> Options:
        return [option for line in self.by_line().values() for option in line]

    def change(self, name: str, new: Callable[[str], str]) -> None:
        """Give a new value, made from the old, to each use of an option."""
        for index, words, old in self._uses(name):
            letters, places, value = list(self._lines[index]), words[-1].places, new(old)
            places = places[-len(old) :]
            # Letter by letter, so that the quotes within a value stay where they are.
            for kind, start, end, *other in difflib.SequenceMatcher(None, old, value).get_opcodes():
                if kind == "equal":
                    continue
                for place in places[start:end]:
                    letters[place] = ""
                text = value[slice(*other)]
                if start < len(old):
                    letters[places[start]] = text + letters[places[start]]
                else:
                    letters[places[-1]] += text
            self._lines[index] = "".join(letters)

    def swap(self, name: str, option: str) -> None:
        """Put another option in the place of each use of one."""
        for index, words, value in self._uses(name):
            first = words[-2] if words[-1].text == value else words[-1]
            line = self._lines[index]
            self._lines[index] = line[: first.span[0]] + option + line[words[-1].span[1] :]

    def add(self, option: str) -> None:
        self._added.append(f"{self._prefix} {option}")

    def text(self) -> str:
        """The edited script. New lines follow the last directive, or else the interpreter's."""
        lines = self._lines
        at = self._obeyed[-1] + 1 if self._obeyed else int(bool(lines) and lines[0][:2] == "#!")
        above, below = "".join(lines[:at]), "".join(lines[at:])
        found = re.search(r"\r*\n|\r", above + below)
        line_end = found[0] if found else "\n"
        if above and above[-1] not in "\r\n":
            return above + "".join(line_end + line for line in self._added)
        return above + "".join(line + line_end for line in self._added) + below

    def _find_obeyed(self, source: Source) -> Iterator[int]:
        dialect, ignored = self._dialect, ""
        for index, whole in enumerate(self._lines):
            line = whole.strip() if dialect.may_be_indented else whole.rstrip()
            if line.startswith(self._prefix):
                if line.removeprefix(self._prefix).lstrip().startswith(dialect.part_separators):
                    ignored = "as only the first part of a heterogeneous job is read"
                if ignored:
                    source.assume(
                        f"{self._prefix} lines from line {index + 1} on are ignored, {ignored}."
                    )
                    return
                yield index
            elif dialect.stops_at_first_command and line and line.lstrip()[0] not in "#:":
                ignored = "as the scheduler stops at the first command"

    def _words(self, index: int) -> list[_Word]:
        """Split a directive into words. Schedulers expand nothing in them."""
        line, words = self._lines[index], []
        start = line.index(self._prefix) + len(self._prefix)
        for word in _WORD.finditer(line, start, MAX_SHELL_LINE_CHARACTERS):
            if not word[0].startswith("#"):
                pieces = _PIECE.finditer(line, *word.span())
                places = [at for piece in pieces for at in range(*piece.span(piece.lastindex or 0))]
                words.append(_Word("".join(line[at] for at in places), places, word.span()))
        return words

    def _options(self, words: list[_Word]) -> Options:
        return list(self._dialect.options([word.text for word in words]))

    def _uses(self, name: str) -> Iterator[tuple[int, list[_Word], str]]:
        """Each use of an option: its line, the words up to its value, and that value.

        A line's last use comes first, so that editing it moves none of the others.
        """
        for index in self._obeyed:
            words = self._words(index)
            for position, option in reversed(list(enumerate(self._options(words)))):
                if option[0] == name and option[1]:
                    yield index, self._up_to(words, position, option), option[1]

    def _up_to(self, words: list[_Word], position: int, option: tuple[str, str]) -> list[_Word]:
        """The fewest words in which the option at this position is whole."""

        def is_whole(count: int) -> bool:
            return self._options(words[:count])[position : position + 1] == [option]

        return words[: bisect.bisect_left(range(len(words)), True, key=is_whole)]
