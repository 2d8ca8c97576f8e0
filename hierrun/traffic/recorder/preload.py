"""Build monitor.c with the site's mpicc, and get it into every rank of a job."""

import os
import re
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

_SOURCE = Path(__file__).with_name("monitor.c")
_PATIENCE_S = 60
_LAUNCHERS = ("mpirun", "mpiexec")


class MonitorUnavailable(Exception):
    """The message says what is needed."""


def build_library(folder: Path) -> Path:
    compiler = shutil.which("mpicc")
    if not compiler:
        raise MonitorUnavailable(
            "There is no mpicc on PATH. Load the Open MPI 5 module that the job uses, "
            "and a C compiler."
        )
    library = folder / "monitor.so"
    if re.search(r"[\s:$]", str(library)):
        raise MonitorUnavailable(
            f"LD_PRELOAD cannot name a file in {folder.parent}. "
            "Give --out a folder with no blank, colon or dollar sign in its path."
        )
    # --as-needed drops the libmpi that mpicc adds: the job must bring its own.
    command = [compiler, "-shared", "-fPIC", "-Wl,--as-needed", str(_SOURCE), "-o", str(library)]
    # A packaged mpicc often names a compiler that is not installed, so the system's is tried too.
    for compiler_choice in ({}, {"OMPI_CC": "cc"}):
        result = _run([*command, "-ldl", "-pthread"], os.environ | compiler_choice)
        if result.returncode == 0:
            return library
    complaints = [line for line in result.stderr.splitlines() if line.strip(" -")]
    reason = next((line for line in complaints if "error" in line), " ".join(complaints[:2]))
    raise MonitorUnavailable(
        f"{compiler} could not build the monitor ({reason.strip()}). "
        "It needs the mpicc of Open MPI 5, and a C compiler."
    )


def monitored(
    command: Sequence[str], library: Path, settings: Mapping[str, int | Path]
) -> tuple[list[str], dict[str, str]]:
    """The command and environment that run the job with the library in it."""
    ours = {f"HIERRUN_TRAFFIC_{name}": str(value) for name, value in settings.items()}
    # Last, because sanitisers and allocators insist on being first.
    ours["LD_PRELOAD"] = f"{os.environ.get('LD_PRELOAD', '')} {library}".strip()
    if not _takes_export_options(command):
        return list(command), os.environ | ours | _site_components()
    exports = [word for name in ours for word in ("-x", name)]
    return [command[0], *exports, *command[1:]], os.environ | ours


def _site_components() -> dict[str, str]:
    """The library must add to these lists, and only mpirun shows it what the site's files say."""
    frameworks = [word for name in ("coll", "osc", "pml") for word in ("--param", name, "all")]
    settings = _run(["ompi_info", "--parsable", "--level", "2", *frameworks], os.environ).stdout
    lists = re.findall(r"^mca:(\w+):base:param:\1:value:(.+)$", settings, re.MULTILINE)
    return {f"HIERRUN_TRAFFIC_SITE_{framework}": names for framework, names in lists}


def _takes_export_options(command: Sequence[str]) -> bool:
    """srun hands the whole environment to other nodes, but Open MPI's mpirun must be told to."""
    if not Path(command[0]).name.startswith(_LAUNCHERS):
        return False
    # Open MPI refuses to start when two ways of exporting clash.
    if any(re.search("LD_PRELOAD|mca_base_env_list", word) for word in command):
        return False
    if "OMPI_MCA_mca_base_env_list" in os.environ:
        return False
    version = re.search(r"Open MPI\) (\d+)", _run([command[0], "--version"], os.environ).stdout)
    return bool(version and int(version[1]) >= 5)


def _run(command: list[str], environment: Mapping[str, str]) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            command,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_PATIENCE_S,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return subprocess.CompletedProcess(command, 1, "", str(error))
