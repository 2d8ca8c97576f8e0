"""The limits of configs, training, bundles and comparisons."""

import zipfile
from pathlib import Path

from benchmarks.limits.trial import Prepare, Trial
from benchmarks.measuring import HIERRUN
from hierrun.baselines.limits import MAX_ENCODED_JOBS, MAX_WAITS_COMPARED
from hierrun.bundle.limits import LATEST_JOBS, LATEST_OF_EACH_SOLVER
from hierrun.files.limits import MAX_UNPACKED_BYTES
from hierrun.jobs.limits import MAX_CONFIG_BYTES
from hierrun.models.limits import MAX_DEPTH, MAX_EDGES, MAX_SEED


def write_history(folder: Path, count: int, *, early_abaqus: int = 0) -> Path:
    """A month of made-up jobs. The first `early_abaqus` are Abaqus's, and the others Nastran's."""
    import numpy as np
    import pandas as pd

    random = np.random.default_rng(0)
    user, cpus = random.integers(100, size=count), 2 ** random.integers(6, size=count)
    typical, wait = 30.0 * (1 + user), np.ceil(random.exponential(10 * cpus))
    submit = 1_700_000_000 + np.sort(random.integers(30 * 86_400, size=count))
    jobs = {
        "job_id": np.arange(count),
        "solver": np.where(np.arange(count) < early_abaqus, "abaqus", "nastran"),
        "user": np.char.add("analyst", user.astype(str)),
        "name": np.char.add("door_", random.integers(count, size=count).astype(str)),
        "state": "completed",
        "cpus": cpus,
        "requested_walltime_s": 10 * typical,
        "runtime_s": (runtime := np.ceil(typical * random.lognormal(0, 0.5, count))),
    }
    times = {
        "submit_time": submit,
        "start_time": submit + wait,
        "end_time": submit + wait + runtime,
    }
    dated = {name: pd.to_datetime(each, unit="s", utc=True) for name, each in times.items()}
    pd.DataFrame(jobs | dated).to_parquet(path := folder / "jobs.parquet")
    return path


def _on_history(count: int, command: str, *options: object, early_abaqus: int = 0) -> Prepare:
    def prepare(folder: Path) -> list[object]:
        history = write_history(folder, count, early_abaqus=early_abaqus)
        out = ["--out", folder / "site.hierrun"] if command == "train" else []
        return [*HIERRUN, command, history, "--jobs", 1, *options, *out]

    return prepare


def _tree(depth: int) -> Prepare:
    options = ["--solver", "nastran", "--cv", "kfold", "--depth", depth, "--jobs", 1]
    return lambda _: [*HIERRUN, "eval", *options]


def _edges(count: int, seed: int = 0) -> Prepare:
    edges = ",".join(str(200 * number) for number in range(1, count + 1))
    return _on_history(2000, "train", "--thresholds", edges, "--seed", seed)


def _config(size: int) -> Prepare:
    def prepare(folder: Path) -> list[object]:
        line = 'parameters.p{:06} = {{type = "number", label = "P"}}\n'
        lines = "".join(map(line.format, range(size // len(line.format(0)))))
        (folder / "nastran.toml").write_text(lines.ljust(size))
        history = write_history(folder, 100)
        return [*HIERRUN, "ingest", history, "--solver-configs", folder, "--out", folder / "a.csv"]

    return prepare


def _zeros(size: int) -> Prepare:
    def prepare(folder: Path) -> list[object]:
        with zipfile.ZipFile(folder / "a.hierrun", "w", zipfile.ZIP_DEFLATED, True, 1) as bundle:
            bundle.writestr("manifest.json", '{"kind": "hierrun bundle", "format_version": 1}')
            for number in range(size // 2**24):
                bundle.writestr(f"{number}.ubj", bytes(2**24))
        return [*HIERRUN, "info", folder / "a.hierrun"]

    return prepare


def _encodings(count: int) -> Prepare:
    one_method = "--encoding", "ngrams", "--regressor", "xgboost", "--cv", "time"
    return _on_history(count, "encodings", "--latest", count, "--select", "none", *one_method)


def _waits(count: int) -> Prepare:
    return _on_history(count, "waits", "--split", "last-day", "--method", "hierrun")


_LONG = _on_history(2 * LATEST_JOBS, "train", early_abaqus=2 * LATEST_OF_EACH_SOLVER)
_CASES: list[tuple[str, str, Prepare, str]] = [
    ("jobs.MAX_CONFIG_BYTES", "parameters up to the limit", _config(MAX_CONFIG_BYTES), ""),
    ("jobs.MAX_CONFIG_BYTES", "a byte more", _config(MAX_CONFIG_BYTES + 1), "the limit"),
    ("models.MAX_DEPTH", "at the limit", _tree(MAX_DEPTH), ""),
    ("models.MAX_DEPTH", "one more", _tree(MAX_DEPTH + 1), "not in the range"),
    ("models.MAX_EDGES", "at the limit, and MAX_SEED", _edges(MAX_EDGES, MAX_SEED), ""),
    ("models.MAX_EDGES", "one more", _edges(MAX_EDGES + 1), "Give up to"),
    ("models.MAX_SEED", "one more", _edges(1, MAX_SEED + 1), "not in the range"),
    ("bundle.LATEST_JOBS", "twice as many, and LATEST_OF_EACH_SOLVER", _LONG, ""),
    ("files.MAX_UNPACKED_BYTES", "zeros within it", _zeros(MAX_UNPACKED_BYTES - 1), "damaged"),
    ("files.MAX_UNPACKED_BYTES", "zeros past it", _zeros(MAX_UNPACKED_BYTES), "the limit"),
    ("baselines.MAX_ENCODED_JOBS", "n-grams at the limit", _encodings(MAX_ENCODED_JOBS), ""),
    ("baselines.MAX_ENCODED_JOBS", "one more", _encodings(MAX_ENCODED_JOBS + 1), "not in the"),
    ("baselines.MAX_WAITS_COMPARED", "one method at the limit", _waits(MAX_WAITS_COMPARED), ""),
    ("baselines.MAX_WAITS_COMPARED", "one more", _waits(MAX_WAITS_COMPARED + 1), "Change --days"),
]
TRIALS = [Trial(*case) for case in _CASES]
