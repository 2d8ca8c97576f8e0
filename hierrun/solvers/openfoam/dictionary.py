"""OpenFOAM's dictionary files, with their includes, macros and arithmetic. Nothing is executed."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from hierrun.display import size
from hierrun.errors import InputError
from hierrun.solvers import limits
from hierrun.solvers.chunks import chunks, readable
from hierrun.solvers.confinement import is_file_within, plain_path, real_path
from hierrun.solvers.numbers import evaluate, real
from hierrun.solvers.source import Reading, Source

# Stands for whatever only OpenFOAM could work out.
UNKNOWN = "?"

_MACRO = r"\$\{[^{}\s]*+\} | \$[\w:!./]++"
_TOKEN = re.compile(
    rf"""//.* | /\*(?s:.*?)(?:\*/|\Z)
    | ( \#\{{(?s:.*?)(?:\#\}}|\Z)
      | "(?:[^"\\]|\\(?s:.))*+"?
      | \#(?:if|ifeq|ifEq|elif)\b.*
      | (?:\#eval\s*+|\$\{{) \{{ (?:[^{{}}]|\{{[^{{}}]*+\}})*+ \}}
      | {_MACRO}
      | [{{}}();]
      | (?:[^\s{{}}();"/]|/(?![/*]))++ )""",
    re.X,
)
_OPTIONAL_INCLUDES = ("#sinclude", "#includeIfPresent")
_CASE_FOLDER = re.compile(r"(?:\$FOAM_CASE|\$\{FOAM_CASE\}|<case>|<(system|constant)>)/")
_MISSING = "#missing"
_SWITCHED_ON = ("yes", "on", "true", "y", "t", "1")


@dataclass
class Dictionary:
    """Entries by keyword: each is the words of a value, or a dictionary in its turn."""

    entries: dict[str, "list[str] | Dictionary"] = field(default_factory=dict)

    def words(self, keyword: str) -> list[str]:
        entry = self.entries.get(keyword)
        return entry if isinstance(entry, list) else []

    def word(self, keyword: str) -> str | None:
        """An entry's first word, if it is a plain name."""
        word = "".join(self.words(keyword)[:1]).strip('"')
        return word if re.fullmatch(r"[\w.+-]{1,100}", word, re.A) else None

    def number(self, keyword: str) -> float | None:
        return real(" ".join(self.words(keyword)))

    def is_on(self, keyword: str) -> bool:
        return self.word(keyword) in _SWITCHED_ON

    def section(self, keyword: str) -> "Dictionary":
        entry = self.entries.get(keyword)
        return entry if isinstance(entry, Dictionary) else Dictionary()


def read_dictionary(path: Path, case: Path, source: Source) -> Dictionary:
    """Read one file of the case in folder `case`."""
    return _Parser(_Words(path, case, source)).dictionary()


class _Words:
    """The words of a file, without its comments, and with each include in its place."""

    def __init__(self, path: Path, case: Path, source: Source) -> None:
        self.path, self.case, self.source = path, case, source
        self._words = self._includes = self._bytes = 0
        self._reading = Reading()

    def __iter__(self) -> Iterator[str]:
        return self._spliced([self.path])

    def count(self, words: int) -> None:
        """Count words against the limit. Macros can double a value with each line."""
        self._words += words
        if self._words > limits.MAX_DEFINITIONS:
            raise self.past(f"{limits.MAX_DEFINITIONS:,} words")

    def past(self, limit: str) -> InputError:
        return InputError(
            f"{self.path} has over {limit}, the limit. Give the case's parameters by hand."
        )

    def _spliced(self, chain: list[Path]) -> Iterator[str]:
        words = self._own_words(chain[-1])
        for word in words:
            if word != "#include" and word not in _OPTIONAL_INCLUDES:
                yield word
                continue
            name = readable(next(words, "").strip('"'))
            found = self._find(name, chain[-1])
            if found and (path := self.source.enter(str(found.absolute()), chain, self._reading)):
                yield from self._spliced([*chain, path])
            elif word == "#include":
                yield from (_MISSING, name)

    def _own_words(self, path: Path) -> Iterator[str]:
        self.source.files.add(real_path(path))
        self._bytes += path.stat().st_size
        if self._bytes > limits.MAX_PREAMBLE_BYTES:
            raise self.past(f"{size(limits.MAX_PREAMBLE_BYTES)} of text")
        for match in _TOKEN.finditer("".join(chunks(path))):
            self.count(1)
            if match[1]:
                yield match[1]

    def _find(self, name: str, beside: Path) -> Path | None:
        self._includes += 1  # The missing ones too.
        if self._includes > limits.MAX_INCLUDES:
            raise self.past(f"{limits.MAX_INCLUDES:,} includes")
        places = [beside.parent / name]
        if start := _CASE_FOLDER.match(name):
            places = [self.case / (start[1] or "") / name[start.end() :]]
        if upload := self.source.confined_to:  # A browser uploads files without their folders.
            places = [plain_path(places[0]), beside.parent / Path(name).name]
        return next((place for place in places if is_file_within(place, upload)), None)


class _Parser:
    """Builds a dictionary, and expands each macro where it stands, as OpenFOAM does."""

    def __init__(self, file: _Words) -> None:
        self.file = file
        self.words = iter(file)
        self.scopes = [Dictionary()]
        self.open_conditions = 0

    def dictionary(self) -> Dictionary:
        for word in self.words:
            if word == "}":
                self.scopes = self.scopes[:-1] or self.scopes
            elif word == "(":  # The arguments of an #includeFunc.
                self._skip_to(")", word)
            elif word.startswith("#"):
                self._directive(word)
            elif word.startswith("$"):
                self._merge(self._look_up(word))
            elif word != ";":
                self._entry(word)
        return self.scopes[0]

    def _directive(self, word: str) -> None:
        if word.startswith("#if"):
            self.open_conditions += 1
        elif word == "#endif":
            self.open_conditions = max(self.open_conditions - 1, 0)
        elif word == "#default":
            keyword = next(self.words, "")
            self._entry(UNKNOWN if keyword in self.scopes[-1].entries else keyword)
        elif word == _MISSING:
            name = next(self.words, "")
            if len(self.scopes) == 1:  # Those further in are function objects and the like.
                self._warn(f"refers to {name}, which is missing, so what that sets is unknown")
        elif word.startswith(("#include", "#inputMode", "#remove")):
            if (argument := next(self.words, "")) == "(":
                self._skip_to(")", argument)
        elif word == "#codeStream":
            self._skip_to("}", next(self.words, ""))

    def _merge(self, other: list[str] | Dictionary | None) -> None:
        if isinstance(other, Dictionary):
            self.file.count(len(other.entries))
            self.scopes[-1].entries.update(other.entries)

    def _entry(self, keyword: str) -> None:
        entries = self.scopes[-1].entries
        value: list[str] = []
        depth = 0
        for word in self.words:
            if word == "{" and not value:
                self._open(keyword)
                return
            if word == ";" and depth <= 0:
                entries[keyword] = [UNKNOWN] if self.open_conditions else value
                return
            depth += (word in ("(", "{")) - (word in (")", "}"))
            value += self._expanded(word)
        self._warn(f"ends within its entry {readable(keyword)}. It may have been cut short")

    def _open(self, keyword: str) -> None:
        if len(self.scopes) > limits.MAX_INCLUDE_DEPTH:
            raise self.file.past(f"{limits.MAX_INCLUDE_DEPTH} levels of braces")
        section = self.scopes[-1].entries[keyword] = self.scopes[-1].section(keyword)
        self.scopes.append(section)

    def _expanded(self, word: str) -> list[str]:
        if word in ("#calc", "#eval"):
            return [self._worked_out(next(self.words, "").strip('"#{}'))]
        if word.startswith(("#eval", "${{")):
            if word.startswith("$"):
                next(self.words, "")  # Its second closing brace.
            return [self._worked_out(word.removeprefix("#eval").removeprefix("${").strip()[1:-1])]
        if word.startswith("#"):
            return [UNKNOWN]
        if not word.startswith("$"):
            return [word]
        value = self._look_up(word)
        words = value if isinstance(value, list) else [UNKNOWN]
        self.file.count(len(words))
        return words

    def _worked_out(self, expression: str) -> str:
        def number(macro: re.Match[str]) -> str:
            value = self._look_up(macro[0])
            return f"({value[0]})" if isinstance(value, list) and len(value) == 1 else UNKNOWN

        if len(expression) > limits.MAX_EXPRESSION_CHARACTERS:
            return UNKNOWN
        self.file.count(len(expression))
        # Here a slash divides, unless it is within a macro's braces.
        text = re.sub(r"\$\{[^{}]*\}|\$[\w:!.]+", number, expression)
        value = evaluate(" ".join(re.sub(r"\b(?:Foam|std)::", "", text).split()), {})
        return UNKNOWN if value is None else repr(value)

    def _look_up(self, macro: str) -> list[str] | Dictionary | None:
        """What `$a`, `${a}`, `$a.b`, `$a/b`, `$../a` or, from the top, `$:a` or `$!a` means."""
        name = macro.strip("${}")
        first, *rest = re.findall(r"[^:!./]+", name) or [""]
        scopes = self.scopes[:1] if name.startswith((":", "!", "/")) else self.scopes
        scopes = scopes[:-1] if name.startswith("..") else scopes
        found = next((s.entries[first] for s in reversed(scopes) if first in s.entries), None)
        for keyword in rest:
            found = found.entries.get(keyword) if isinstance(found, Dictionary) else None
        return found

    def _skip_to(self, closing: str, opening: str) -> None:
        depth = 1
        while depth and (word := next(self.words, None)) is not None:
            depth += (word == opening) - (word == closing)

    def _warn(self, fault: str) -> None:
        self.file.source.warn(f"{self.file.path.name} {fault}.")
