"""Read the fields of one record or one script. A damaged field raises ValueError."""

import math
import re
from typing import Any

from hierrun.files.report import quoted

# Job-table columns, with times as Unix seconds. None is unknown.
Job = dict[str, Any]
_COUNT = re.compile(r"\d{1,12}")


def damage(what: str, text: object) -> ValueError:
    return ValueError(f"{what}: {quoted(text)}")


def count(text: str, what: str) -> int:
    if not _COUNT.fullmatch(text.strip()):
        raise damage(f"{what} is not a whole number", text)
    return int(text)


def number(text: str, what: str) -> float:
    try:
        if math.isfinite(value := float(text)):
            return value
    except ValueError:
        pass
    raise damage(f"{what} is not a number", text)


def reached(runtime_s: float | None, limit_s: float | None) -> bool:
    return runtime_s is not None and limit_s is not None and 0 < limit_s <= runtime_s
