"""What cli_filter.lua runs: ask the server about a job, show the answer and record it."""

import argparse
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from hierrun.display import printable
from hierrun.jobs.login import login_name
from hierrun.submission.client import NoEstimate, ask
from hierrun.submission.limits import HOOK_COMMAND_CHARACTERS, HOOK_SCRIPT_HEAD_BYTES
from hierrun.submission.record import own_folder, write_record

_TEXTS = "job-name partition account time chdir mem mem-per-cpu wrap script quiet job-id server"
_COUNTS = "nodes ntasks ntasks-per-node cpus-per-task"
_MEGABYTES = {"K": 2**-10, "": 1, "M": 1, "G": 2**10, "T": 2**20}
# A comment or an echo to the end of its line, or an assignment to the end of its value.
_NO_PROGRAM = re.compile(r"""(?<!\S)(?:(?:#|echo[ \t]).*|\w+=(?:"[^"]*"|'[^']*'|\$\(.*|\S)*)""")


def main(arguments: Sequence[str] | None = None) -> None:
    options = _parser().parse_args(arguments)
    job = _job(options)
    try:
        question = job | {"command": _programs(options)}
        answer = ask(options.server, question, options.timeout, options.token_file)
    except NoEstimate as error:
        _say(options, f"no estimate from {error}")
        return
    _say(options, answer["summary"])
    if options.job_id:
        job["solver"] = answer.get("solver")
        try:
            write_record(options.records or own_folder(), options.job_id, job, answer)
        except (OSError, ValueError) as error:
            _say(options, f"the estimate was not recorded. {error}")


def _parser() -> argparse.ArgumentParser:
    """The helper's options. Importing Click would double the time that this adds to sbatch."""
    parser = argparse.ArgumentParser(allow_abbrev=False)
    for names, kind in (
        (_TEXTS, str),
        (_COUNTS, _count),
        ("token-file records", Path),
        ("timeout", float),
    ):
        for name in names.split():
            parser.add_argument(f"--{name}", type=kind)
    return parser


def _job(options: argparse.Namespace) -> dict[str, Any]:
    nodes, per_node, threads = options.nodes, options.ntasks_per_node, options.cpus_per_task
    tasks = options.ntasks or (nodes or 1) * (per_node or 1)
    cpus = tasks * (threads or 1) if nodes or per_node or threads or options.ntasks else None
    memory = _bytes(options.mem) * (nodes or 1) or _bytes(options.mem_per_cpu) * (cpus or 1)
    unnamed = "wrap" if options.wrap else Path(options.script or "sbatch").name
    job = {
        "user": login_name(),
        "name": options.job_name or unnamed,
        "queue": options.partition,
        "account": options.account,
        "workdir": options.chdir,
        "requested_walltime_s": _seconds(options.time),
        "nodes": nodes,
        "cpus": cpus,
        "requested_memory_bytes": memory,
    }
    return {name: value for name, value in job.items() if value}


def _programs(options: argparse.Namespace) -> str:
    """The script's plain words, by which the server tells the solver. No assignment is sent."""
    text = options.wrap or ""
    with suppress(OSError):
        if options.script and Path(options.script).is_file():
            with Path(options.script).open("rb") as file:
                text = file.read(HOOK_SCRIPT_HEAD_BYTES).decode(errors="replace")
    words = _NO_PROGRAM.sub("", text).split()
    return " ".join(dict.fromkeys(words))[:HOOK_COMMAND_CHARACTERS]


def _count(text: str) -> int | None:
    """The lower end of a range such as `2-4`."""
    found = re.match(r"\d{1,9}", text)
    return int(found[0]) if found else None


def _seconds(text: str | None) -> int | None:
    """Parse a limit, which Slurm hands over as `[days-]h:mm:ss`, or as a word for none."""
    found = re.fullmatch(r"(?:(\d+)-)?(\d+):(\d+):(\d+)", text or "")
    if not found:
        return None
    days, hours, minutes, seconds = map(int, found.groups("0"))
    return ((days * 24 + hours) * 60 + minutes) * 60 + seconds


def _bytes(text: str | None) -> float:
    found = re.fullmatch(r"(\d{1,18})([KMGT]?)", text or "")
    return int(found[1]) * _MEGABYTES[found[2]] * 2**20 if found else 0


def _say(options: argparse.Namespace, message: str) -> None:
    if not options.quiet:
        print(f"hierrun: {printable(message)}", flush=True)


if __name__ == "__main__":
    main()
