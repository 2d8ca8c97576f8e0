"""The models of all of a workflow's targets, and the file that holds them."""

import io
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np
from joblib import Parallel, cpu_count, delayed

from hierrun.display import printable
from hierrun.errors import InputError, unknown_name
from hierrun.storage.archive import Archive, ArchiveFormat
from hierrun.workflow.inputs import Encoding, as_number
from hierrun.workflow.methods import METHODS
from hierrun.workflow.resources import RESOURCES
from hierrun.workflow.target import Regression, Settings, Target, TargetModel, Usage, targets_of
from hierrun.workflow.tasks import History, Inputs, Lookup, looked_up

FORMAT = ArchiveFormat("workflow model", 1)

Result = TypeVar("Result")
Progress = Callable[[int, int], None]


@dataclass(frozen=True)
class WorkflowModel:
    targets: Sequence[TargetModel]
    lookups: Sequence[Lookup]
    # The engine whose configuration the requests are written for, unless another is asked for.
    engine: str
    seed: int

    @classmethod
    def train(cls, history: History, settings: Settings, workers: int | None = 1) -> Self:
        models = each_target(TargetModel.fit, usable_targets(history, settings), settings, workers)
        only_snakemake = set(history.formats) == {"snakemake"}
        engine = "snakemake" if only_snakemake else "nextflow"
        return cls(models, history.lookups, engine, settings.seed)

    @property
    def processes(self) -> list[str]:
        return list(dict.fromkeys(target.process for target in self.targets))

    def checked(self, given: Inputs) -> Inputs:
        """Inputs that a person typed, with what they imply. A typo is refused, not ignored."""
        used = {name for target in self.targets for name in target.input_names}
        numbers = {
            name
            for target in self.targets
            if target.regression
            for name in target.regression.encoding.numbers
        }
        for name, text in given.items():
            keyed = [lookup for lookup in self.lookups if lookup.key == name]
            if not used:
                raise InputError(f"Every target has a simple bound, so {name} changes nothing.")
            if name not in used and not keyed:
                raise unknown_name("input", name, used | {lookup.key for lookup in self.lookups})
            if name not in used and not any(text in lookup.rows for lookup in keyed):
                raise unknown_name(name, text, {key for lookup in keyed for key in lookup.rows})
            if name in numbers and as_number(text) is None:
                raise InputError(f"{name} is a number, not {text!r}. Write it like 2.5e6 or 3GB.")
        return looked_up(given, self.lookups)

    def save(self, path: Path) -> None:
        FORMAT.write(path, self.archive())

    def archive(self) -> Archive:
        members = {
            f"{number}/{name}.npy": _npy(array)
            for number, target in enumerate(self.targets)
            if (regression := target.regression)
            for name, array in regression.to_arrays().items()
        }
        manifest = {
            "engine": self.engine,
            "seed": self.seed,
            "lookups": [asdict(lookup) for lookup in self.lookups],
            "targets": [_entry(target) for target in self.targets],
        }
        return Archive(manifest, members)

    @classmethod
    def load(cls, path: Path) -> Self:
        with FORMAT.opened(path) as archive:
            manifest = archive.manifest
            seed = int(manifest["seed"])
            targets = [
                _restored(entry, _arrays(archive.members, f"{number}/"), seed)
                for number, entry in enumerate(manifest["targets"])
            ]
            lookups = [Lookup(**lookup) for lookup in manifest["lookups"]]
            for lookup in lookups:
                for value in lookup.rows:
                    lookup.completed({lookup.key: value})
            if manifest["engine"] not in ("nextflow", "snakemake"):
                raise ValueError("it names an unknown engine")
            return cls(targets, lookups, manifest["engine"], seed)


def usable_targets(history: History, settings: Settings) -> list[Target]:
    targets = list(targets_of(history.tasks))
    if not targets:
        raise InputError(
            f"No successful task has a measurement to learn from. {history.summary()} "
            "Give a run in which some tasks finished."
        )
    names = {name for task in history.tasks for name in task.inputs}
    for name in settings.inputs:
        if name not in names:
            raise unknown_name("input", name, map(printable, names))
    return targets


def each_target(
    work: Callable[[Target, Settings], Result],
    targets: Sequence[Target],
    settings: Settings,
    workers: int | None = 1,
    progress: Progress | None = None,
) -> list[Result]:
    """`workers=None` uses every core, where there are enough models to repay starting them."""
    if workers is None:
        models = sum(target.basis(settings) in METHODS for target in targets)
        workers = max(1, min(cpu_count(), models // 4 if settings.method == "trees" else models))
    jobs = (delayed(work)(target, settings) for target in targets)
    answers: Iterable[Result] = Parallel(workers, return_as="generator")(jobs)
    results = []
    for result in answers:
        results.append(result)
        if progress:
            progress(len(results), len(targets))
    return results


def _entry(target: TargetModel) -> dict[str, Any]:
    return {
        "process": target.process,
        "resource": target.resource.name,
        "basis": target.basis,
        "usage": asdict(target.usage),
        "encoding": asdict(target.regression.encoding) if target.regression else None,
    }


def _restored(entry: Mapping[str, Any], arrays: dict[str, Any], seed: int) -> TargetModel:
    resource, basis, regression = RESOURCES[entry["resource"]], str(entry["basis"]), None
    if entry["encoding"]:
        examples = arrays.pop("examples")
        method = METHODS[basis](resource, seed)
        method.restore(arrays)
        regression = Regression(method, Encoding(**entry["encoding"]), examples)
    usage = Usage(**entry["usage"])
    model = TargetModel(str(entry["process"]), resource, basis, usage, regression)
    # A prediction now turns any damage into a message about this file.
    if not np.isfinite([*model.interval([{}]).ravel(), *asdict(usage).values()]).all():
        raise ValueError("it predicts no number")
    return model


def _npy(array: Any) -> bytes:
    buffer = io.BytesIO()
    np.save(buffer, array, allow_pickle=False)
    return buffer.getvalue()


def _arrays(members: Mapping[str, bytes], folder: str) -> dict[str, Any]:
    return {
        Path(name).stem: np.load(io.BytesIO(content), allow_pickle=False)
        for name, content in members.items()
        if name.startswith(folder)
    }
