"""Slurm's spellings of one value."""

import math
import re

from hierrun.files.values import BYTES_IN, parse_duration, parse_size

# Slurm's "infinite" and "unset" are the two largest unsigned numbers; other tools use this one.
SENTINEL = 2**31 - 1

_NO_LIMIT = ("-1", "infinite", "unlimited", "partition_limit", "partition+", "not_set", "invalid")
_DURATION = re.compile(r"(?:(\d{1,20})-)?(\d{1,20})(?::(\d{1,9}))?(?::(\d{1,9}))?(\.\d+)?")
_MEMORY = re.compile(r"(\d{1,20}(?:\.\d+)?)(?:([kmgtp])i?b?)?([cn?]?)", re.IGNORECASE)

_STATES = {
    "queued": "PENDING PD EXPEDITING",
    "held": "REQUEUE_HOLD RH RESV_DEL_HOLD RD SPECIAL_EXIT SE",
    "running": "RUNNING R SUSPENDED S COMPLETING CG CONFIGURING CF STOPPED ST SIGNALING SI "
    "STAGE_OUT SO POWER_UP_NODE",
    "completed": "COMPLETED CD",
    "failed": "FAILED F",
    "timeout": "TIMEOUT TO",
    "out_of_memory": "OUT_OF_MEMORY OOM",
    "cancelled": "CANCELLED CA PREEMPTED PR REQUEUED RQ REQUEUE_FED RF RESIZING RS DEADLINE DL "
    "REVOKED RV",
    "node_failure": "NODE_FAIL NF BOOT_FAIL BF LAUNCH_FAILED",
}
STATE_OF = {word: state for state, words in _STATES.items() for word in words.split()}
# The first that fits counts. A narrow column may have cut the reason short.
_WAIT_REASONS = {
    "never": r"DependencyN|Partition(Time|Node|Conf)|BadConstr|Invalid(Acc|QOS)|\w+NotAllow"
    r"|(QOS|Assoc)Max\w+Per(Job|Node)|QOSMaxWall|AssocMaxWall|QOSMin",
    "licence": r"\w*Licens",
    "dependency": r"Dependency",
    "limit": r"QOS|Assoc|Max|JobArrayTask",
    "resources": r"Resources|Priority|ReqNodeNot|Nodes.required",
}


def seconds(text: str) -> float:
    """Parse a duration: `90` is minutes, `30:00` minutes and seconds, `2-12` days and hours."""
    if text.lower() in _NO_LIMIT:
        return math.nan
    if not (match := _DURATION.fullmatch(text)):
        raise ValueError("is not [days-]hours:minutes:seconds")
    days, first, second, third = (int(part or 0) for part in match.groups()[:4])
    fraction = float(match[5] or 0)
    if match[1] or match[4]:
        return days * 86_400 + first * 3600 + second * 60 + third + fraction
    if first >= SENTINEL:
        return math.nan
    return first * 60 + second + fraction if match[3] else (first + fraction) * 60


def memory(text: str) -> tuple[float, str]:
    """Bytes, and what they are for: each `c`pu, each `n`ode, or the empty text where unsaid."""
    if not (match := _MEMORY.fullmatch(text)):
        raise ValueError("is not a size like 16G")
    unit, scope = (match[2] or "m").lower(), match[3].lower()
    amount = int(match[1]) if match[1].isdigit() else float(match[1])
    if amount in (SENTINEL, 2**32 - 2, 2**32 - 1, 2**64 - 2, 2**64 - 1):
        return math.nan, ""
    # The flag for "per CPU" is the top bit, of 64 or, in old releases, of 32.
    for flag in (2**63, 2**31):
        if unit == "m" and flag <= amount < 2 * flag:
            amount, scope = amount - flag, "c"
    return amount * BYTES_IN[unit] or math.nan, scope


def state(text: str) -> str | None:
    """The state that a word means, even one that a narrow column cut short with `+`."""
    word = text.upper().split()[0]
    if not word.endswith("+"):
        return STATE_OF.get(word)
    cut = word.removesuffix("+")
    states = {state for name, state in STATE_OF.items() if name.startswith(cut)}
    return STATE_OF.get(cut) or (states.pop() if len(states) == 1 else None)


def wait_reason(text: str) -> str | None:
    """One of the job table's WAIT_REASONS, for Slurm's own."""
    fitting = (name for name, start in _WAIT_REASONS.items() if re.match(start, text.lstrip("(")))
    return next(fitting, None)


def licences(tres: str) -> str | None:
    """`abaqus:16` for `cpu=4,license/abaqus=16`."""
    found = re.findall(r"(?:^|,)license/([^,=]+)=(\d{1,9}(?:\.\d+(?=K))?K?)(?=,|$)", tres)
    return ",".join(f"{name}:{count(amount)}" for name, amount in found) or None


def raw_number(text: str) -> float:
    """Parse ElapsedRaw or TimelimitRaw: a number, or one of the words for none."""
    return math.nan if text.lower() in _NO_LIMIT else float(text)


def limit(text: str) -> float:
    """Parse a time limit, or the `2h 30m` of an export that has been through a spreadsheet."""
    try:
        return seconds(text)
    except ValueError:
        return parse_duration(text)


def elapsed(text: str) -> float:
    if re.fullmatch(r"[\d.]+", text) and float(text):
        raise ValueError
    return limit(text)


def count(text: str) -> float:
    """Parse a count: `2K` is 2,048, and the `2-4` nodes of a waiting job are 2."""
    if not (found := re.fullmatch(r"(\d+(?:\.0|\.\d+(?=[KM]))?)([KM]?)(?:-\d+K?)?", text)):
        raise ValueError
    return round(float(found[1]) * BYTES_IN.get(found[2].lower(), 1))


def used_size(text: str) -> float:
    """Parse the memory used. sacct prints `16?` for a step that it could not measure."""
    return math.nan if text.endswith("?") else parse_size(text)


def size(text: str) -> float:
    return memory(text)[0]
