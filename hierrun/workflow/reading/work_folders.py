"""The `#TRACE key=value` lines that Nextflow tasks print into their work folders."""

import os
import re
from pathlib import Path

from hierrun.display import size
from hierrun.files.text import as_utf8
from hierrun.solvers.confinement import is_within
from hierrun.workflow.limits import MAX_LOG_BYTES
from hierrun.workflow.tasks import History

_LOGS = (".command.log", ".command.out", ".command.err")
_DIRECTIVE = re.compile(rb"^[ \t]*#TRACE[ \t]+([^\s=]+)[ \t]*=(.*)", re.MULTILINE)
# A trace shortens the folder ab/cdef12... to these digits.
_HASH = re.compile(r"([0-9a-f]{2})/([0-9a-f]{6})[0-9a-f]*/?$")


class WorkFolders:
    """Finds a task's folder by its `workdir`, or by its hash under a `work` folder."""

    def __init__(self, trace: Path, work_dir: Path | None, upload: Path | None = None) -> None:
        self._upload = upload
        # nf-core pipelines keep their traces in results/pipeline_info, two below the launch folder.
        nearby = [folder / "work" for folder in trace.resolve().parents[:3]]
        self._roots = [work_dir] if work_dir else [root for root in nearby if self._is_folder(root)]
        self._is_root_given = work_dir is not None
        self._beside = trace.parent
        self._listings: dict[Path, dict[str, Path]] = {}
        self._found = self._lost = self._cut = 0

    def directives(self, workdir: str, task_hash: str) -> list[tuple[str, str]]:
        """In the order printed, so that the last value of a key wins."""
        folder = self._find(workdir, task_hash)
        logs = [] if folder is None else [self._contents(folder / name) for name in _LOGS]
        is_found = any(log is not None for log in logs)
        self._found += is_found
        self._lost += not is_found
        return [
            (key.decode().lower(), value.decode().strip())
            for log in filter(None, logs)
            for key, value in _DIRECTIVE.findall(as_utf8(log))
        ]

    def report(self, history: History, file: str, *, are_needed: bool) -> None:
        """A trace that carries its own inputs, and leads to no folder at all, lacks nothing."""
        if self._lost and (are_needed or self._found or self._is_root_given):
            history.remark(
                f"{file} ({self._lost:,} of {self._lost + self._found:,} tasks)",
                "no work folder to read #TRACE lines from. If they have moved, give --work-dir.",
            )
        if self._cut:
            ends = size(MAX_LOG_BYTES / 2)
            history.remark(file, f"long logs were searched only {ends} from each end.")

    def _find(self, workdir: str, task_hash: str) -> Path | None:
        if workdir and self._is_folder(self._beside / workdir):
            return self._beside / workdir
        if digits := _HASH.search(workdir) or _HASH.search(task_hash):
            for root in self._roots:
                if folder := self._listing(root / digits[1]).get(digits[2]):
                    return folder
        return None

    def _listing(self, parent: Path) -> dict[str, Path]:
        if parent not in self._listings:
            self._listings[parent] = {folder.name[:6]: folder for folder in parent.glob("*")}
        return self._listings[parent]

    def _contents(self, log: Path) -> bytes | None:
        try:
            if not log.is_file():
                return None
            with log.open("rb") as file:
                if log.stat().st_size <= MAX_LOG_BYTES:
                    return file.read()
                self._cut += 1
                start = file.read(MAX_LOG_BYTES // 2)
                file.seek(-MAX_LOG_BYTES // 2, os.SEEK_END)
                return start.rpartition(b"\n")[0] + b"\n" + file.read().partition(b"\n")[2]
        except OSError:
            return None

    def _is_folder(self, path: Path) -> bool:
        try:
            return is_within(path, self._upload) and path.is_dir()
        except (OSError, ValueError):  # Somebody else's, or no possible name.
            return False
