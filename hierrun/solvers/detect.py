"""Tell a deck's language, or a result file's solver, from the start of the file."""

import re
from pathlib import Path

from hierrun.display import size
from hierrun.errors import InputError
from hierrun.solvers.chunks import chunks
from hierrun.solvers.limits import MAX_PREAMBLE_BYTES

_BANNER_BYTES = 20_000
_RESULT_SUFFIXES = (".f04", ".f06", ".sta", ".msg")

_MARKS = {
    "radioss": r"\#RADIOSS | \#include[ \t] | /(?:BEGIN|NODE|RUN|PART|MAT|PROP|SHELL|BRICK)\b",
    "abaqus": r"""\*[ ]?(?:HEADING|PREPRINT|NODE|ELEMENT|INCLUDE|PART|PARAMETER|ASSEMBLY|MATERIAL
        |STEP|RESTART)[ \t]*+(?:,|$)""",
    "adams": r"""(?:PART|MARKER|JOINT|FLEX_BODY|POINT_MASS)[ ]*/[ ]*\d | UNITS[ ]*/
        | SIM[A-Z]*[ ]*/[ ]*[DSKTI] | FILE[ ]*/[ ]*(?:MOD|COM) | ADAMS[ /]VIEW[ ]MODEL""",
    "nastran": r"""SOL[ \t=]++(?:\d+|SE[A-Z]+|NL[A-Z]+)[ \t]*+(?:[$,]|$) | CEND\b | BEGIN[ \t]+BULK
        | SUBCASE[ \t]+\d | INCLUDE(?:[ \t]*+['"]|[ \t]++\S++[ \t]*+$)
        | (?:GRID|CQUAD[48]|CTRIA[36]|CHEXA|CTETRA|CPENTA|CBAR|CBEAM|CROD|MAT1|PSHELL|PSOLID)
          [*, \t]++\d""",
    "dyna": r"\*KEYWORD\b",
}
_MARK = re.compile(
    r"\n[ \t]*+(?:" + "|".join(f"(?P<{name}>{mark})" for name, mark in _MARKS.items()) + ")",
    re.I | re.X | re.M,
)
_BANNERS = {
    "nastran": r"""(?![$*\#!]).{0,120}?(?:N[ ]A[ ]S[ ]T[ ]R[ ]A[ ]N | N[ ]a[ ]s[ ]t[ ]r[ ]a[ ]n
        | E[ ]X[ ]E[ ]C[ ]U[ ]T[ ]I[ ]O[ ]N[ ]+S[ ]U[ ]M | (?i:DAY.TIME[ ]+ELAPSED)
        | (?i:NASTRAN).{0,40}PAGE[ ]+\d | MYSTRAN[ ]Version | Welcome[ ]to[ ].{0,20}Nastran)
        | \*\*\*[ ](?:USER|SYSTEM)[ ](?:FATAL|WARNING|INFORMATION)[ ]MESSAGE""",
    "abaqus": r"(?i:Abaqus.{0,90}?[ ]DATE[ ].{0,30}TIME[ ] | Abaqus[ ]JOB[ ])",
    "optistruct": r"\*\*[ ]++(?:Altair[ ])?OptiStruct\S*+[ ]++v?\d\S*+[ ]++\*\*[ ]*$",
    "radioss": r"\*\*[ ]++.{0,30}(?i:Radioss.{0,12}(?:Starter|Engine))[ \d.]*+\*\*[ ]*$",
    "adams": r"[|*].{0,60}?(?:A[ ]d[ ]a[ ]m[ ]s|A[ ]D[ ]A[ ]M[ ]S)[ ] | command:[ ]",
}
_BANNER = re.compile(
    r"\n[ \t]*+(?:" + "|".join(f"(?P<{name}>{mark})" for name, mark in _BANNERS.items()) + ")",
    re.X | re.M,
)


def deck_language(path: Path) -> str:
    """`nastran`, which OptiStruct speaks too, `abaqus`, `radioss` or `adams`."""
    searched = 0
    for text in chunks(path):
        mark = _MARK.search(text)
        # A result file may echo its deck, but only below its banner.
        above = text[: mark.start()] if mark else text
        if not searched and (banner_solver(above) or path.suffix.lower() in _RESULT_SUFFIXES):
            raise InputError(f"{path} is a result file, not a deck. Give the solver's input file.")
        if mark and mark.lastgroup == "dyna":
            raise InputError(f"{path} is an LS-DYNA deck, which hierrun does not read.")
        if mark:
            return str(mark.lastgroup)
        if (searched := searched + len(text)) > MAX_PREAMBLE_BYTES:
            raise InputError(
                f"{path} has no solver input in its first {size(MAX_PREAMBLE_BYTES)}, the limit. "
                "Give the solver's main input file."
            )
    raise InputError(
        f"{path} is not a deck: it has no Nastran, OptiStruct, Abaqus, Radioss or Adams input "
        "in it. Give the solver's main input file."
    )


def banner_solver(text: str) -> str | None:
    """The solver whose output begins like this."""
    banner = _BANNER.search(text, 0, _BANNER_BYTES)
    return banner.lastgroup if banner else None
