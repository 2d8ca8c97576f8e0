"""hierrun as a user installs it: from a wheel, outside the checkout."""

import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """Run Python with the wheel's copy of hierrun first on its path, in an empty folder."""
    folder = tmp_path_factory.mktemp("installed")
    options = ["--quiet", "--no-deps", "--no-index", "--no-build-isolation", "--target"]
    subprocess.run(
        [sys.executable, "-m", "pip", "install", *options, folder / "site", ROOT], check=True
    )

    def python(*args):
        environment = os.environ | {"PYTHONPATH": str(folder / "site")}
        return subprocess.check_output(
            [sys.executable, *args], cwd=folder, env=environment, text=True
        )

    assert python("-c", "import hierrun; print(hierrun.__file__)").startswith(str(folder))
    return python, folder / "site"


def test_the_main_command_finds_its_configs_and_sample(installed):
    python, _ = installed
    output = python("-m", "hierrun.eval", "--solver", "nastran", "--cv", "time", "--jobs", "1")
    assert "MYSTRAN" in output
    assert "Macro-F1" in output


def test_every_file_of_the_package_is_installed(installed):
    _, site = installed
    files = [p for p in (ROOT / "hierrun").rglob("*") if p.is_file() and p.suffix != ".pyc"]
    assert [path for path in files if not (site / path.relative_to(ROOT)).exists()] == []


def test_help_imports_nothing_heavy(installed):
    python, _ = installed
    probe = (
        "import sys; from hierrun.cli.main import cli; "
        "cli(['-h'], standalone_mode=False); print(*sys.modules)"
    )
    heavy = {"numpy", "pandas", "pydantic", "rich", "sklearn", "xgboost"}
    assert heavy.isdisjoint(python("-c", probe).splitlines()[-1].split())


def test_the_default_install_needs_neither_pytorch_nor_cuda():
    required = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    on_linux = [each.partition(">")[0] for each in required if "== 'darwin'" not in each]
    assert {"torch", "sentence-transformers", "xgboost", "distributed"}.isdisjoint(on_linux)
