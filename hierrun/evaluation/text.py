"""What the runtime's and the wait's scores have in common, in words and in JSON."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

_FEW_TESTED = 100


def roughness(tested: int) -> list[str]:
    """A warning, if there were too few jobs to trust the scores."""
    few = tested < _FEW_TESTED
    return [f"With only {tested} tested jobs, these figures are rough."] if few else []


def methods_json(methods: Mapping[str, Any]) -> dict[str, Any]:
    """hierrun's own scores at the top, and the other methods' under `peers`."""
    peers = {name: asdict(method) for name, method in methods.items()}
    return {**peers.pop("hierrun"), "peers": peers}
