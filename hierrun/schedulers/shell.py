"""Follow a shell script's variables and folders, without running any of it."""

import fnmatch
import os.path
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePath

from hierrun.schedulers.limits import MAX_FOLLOWED_CHARACTERS, MAX_SHELL_LINE_CHARACTERS

_WORD = re.compile(
    r"""\#.*|[;&|()]+|(?:'[^']*'|"(?:\\.|[^"\\])*"|`[^`]*`|\$\([^()]*\)|\\.|[<>]&|[^\s;&|()])+"""
)
_PIECE = re.compile(r"""'([^']*)'|"((?:\\.|[^"\\])*)"|\\(.)|((?:\$\([^()]*\)|[^'"\\])+)""")
_VARIABLE = re.compile(r"\$(?:(\w+)|\{(\w+)(?:(:?[-=]|%%?|##?)([^{}]*))?\})")
_SUBSTITUTION = re.compile(r"\$\((basename|dirname|pwd)\b([^()]*)\)")
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.S)
_HERE_DOCUMENT = re.compile(r"""(?<!<)<<-?\s*['"\\]?([A-Za-z_]\w*)""")
_DECLARATIONS = ("export", "declare", "readonly", "local", "typeset")
_KEYWORDS = ("if", "then", "else", "elif", "do", "while", "until", "{", "!")


@dataclass(frozen=True)
class Command:
    words: list[str]
    # Where it runs, as far as that is known.
    folder: str


class _TooLong(Exception):
    pass


class _Variables(dict[str, str]):
    """A script's variables, and a count of the text followed: a few lines can make gigabytes."""

    followed = 0

    def spend(self, text: str) -> None:
        self.followed += len(text)
        if self.followed > MAX_FOLLOWED_CHARACTERS:
            raise _TooLong


def commands(text: str, variables: dict[str, str], folder: str) -> tuple[list[Command], bool]:
    """Each simple command, and whether the script was followed to its end.

    Known variables are filled in. Unknown ones keep their `$`.
    """
    found: list[Command] = []
    try:
        for command in _followed(text, _Variables(variables, PWD=folder)):
            found.append(command)
    except _TooLong:
        return found, False
    return found, True


def _followed(text: str, variables: _Variables) -> Iterator[Command]:
    for raw in _simple_commands(text):
        while raw and raw[0] in (*_KEYWORDS, *_DECLARATIONS):
            raw.pop(0)
        if raw[:1] in (["set"], ["setenv"]):  # The C shell's assignments.
            raw = [f"{raw[1]}={raw[-1]}"] if len(raw) > 2 and "=" not in raw[1] else raw[1:]
        while raw and (assignment := _ASSIGNMENT.fullmatch(raw[0])):
            variables[assignment[1]] = _expanded(assignment[2], variables)
            raw.pop(0)
        words = [part for word in raw for part in _split(word, variables)]
        if len(words) == 2 and words[0] in ("cd", "pushd"):
            if "$" not in words[1]:
                folder = os.path.normpath(PurePath(variables["PWD"], words[1]))
                variables["PWD"] = folder[:MAX_SHELL_LINE_CHARACTERS]
        elif words:
            yield Command(words, variables["PWD"])


def directive_words(line: str) -> list[str]:
    """A directive's words. Schedulers expand nothing in them."""
    words = [word for word in _WORD.findall(line[:MAX_SHELL_LINE_CHARACTERS]) if word[0] != "#"]
    try:
        return shlex.split(" ".join(words))
    except ValueError:  # A lone quote.
        return words


def _simple_commands(text: str) -> Iterator[list[str]]:
    lines = iter(text.replace("\\\n", "").split("\n"))
    for line in lines:
        words: list[str] = []
        for word in _WORD.findall(line[:MAX_SHELL_LINE_CHARACTERS]):
            if word[0] in "#;&|()":
                yield words
                words = []
            else:
                words.append(word)
        yield words
        if not line.lstrip().startswith("#") and (here := _HERE_DOCUMENT.search(line)):
            next((end for end in lines if end.strip() == here[1]), None)


def _split(word: str, variables: _Variables) -> list[str]:
    """The words that one expands to. A variable's value is split, unless it is in quotes."""
    value = _expanded(word, variables)
    return value.split() if _VARIABLE.fullmatch(word) else [value]


def _expanded(word: str, variables: _Variables) -> str:
    def fill(text: str) -> str:
        text = _VARIABLE.sub(lambda use: _value(use, variables), text)
        return _SUBSTITUTION.sub(lambda call: _output(call, variables), text)

    variables.spend(word)
    word = re.sub(r"`([^`]*)`", r"$(\1)", re.sub(r"^~(?=/|$)", "$HOME", word))
    word = _SUBSTITUTION.sub(lambda call: call[0].replace('"', ""), word)
    pieces = _PIECE.findall(word)
    value = "".join(one + escaped + fill(two + bare) for one, two, escaped, bare in pieces)
    return value[:MAX_SHELL_LINE_CHARACTERS]


def _value(use: re.Match[str], variables: _Variables) -> str:
    value, operator, operand = variables.get(use[1] or use[2]), use[3], use[4]
    variables.spend(value or "")
    if operator and operator[-1] in "-=":
        return value or operand
    if value is None or not operator:
        return use[0] if value is None else value
    cuts = range(len(value) + 1)
    if operator[0] == "%":
        kept = [value[:cut] for cut in cuts if fnmatch.fnmatchcase(value[cut:], operand)][::-1]
    else:
        kept = [value[cut:] for cut in cuts if fnmatch.fnmatchcase(value[:cut], operand)]
    return kept[-1 if len(operator) == 2 else 0] if kept else value


def _output(call: re.Match[str], variables: _Variables) -> str:
    """What the three commands that scripts use on paths would print."""
    if call[1] == "pwd":
        variables.spend(variables["PWD"])
        return variables["PWD"]
    path, *suffix = call[2].split() or ["$"]
    if "$" in path:
        return call[0]
    folder, _, name = path.rpartition("/")
    return (folder or ".") if call[1] == "dirname" else name.removesuffix("".join(suffix[:1]))
