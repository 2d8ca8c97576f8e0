"""The schema of a bundle's manifest: every key that is stored, and its type.

Each section names the live class that it is read from and restored to. If a field of that class is
renamed, the key here stays: give it a `validation_alias`, and `live` a function that passes it on.
A change to the keys themselves is a new format version.
"""

import hashlib
from collections.abc import Callable, Mapping
from datetime import datetime
from typing import Annotated, Any, ClassVar

from pydantic import BaseModel, ConfigDict, Field, PlainValidator, ValidationInfo

from hierrun.bundle.contents import About, Contents, Waits
from hierrun.evaluation.scores import Scores, scores_from_json, scores_to_json
from hierrun.features.encoder import Encoder
from hierrun.features.habits import Habits
from hierrun.features.queue.encoder import WaitEncoder
from hierrun.features.size import ModelSize
from hierrun.features.tuning import Precedence, Tuning, WaitTuning
from hierrun.jobs.config import SolverConfig
from hierrun.jobs.quantities import QUANTITIES, Quantity
from hierrun.models.boosting import Booster
from hierrun.models.calibration import Calibration
from hierrun.models.evidence import FeatureNames
from hierrun.models.forecaster import Forecaster
from hierrun.models.hierarchy import Hierarchy, Split
from hierrun.models.mixtures import Admixture, Discounter
from hierrun.models.trend import Trend
from hierrun.predictor.runtime.advice import RiskTable
from hierrun.predictor.runtime.estimators import PowerLaw, Trees
from hierrun.predictor.runtime.kills import Kills
from hierrun.predictor.runtime.predictor import RuntimePredictor, Scope
from hierrun.predictor.runtime.submodel import ResourceAdviser, Submodel
from hierrun.predictor.runtime.version1 import Adviser, Version1Submodel
from hierrun.predictor.soft import Basis, Outlived, SoftRule
from hierrun.predictor.wait.predictor import WaitPredictor, WaitSubmodel
from hierrun.predictor.wait.queues import Queue


def dump(contents: Contents, members: dict[str, bytes]) -> dict[str, Any]:
    """The manifest as JSON. The boosters' files are added to `members`."""
    return _Manifest.model_validate(contents, context=members).model_dump(mode="json")


def load(manifest: Mapping[str, Any], members: Mapping[str, bytes]) -> Contents:
    contents: Contents = _restored(_Manifest.model_validate(manifest, context=members))
    return contents


def _restored(value: Any) -> Any:
    if isinstance(value, _Section):
        return type(value).live(**{key: _restored(each) for key, each in value})
    if isinstance(value, dict):
        return {key: _restored(each) for key, each in value.items()}
    return type(value)(map(_restored, value)) if isinstance(value, list | tuple) else value


# These three turn the live object into its stored form, and the stored form back.
def _booster(value: Booster | str, info: ValidationInfo) -> Booster | str:
    members: Any = info.context
    if isinstance(value, str):
        return Booster(members[value])
    name = f"boosters/{hashlib.sha256(value.content).hexdigest()[:16]}.ubj"
    members[name] = value.content
    return name


def _quantity(value: Quantity | str) -> Quantity | str:
    return QUANTITIES[value] if isinstance(value, str) else value.name


def _scores(value: Scores | dict[str, Any]) -> Scores | dict[str, Any]:
    return scores_from_json(value) if isinstance(value, dict) else scores_to_json(value)


_Booster = Annotated[Any, PlainValidator(_booster)]
_Quantity = Annotated[Any, PlainValidator(_quantity)]
_Scores = Annotated[Any, PlainValidator(_scores)]
_Numbers = tuple[float, ...]
_Pair = tuple[float, float]
_FIRST_THAT_FITS = Field(union_mode="left_to_right")


class _Section(BaseModel):
    model_config = ConfigDict(from_attributes=True, defer_build=True)
    live: ClassVar[Callable[..., Any]]


class _Split(_Section):
    live = Split
    first: int
    cut: int
    stop: int
    level: int


class _Hierarchy(_Section):
    live = Hierarchy
    edges: _Numbers
    splits: tuple[_Split, ...]


class _Calibration(_Section):
    live = Calibration
    sharpness: float
    low: float
    high: float


class _FeatureNames(_Section):
    live = FeatureNames
    context: list[str]
    references: list[str]
    neighbours: list[str]


class _Forecaster(_Section):
    live = Forecaster
    features: _FeatureNames
    hierarchy: _Hierarchy
    shared_knots: list[float]
    curve: _Booster
    nodes: list[_Booster]
    calibration: _Calibration
    trust: float


class _Trend(_Section):
    live = Trend
    mean: list[float]
    covariance: list[list[float]]
    slope_covariance: list[list[float]]
    rows: int


class _ModelSize(_Section):
    live = ModelSize
    ranges: dict[str, _Pair]
    choices: dict[str, list[float]]
    trend: _Trend
    largest: float
    core_range: _Pair | None


class _Precedence(_Section):
    live = Precedence
    searches: dict[str, tuple[int, float]]
    place: float
    age: float
    value: float
    burst: float
    other_burst: float
    failed: float


class _Tuning(_Section):
    live = Tuning
    other_label: dict[str, float]
    other_amount: dict[str, _Pair]
    request_elasticity: float
    bound_elasticity: float
    fresh_s: float
    request_knots: _Numbers
    size_knots: _Numbers
    similar_levels: _Numbers
    similar_offsets: _Numbers
    precedence: _Precedence | None


class _Encoder(_Section):
    live = Encoder
    quantity: _Quantity
    fields: tuple[str, ...]
    size: _ModelSize | None
    tuning: _Tuning


class _RiskTable(_Section):
    live = RiskTable
    tails: list[float]
    failed: list[float]
    jobs: int


class _Trees(_Section):
    live = Trees
    encoder: _Encoder
    forecaster: _Forecaster


class _PowerLaw(_Section):
    live = PowerLaw
    quantity: _Quantity
    size: _ModelSize
    examples: list[list[float | None]]
    until: float


class _Discounter(_Section):
    live = Discounter
    features: _FeatureNames
    booster: _Booster


class _Admixture(_Section):
    live = Admixture
    features: _FeatureNames
    booster: _Booster
    values: list[float]


class _ResourceAdviser(_Section):
    live = ResourceAdviser
    estimator: _Trees | _PowerLaw
    risks: _RiskTable | None
    solvers: list[float] | None
    headroom: float


class _Habits(_Section):
    live = Habits
    fields: tuple[str, ...]
    longest: float
    sizes: tuple[str, ...]
    tuning: _Tuning


class _Kills(_Section):
    live = Kills
    are_enforced: bool
    overshoot: float
    overrun: float
    longest_requests: list[_Pair]


class _Submodel(_Section):
    live = Submodel
    estimator: _Trees | _PowerLaw
    failures: Annotated[_Admixture | _Discounter | None, _FIRST_THAT_FITS]
    risks: _RiskTable | None
    resources: list[_ResourceAdviser]
    habits: _Habits
    kills: _Kills
    edges: _Numbers
    fields: tuple[str, ...]
    by_deck: bool


class _Adviser(_Section):
    live = Adviser
    estimator: _Trees
    risks: _RiskTable


class _Version1Submodel(_Section):
    live = Version1Submodel
    estimator: _Trees
    walltime: _Adviser | None
    memory: _Adviser | None
    limits_are_enforced: bool
    overrun: float | None


class _Scope(_Section):
    live = Scope
    hierarchy: _Hierarchy
    sizes: list[str]
    size_overrides_request: bool


class _RuntimePredictor(_Section):
    live = RuntimePredictor
    submodels: dict[str, Annotated[_Submodel | _Version1Submodel, _FIRST_THAT_FITS]]
    scopes: dict[str, _Scope]
    users: list[float]
    optional: list[str]


class _WaitTuning(_Section):
    live = WaitTuning
    other_queue: float
    other_cores: _Pair
    other_request: _Pair
    fixed_knots_s: _Numbers
    similar_levels: _Numbers
    similar_offsets: _Numbers
    rarity: float


class _WaitEncoder(_Section):
    live = WaitEncoder
    owner: str
    capacity: float
    already_queued: bool
    tuning: _WaitTuning


class _WaitSubmodel(_Section):
    live = WaitSubmodel
    encoder: _WaitEncoder
    wait: _Forecaster
    total: _Calibration
    class_shares: list[float]


class _WaitPredictor(_Section):
    live = WaitPredictor
    informed: _WaitSubmodel
    blind: _WaitSubmodel
    queued: _WaitSubmodel | None


class _Queue(_Section):
    live = Queue
    name: str | None
    cores: list[float]
    core_range: _Pair | None
    longest_request_s: float | None


class _Waits(_Section):
    live = Waits
    predictor: _WaitPredictor
    jobs: int
    queues: list[_Queue]
    scores: _Scores | None


class _SoftRule(_Section):
    live = SoftRule
    outlived: Outlived
    basis: Basis
    share: float = Field(gt=0)
    replayed: int


class _About(_Section):
    live = About
    format_version: int
    hierrun_version: str
    sample: bool
    first_submit_time: datetime | None
    last_event_time: datetime | None
    jobs_by_solver: dict[str, int]
    thresholds: str | _Numbers
    seed: int
    test: str | None
    scores: _Scores | None
    why_no_waits: str | None


class _Manifest(_Section):
    live = Contents
    about: _About
    # Solver configs are a stored format of their own.
    solvers: dict[str, SolverConfig]
    runtime: _RuntimePredictor
    waits: _Waits | None
    soft: _SoftRule
