"""Node and element sets, for the few keywords that cannot be counted without them."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable

from hierrun.solvers import limits
from hierrun.solvers.abaqus.keywords import Block
from hierrun.solvers.chunks import readable
from hierrun.solvers.numbers import at, integer
from hierrun.solvers.source import Source


class UnknownError(Exception):
    """A keyword rests on something that the deck does not spell out."""

    def reason(self, keyword: str) -> str:
        return f"*{keyword} needs {readable(str(self))}, which hierrun cannot work out"


class Budget:
    """Counts what is about to be generated, so that too much is refused before it is made."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._spent: Counter[str] = Counter()
        self._held = 0

    def spend(self, count: int, keyword: str) -> None:
        self._spent[keyword] += count
        self._source.check_generated(self._spent[keyword], f"*{keyword}")

    def hold(self, count: int) -> None:
        """Count numbers that the deck lists. Too many leave the mesh unknown, not refused."""
        self._held += count
        if self._held > limits.MAX_HELD_IDS:
            raise UnknownError(f"over {limits.MAX_HELD_IDS:,} listed numbers")


class Sets:
    """Named sets. A GENERATE range is not expanded until a generator uses it."""

    def __init__(self, keyword: str, budget: Budget) -> None:
        self._pieces: dict[str, list[Collection[int]]] = defaultdict(list)
        self._opaque: set[str] = set()
        self._keyword, self._budget = keyword, budget

    def add(self, name: str | None, members: Collection[int]) -> None:
        if name:
            self._pieces[name].append(members)

    def __contains__(self, name: str) -> bool:
        return name in self._pieces or name in self._opaque

    def members(self, name: str) -> list[int]:
        if name in self._opaque or name not in self._pieces:
            raise UnknownError(f"the set {name}")
        self._budget.spend(sum(map(len, self._pieces[name])), self._keyword)
        return sorted(set().union(*self._pieces[name]))

    def read(self, block: Block) -> None:
        name = block.options.get(self._keyword, "")
        try:
            if self._keyword == "NSET" and "ELSET" in block.options:
                raise UnknownError(name)
            for row in block.rows():
                self._budget.hold(len(row))
                self.add(name, span(row) if "GENERATE" in block.options else self._listed(row))
        except UnknownError:
            self._opaque.add(name)

    def _listed(self, row: list[str]) -> list[int]:
        items = ([whole(i)] if i.isdigit() else self.members(i) for i in row if i)
        return [number for item in items for number in item]


def ids(lines: Iterable[str]) -> list[int]:
    return [whole(line.partition(",")[0]) for line in lines]


def span(row: list[str]) -> range:
    """The numbers that a row of first, last and step stands for, written from either end."""
    first, last = sorted((whole(at(row, 0)), whole(at(row, 1))))
    return range(first, last + 1, abs(whole(at(row, 2), 1)) or 1)


def whole(text: str, default: int | None = None) -> int:
    if (number := integer(text) if text else default) is None:
        raise UnknownError(f"the number {text!r}")
    return number
