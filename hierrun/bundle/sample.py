"""The model of the sample history, trained on first use and then kept in the user's cache."""

import hashlib
import os
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

from hierrun import samples
from hierrun.bundle.model import SiteModel
from hierrun.errors import InputError
from hierrun.jobs.solvers import shipped_solvers
from hierrun.models.workers import Workers
from hierrun.predictor.soft import Outlived

_LEARNING = ("bundle", "evaluation", "features", "models", "predictor")


def sample_model(workers: Workers) -> SiteModel:
    cached = _cache_folder() / f"sample-{_fingerprint()}.hierrun"
    with suppress(InputError):
        return SiteModel.load(cached)
    workers.warn("Training on the sample. This happens once.")
    model = train_on_sample(workers)
    # Without a writable cache, as on some compute nodes, it is merely slower.
    with suppress(OSError, InputError):
        cached.parent.mkdir(parents=True, exist_ok=True)
        model.save(cached)
    return model


def train_on_sample(
    workers: Workers,
    thresholds: str | tuple[float, ...] = "quartiles",
    seed: int = 0,
    outlived: Outlived = "request",
) -> SiteModel:
    from hierrun.bundle.training import train_model
    from hierrun.history import ReadOptions, read_history

    solvers = shipped_solvers()
    jobs = read_history([samples.HISTORY], ReadOptions(solvers=solvers)).jobs
    return train_model(
        jobs, solvers, workers, thresholds=thresholds, seed=seed, sample=True, outlived=outlived
    )


def _cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "hierrun"


def _fingerprint() -> str:
    """Changes with the release, the sample, the configs, or the code that learns from them."""
    package = Path(__file__).parents[1]
    code = [path for name in _LEARNING for path in package.glob(f"{name}/**/*.py")]
    digest = hashlib.sha256(f"{version('hierrun')} {shipped_solvers()}".encode())
    for path in (samples.HISTORY, *sorted(code)):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]
