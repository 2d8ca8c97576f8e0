"""Parse a shell script into statements and words. What a shell would refuse is read leniently.

tree-sitter-bash is not used: it splits `$A/$B/c.inp` in two, and takes quadratic time on damage.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from hierrun.schedulers.limits import MAX_FOLLOWED_CHARACTERS


@dataclass(frozen=True)
class Text:
    text: str
    quoted: bool = False


@dataclass(frozen=True)
class Expansion:
    """`${name[index] operator operand}`, `$((operand))` or `$(body)`."""

    source: str
    quoted: bool
    name: str = ""
    index: Word = ()
    operator: str = ""
    operand: Word = ()
    body: Body | None = None


@dataclass
class Simple:
    words: list[Word] = field(default_factory=list)
    stdin: Word = ()
    # What `name=(a b c)` assigns.
    arrays: dict[str, list[Word]] = field(default_factory=dict)


@dataclass(frozen=True)
class Chain:
    """Statements, each with the `&&`, `||` or `|` before it."""

    links: list[tuple[str, Statement]]
    in_background: bool


@dataclass(frozen=True)
class Block:
    body: Body
    is_subshell: bool


@dataclass(frozen=True)
class If:
    condition: Body
    then: Body
    otherwise: Body


@dataclass(frozen=True)
class While:
    condition: Body
    body: Body


@dataclass(frozen=True)
class For:
    name: str
    values: list[Word]
    body: Body


@dataclass(frozen=True)
class Case:
    word: Word
    arms: list[tuple[list[Word], Body]]


@dataclass(frozen=True)
class Function:
    name: str
    body: Statement


Word = tuple[Text | Expansion, ...]
Statement = Simple | Block | If | While | For | Case | Function
Body = list[Chain]

ARITHMETIC = "(("

# The least that a statement counts for, so that a flood of tiny ones is cut short sooner.
_STATEMENT_CHARACTERS = 10
_ENDS_WORD = r"(?![^\s;&|()<>])"
_BLANKS = re.compile(r"(?:[^\S\n]|\\\n)*+(?:#[^\n]*)?")
# `end` and `endif` are the C shell's.
_CLOSER = re.compile(rf";;&?|;&|\)|(?:then|elif|else|fi|do|done|esac|endif|end|\}}){_ENDS_WORD}")
_OPENER = re.compile(rf"\(\(?|(?:if|while|until|foreach|for|case|\[\[|\{{){_ENDS_WORD}")
_FUNCTION = re.compile(r"function[ \t]+([\w.:-]+)(?:[ \t]*\(\))?|([\w.:-]++)[ \t]*\([ \t]*\)")
_LINK = re.compile(r"&&|\|\||\|&?")
_REDIRECTION = re.compile(r"\d*+(<<<|<<-?|<[&>]?|&>>?|>>?[&|!]?)")
_ARRAY = re.compile(r"(\w++)[ \t]*=[ \t]*\(")
_NAME = re.compile(r"[A-Za-z_]\w*|[\d@*#?$!]")
_BRACED_NAME = re.compile(r"[#!]?(?:\w+|[@*])|#")
_OPERATOR = re.compile(r":?[-=+?]|%%?|##?|/[/#%]?|\^\^|,,|:")
_SINGLE_QUOTED = re.compile(r"\$?'([^']*)'")
_BACKTICKED = re.compile(r"`([^`]*)`")
_PLAIN = re.compile(r"[\w./=,+-]+|.", re.DOTALL)
_WORD_ENDS = " \t\r\f\v\n;&|()<>"


class TooLong(Exception):
    pass


class Budget:
    """Counts the text that is followed, as a few lines can stand for gigabytes."""

    def __init__(self) -> None:
        self._left = MAX_FOLLOWED_CHARACTERS

    def spend(self, characters: int) -> None:
        self._left -= characters
        if self._left < 0:
            raise TooLong


def parse(text: str, budget: Budget) -> Iterator[Chain]:
    """The script's statements. Each is parsed only when it is asked for."""
    return _Parser(text, budget).chains()


class _Parser:
    def __init__(self, text: str, budget: Budget) -> None:
        self.text, self.at, self.budget = text, 0, budget
        self.here_document_ends: list[str] = []
        self.closed_by = ""

    def chains(self, *closers: str) -> Iterator[Chain]:
        """Statements up to and including one of the closers. Stray closers are passed over."""
        while self._skip_lines():
            self.budget.spend(1)
            if closer := self._take(_CLOSER):
                if closer[0] in closers:
                    self.closed_by = closer[0]
                    return
            elif self.text[self.at] in ";&|":
                self.at += 1
            else:
                yield self._chain()
        self.closed_by = ""

    def _body(self, *closers: str) -> Body:
        return list(self.chains(*closers))

    def _chain(self) -> Chain:
        links = [("", self._statement())]
        while self._take(_BLANKS) and (link := self._take(_LINK)):
            self.budget.spend(1)
            self._skip_lines()
            links.append((link[0], self._statement()))
        return Chain(links, self._skip("&"))

    def _statement(self) -> Statement:
        self.budget.spend(_STATEMENT_CHARACTERS)
        if function := self._take(_FUNCTION):
            self._skip_lines()
            return Function(function[1] or function[2], self._statement())
        if not (opener := self._take(_OPENER)):
            return self._simple()
        statement = self._compound(opener[0])
        self._redirections(Simple())
        return statement

    def _compound(self, opener: str) -> Statement:
        match opener:
            case "if":
                return self._if()
            case "while" | "until":
                return While(self._body("do"), self._body("done"))
            case "for" | "foreach":
                return self._for()
            case "case":
                return self._case()
            case "[[":
                return self._test()
            case "((":
                return Simple([(Text("let"),), self._arithmetic()])
        return Block(self._body(")" if opener == "(" else "}"), is_subshell=opener == "(")

    def _if(self) -> If:
        condition, then = self._body("then"), self._body("elif", "else", "fi", "endif")
        if self.closed_by == "elif":
            return If(condition, then, [Chain([("", self._if())], in_background=False)])
        return If(condition, then, self._body("fi", "endif") if self.closed_by == "else" else [])

    def _for(self) -> For:
        words = self._words()
        if self._skip("(("):
            self._arithmetic()
        elif self._skip("("):
            return For(spelling(words[0]) if words else "", self._list(), self._body("end"))
        self._body("do")
        return For(spelling(words[0]) if words else "", words[2:], self._body("done"))

    def _case(self) -> Case:
        self._take(_BLANKS)
        case = Case(self._word(_WORD_ENDS), [])
        self._skip_lines()
        self._skip("in")
        while self._skip_lines() and not self._skip("esac"):
            case.arms.append((self._list(), self._body(";;", ";;&", ";&", "esac")))
            if self.closed_by == "esac":
                break
        return case

    def _test(self) -> Simple:
        """Within `[[ ]]`, only blanks end a word."""
        test = Simple([(Text("[["),)])
        while self._take(_BLANKS) and not self._skip("]]") and (word := self._word(" \t\n")):
            test.words.append(word)
        return test

    def _simple(self) -> Simple:
        command = Simple()
        while self._redirections(command):
            if array := self._take(_ARRAY):
                command.arrays[array[1]] = self._list()
            elif word := self._word(_WORD_ENDS):
                command.words.append(word)
            else:
                break
        return command

    def _redirections(self, command: Simple) -> bool:
        """Pass over redirections, noting the input. Returns whether any text is left."""
        while self._take(_BLANKS) and (redirection := self._take(_REDIRECTION)):
            self.budget.spend(1)
            self._take(_BLANKS)
            target = self._word(_WORD_ENDS)
            if redirection[1] == "<":
                command.stdin = target
            elif redirection[1] in ("<<", "<<-"):
                self.here_document_ends.append(spelling(target))
        return self.at < len(self.text)

    def _words(self) -> list[Word]:
        words = []
        while self._take(_BLANKS) and (word := self._word(_WORD_ENDS)):
            words.append(word)
        return words

    def _list(self) -> list[Word]:
        """The words up to a closing parenthesis."""
        words: list[Word] = []
        while self._skip_lines() and not self._skip(")"):
            self.budget.spend(1)
            more = self._words()
            self.at += not more
            words += more
        return words

    def _word(self, ends: str, *, quoted: bool = False) -> Word:
        parts: list[Text | Expansion] = []
        while self.at < len(self.text) and self.text[self.at] not in ends:
            parts += self._parts(quoted)
        return tuple(parts)

    def _parts(self, quoted: bool) -> Word:
        start = self.at
        self.budget.spend(1)
        if self._skip("\\\n"):
            return ()
        if self._skip("\\"):
            self.at += 1
            return (Text(self.text[start + 1 : self.at], quoted=True),)
        if self._skip('"'):
            inner = self._word('"', quoted=True)
            self._skip('"')
            return inner or (Text("", quoted=True),)
        if not quoted and (single := self._take(_SINGLE_QUOTED)):
            return (Text(single[1], quoted=True),)
        if ticks := self._take(_BACKTICKED):
            body = list(parse(ticks[1], self.budget))
            return (Expansion(f"$({ticks[1]})", quoted, body=body),)
        if self._skip("$"):
            return (self._expansion(start, quoted),)
        return (Text(self._taken(_PLAIN), quoted),)

    def _expansion(self, start: int, quoted: bool) -> Text | Expansion:
        if self._skip("(("):
            sum_ = self._arithmetic()
            return Expansion(self.text[start : self.at], quoted, ARITHMETIC, operand=sum_)
        if self._skip("("):
            body = self._body(")")
            return Expansion(self.text[start : self.at], quoted, body=body)
        if not self._skip("{"):
            name = self._taken(_NAME)
            return Expansion(f"${name}", quoted, name) if name else Text("$", quoted)
        name = self._taken(_BRACED_NAME)
        index = self._word("]\n") if self._skip("[") else ()
        self._skip("]")
        operator, operand = self._taken(_OPERATOR), self._word("}\n")
        self._skip("}")
        return Expansion(self.text[start : self.at], quoted, name, index, operator, operand)

    def _arithmetic(self) -> Word:
        """The text up to the `))` that closes it."""
        parts: list[Text | Expansion] = []
        depth = 2
        while depth and self.at < len(self.text) and self.text[self.at] != "\n":
            depth += {"(": 1, ")": -1}.get(self.text[self.at], 0)
            parts += self._parts(quoted=True)
        return tuple(parts[:-2])

    def _skip_lines(self) -> bool:
        """Pass over blanks, comments and here-documents. Returns whether any text is left."""
        while self._take(_BLANKS) and self._skip("\n"):
            for end in self.here_document_ends:
                last_line = re.compile(rf"^[ \t]*+{re.escape(end)}[ \t]*+$", re.MULTILINE)
                found = last_line.search(self.text, self.at)
                self.at = found.end() if found else len(self.text)
            self.here_document_ends.clear()
        return self.at < len(self.text)

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self.text, self.at):
            self.at = found.end()
        return found

    def _taken(self, pattern: re.Pattern[str]) -> str:
        found = self._take(pattern)
        return found[0] if found else ""

    def _skip(self, text: str) -> bool:
        is_next = self.text.startswith(text, self.at)
        self.at += len(text) * is_next
        return is_next


def spelling(word: Word) -> str:
    """A word without its quotes, and with nothing filled in."""
    return "".join(part.text if isinstance(part, Text) else part.source for part in word)
