"""Just enough of a shell to follow the manual. hierrun runs in this process, which is quicker."""

import os
import re
import shlex
import subprocess
import sys
import time
import urllib.request
from glob import glob
from pathlib import Path

from tests import needs
from tests.docs.maintainers import check_arguments
from tests.docs.pages import ROOT
from tests.server.servers import free_port

NOT_RUN = {
    "installs software, or needs root": "pip apt-get micromamba useradd install systemctl .ci/run",
    "needs a scheduler; what it would write is in the folder": "sacct squeue qstat",
    "belongs to the user's pipeline": "nextflow snakemake echo",
    "only tidies up": "find",
}
_OUTPUT_FLAGS = ("--out", "--report", "--predictions", "--table")
_HEALTH_ROUTES = {"serve": "/v1/health", "app": "/_stcore/health"}
_START_S = 300


class Shell:
    """Absolute paths lead into `folder`, and every URL to the server that the page starts."""

    def __init__(self, folder, hierrun, monkeypatch, servers):
        self.printed = ""
        self._folder, self._hierrun, self._patch = folder, hierrun, monkeypatch
        self._servers = servers
        self._address = f"127.0.0.1:{free_port()}"
        self._scripts = set()
        monkeypatch.chdir(folder)
        monkeypatch.setenv("PATH", str(folder / "bin"), prepend=os.pathsep)
        monkeypatch.setenv("no_proxy", "*")

    def run_script(self, text):
        text = self._localised(text)
        # A script that gives its path in a comment can be called by a later cron line or unit.
        self._scripts.update(re.findall(r"^# (/\S+)$", text, re.MULTILINE))
        for line in text.replace("\\\n", "").splitlines():
            cron = re.match(r"([\d*/,-]+ +){5}\w+ +", line)
            # Here even a command that may fail must succeed.
            for command in line[cron.end() if cron else 0 :].removesuffix(" || true").split(" && "):
                self._run(shlex.split(os.path.expandvars(command), comments=True))

    def run_unit(self, text):
        as_shell = {"WorkingDirectory": "cd", "Environment": "export", "ExecStart": ""}
        for key, value in re.findall(r"^(\w+)=(.*)", text, re.MULTILINE):
            if key in as_shell or key.startswith("Exec"):
                self.run_script(f"{as_shell.get(key, '')} {value}")

    def _localised(self, text):
        text = re.sub(r"(?<=[\s=])/(?=\w)", f"{self._folder}/", text)
        return re.sub(r"https?://[^/\s]+", f"http://{self._address}", text)

    def _run(self, words):
        while words and (setting := re.fullmatch(r"(\w+)=(.*)", words[0])):
            self._patch.setenv(*setting.groups())
            words = words[1:]
        if not words or words[0] in self._scripts:
            return
        program = re.sub(r".*/bin/", "", words[0]).removesuffix("3")
        match [program, *words[1:]]:
            case ["hierrun", *rest] | ["python", "-m", "hierrun", *rest]:
                self._run_hierrun(rest)
            case ["python", "-m", "hierrun.eval", *rest]:
                self._run_hierrun(["eval", *rest])
            case ["python", "-m", module, *rest]:
                check_arguments(module, rest)
            case ["make", target]:
                self._make(target)
            case ["cd", folder]:
                self._patch.chdir(folder)
            case ["export", *rest] | ["flock", "-n", _, *rest]:
                self._run(rest)
            case ["curl", *rest]:
                self._curl(rest)
            case _:
                is_excused = any(program in programs.split() for programs in NOT_RUN.values())
                assert is_excused, f"Teach the shell to run this, or say why not: {words}"

    def _make(self, target):
        """Of a recipe, only hierrun's own commands are run."""
        recipe = re.search(rf"^{target}:.*\n((?:\t.*\n)*)", (ROOT / "Makefile").read_text(), re.M)
        assert recipe, f"The Makefile has no target {target}."
        for command in re.findall(r"python -m hierrun\b.*", recipe[1]):
            self.run_script(command)

    def _run_hierrun(self, words):
        words = [name for word in words for name in sorted(glob(word)) or [word]]  # noqa: PTH207
        if words[0] in _HEALTH_ROUTES:
            return self._start(words)
        words, redirected = (words[:-2], words[-1]) if ">" in words else (words, None)
        outputs = [Path(words[at + 1]) for at, word in enumerate(words) if word in _OUTPUT_FLAGS]
        for path in filter(Path.exists, outputs):
            os.utime(path, (0, 0))
        run = self._hierrun(*words)
        assert run.status == 0, f"hierrun {shlex.join(words)}\n{run.err}"
        assert "No estimate" not in run.err  # `submit` succeeds without one.
        assert all(path.stat().st_mtime and path.stat().st_size for path in outputs), outputs
        if redirected:
            assert Path(redirected).write_text(run.out)
        self.printed = run.err + run.out
        return None

    def _start(self, words):
        """The server stays up until the page ends."""
        port = free_port()
        if words[0] == "serve":
            needs.module("fastapi")
            port = self._address.partition(":")[2]
        command = [sys.executable, "-m", "hierrun", *words, "--host=127.0.0.1", f"--port={port}"]
        server = self._servers.enter_context(subprocess.Popen(command))
        self._servers.callback(server.terminate)
        deadline = time.monotonic() + _START_S
        while not _answers(f"http://127.0.0.1:{port}{_HEALTH_ROUTES[words[0]]}"):
            assert server.poll() is None, f"hierrun {shlex.join(words)} stopped."
            assert time.monotonic() < deadline, f"hierrun {shlex.join(words)} does not answer."
            time.sleep(0.1)

    def _curl(self, words):
        assert any(self._address in word for word in words), "Write the URL with http://."
        command = [needs.program("curl"), "--silent", "--show-error", "--fail-with-body", *words]
        run = subprocess.run(command, capture_output=True, text=True)
        assert run.returncode == 0, run.stdout + run.stderr
        self.printed = run.stdout


def _answers(url):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with direct.open(url, timeout=_START_S):
            return True
    except OSError:
        return False
