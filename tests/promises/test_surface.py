"""Programs keep working: what `surface.txt` lists stays. New lines are added on purpose."""

import inspect
import json
from pathlib import Path

import click
import pytest

import hierrun as package
from hierrun import samples
from hierrun.cli.main import cli
from hierrun.storage.tables import write_table
from tests import needs
from tests.histories import site_history

PROMISED = Path(__file__).with_name("surface.txt").read_text().splitlines()


def check(prefix, found):
    promised = {line for line in PROMISED if line.startswith(prefix)}
    assert sorted(promised - set(found)) == [], "a released name is gone"
    assert sorted(set(found) - promised) == [], "if this is meant to be public, add it to the list"


def signature(name, function):
    yield f"python {name}"
    for place, each in enumerate(inspect.signature(function).parameters.values()):
        if each.name != "self":
            by_place = "" if each.kind == each.KEYWORD_ONLY else f" at {place}"
            yield f"python {name}({each.name}){by_place}"


def python_names():
    for name in package.__all__:
        thing = getattr(package, name)
        if not inspect.isclass(thing):
            yield from signature(name, thing)
            continue
        yield from signature(name, thing) if hasattr(thing, "fit") else [f"python {name}"]
        for method, function in inspect.getmembers(thing, inspect.isroutine):
            if method[0] != "_" and (getattr(function, "__module__", "") or "").startswith(
                "hierrun"
            ):
                yield from signature(f"{name}.{method}", function)


def command_names(command, path):
    yield path
    for option in command.params:
        if isinstance(option, click.Option):
            for flag in option.opts:
                yield f"{path} {flag}"
                yield from (f"{path} {flag} {c}" for c in getattr(option.type, "choices", ()))
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from command_names(command.get_command(context, name), f"{path} {name}")


def field_names(document, path):
    if isinstance(document, list) and document:
        yield from field_names(document[0], f"{path}[]")
    elif isinstance(document, dict):
        for name, value in document.items():
            yield f"{path}.{name}"
            yield from field_names(value, f"{path}.{name}")


def test_the_python_api():
    check("python ", list(python_names()))


def test_commands_and_flags():
    check("command ", list(command_names(cli, "command hierrun")))


def test_routes(site_bundle):
    needs.module("fastapi")
    from hierrun.server.app import make_app
    from hierrun.server.live import LiveModel

    routes = make_app(LiveModel(site_bundle)).routes
    check("route ", [f"route {verb} {route.path}" for route in routes for verb in route.methods])


@pytest.mark.parametrize(
    "words",
    [
        "ingest JOBS --out OUT --json",
        "deck DECK --json",
        "eval --solver generic --history JOBS --cv kfold --jobs 1 --predictions OUT --json",
        "backtest JOBS --jobs 1 --predictions OUT --json",
        "backtest JOBS --target wait --jobs 1 --predictions OUT --json",
        "info MODEL --json",
        "predict DECK --model MODEL --json",
        "score JOBS --model MODEL --out OUT",
    ],
)
def test_output_fields(hierrun, site_bundle, tmp_path, words):
    files = {
        "JOBS": tmp_path / "jobs.csv",
        "OUT": tmp_path / "out.json",
        "MODEL": site_bundle,
        "DECK": samples.HISTORY.with_name("decks") / "plate.bdf",
    }
    write_table(site_history(40), files["JOBS"])
    run = hierrun(*(files.get(word, word) for word in words.split()))
    name = f"output {words.split()[0]}{'-wait' * ('wait' in words)} "
    printed = json.loads(run.out or "null")
    if isinstance(printed, dict) and isinstance(printed.get("solvers"), dict):
        printed["solvers"] = list(printed["solvers"].values())
    written = json.loads(files["OUT"].read_text()) if "OUT" in words else None
    check(name, [*field_names(printed, f"{name}json"), *field_names(written, f"{name}table")])
