"""Each hook as one file, with the site's settings in it and the install steps on top."""

import shlex
import sys
from importlib.resources import files
from pathlib import Path

_PBS_STEPS = """\
# hierrun's hook for OpenPBS. It sets soft_walltime, and never rejects a job.
#
# To install it, as root on the PBS server:
#   1. Save this text as hierrun_hook.py.
#   2. qmgr -c "create hook hierrun"
#   3. qmgr -c "set hook hierrun event='queuejob,modifyjob'"
#      On modifyjob it lets qalter lower a walltime below the soft one, which PBS would refuse.
#   4. qmgr -c "set hook hierrun order=1000"
#      It must run last. If a later hook set a lower walltime, PBS would reject the job.
#   5. qmgr -c "import hook hierrun application/x-python default hierrun_hook.py"
#   6. Run hierrun revise --run from cron, on the output of qstat -f. If you do not, train with
#      --outlived extend: PBS's own way of extending short estimates can starve wide jobs.
# To remove it: qmgr -c "delete hook hierrun"
"""
_SLURM_STEPS = """\
-- hierrun's cli_filter for Slurm. It shows and records an estimate, and never changes a job.
--
-- To install it, as root, in this order:
--   1. Save this text as cli_filter.lua, readable by all, beside slurm.conf on EVERY node, compute
--      nodes too: after step 2, srun, salloc and sbatch fail wherever it is missing. A node without
--      hierrun needs the file all the same, and gives no estimate.
--      On a configless site, save it beside the controller's slurm.conf instead, run
--      scontrol reconfigure, and see that it has reached /run/slurm/conf on a compute node.
--   2. Add CliFilterPlugins=lua to slurm.conf, and run scontrol reconfigure.
--   3. Try it as a user: sbatch --test-only job.sh, and srun true from within a job.
-- To remove it, take that line out of slurm.conf and run scontrol reconfigure. Then delete it.
"""
# For the interpreter to start and the record to be written, on top of the wait for the server.
_SLURM_GRACE_S = 3


def pbs_hook(server: str, timeout_s: float, token_file: Path | None, records: Path | None) -> str:
    """The PBS hook, with the client pasted in: PBS runs one file in a Python of its own."""
    client = _source("hierrun.submission", "client.py")
    hook = _source(__package__, "pbs.py").replace("from hierrun.submission.client import ask\n", "")
    token, folder = (str(path.absolute()) if path else None for path in (token_file, records))
    call = f"on_event(pbs, {server!a}, {timeout_s!r}, {token!a}, {folder!a})"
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
