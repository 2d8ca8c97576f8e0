"""`hierrun workflow train`."""

from pathlib import Path

import click

from hierrun.cli import options
from hierrun.cli.output import print_json, show
from hierrun.cli.workflow.runs import Runs, with_runs
from hierrun.errors import InputError


@click.command("train")
@with_runs
@click.option("--out", type=options.OutputFile(), default="workflow-model.zip", show_default=True)
@click.option(
    "--table",
    type=options.OutputFile(),
    metavar="FILE.csv",
    help="Also write the merged tasks with their inputs, which outlasts the work folders.",
)
def command(runs: Runs, as_json: bool, out: Path, table: Path | None) -> None:
    """Fit a model, or a simple bound, for each resource of each process."""
    from hierrun.files.export import write_table
    from hierrun.workflow.store import save_model
    from hierrun.workflow.wording import targets_table

    options.refuse_to_overwrite(out, runs.files)
    options.refuse_to_overwrite(table, runs.files)
    if table and table.suffix.lower() not in (".csv", ".tsv"):
        raise InputError(f"Cannot write the tasks to {table}. End the name in .csv or .tsv.")
    if table and table.resolve() == out.resolve():
        raise InputError(f"--out and --table both name {out}. Give each its own file.")
    model = runs.trained()
    save_model(model, out)
    if table:
        write_table(runs.history.table(), table)
    if as_json:
        targets = [target.as_json() for target in model.targets]
        print_json({"model": str(out), "tasks": runs.history.counts(), "targets": targets})
    else:
        show(targets_table(model.targets), "", f"Saved {out}.")
