"""What a reader finds in a deck."""

from collections.abc import Iterable
from dataclasses import dataclass

Value = float | int | bool | str | None
Parameters = dict[str, Value]


@dataclass(frozen=True)
class Deck:
    """`parameters` has the names of the solver's config. None is unknown, which is not 0."""

    solver: str
    parameters: Parameters
    warnings: list[str]


def joined(analyses: Iterable[str | None]) -> str | None:
    """`static+modal`: each kind once, in the order in which they run."""
    return "+".join(dict.fromkeys(filter(None, analyses))) or None


def only(parameters: Parameters, *names: str) -> Parameters:
    """For a deck that was read in part: keep the named values and the flags that were seen set."""
    return {
        name: value if name in names or value is True else None
        for name, value in parameters.items()
    }
