"""Adams Solver's message file (.msg)."""

import re
from pathlib import PureWindowsPath

from hierrun.solvers.dates import timestamp
from hierrun.solvers.logs import Outcome, last, last_number, seconds

# The solver goes on after many errors, such as a command that it ignores, but not after these.
FAILED = re.compile(
    r"START: FAULT|[Ss]imulation failure|Simulate status ?= ?-\d|[Tt]erminating (?:execution|due)"
    r"|[Ee]rrors? (?:found|detected) (?:during|in) (?:the )?(?:input|verification)"
)


def read_logs(logs: dict[str, str]) -> Outcome:
    text = logs.get(".msg", "")
    elapsed = seconds(last(r"Elapsed time = *([\d.]+)s", text))
    # A static solution may fail and be tried again, so only the last simulation counts.
    ending = text[max(text.rfind("Begin Simulation"), 0) :]
    never_ran = elapsed is not None and "START: ERROR" in ending and "End Simulation" not in ending
    failed = never_ran or FAILED.search(ending)
    commands = re.search(r"command: FILE/COMMAND=(.+)", text, re.I)
    return Outcome(
        state="failed" if failed else None if elapsed is None else "completed",
        runtime_s=elapsed,
        cpus=last_number(r"number of parallel threads has been set to (\d+)", text),
        started=timestamp(last(r"Local Time: *([\d-]+ [\d:]+)", text)),
        deck_name=PureWindowsPath(commands[1].strip()).name if commands else None,
    )
