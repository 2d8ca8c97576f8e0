"""The file that holds a workflow's models: a manifest, and a folder of arrays for each model.

Everything is checked on opening, so that no damage is left for a prediction to meet.
"""

import io
import json
import warnings
from collections.abc import Mapping
from pathlib import Path
from tokenize import TokenError
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field, ValidationError

from hierrun.files.archive import Archive, ArchiveFormat
from hierrun.models.limits import MAX_SEED
from hierrun.workflow.inputs import Encoding
from hierrun.workflow.limits import MAX_NUMBER
from hierrun.workflow.methods import LEAST_SCALE, METHODS, Arrays
from hierrun.workflow.model import Engine, WorkflowModel
from hierrun.workflow.resources import RESOURCES
from hierrun.workflow.target import FEW_TASKS, NO_INPUTS, STEADY, Regression, TargetModel, Usage
from hierrun.workflow.tasks import Lookup

_FORMAT = ArchiveFormat("workflow model", 1)
# Both are far above what training writes, and keep a prediction finite and small.
_LARGEST_VALUE, _MOST_TREES_OR_EXAMPLES = 1e30, 200

# The arrays of each method, with the names of their dimensions.
_FOREST = dict.fromkeys(["feature", "threshold", "left", "right"], "nodes") | {"roots": "trees"}
_SHAPES = {
    "trees": _FOREST
    | {"range": "2 columns", "line": "columns+1", "summaries": "3 nodes", "margins": "2"},
    "forest": _FOREST | {"tasks": "", "values": "nodes", "bag_products": "trees trees"},
    "network": {
        "tasks": "",
        "layer_0": "columns+1 128",
        "layer_1": "129 128",
        "layer_2": "129 128",
        "layer_3": "129 1",
    },
}
_COMMON_SHAPES = {"scale": "columns", "examples": "examples inputs"}
_WHOLE = {"feature", "left", "right", "roots", "tasks"}


class _Entry(BaseModel):
    process: Annotated[str, Field(min_length=1)]
    resource: str
    basis: str
    usage: Usage
    encoding: Encoding | None


class _Manifest(BaseModel):
    engine: Engine
    seed: Annotated[int, Field(ge=0, le=MAX_SEED)]
    lookups: list[Lookup]
    targets: Annotated[list[_Entry], Field(min_length=1)]


def save_model(model: WorkflowModel, path: Path) -> None:
    entries = []
    members: dict[str, bytes] = {}
    for number, target in enumerate(model.targets):
        regression = target.regression
        entries.append(
            _Entry(
                process=target.process,
                resource=target.resource.name,
                basis=target.basis,
                usage=target.usage,
                encoding=regression.encoding if regression else None,
            )
        )
        if regression:
            arrays = regression.method.to_arrays() | {"examples": regression.examples}
            members |= {f"{number}/{name}.npy": _packed(array) for name, array in arrays.items()}
    manifest = _Manifest(
        engine=model.engine, seed=model.seed, lookups=list(model.lookups), targets=entries
    )
    _FORMAT.write(path, Archive(manifest.model_dump(), members))


def load_model(path: Path) -> WorkflowModel:
    with _FORMAT.opened(path) as archive:
        manifest = _checked_manifest(archive.manifest)
        targets = [
            _target(entry, archive.members, f"{number}/", manifest.seed)
            for number, entry in enumerate(manifest.targets)
        ]
        return WorkflowModel(targets, manifest.lookups, manifest.engine, manifest.seed)


def _checked_manifest(document: Mapping[str, Any]) -> _Manifest:
    try:
        # As JSON, in which strictness still lets an object stand for a dataclass.
        manifest = _Manifest.model_validate_json(json.dumps(document), strict=True)
    except ValidationError as error:
        first = error.errors()[0]
        raise ValueError(f"{first['loc']}: {first['msg']}") from error
    processes = [entry.process for entry in manifest.targets]
    distinct = {(entry.process, entry.resource) for entry in manifest.targets}
    _require(processes == sorted(processes) and len(distinct) == len(processes), "list of targets")
    return manifest


def _target(entry: _Entry, members: Mapping[str, bytes], folder: str, seed: int) -> TargetModel:
    resource, usage, regression = RESOURCES[entry.resource], entry.usage, None
    in_order = 0 <= usage.smallest <= usage.median <= usage.percentile_95 <= usage.largest
    _require(usage.tasks > 0 and in_order and usage.largest <= MAX_NUMBER, f"{folder}usage")
    if entry.encoding is None:
        _require(entry.basis in (FEW_TASKS, STEADY, NO_INPUTS), f"{folder}basis")
    else:
        shapes = _SHAPES[entry.basis] | _COMMON_SHAPES
        arrays = {name: _unpacked(members[f"{folder}{name}.npy"]) for name in shapes}
        _check_arrays(arrays, shapes, entry.encoding, folder)
        examples = arrays.pop("examples")
        method = METHODS[entry.basis](resource, seed)
        method.restore(arrays)
        regression = Regression(method, entry.encoding, examples)
    return TargetModel(entry.process, resource, entry.basis, usage, regression)


def _check_arrays(
    arrays: Arrays, shapes: Mapping[str, str], encoding: Encoding, folder: str
) -> None:
    names, columns = encoding.names, encoding.width
    _require(columns > 0 and len(set(names)) == len(names), f"{folder}encoding")
    sizes = {"columns": columns, "columns+1": columns + 1, "inputs": len(names)}
    for name, array in arrays.items():
        dimensions = shapes[name].split()
        # The first array with a dimension settles its size for the others.
        expected = [
            int(dimension) if dimension.isdigit() else sizes.setdefault(dimension, size)
            for dimension, size in zip(dimensions, array.shape, strict=False)
        ]
        fits = array.ndim == len(dimensions) and list(array.shape) == expected and array.size > 0
        fits = fits and array.dtype.kind == ("i" if name in _WHOLE else "f")
        _require(fits and (np.abs(array) <= _LARGEST_VALUE).all(), folder + name)
    _require(max(sizes["examples"], sizes.get("trees", 0)) <= _MOST_TREES_OR_EXAMPLES, folder)
    _require(arrays["scale"].min() >= LEAST_SCALE and arrays.get("tasks", 1) > 0, f"{folder}scale")
    if "roots" in arrays:
        _require(_are_below(arrays["roots"], sizes["nodes"]), f"{folder}roots")
        _require(_are_below(arrays["feature"][arrays["left"] >= 0], columns), f"{folder}feature")


def _are_below(positions: NDArray[Any], count: int) -> bool:
    return bool(((positions >= 0) & (positions < count)).all())


def _require(condition: object, part: str) -> None:
    if not condition:
        raise ValueError(f"{part} is not as training writes it")


def _packed(array: NDArray[Any]) -> bytes:
    buffer = io.BytesIO()
    np.save(buffer, array, allow_pickle=False)
    return buffer.getvalue()


def _unpacked(content: bytes) -> NDArray[Any]:
    """Read an array, but not by `np.load`, which reserves whatever memory a header asks for."""
    file = io.BytesIO(content)
    np.lib.format.read_magic(file)
    try:
        with warnings.catch_warnings(action="error"):
            shape, by_columns, dtype = np.lib.format.read_array_header_1_0(file)
    except (SyntaxError, TokenError, Warning) as error:
        raise ValueError("an array's header cannot be read") from error
    _require(dtype.kind in "if" and dtype.itemsize in (4, 8), "an array's type")
    values = np.frombuffer(content, dtype, offset=file.tell())
    array = values.reshape(shape, order="F" if by_columns else "C")
    _require(np.isfinite(array).all(), "an array")
    return array.astype(float) if dtype.kind == "f" else array
