"""Each hook as one file, with the site's settings in it and the install steps on top."""

import shlex
import sys
from importlib.resources import files
from pathlib import Path

_PBS_STEPS = """\
# hierrun's queuejob hook for OpenPBS. It sets soft_walltime, and never rejects a job.
# It leaves no record: only jobs from `hierrun submit` reach the scorecard.
#
# To install it, as root on the PBS server:
#   1. Save this text as hierrun_hook.py.
#   2. qmgr -c "create hook hierrun event=queuejob"
#   3. qmgr -c "import hook hierrun application/x-python default hierrun_hook.py"
# To remove it: qmgr -c "delete hook hierrun"
"""
_SLURM_STEPS = """\
-- hierrun's cli_filter for Slurm. It shows and records an estimate, and never changes a job.
--
-- To install it, as root on each login node:
--   1. Save this text as cli_filter.lua, beside slurm.conf, readable by all.
--   2. Add CliFilterPlugins=lua to slurm.conf.
--   3. Try it as a user: sbatch --test-only job.sh
-- To remove it, take that line out of slurm.conf.
"""
# For the interpreter to start and the record to be written, on top of the wait for the server.
_SLURM_GRACE_S = 3


def pbs_hook(server: str, timeout_s: float, token_file: Path | None) -> str:
    """The PBS hook, with the client pasted in: PBS runs one file in a Python of its own."""
    client = _source("hierrun.submission", "client.py")
    hook = _source(__package__, "pbs.py").replace("from hierrun.submission.client import ask\n", "")
    token_path = str(token_file.absolute()) if token_file else None
    call = f"on_queuejob(pbs, {server!a}, {timeout_s!r}, {token_path!a})"
    return "\n".join([_PBS_STEPS, client, "", hook, "", "import pbs", "", call, ""])


def slurm_hook(server: str, timeout_s: float, token_file: Path | None, records: Path | None) -> str:
    # -E and -P keep the user's Python settings and current folder out of it.
    command = [sys.executable, "-E", "-P", "-m", f"{__package__}.slurm"]
    command += [f"--server={server}", f"--timeout={timeout_s:g}"]
    paths = {"token-file": token_file, "records": records}
    command += [f"--{name}={path.absolute()}" for name, path in paths.items() if path]
    limit = ["timeout", "--signal=KILL", f"{timeout_s + _SLURM_GRACE_S:g}"]
    helper = f"local HELPER = {_lua_text(shlex.join([*limit, *command]))}"
    return "\n".join([_SLURM_STEPS, helper, "", _source(__package__, "cli_filter.lua")])


def _source(package: str, name: str) -> str:
    return files(package).joinpath(name).read_text(encoding="utf-8")


def _lua_text(text: str) -> str:
    data = text.encode(errors="surrogateescape")
    spelt = (chr(b) if 32 <= b < 127 and chr(b) not in '"\\' else f"\\{b:03}" for b in data)
    return f'"{"".join(spelt)}"'
