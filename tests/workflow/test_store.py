"""A model file predicts what it did when it was saved, or is refused when it is opened."""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hierrun.errors import InputError
from hierrun.workflow import wording
from hierrun.workflow.configs import configure
from hierrun.workflow.model import WorkflowModel
from hierrun.workflow.prediction import predict_inputs, predict_tasks
from hierrun.workflow.store import load_model, save_model
from hierrun.workflow.target import STEADY, Settings
from hierrun.workflow.tasks import Task
from tests import needs
from tests.workflow import made_up

pytestmark = pytest.mark.filterwarnings("error")

STORED = Path(__file__).parents[1] / "stored" / "workflow-model-v1.zip"


def runtime(model, **inputs):
    row = predict_inputs(model, inputs).iloc[0]
    return row["runtime_low_s"], row["predicted_runtime_s"], row["runtime_high_s"]


@pytest.fixture(scope="module", params=["trees", "forest", "network"])
def saved(request, tmp_path_factory):
    if request.param == "network":
        needs.module("torch")
    model = WorkflowModel.train(made_up.history(30), Settings(request.param))
    path = tmp_path_factory.mktemp("store") / "model.zip"
    save_model(model, path)
    return model, path


def test_a_saved_model_predicts_the_same(saved):
    model, path = saved
    inputs = {"elements": "300000", "solver": "direct"}
    low, predicted, high = runtime(load_model(path), **inputs)
    assert (low, predicted, high) == pytest.approx(runtime(model, **inputs), rel=1e-12)
    assert low < predicted < high
    assert predicted == pytest.approx(made_up.runtime_s(3e5, "direct"), rel=0.5)


def test_a_version_1_file_opens_and_predicts():
    model = load_model(STORED)
    assert [target.basis for target in model.targets] == ["trees", STEADY, STEADY]
    low, predicted, high = runtime(model, mesh="door", solver="direct")
    assert low < made_up.runtime_s(1e5, "direct") < high
    assert predicted == pytest.approx(3600, rel=0.1)


def members_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def opened(folder, members):
    with zipfile.ZipFile(folder / "changed.zip", "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return load_model(folder / "changed.zip")


def changed(content, change):
    buffer = io.BytesIO()
    np.save(buffer, change(np.load(io.BytesIO(content))))
    return buffer.getvalue()


def with_last(value):
    return lambda array: np.append(array.ravel()[:-1], value).reshape(array.shape)


@pytest.mark.parametrize(
    ("member", "change"),
    [
        ("0/left.npy", np.zeros_like),
        ("0/line.npy", lambda line: line[:-1]),
        ("0/margins.npy", lambda values: values.astype(object)),
        ("0/summaries.npy", with_last(np.nan)),
        ("0/summaries.npy", lambda values: values[:, :-1]),
        ("0/feature.npy", lambda values: np.where(values > 0, 3, values)),
        ("0/scale.npy", with_last(0)),
        ("0/examples.npy", lambda values: values[:0]),
    ],
)
def test_a_damaged_array_is_refused(tmp_path, member, change):
    members = members_of(STORED)
    with pytest.raises(InputError, match="is damaged"):
        opened(tmp_path, members | {member: changed(members[member], change)})


@pytest.mark.parametrize(
    ("member", "before", "after"),
    [
        ("manifest.json", b'"100000"', b"100000"),
        ("manifest.json", b'"SOLVE"', b'"\\ud800"'),
        ("manifest.json", b'"memory"', b'"disk"'),
        ("manifest.json", b'"bound: barely varies"', b'"trees"'),
        ("manifest.json", b"77.261", b"-77.261"),
        ("manifest.json", b'"seed": 0', b'"seed": Infinity'),
        ("0/line.npy", b"(4,), }" + b" " * 12, b"(4000000000000,), }"),
        ("0/line.npy", b"(4,)", b"((4,"),
    ],
)
def test_damaged_text_is_refused(tmp_path, member, before, after):
    members = members_of(STORED)
    with pytest.raises(InputError, match="is damaged"):
        opened(tmp_path, members | {member: members[member].replace(before, after)})


def check_refused_or_sound(folder, members):
    try:
        model = opened(folder, members)
    except InputError:
        return
    inputs = [{}, {"mesh": "door"}, {"elements": "1e24", "solver": "direct"}, {"elements": "-5"}]
    tasks = [Task(process, inputs=each) for process in model.processes for each in inputs]
    for target in model.targets:
        low, predicted, high = target.interval(inputs)
        assert np.all((low >= 0) & (low <= predicted) & (predicted <= high) & (high < np.inf))
    rows = predict_tasks(model, tasks)
    text = [wording.predictions_table(rows), wording.targets_table(model.targets)]
    text += [configure(model, {}, engine).text for engine in ("nextflow", "snakemake")]
    assert "".join(map(str, text)).encode()


def places(node):
    keys = node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else []
    for key in keys:
        yield node, key
        yield from places(node[key])


WORDS = ["trees", "forest", "linear", "disk", "elements", "solver", "input_bytes", "\ud800", STEADY]
VALUES = st.recursive(
    st.none() | st.integers() | st.floats() | st.text(max_size=3) | st.sampled_from(WORDS),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(WORDS), inner),
    max_leaves=3,
)
POSITIONS = st.integers(0, 10_000)


@given(position=POSITIONS, value=VALUES, remove=st.booleans())
def test_fuzz_the_manifest(tmp_path, position, value, remove):
    members = members_of(STORED)
    manifest = json.loads(members["manifest.json"])
    choices = list(places(manifest))
    parent, key = choices[position % len(choices)]
    parent[key] = value
    if remove:
        del parent[key]
    check_refused_or_sound(tmp_path, members | {"manifest.json": json.dumps(manifest)})


RESHAPINGS = st.sampled_from(
    [np.transpose, np.ravel, np.zeros_like, np.negative, np.flip, lambda array: array[None]]
)
CASTS = st.sampled_from(["i1", "u4", ">i8", "f4", ">f8", "c16", "?", "U3"]).map(
    lambda kind: lambda array: array.astype(kind)
)
FILLS = (st.floats() | st.integers(-9, 999) | st.sampled_from([1e30, -1e30, 1e-32])).flatmap(
    lambda value: st.sampled_from([with_last(value), lambda array: np.full(array.shape, value)])
)
EDITS = st.tuples(st.integers(0, 200), st.integers(0, 3), st.binary(max_size=3))


@given(position=POSITIONS, damage=RESHAPINGS | CASTS | FILLS | EDITS)
def test_fuzz_the_arrays(tmp_path, saved, position, damage):
    members = members_of(saved[1])
    name = list(members)[1 + position % (len(members) - 1)]
    if callable(damage):
        members[name] = changed(members[name], damage)
    else:
        at, removed, inserted = damage
        members[name] = members[name][:at] + inserted + members[name][at + removed :]
    check_refused_or_sound(tmp_path, members)
