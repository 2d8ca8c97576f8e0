"""Expand a shell's words, as far as that takes no running. What is unknown keeps its `$`."""

import ast
import fnmatch
import operator
import os.path
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import Self

from hierrun.schedulers.limits import MAX_SHELL_LINE_CHARACTERS
from hierrun.schedulers.shell_lists import FILTERS, filtered
from hierrun.schedulers.shell_syntax import (
    ARITHMETIC,
    Body,
    Budget,
    Chain,
    Expansion,
    Simple,
    Text,
    Word,
    spelling,
)

# Stands for a blank at which no word is split. A script's own NULs are dropped when it is read.
_GLUE = "\0"
_SUMS: dict[type, Callable[[int, int], int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.floordiv,
    ast.Mod: operator.mod,
}
_LONGEST_SUM = 200

# The lines of the file at a path, or None if it is not to be read.
LinesOf = Callable[[str], list[str] | None]


def is_known(text: str) -> bool:
    return "$" not in text


def unknown(source: str) -> str:
    """One word that stands for a value which only running the script would tell."""
    return _GLUE.join(source[:MAX_SHELL_LINE_CHARACTERS].split())


def shown(word: str) -> str:
    return word.replace(_GLUE, " ")


@dataclass
class Scope:
    """A script's variables. Each is a list, of one value unless it is an array. `@` is one."""

    variables: dict[str, list[str]]
    budget: Budget
    lines_of: LinesOf | None = None

    def copy(self) -> Self:
        self.budget.spend(len(self.variables) // 10)
        return replace(self, variables=dict(self.variables))

    def get(self, name: str) -> str:
        return "".join(self.variables.get(name, [])[:1])

    def set(self, name: str, value: str) -> None:
        self.variables[name] = [value[:MAX_SHELL_LINE_CHARACTERS]]

    def text(self, word: Word) -> str:
        """A word's value where it is not split, as in an assignment."""
        value = "".join(" ".join(self._values(part)) for part in self._at_home(word))
        return value[:MAX_SHELL_LINE_CHARACTERS]

    def words(self, *words: Word) -> list[str]:
        """The words that a command gets. A variable's value is split, unless it is in quotes."""
        return [field[:MAX_SHELL_LINE_CHARACTERS] for word in words for field in self._fields(word)]

    def _fields(self, word: Word) -> list[str]:
        fields = [""]
        for part in self._at_home(word):
            values = self._values(part)
            if isinstance(part, Expansion) and not part.quoted:
                values = re.split(r"\s+", " ".join(values))
            fields[-1:] = [fields[-1] + "".join(values[:1]), *values[1:]]
        return fields if any(part.quoted for part in word) else list(filter(None, fields))

    def _at_home(self, word: Word) -> Word:
        is_home = word[:1] == (Text("~"),) and (len(word) == 1 or self.text(word[1:2])[:1] == "/")
        return (Text(self.get("HOME")), *word[1:]) if is_home else word

    def _values(self, part: Text | Expansion) -> list[str]:
        values: list[str] | None
        if isinstance(part, Text):
            values = [part.text]
        elif part.body is not None:
            values = _one(self._output(part.body))
        elif part.name == ARITHMETIC:
            values = _one(self._sum(self.text(part.operand)))
        else:
            values = self._parameter(part)
        if values is None and isinstance(part, Expansion):
            values = [unknown(part.source)]
        self.budget.spend(sum(len(value) + 1 for value in values or []))
        return values or []

    def _parameter(self, use: Expansion) -> list[str] | None:
        values = self._look_up(use.name, self.text(use.index))
        sign, value = use.operator.lstrip(":") or use.operator, " ".join(values or [])
        if sign in ("-", "=", "+"):
            is_set = bool(value) if use.operator[0] == ":" else values is not None
            if sign == "+":
                return [self.text(use.operand) if is_set else ""]
            if not is_set:
                values = [self.text(use.operand)]
                self.variables |= {use.name: values} if sign == "=" else {}
            return values
        if values is None or sign in ("", "?"):
            return values
        self.budget.spend(len(value))
        operand = self.text(use.operand)
        is_list = "@" in (use.name, self.text(use.index))
        return _one(_edited(value, sign, operand)) if is_known(operand) and not is_list else None

    def _look_up(self, name: str, index: str) -> list[str] | None:
        """The values of `$name` or `${name[index]}`, or None if it is not set."""
        if name.isdecimal() and len(name) < 5 and int(name):
            name, index = "@", str(int(name) - 1)
        elif name in ("@", "*"):
            return self.variables["@"] or None
        elif name == "#":
            return [str(len(self.variables["@"]))]
        values = self.variables.get(name)
        if values is None or index in ("@", "*"):
            return values
        position = self._sum(index or "0")
        if position is None or not all(map(is_known, values[: int(position)])):
            return [unknown(f"${{{name}[{index}]}}")]
        return values[int(position) :][:1] or None

    def _sum(self, text: str) -> str | None:
        """The value of arithmetic on whole numbers."""

        def value(node: ast.expr) -> int:
            match node:
                case ast.Constant(value=int(number)):
                    return number
                case ast.Name(id=name):
                    return int(self.get(name)[:_LONGEST_SUM])
                case ast.BinOp(left, sign, right):
                    return _SUMS[type(sign)](value(left), value(right))
            raise ValueError

        if not re.fullmatch(rf"(?:\b\d+\b|\b[A-Za-z_]\w*\b|[ ()*/%+-]){{1,{_LONGEST_SUM}}}+", text):
            return None
        try:
            return str(value(ast.parse(text.strip(), mode="eval").body))
        except (SyntaxError, ValueError, KeyError, ZeroDivisionError):
            return None

    def _output(self, body: Body) -> str | None:
        """What one of the commands that scripts use on names would print."""
        if len(body) == 1 and (lines := self._listed(body[0])):
            return "\n".join(lines)
        if len(body) != 1 or len(body[0].links) != 1:
            return None
        command = body[0].links[0][1]
        words = self.words(*command.words) if isinstance(command, Simple) else []
        if not all(map(is_known, words)):
            return None
        match words:
            case ["pwd", *_]:
                return self.get("PWD")
            case ["expr", *terms]:
                return self._sum(" ".join(terms))
            case ["realpath", path] | ["readlink", "-f" | "-e" | "-m", path]:
                return os.path.normpath(PurePath(self.get("PWD"), path))
        return _printed([word for word in words if word != "--"])

    def _listed(self, pipeline: Chain) -> list[str] | None:
        """The lines that a pipeline picks from a file."""
        lines = None
        for link, command in pipeline.links:
            if not self.lines_of or link not in ("", "|") or not isinstance(command, Simple):
                return None
            if not command.words or spelling(command.words[0]) not in FILTERS:
                return None
            words = self.words(*command.words)
            if lines is None:
                name = self.text(command.stdin) or words.pop()
                lines = self.lines_of(os.path.normpath(PurePath(self.get("PWD"), name)))
            self.budget.spend(len(lines or []) // 100)
            if not (lines := lines and filtered(words, lines)):
                return None
        return lines


def _one(value: str | None) -> list[str] | None:
    return None if value is None else [value]


def _printed(words: list[str]) -> str | None:
    match words:
        case ["basename", "-s", suffix, path] | ["basename", path, suffix]:
            return PurePath(path).name.removesuffix(suffix)
        case ["basename", path]:
            return PurePath(path).name
        case ["dirname", path]:
            return str(PurePath(path).parent)
        case ["echo", *texts]:
            return " ".join(texts)
        case ["printf", form, number] if re.fullmatch(r"[^%\\]*%\d{0,2}d[^%\\]*", form):
            return form % int(number) if re.fullmatch(r"\d{1,18}", number) else None
    return None


def _edited(value: str, sign: str, operand: str) -> str | None:
    """What `${name%.inp}`, `${name/old/new}`, `${name:0:3}` and their like make of a value."""
    if not is_known(value):
        return None
    if sign[0] in "%#":
        return _trimmed(value, sign, operand)
    if sign[0] == "/":
        return _replaced(value, sign, *operand.partition("/")[::2])
    if sign == ":" and (cut := re.fullmatch(r"(\d{1,9})(?::(-?\d{1,9}))?", operand)):
        return value[int(cut[1]) :][: int(cut[2] or len(value))]
    return {"^^": value.upper(), ",,": value.lower()}.get(sign)


def _trimmed(value: str, sign: str, pattern: str) -> str:
    cuts = range(len(value) + 1)
    if sign[0] == "%":
        kept = [value[:cut] for cut in cuts if fnmatch.fnmatchcase(value[cut:], pattern)][::-1]
    else:
        kept = [value[cut:] for cut in cuts if fnmatch.fnmatchcase(value[:cut], pattern)]
    return kept[-1 if len(sign) == 2 else 0] if kept else value


def _replaced(value: str, sign: str, old: str, new: str) -> str | None:
    if not old or "[" in old or old.count("*") > 1:
        return None
    pattern = re.escape(old).replace(r"\*", ".*").replace(r"\?", ".")
    pattern = {"/#": f"^{pattern}", "/%": f"{pattern}$"}.get(sign, pattern)
    return re.sub(pattern, lambda _: new, value, count=int(sign != "//"))
