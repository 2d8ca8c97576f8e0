"""Pick a line from a list, as an array's script does to find each task's deck."""

import re

FILTERS = ("cat", "sed", "awk", "head", "tail", "cut")

_NUMBER = r"([1-9]\d{0,8})"
_SED = re.compile(rf"sed (?:-n (?:-e )?{_NUMBER} ?(?:p|\{{p;q;?\}})|{_NUMBER}(?:q;d|!d))")
_AWK = re.compile(rf"awk (?:F?NR ?== ?{_NUMBER})? ?(?:\{{ ?print ?(?:\$(\d))?;? ?\}})?")
_END = re.compile(rf"(head|tail) (?:-n ?|-)(\+?){_NUMBER}")
_CUT = re.compile(rf"cut -d ?(.) -f ?{_NUMBER}")


def filtered(words: list[str], lines: list[str]) -> list[str] | None:
    """What a command prints when given these lines, or None if it is not one that is followed."""
    match words:
        case ["awk", "-v", assignment, program]:
            name, _, value = assignment.partition("=")
            words = ["awk", re.sub(rf"\b{re.escape(name)}\b", lambda _: value, program)]
    command = " ".join(words)
    if command == "cat":
        return lines
    if found := _SED.fullmatch(command):
        return _line(lines, found[1] or found[2])
    if found := _AWK.fullmatch(command):
        lines = _line(lines, found[1]) if found[1] else lines
        field = int(found[2] or 0)
        return ["".join(line.split()[field - 1 : field]) if field else line for line in lines]
    if found := _END.fullmatch(command):
        count = int(found[3])
        return lines[:count] if found[1] == "head" else lines[count - 1 if found[2] else -count :]
    if found := _CUT.fullmatch(command):
        mark, nth = found[1], found[2]
        return ["".join(_line(line.split(mark), nth)) if mark in line else line for line in lines]
    return None


def _line(lines: list[str], number: str) -> list[str]:
    return lines[int(number) - 1 : int(number)]
