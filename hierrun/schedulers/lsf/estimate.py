"""Give LSF an estimate to plan with."""

import re
import shutil
import subprocess


def estimate_options(minutes: int, given: str) -> list[str]:
    """`-We`, unless it is among the `given` options or the site derives hard limits from it."""
    if re.search(r"(^|\s)-We", given) or _limits_follow_estimates():
        return []
    return ["-We", str(minutes)]


def _limits_follow_estimates() -> bool:
    """With JOB_RUNLIMIT_RATIO, an estimate can have a job refused, or killed early."""
    if not shutil.which("bparams"):
        return False
    listed = subprocess.run(["bparams", "-a"], capture_output=True, check=False)
    is_set = re.search(rb"JOB_RUNLIMIT_RATIO\s*=\s*0*[1-9]", listed.stdout)
    return bool(is_set or listed.returncode)
