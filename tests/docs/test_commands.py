"""Every command in the manual is run, page by page, as a reader would type it."""

import re
import shlex
import shutil
import sys
from contextlib import ExitStack

import click
import joblib
import pytest

from hierrun import samples
from hierrun.cli.main import cli
from tests.docs.furniture import SHORT_SAMPLE, furnish
from tests.docs.maintainers import check_arguments
from tests.docs.pages import PAGES, blocks, prose
from tests.docs.shell import Shell

OTHER_LANGUAGES = {
    "python": "test_examples.py runs it",
    "toml": "test_examples.py loads it",
    "groovy": "it is Nextflow's own config",
    "nginx": "tests/app/test_browser.py runs it",
    "text": "it is a picture, or a part of a file",
}
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@pytest.fixture(scope="module")
def furnished(tmp_path_factory, site_bundle):
    folder = tmp_path_factory.mktemp("furnished")
    furnish(folder, site_bundle)
    return folder


@pytest.fixture
def shell(furnished, tmp_path, hierrun, monkeypatch):
    # Leave-one-out on the whole sample takes a minute.
    monkeypatch.setattr(samples, "HISTORY", furnished / SHORT_SAMPLE)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    # As without the `text` extra, which would fetch a model from the internet.
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    # On so few jobs, workers take longer to start than to work.
    with joblib.parallel_config("sequential"), ExitStack() as servers:
        yield Shell(shutil.copytree(furnished, tmp_path / "site"), hierrun, monkeypatch, servers)


def shape(text):
    """XGBoost's digits differ between machines."""
    return [re.sub(r"\d[\d.,]*", "0", " ".join(line.split())) for line in text.splitlines() if line]


@each_page
def test_the_commands_run(page, shell):
    for language, text in blocks(page):
        if language == "sh":
            shell.run_script(text)
        elif language == "ini":
            shell.run_unit(text)
        elif language == "output":
            assert sorted(shape(text)) == sorted(shape(shell.printed))
        else:
            assert language in OTHER_LANGUAGES


@pytest.mark.parametrize(
    "line",
    [
        "frobnicate jobs.csv",
        "hierrun ingest absent.txt",
        "30 2 * * * hierrun /opt/hierrun/bin/never-shown",
        "make nothing",
        "python -m benchmarks.absent",
        "python -m benchmarks.form --no-such-flag",
    ],
)
def test_a_wrong_command_is_noticed(shell, line):
    with pytest.raises((AssertionError, SystemExit)):
        shell.run_script(line)


@each_page
def test_commands_within_sentences_have_their_flags(page):
    for span in re.findall(r"`([^`]+)`", prose(page)):
        match span.split():
            case ["python", "-m", module, *_] if not module.startswith("hierrun"):
                check_arguments(module, shlex.split(span)[3:])
            case ["hierrun", *words]:
                command = cli
                while isinstance(command, click.Group) and words and words[0].isalpha():
                    command = command.get_command(click.Context(command), words.pop(0))
                assert command, span
                flags = {"--", "--help", *(flag for each in command.params for flag in each.opts)}
                assert {word for word in words if word.startswith("--")} <= flags, span
