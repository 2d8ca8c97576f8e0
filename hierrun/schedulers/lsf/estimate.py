"""Give LSF an estimate to plan with, wherever that cannot harm the job."""

import re
import shutil
import subprocess


def estimate_options(minutes: int, given: str) -> list[str]:
    """`-We`, unless it is among the `given` options or could have the job refused or killed."""
    if re.search(r"(^|\s)-We", given):
        return []
    # With this ratio, a job's hard limit may be no more than a multiple of its estimate.
    if re.search(r"JOB_RUNLIMIT_RATIO\s*=\s*0*[1-9]", _output_of("bparams", "-a")):
        return []
    # LSF refuses an estimate above its queue's limit. A job's own limit is within that.
    if not re.search(r"(^|\s)-W", given):
        limits = re.findall(r"RUNLIMIT\s+(\d+)", _output_of("bqueues", "-l"))
        if any(int(limit) < minutes for limit in limits):
            return []
    return ["-We", str(minutes)]


def _output_of(*command: str) -> str:
    if not shutil.which(command[0]):
        return ""
    return subprocess.check_output(command, text=True, errors="replace")
