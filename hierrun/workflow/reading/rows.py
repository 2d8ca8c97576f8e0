"""A line of a file as named cells, and its cells as amounts."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from hierrun.errors import InputError
from hierrun.jobs.reading.report import quoted
from hierrun.workflow.inputs import as_number
from hierrun.workflow.limits import MAX_NAME_CHARACTERS, MAX_NUMBER

_MISSING = frozenset(["", "-", "na", "n/a", "nan", "null", "#n/a"])

# For each resource, its column and the parser of its cells.
Measures = Mapping[str, tuple[str, Callable[[str], float]]]


@dataclass(frozen=True, slots=True)
class Row:
    file: str
    line: int
    # Missing values are left out.
    cells: dict[str, str]

    def refusal(self, reason: str) -> InputError:
        return InputError(f"{self.file}, line {self.line}: {reason}")

    @property
    def exited_badly(self) -> bool:
        return as_number(self.cells.get("exit", "0")) != 0

    def process(self, name: str) -> str:
        if not name:
            raise self.refusal("the task names no process. Fill it in, or remove the line.")
        if len(name) > MAX_NAME_CHARACTERS:
            raise self.refusal(
                f"the process name is over {MAX_NAME_CHARACTERS:,} characters. Shorten it."
            )
        return name

    def amounts(self, columns: Measures) -> dict[str, float]:
        amounts = {
            resource: self._amount(column, parse)
            for resource, (column, parse) in columns.items()
            if column in self.cells
        }
        # No process runs in no memory: the task ended before it was first sampled.
        if amounts.get("memory") == 0:
            del amounts["memory"]
        return amounts

    def _amount(self, column: str, parse: Callable[[str], float]) -> float:
        text = self.cells[column]
        try:
            amount = parse(text)
        except ValueError as error:
            raise self.refusal(
                f"{column} is {quoted(text)}, which is no amount. "
                "Correct it, or write - if it is unknown."
            ) from error
        if amount > MAX_NUMBER:
            raise self.refusal(
                f"{column} is {quoted(text)}, and the limit is {MAX_NUMBER:g}. Correct it."
            )
        return amount


def is_known(text: str) -> bool:
    return len(text) > 4 or text.lower() not in _MISSING
