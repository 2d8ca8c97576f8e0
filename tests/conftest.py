import os
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from hierrun import train
from hierrun.bundle.model import SiteModel
from hierrun.cli.main import main
from tests.histories import site_history

settings.register_profile(
    "quick",
    max_examples=50,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.register_profile(
    "fuzz", settings.get_profile("quick"), max_examples=3000, derandomize=False
)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


@dataclass
class Run:
    status: int
    out: str
    err: str


@pytest.fixture
def hierrun(capsys):
    """Run the real command line in this process."""

    def run(*args):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(arg) for arg in args])
        return Run(stop.value.code, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def public_data():
    """The folder of public traces, decks and logs, which may not be redistributed."""
    beside_checkout = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("HIERRUN_TEST_DATA", beside_checkout))
    if not folder.is_dir():
        pytest.skip("the public data is absent; HIERRUN_TEST_DATA names its folder")
    return folder


@pytest.fixture(scope="session")
def run_folder(tmp_path_factory):
    """One folder for all the processes of a test run."""
    own = tmp_path_factory.getbasetemp()
    return own.parent if "PYTEST_XDIST_WORKER" in os.environ else own


@pytest.fixture(scope="session", autouse=True)
def _own_environment(run_folder):
    """Keep the user's settings and cache out of the tests, but not their downloaded models."""
    cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HF_HOME", os.environ.get("HF_HOME", str(cache / "huggingface")))
        patch.setenv("XDG_CACHE_HOME", str(run_folder / "cache"))
        for name in [name for name in os.environ if name.startswith("HIERRUN_")]:
            if not name.startswith("HIERRUN_TEST"):
                patch.delenv(name)
        yield


@pytest.fixture(scope="session")
def site_jobs():
    """A made-up site whose Nastran and Abaqus runtimes follow the size of the model."""
    return site_history(400, solvers=("nastran", "abaqus"))


@pytest.fixture(scope="session")
def site_bundle(site_jobs, run_folder):
    path = run_folder / "site.hierrun"
    if not path.exists():
        train(site_jobs).save(path)
    return path


@pytest.fixture(scope="session")
def site_model(site_bundle):
    return SiteModel.load(site_bundle)
