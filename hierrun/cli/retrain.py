"""`hierrun retrain`: replace the live bundle, unless the new one is worse."""

import shutil
from dataclasses import replace
from functools import partial
from pathlib import Path

import click

from hierrun.cli import options, output
from hierrun.cli.reading import read_jobs, reading_options
from hierrun.errors import InputError
from hierrun.files.atomic import check_writable, written_whole


@click.command("retrain")
@options.files
@options.model
@options.workers
@options.as_json
@reading_options
def command(
    files: tuple[Path, ...],
    model_path: Path | None,
    workers: int | None,
    as_json: bool,
    read_options: "options.ReadOptions",
) -> None:
    """Train again, and replace the model if the new one is not worse on recent jobs.

    FILES are the whole history. The new model has the old one's --thresholds, --seed and
    --outlived, and the old one is kept as MODEL.previous. The exit status is 0 whichever is chosen.
    """
    from hierrun.bundle.model import SiteModel
    from hierrun.bundle.training import train_model
    from hierrun.submission.dates import without_future
    from hierrun.submission.retraining import retrain

    if model_path is None:
        raise InputError("Give --model MODEL, the bundle to replace.")
    check_writable(model_path)
    options.refuse_to_overwrite(model_path, files)
    before = _content(model_path)
    live = None if before is None else SiteModel.load(model_path)
    jobs, warnings = without_future(read_jobs(files, read_options))
    for warning in warnings:
        output.warn(warning)
    with output.working("Training", workers) as pool:
        train = partial(train_model, solvers=read_options.solvers, workers=pool)
        if live and not (about := live.contents.about).sample:
            train = partial(
                train,
                thresholds=about.thresholds,
                seed=about.seed,
                outlived=live.contents.soft.outlived,
            )
        verdict = retrain(live, jobs, train)
    if verdict.model and _content(model_path) != before:
        verdict = replace(verdict, model=None, reason="The model was replaced in the meantime.")
    if verdict.model:
        if before:  # What was compared with, and not whatever another run has since put there.
            with written_whole(model_path.with_name(f"{model_path.name}.previous")) as scratch:
                scratch.write_bytes(before)
                shutil.copymode(model_path, scratch)
        verdict.model.save(model_path)
    if as_json:
        details = {name: value for name, value in vars(verdict).items() if name != "model"}
        output.print_json({"replaced": verdict.model is not None, **details})
    else:
        output.show(f"{verdict.reason} {'Wrote' if verdict.model else 'Kept'} {model_path}.")


def _content(path: Path) -> bytes | None:
    """The bundle's bytes, or None if there is none. One that cannot be read is not replaced."""
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise InputError(f"Cannot read the model {path}: {error.strerror}.") from error
