"""Follow a shell script's variables, folders and branches, without running any of it."""

import fnmatch
import operator
import os.path
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import PurePath

from hierrun.schedulers import shell_syntax as syntax
from hierrun.schedulers.shell_syntax import Body, Budget, Chain, Simple, Statement, Text, Word
from hierrun.schedulers.shell_words import LinesOf, Scope, is_known, shown, unknown

_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)(\+?)=(.*)", re.DOTALL)
# A name that `read a b` or `let i+=1` gives a value.
_CHANGED_NAME = re.compile(r"(?<!\S)([A-Za-z_]\w*+)(?=\s*+(?:[-+*/]?=(?!=)|\+\+|--|$)|\s+\w)")
_DECLARATIONS = ("export", "declare", "readonly", "local", "typeset")
_SHELLS = ("sh", "bash", "ksh", "zsh", "csh", "tcsh")
_COMPARISONS = {
    f"-{name}": getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")
}
# Turns of one loop. The first few tell all that is wanted of it.
_TURNS = 20


@dataclass(frozen=True)
class Command:
    words: list[str]
    # Where it runs, as far as that is known.
    folder: str
    stdin: str = ""
    omp_threads: str = ""
    in_background: bool = False
    # In a branch that is not taken, or a function that is not called.
    is_passed_over: bool = False


class _Ends(Enum):
    """How a statement ends."""

    WELL = auto()
    BADLY = auto()
    # A test that cannot be decided here.
    EITHER = auto()
    # Any other command: it probably succeeds.
    PROBABLY_WELL = auto()


def commands(
    text: str,
    variables: Mapping[str, str],
    folder: str,
    arguments: Sequence[str] = (),
    lines_of: LinesOf | None = None,
) -> tuple[list[Command], bool]:
    """Each simple command, and whether the script was followed to its end.

    Known variables are filled in. Unknown ones keep their `$`. With `lines_of`, so are the lines
    that it picks from files.
    """
    known = {name: [value] for name, value in variables.items()}
    follower = _Follower(Scope(known | {"PWD": [folder], "@": list(arguments)}, Budget(), lines_of))
    try:
        follower.follow(text)
    except (syntax.TooLong, RecursionError):
        return follower.found, False
    return follower.found, True


class _Follower:
    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.found: list[Command] = []
        self._functions: dict[str, Statement] = {}
        self._called: set[str] = set()
        self._parsing = Budget()
        self._is_passing_over = self._in_background = False

    def follow(self, text: str) -> None:
        for chain in syntax.parse(text, self._parsing):
            first = chain.links[0][1]
            if isinstance(first, Simple) and first.words[:1] == [(Text("exit"),)]:
                self._is_passing_over = True
            self._chain(chain)
        for name in [name for name in self._functions if name not in self._called]:
            with self._passing_over():
                self._call(name, [])

    def _body(self, body: Iterable[Chain]) -> _Ends:
        ends = _Ends.PROBABLY_WELL
        for chain in body:
            ends = self._chain(chain)
        return ends

    def _chain(self, chain: Chain) -> _Ends:
        before = self._in_background
        self._in_background |= chain.in_background
        ends = _Ends.PROBABLY_WELL
        for link, statement in chain.links:
            alone = [Chain([("", statement)], in_background=False)]
            if link not in ("&&", "||"):
                ends = self._statement(statement)
            elif ends is _Ends.EITHER:
                self._one_of([alone, []])
            elif (ends is _Ends.BADLY) == (link == "||"):
                was_sure, ends = ends is not _Ends.PROBABLY_WELL, self._statement(statement)
                ends = ends if was_sure or ends is not _Ends.WELL else _Ends.PROBABLY_WELL
            else:
                self._pass_over(alone)
        self._in_background = before
        return ends

    def _statement(self, statement: Statement) -> _Ends:
        self.scope.budget.spend(1)
        match statement:
            case Simple():
                return self._simple(statement)
            case syntax.Block(body, is_subshell=True):
                with self._subshell():
                    return self._body(body)
            case syntax.Block(body):
                return self._body(body)
            case syntax.If():
                self._if(statement)
            case syntax.While():
                self._while(statement)
            case syntax.For(name, values, body):
                for value in self.scope.words(*values)[:_TURNS] or [f"${name}"]:
                    self.scope.set(name, f"${name}" if re.search(r"[*?{]", value) else value)
                    self._body(body)
            case syntax.Case():
                self._case(statement)
            case syntax.Function(name, body):
                self._functions[name] = body
        return _Ends.PROBABLY_WELL

    def _if(self, statement: syntax.If) -> None:
        ends, branches = self._body(statement.condition), [statement.then, statement.otherwise]
        if ends in (_Ends.WELL, _Ends.BADLY):
            self._only(branches, 0 if ends is _Ends.WELL else 1)
        else:
            self._one_of(branches)

    def _while(self, loop: syntax.While) -> None:
        for turn in range(_TURNS):
            ends = self._body(loop.condition)
            if ends is not _Ends.WELL:
                if not turn:
                    self._one_of([loop.body, []])
                return
            self._body(loop.body)

    def _case(self, case: syntax.Case) -> None:
        word, bodies = self.scope.text(case.word), [body for _, body in case.arms]
        if not is_known(word):
            self._one_of([*bodies, []])
            return
        fits = [
            any(fnmatch.fnmatchcase(word, self.scope.text(pattern)) for pattern in patterns)
            for patterns, _ in case.arms
        ]
        self._only([*bodies, []], [*fits, True].index(True))

    def _only(self, branches: list[Body], taken: int) -> None:
        for branch in branches[:taken] + branches[taken + 1 :]:
            self._pass_over(branch)
        self._body(branches[taken])

    def _one_of(self, branches: list[Body]) -> None:
        """Follow each branch. A variable on which they differ is unknown afterwards."""
        outcomes = []
        for branch in branches:
            with self._subshell():
                self._body(branch)
                outcomes.append(self.scope.variables)
        before = self.scope.variables
        for name in {name for each in outcomes for name in each if each[name] != before.get(name)}:
            values = [each[name] for each in outcomes if any(each.get(name, []))]
            if all(value == values[0] for value in values):
                before[name] = values[0] if values else []
            elif name != "PWD":
                # The choices stay in sight, as they may all be versions of one solver.
                self.scope.set(name, unknown(f"$({' or '.join(value[0] for value in values)})"))

    def _pass_over(self, body: Body) -> None:
        with self._passing_over():
            self._body(body)

    @contextmanager
    def _passing_over(self) -> Iterator[None]:
        before, self._is_passing_over = self._is_passing_over, True
        with self._subshell():
            yield
        self._is_passing_over = before

    @contextmanager
    def _subshell(self) -> Iterator[None]:
        outer, self.scope = self.scope, self.scope.copy()
        yield
        self.scope = outer

    def _simple(self, command: Simple) -> _Ends:
        for name, values in command.arrays.items():
            self.scope.variables[name] = self.scope.words(*values)
        words = self.scope.words(*self._after_assignments(command.words))
        if not words:
            return _Ends.PROBABLY_WELL
        if words[0] in ("[", "[[", "test"):
            return _tested([word for word in words[1:] if word != "]"])
        if words[0] in self._functions:
            self._call(words[0], words[1:])
        elif (script := _script_in(words)) is not None:
            with self._subshell() if words[0] != "eval" else nullcontext():
                self._body(syntax.parse(script, self._parsing))
        elif not (_changes_folder(self.scope, words) or _sets_variables(self.scope, words)):
            self.found.append(
                Command(
                    [shown(word) for word in words],
                    self.scope.get("PWD"),
                    shown(self.scope.text(command.stdin)),
                    self.scope.get("OMP_NUM_THREADS"),
                    self._in_background,
                    self._is_passing_over,
                )
            )
        return _Ends.PROBABLY_WELL

    def _after_assignments(self, words: list[Word]) -> list[Word]:
        """Make a command's assignments, and return the words that follow them."""
        declares = bool(words) and syntax.spelling(words[0]) in _DECLARATIONS
        for position, word in enumerate(words):
            if _ASSIGNMENT.match(syntax.spelling(word)):
                _assign(self.scope, self.scope.text(word))
            elif not declares:
                return words[position:]
        return []

    def _call(self, name: str, arguments: list[str]) -> None:
        # Taken out meanwhile, so that a function may wrap the command of its own name.
        body, outer = self._functions.pop(name), self.scope.variables["@"]
        if not self._is_passing_over:
            self._called.add(name)
        self.scope.variables["@"] = arguments
        self._statement(body)
        self.scope.variables["@"], self._functions[name] = outer, body


def _assign(scope: Scope, assignment: str) -> None:
    if found := _ASSIGNMENT.match(assignment):
        scope.set(found[1], (scope.get(found[1]) if found[2] else "") + found[3])


def _script_in(words: list[str]) -> str | None:
    """The text that `eval` or `bash -c` would run."""
    if words[0] == "eval":
        return " ".join(words[1:])
    is_shell = len(words) > 2 and PurePath(words[-3]).name in _SHELLS
    return words[-1] if is_shell and words[-2] in ("-c", "-lc") else None


def _changes_folder(scope: Scope, words: list[str]) -> bool:
    """Follow `cd`, `pushd` or `popd`. A folder that is unknown leaves the old one."""
    here, stack = scope.get("PWD"), scope.variables.get("DIRSTACK", [])
    match [word for word in words if word not in ("--", "-P", "-L")]:
        case ["cd", "-"]:
            folder = scope.get("OLDPWD")
        case ["cd", folder]:
            pass
        case ["pushd", folder]:
            scope.variables["DIRSTACK"] = [here, *stack[:_TURNS]]
        case ["popd"]:
            folder, scope.variables["DIRSTACK"] = "".join(stack[:1]), stack[1:]
        case _:
            return False
    scope.set("OLDPWD", here)
    if is_known(folder):
        scope.set("PWD", os.path.normpath(PurePath(here, folder)))
    return True


def _sets_variables(scope: Scope, words: list[str]) -> bool:
    """Follow the commands that set variables, the C shell's among them."""
    match words:
        case ["set", "--", *arguments]:
            scope.variables["@"] = arguments
        case ["set", name, "=", value] | ["setenv", name, value] if name.isidentifier():
            scope.set(name, value)
        case ["set", assignment]:
            _assign(scope, assignment)
        case ["shift", *count]:
            steps = int(count[0]) if count and re.fullmatch(r"\d{1,9}", count[0]) else 1
            scope.variables["@"] = scope.variables["@"][steps:]
        case ["unset", *names]:
            for name in filter(str.isidentifier, names):
                scope.variables.pop(name, None)
        case ["read" | "let" | "getopts" | "mapfile" | "readarray", *rest]:
            for name in _CHANGED_NAME.findall(" ".join(rest)):
                scope.set(name, f"${name}")
        case _:
            return False
    return True


def _tested(words: list[str]) -> _Ends:
    """How a test of texts or numbers ends. An argument that was not given is empty."""
    words = [re.sub(r"\$(\d|\{\d\})$", "", word) for word in words]
    if not all(map(is_known, words)):
        return _Ends.EITHER
    match words:
        case ["-z" | "-n" as sign, text]:
            holds = bool(text) == (sign == "-n")
        case [left, "=" | "==" | "!=" as sign, right]:
            holds = fnmatch.fnmatchcase(left, right) == (sign != "!=")
        case [left, sign, right] if sign in _COMPARISONS and re.fullmatch(
            r"\d{1,18} \d{1,18}", f"{left} {right}"
        ):
            holds = _COMPARISONS[sign](int(left), int(right))
        case _:
            return _Ends.EITHER
    return _Ends.WELL if holds else _Ends.BADLY
