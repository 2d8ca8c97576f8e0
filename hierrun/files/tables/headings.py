"""Headings as people spell them, with a unit in them or in the row below."""

import re
import unicodedata
from collections.abc import Sequence

from hierrun.files.values import BYTES_IN, SECONDS_IN

LONGEST_HEADING = 100
_CLOCKS = {"hmm": "h", "hhmm": "h", "hhmmss": "h", "hmmss": "h", "mss": "min", "mmss": "min"}
_UNITS = {*SECONDS_IN, *BYTES_IN, *_CLOCKS, "utc"}
_BRACKETS = re.compile(r"[(\[]([^()\[\]]*)[)\]]")


def squeezed(text: str) -> str:
    """The text without case, accents, blanks or punctuation: `Durée (min)` is `dureemin`."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKD", text).casefold())


def without_unit(heading: str) -> tuple[str, str | None]:
    """`Runtime (min)`, `runtime_min` and `Runtime in minutes` give `runtime` and the unit."""
    if brackets := _BRACKETS.findall(heading):
        stem, unit = _BRACKETS.sub("", heading), squeezed(brackets[-1]).removeprefix("in")
        return squeezed(stem), _CLOCKS.get(unit, unit) if unit in _UNITS else None
    for cut in re.finditer(r"(?:[\W_]+in)?[\W_]+|(?<=[a-z])(?=[A-Z])", heading[:LONGEST_HEADING]):
        if cut.start() and (unit := squeezed(heading[cut.end() :])) in _UNITS:
            return squeezed(heading[: cut.start()]), _CLOCKS.get(unit, unit)
    return squeezed(heading), None


def with_units(header: Sequence[str], below: Sequence[str]) -> list[str] | None:
    """The header joined to the row below it, if that row holds units."""
    units = [squeezed(cell) for cell in below]
    if not any(unit in _UNITS for unit in units) or any(re.search(r"\d", u) for u in units):
        return None
    if sum(unit in _UNITS for unit in units) * 2 < sum(map(bool, units)):
        return None
    units += [""] * len(header)
    return [
        f"{heading} ({unit})" if unit in _UNITS and without_unit(heading)[1] is None else heading
        for heading, unit in zip(header, units, strict=False)
    ]
