"""The licences that a PBS job asks for, and the scheduler's word on why it waits."""

import functools
import re
from collections import Counter
from collections.abc import Mapping

from hierrun.jobs.licences import LicenceReader
from hierrun.schedulers.pbs.resources import parse_chunk

_PREFIX = "Resource_List."
_COUNT = re.compile(r"\d{1,9}")
_LACKING = re.compile(r"Insufficient amount of (?:\w+ )?resource:? *([\w.-]*)", re.IGNORECASE)
_AVAILABLE_AND_TOTAL = re.compile(r"A: *(\S+) +T: *([^\s)]+)")
_LIMIT = re.compile(r"limit (?:has been )?reached|would exceed|running job limit", re.IGNORECASE)


def licences(attributes: Mapping[str, str], among: LicenceReader) -> str | None:
    """A job's `licence`, from its record."""
    asked = {key[len(_PREFIX) :]: v for key, v in attributes.items() if key.startswith(_PREFIX)}
    return requested_licences(asked, among)


def requested_licences(resources: Mapping[str, str], among: LicenceReader) -> str | None:
    """A job's `licence`, from its resources. Those of the whole job outrank its chunks' sums."""
    asked = {**_summed_over_chunks(resources.get("select", "")), **resources}
    for key in ("gres", "software"):  # Under Moab, `gres=abaqus+5` or `software=abaqus:5`.
        if key in asked:
            asked |= dict(re.findall(r"\b(\w+)[+:](\d+)\b", asked[key]))
    return among(asked)


@functools.lru_cache(maxsize=4096)
def _summed_over_chunks(select: str) -> dict[str, str]:
    totals: Counter[str] = Counter()
    for copies, asked in map(parse_chunk, filter(None, select.split("+"))):
        totals.update({name: copies * int(n) for name, n in asked.items() if _COUNT.fullmatch(n)})
    return {name: str(total) for name, total in totals.items()}


def wait_reason(attributes: Mapping[str, str], among: LicenceReader) -> str | None:
    """One of the job table's WAIT_REASONS, from a waiting job's comment."""
    comment = attributes.get("comment", "")
    is_hopeless = comment.lower().startswith("can never run")
    lacking = _LACKING.search(comment)
    if lacking and among({lacking[1]: 1}):
        # Where a script polls the licence server, PBS takes the free tokens for all that there
        # are, and says "never" of any job that must wait. Only a pool that it counts itself tells.
        pool = _AVAILABLE_AND_TOTAL.search(comment)
        return "never" if is_hopeless and pool and pool[1] != pool[2] else "licence"
    if is_hopeless:
        return "never"
    if attributes.get("job_state") == "H" and "after" in attributes.get("depend", ""):
        return "dependency"
    return "resources" if lacking else "limit" if _LIMIT.search(comment) else None
