"""`hierrun workflow config`."""

from pathlib import Path

import click

from hierrun.cli.output import print_json, warn
from hierrun.cli.workflow.runs import Runs, coming_inputs, saved_model, with_runs


@click.command("config")
@with_runs
@saved_model
@coming_inputs
@click.option(
    "--engine",
    type=click.Choice(["nextflow", "snakemake"]),
    help="[default: the one that made the runs]",
)
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    help="The Nextflow config, or the Snakemake profile's folder.  [default: print it]",
)
def command(
    runs: Runs,
    as_json: bool,
    saved: Path | None,
    given: dict[str, str],
    engine: str | None,
    out: Path | None,
) -> None:
    """Write a request for each process, which grows on retry."""
    from hierrun.workflow.configs import configure

    if saved and runs.traces:
        raise click.UsageError("Give either TRACE or --model, not both.")
    config = configure(runs.loaded(saved) if saved else runs.trained(), given, engine)
    for warning in config.warnings:
        warn(warning)
    if out:
        warn(f"Wrote {config.save(out)}. Use it with: {config.usage(out)}")
    if as_json:
        print_json(config.as_json())
    elif not out:
        click.echo(config.text, nl=False)
