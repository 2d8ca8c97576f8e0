import os
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from hierrun.cli.main import main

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

# Test processes already fill the cores, and OpenMP threads would spin against each other.
os.environ.setdefault("OMP_NUM_THREADS", "1")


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
