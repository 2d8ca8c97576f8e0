"""`surface.txt` lists what programs can rely on. Lines are added on purpose, and never removed.

To add what is new: HIERRUN_TEST_PROMISE=1 python -m pytest tests/promises
"""

import os
import re
from pathlib import Path

import click

from hierrun.cli.main import cli

_LIST = Path(__file__).with_name("surface.txt")
_TYPES = {bool: "flag", int: "number", float: "number", str: "text", list: "list", dict: "object"}


def promised():
    return set(_LIST.read_text().splitlines())


def check(section, found):
    """Compare the lines that start with the words of `section` with those that were `found`."""
    lines = {f"{section} {line}" for line in found}
    if os.environ.get("HIERRUN_TEST_PROMISE"):
        _LIST.write_text("".join(f"{line}\n" for line in sorted(promised() | lines)))
    listed = {line for line in promised() if line.startswith(f"{section} ")}
    # A field that was always null may gain a type.
    untyped = {line.partition(":")[0] for line in lines}
    gone, new = sorted(listed - lines - untyped), sorted(lines - listed)
    assert not gone, "\n".join(["Programs rely on these, so bring them back:", *gone])
    assert not new, "\n".join(["If these are for good, rerun with HIERRUN_TEST_PROMISE=1:", *new])


def fields(documents, named_by_data=""):
    """Each field's path and type. A field that is null in every document has no type.

    A field whose path matches `named_by_data`, such as a solver's or a host's, is called `*`.
    """

    def walk(value, path):
        if isinstance(value, list):
            for item in value:
                yield from walk(item, f"{path}[]")
        elif isinstance(value, dict):
            for key, item in value.items():
                is_data = re.fullmatch(named_by_data, f"{path}.{key}")
                name = "*" if is_data else re.sub(r"^p_class_\d+", "p_class_N", key)
                yield f"{path}.{name}", _TYPES.get(type(item))
                yield from walk(item, f"{path}.{name}")

    found = {pair for document in documents for pair in walk(document, "")}
    typed = {path for path, kind in found if kind}
    return [
        f"{path}: {kind}" if kind else path for path, kind in found if kind or path not in typed
    ]


def commands(command=cli, name="hierrun"):
    """Every command and group, with the words that call it."""
    yield name, command
    if isinstance(command, click.Group):
        context = click.Context(command)
        for word in command.list_commands(context):
            yield from commands(command.get_command(context, word), f"{name} {word}")
