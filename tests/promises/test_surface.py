"""The names that programs call keep their meaning: in Python, in the shell and over HTTP."""

import inspect
import json
import re
import tomllib
from pathlib import Path

import click
import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, RegressorMixin

import hierrun as package
from hierrun import samples
from hierrun.jobs.config import SolverConfig
from hierrun.jobs.solvers import load_solvers
from hierrun.jobs.table import COLUMNS, SHORT_NAMES, STATES
from tests import needs
from tests.promises.surface import check, commands, fields, promised
from tests.server.servers import live_model, serving

ROOT = Path(__file__).parents[2]
BASES = ValueError, BaseEstimator, RegressorMixin
JOB = {
    "job_id": "1",
    "solver": "nastran",
    "dofs": 5e4,
    "cpus": 4,
    "walltime": "2h",
    "memory": "8GB",
    "state": "queued",
}
RUNNING = JOB | {"state": "running", "runtime_s": 10}


def signature(name, function):
    yield name
    arguments = inspect.signature(function).parameters.values()
    for place, each in enumerate(each for each in arguments if each.name != "self"):
        star = "*" * (each.kind == each.VAR_POSITIONAL)
        default = "" if each.default is each.empty else f"={each.default!r}"
        by_place = "" if each.kind == each.KEYWORD_ONLY else f" at {place}"
        yield f"{name}({star}{each.name}{default}){by_place}"


def public_members(name, kind):
    yield from (f"{name} is a {base.__name__}" for base in BASES if issubclass(kind, base))
    for member, value in inspect.getmembers(kind):
        function = getattr(value, "fget", value)
        if member[0] != "_" and inspect.isroutine(function) and is_own(function):
            yield from signature(f"{name}.{member}", function)


def is_own(thing):
    return (getattr(thing, "__module__", None) or "").startswith("hierrun")


def test_python_names():
    found = []
    for name in package.__all__:
        thing = getattr(package, name)
        is_made_by_users = inspect.isfunction(thing) or hasattr(thing, "fit")
        found += signature(name, thing) if is_made_by_users else [name]
        if inspect.isclass(thing):
            found += public_members(name, thing)
    check("python name", found)


def test_fitted_attributes():
    X = pd.DataFrame({"size": np.arange(1.0, 21)})
    estimators = package.HierarchicalClassifier, package.HierarchicalRegressor
    fitted = {kind.__name__: kind(depth=1).fit(X, X["size"]) for kind in estimators}
    manual = (ROOT / "docs" / "python.md").read_text()
    # Other attributes are the estimators' insides.
    public = {"n_features_in_", "feature_names_in_", *re.findall(r"`([a-z_]+_)`", manual)}
    found = [f"{name}.{each}" for name in fitted for each in public if hasattr(fitted[name], each)]
    check("python fitted", found)


def test_python_results(site_bundle, tmp_path):
    (tmp_path / "jobs.csv").write_text("job_id,runtime_s\n1,60\n")
    history = package.read_history(tmp_path / "jobs.csv")
    answers = package.load(site_bundle).predict([JOB, RUNNING])
    found = [f"read_history().{name}: {history[name].dtype}" for name in history]
    rows = json.loads(answers.to_json(orient="records"))
    found += [f"Model.predict(){line}" for line in fields(rows)]
    deck = package.read_deck(samples.HISTORY.with_name("decks") / "plate.bdf")
    check("python result", found + [f"read_deck(){line}" for line in fields([deck])])


def ways_to_call(command):
    context = click.Context(command)
    arguments = [each for each in command.params if isinstance(each, click.Argument)]
    for each in command.params:
        is_option = isinstance(each, click.Option)
        names = each.opts + each.secondary_opts if is_option else [f"${arguments.index(each) + 1}"]
        default = each.get_default(context)
        for name in names:
            takes_values = is_option and not each.is_flag
            yield name + " VALUE" * takes_values * each.nargs
            yield from (f"{name} {choice}" for choice in getattr(each.type, "choices", ()))
            if each.multiple or each.nargs == -1:
                yield f"{name} repeats"
            if not is_option and not each.required:
                yield f"{name} is optional"
            if takes_values and isinstance(default, str | int | float) and default != "":
                yield f"{name} defaults to {default}"
            if each.envvar:
                yield f"{name} defaults to ${each.envvar}"


def test_commands():
    found = [name for name, _ in commands()]
    found += [f"{name} {way}" for name, command in commands() for way in ways_to_call(command)]
    check("command", found)


def test_installed_names():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"].keys() - {"test", "lint"}
    # A Slurm hook that a site has installed calls the third.
    modules = ["hierrun/__main__.py", "hierrun/eval.py", "hierrun/server/hooks/slurm.py"]
    files = [name for name in [*modules, "apps/streamlit_app.py"] if (ROOT / name).exists()]
    found = [f"extra {name}" for name in extras] + [
        f"program {name}" for name in project["scripts"]
    ]
    check("install", found + [f"file {name}" for name in files])


def test_environment_variables():
    sources = "".join(path.read_text() for path in (ROOT / "hierrun").rglob("*.py"))
    names = re.findall(r"\b(?:HIERRUN|XDG)_[A-Z_]+", sources)
    # The recorder passes these to its own library, which it builds anew for each job.
    check("environment", [name for name in names if not name.startswith("HIERRUN_TRAFFIC_")])


def test_what_a_job_may_say():
    found = [f"state {state}" for state in STATES]
    found += [f"key {short} for {name}" for short, name in SHORT_NAMES.items()]
    for solver, config in load_solvers().items():
        found += [f"solver {solver}"]
        found += [
            f"solver {solver} {name}: {each.type}" for name, each in config.parameters.items()
        ]
    check("job", found)


def config_keys(schema, sections, path=""):
    if "$ref" in schema:
        schema = sections[schema["$ref"].rpartition("/")[2]]
    yield from (f"{path} {word}" for word in schema.get("enum", ()))
    if schema.get("additionalProperties"):
        yield from config_keys(schema["additionalProperties"], sections, f"{path}.*")
    for key, each in schema.get("properties", {}).items():
        yield f"{path}.{key}"
        yield from config_keys(each, sections, f"{path}.{key}")


def test_the_keys_of_a_solver_config():
    schema = SolverConfig.model_json_schema()
    check("config", config_keys(schema, schema["$defs"]))


def test_routes(site_bundle):
    needs.module("fastapi")
    from hierrun.server.app import make_app

    routes = make_app(live_model(site_bundle)).routes
    found = [f"{verb} {route.path}" for route in routes for verb in route.methods - {"HEAD"}]
    check("route", found)


@pytest.fixture(scope="module")
def server(site_bundle):
    needs.module("fastapi")
    import httpx

    with serving(site_bundle) as url, httpx.Client(base_url=url, trust_env=False) as client:
        yield client


def test_requests_and_answers(server):
    route = server.get("/openapi.json").json()["paths"]["/v1/predict"]["post"]
    job = route["requestBody"]["content"]["application/json"]["schema"]["anyOf"][0]
    parameters = {name for config in load_solvers().values() for name in config.parameters}
    # These depend on the bundle, and are listed under `job`.
    of_solvers = parameters - COLUMNS.keys()
    found = [f"predict body .{name}" for name in job["properties"].keys() - of_solvers]
    found += [f"predict query {each['name']}" for each in route["parameters"]]
    found += [f"predict status {status}" for status in route["responses"]]
    answers = {
        "predict answer": server.post("/v1/predict", json=[JOB, RUNNING]).json(),
        "predict refusal": [server.post("/v1/predict", json={"cpus": "many"}).json()],
        "health answer": [server.get("/v1/health").json()],
    }
    check("http", found + [f"{name} {line}" for name in answers for line in fields(answers[name])])


def test_metrics(server):
    from prometheus_client.parser import text_string_to_metric_families

    server.post("/v1/predict", json=JOB)
    families = text_string_to_metric_families(server.get("/metrics").text)
    found = [
        f"{sample.name}{{{','.join(sample.labels)}}}: {family.type}"
        for family in families
        for sample in family.samples
        if sample.name.startswith("hierrun_") and not sample.name.endswith("_created")
    ]
    check("metric", found)


def test_every_line_is_checked():
    sections = (
        "python (name|fitted|result)|command|install|environment|job|config|route|http|metric"
    )
    assert [line for line in promised() if not re.match(f"({sections}|output) ", line)] == []
