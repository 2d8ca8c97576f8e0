"""`hierrun train`: fit every solver of a history, and write one bundle."""

from pathlib import Path

import click

from hierrun.cli import options, output
from hierrun.cli.reading import read_some_jobs, reading_options


@click.command("train")
@click.argument("files", nargs=-1, type=options.EXISTING_PATH)
@click.option(
    "--out", type=options.OutputFile(), required=True, metavar="MODEL", help="The bundle."
)
@options.thresholds
@options.outlived
@options.workers
@options.seed
@options.as_json
@reading_options
def command(
    files: tuple[Path, ...],
    out: Path,
    thresholds: str | tuple[float, ...] | None,
    outlived: "options.Outlived",
    workers: int | None,
    seed: int,
    as_json: bool,
    read_options: "options.ReadOptions",
) -> None:
    """Train on a history and save the model. Without files it uses the sample."""
    from hierrun.bundle.sample import train_on_sample
    from hierrun.bundle.training import train_model
    from hierrun.cli.info import show_model
    from hierrun.predictor.runtime.training import QUARTILES

    options.refuse_to_overwrite(out, files)
    thresholds = thresholds or QUARTILES
    jobs = read_some_jobs(files, read_options) if files else None
    with output.working("Training", workers) as pool:
        if jobs is None:
            model = train_on_sample(pool, thresholds, seed, outlived)
        else:
            model = train_model(
                jobs,
                read_options.solvers,
                pool,
                thresholds=thresholds,
                seed=seed,
                outlived=outlived,
            )
    model.save(out)
    show_model(model, as_json=as_json)
    output.warn(f"Wrote {out}.")
