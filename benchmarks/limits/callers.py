"""Hand a file to the server's or the app's code, in this process. A refusal exits with 2."""

import sys
from dataclasses import dataclass
from pathlib import Path

from hierrun.errors import InputError


@dataclass
class _Upload:
    name: str
    file_id: str

    def getvalue(self) -> bytes:
        return Path(self.file_id).read_bytes()


def _post(body: Path) -> None:
    from fastapi.testclient import TestClient

    from hierrun.bundle.files import ModelFiles
    from hierrun.bundle.live import LiveModel
    from hierrun.models.workers import Workers
    from hierrun.server.app import make_app

    client = TestClient(make_app(LiveModel(ModelFiles(), Workers(1))))
    answer = client.post("/v1/predict", content=body.read_bytes())
    if answer.is_client_error:
        raise InputError(answer.text)
    answer.raise_for_status()


def _upload(path: Path) -> None:
    from hierrun.app.job_files import read_job
    from hierrun.jobs.solvers import shipped_solvers

    read_job([_Upload(path.name, str(path))], shipped_solvers())


if __name__ == "__main__":
    try:
        {"post": _post, "upload": _upload}[sys.argv[1]](Path(sys.argv[2]))
    except InputError as refusal:
        print(refusal, file=sys.stderr)
        sys.exit(2)
