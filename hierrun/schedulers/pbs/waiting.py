"""The scheduler's word on why a PBS job waits."""

import re
from collections.abc import Mapping

from hierrun.jobs.licences import LicenceReader

_LACKING = re.compile(r"Insufficient amount of (?:\w+ )?resource:? *([\w.-]*)", re.IGNORECASE)
_AVAILABLE_AND_TOTAL = re.compile(r"A: *(\S+) +T: *([^\s)]+)")
_LIMIT = re.compile(r"limit (?:has been )?reached|would exceed|running job limit", re.IGNORECASE)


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
