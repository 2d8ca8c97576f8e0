"""Predict how long a solver job will wait and run, from a site's own history.

The names here are the public API; every module is private. They load on first use, so that the
command line starts quickly.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hierrun.api import Model, load, read_deck, read_history, train
    from hierrun.errors import InputError
    from hierrun.models.tree import HierarchicalClassifier, HierarchicalRegressor

__all__ = [
    "HierarchicalClassifier",
    "HierarchicalRegressor",
    "InputError",
    "Model",
    "load",
    "read_deck",
    "read_history",
    "train",
]

_HOMES = {
    "HierarchicalClassifier": "models.tree",
    "HierarchicalRegressor": "models.tree",
    "InputError": "errors",
}


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'hierrun' has no attribute {name!r}")
    return getattr(importlib.import_module(f"hierrun.{_HOMES.get(name, 'api')}"), name)


def __dir__() -> list[str]:
    return __all__
