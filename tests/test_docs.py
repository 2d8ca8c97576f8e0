"""The manual's examples run, its commands parse, and its links lead somewhere."""

import doctest
import re
import shlex
import shutil
from pathlib import Path

import click
import pytest

from hierrun import samples
from hierrun.cli.main import cli
from hierrun.storage.tables import write_table
from tests.histories import site_history

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def commands():
    for page in PAGES:
        for block in page.read_text().replace("\\\n", "").split("```")[1::2]:
            for line in re.findall(r"^(?:\$ )?hierrun (.*)", block, re.MULTILINE):
                yield pytest.param(shlex.split(line, comments=True), id=f"{page.stem}: {line[:40]}")


def test_the_python_examples(tmp_path, monkeypatch):
    jobs = site_history(120, solvers=["nastran"]).drop(columns=["user", "wait_s", "submit_time"])
    write_table(jobs[:100], tmp_path / "jobs.csv")
    write_table(jobs[100:], tmp_path / "today.csv")
    shutil.copy(samples.HISTORY.with_name("decks") / "plate.bdf", tmp_path)
    monkeypatch.chdir(tmp_path)
    failed, attempted = doctest.testfile(str(ROOT / "docs" / "python.md"), module_relative=False)
    assert (failed, attempted > 10) == (0, True)


@pytest.mark.parametrize("words", list(commands()))
def test_a_documented_command_has_its_flags(words):
    command = cli
    while isinstance(command, click.Group):
        command, words = command.get_command(click.Context(command), words[0]), words[1:]
    assert command
    flags = {flag for parameter in command.params for flag in parameter.opts}
    own = words[: words.index("--")] if "--" in words else words
    passes_on = command.context_settings.get("ignore_unknown_options")
    assert passes_on or {word for word in own if word.startswith("--")} <= flags


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
