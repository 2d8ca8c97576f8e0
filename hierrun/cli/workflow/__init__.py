"""`hierrun workflow`: runtime, memory and disk for the tasks of a workflow."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

import click

from hierrun.cli import options
from hierrun.cli.output import print_json, show, warn, working
from hierrun.cli.workflow.runs import Runs, coming_inputs, saved_model, with_runs
from hierrun.display import counted
from hierrun.errors import InputError
from hierrun.files.atomic import write_text

if TYPE_CHECKING:
    import pandas as pd

    from hierrun.workflow.profiles import Inherited

_MOST_TASKS_SHOWN, _MOST_FLAGS_SHOWN = 20, 200


@click.group("workflow")
def command() -> None:
    """Predict runtime, memory and disk for workflow tasks.

    A TRACE is a Nextflow trace, a Snakemake benchmark file, a table of tasks, or a folder of them.
    """


@command.command("predict")
@with_runs
@saved_model
@coming_inputs
@click.option(
    "--out", type=options.OutputTable(), metavar="FILE.csv", help="Write a row for each task."
)
def predict(
    runs: Runs, as_json: bool, saved: Path | None, given: dict[str, str], out: Path | None
) -> None:
    """Predict tasks, and flag those that finished far outside their interval.

    With --set, predict a new task of each process. Otherwise predict the tasks in TRACE: by
    --model, or else each from the others.
    """
    from hierrun.files.export import write_table
    from hierrun.workflow.prediction import predict_inputs, predict_tasks, review

    options.refuse_to_overwrite(out, [*runs.files, *filter(None, [saved])])
    if given and saved and runs.traces:
        raise click.UsageError("With --model, give either TRACE or --set, not both.")
    if given or not runs.traces:
        rows = predict_inputs(runs.loaded(saved) if saved else runs.trained(), given)
    elif saved:
        rows = predict_tasks(runs.loaded(saved), runs.history.tasks)
    else:
        history = runs.history
        with working("Predicting", runs.workers) as workers:
            rows = review(history, runs.settings, workers)
    if out:
        write_table(rows, out)
    if as_json:
        print_json({"predictions": rows.to_dict("records")})
    else:
        _show(rows)


def _show(rows: "pd.DataFrame") -> None:
    from hierrun.workflow import wording

    show(wording.predictions_table(rows.head(_MOST_TASKS_SHOWN)))
    _show_hidden(len(rows) - _MOST_TASKS_SHOWN)
    for caution in wording.cautions(rows):
        warn(caution)
    if len(flagged := rows.dropna(subset="flag")):
        show("", wording.flags_table(flagged.head(_MOST_FLAGS_SHOWN)))
        _show_hidden(len(flagged) - _MOST_FLAGS_SHOWN)
    elif rows["runtime_s"].notna().any():
        show("", wording.NONE_FLAGGED)


def _show_hidden(count: int) -> None:
    if count > 0:
        show(f"... and {counted(count, 'more task')}. --out or --json gives them all.")


@command.command("train")
@with_runs
@click.option("--out", type=options.OutputFile(), default="workflow-model.zip", show_default=True)
@click.option(
    "--table",
    type=options.OutputFile(),
    metavar="FILE.csv",
    help="Also write the merged tasks with their inputs, which outlasts the work folders.",
)
def train(runs: Runs, as_json: bool, out: Path, table: Path | None) -> None:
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
    if table and table.exists() and runs.skipped(table):
        raise InputError(
            f"{table} is among the runs but was not read, and would be lost. Move it away first."
        )
    model = runs.trained()
    save_model(model, out)
    if table:
        write_table(runs.history.table(), table)
    if as_json:
        targets = [target.as_json() for target in model.targets]
        print_json({"model": str(out), "tasks": runs.history.counts(), "targets": targets})
    else:
        show(targets_table(model.targets), "", f"Saved {out}.")


@command.command("eval")
@with_runs
@click.option(
    "--test",
    multiple=True,
    type=options.EXISTING_PATH,
    help="Score on these runs instead of by cross-validation.",
)
@click.option("--paper", is_flag=True, help="Also score the paper's network and forest (slow).")
@options.report
def evaluate_models(
    runs: Runs, as_json: bool, test: tuple[Path, ...], paper: bool, report: Path | None
) -> None:
    """Score the models on tasks that they have not seen."""
    from hierrun.workflow import wording
    from hierrun.workflow.evaluation import evaluate

    options.refuse_to_overwrite(report, [*runs.files, *test])
    history, unseen = runs.history, runs.read(test) if test else None
    with working("Scoring", runs.workers) as workers:
        result = evaluate(history, runs.settings, test=unseen, paper=paper, workers=workers)
    if unseen:
        warn("\n".join([f"To test: {unseen.summary()}", *unseen.warnings()]))
    if report:
        from hierrun.plots.workflow import report_page

        write_text(report, report_page(result, [history.summary()]))
    if as_json:
        print_json({"tasks": history.counts(), **result.as_json()})
        return
    if result.bounds:
        show(wording.targets_table(result.bounds), "")
    if result.trials:
        show(wording.scores_table(result), "", wording.SCORES_EXPLAINED, "")
    show(wording.verdict(result))


@command.command("config")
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
@click.option(
    "--profile",
    "profiles",
    multiple=True,
    metavar="PROFILE",
    help="A Snakemake profile whose per-rule settings to keep.  [default: $SNAKEMAKE_PROFILE]",
)
def config(
    runs: Runs,
    as_json: bool,
    saved: Path | None,
    given: dict[str, str],
    engine: str | None,
    out: Path | None,
    profiles: tuple[str, ...],
) -> None:
    """Write a request for each process, which grows on retry."""
    from hierrun.workflow.configs import configure

    if saved and runs.traces:
        raise click.UsageError("Give either TRACE or --model, not both.")
    model = runs.loaded(saved) if saved else runs.trained()
    site = _site_settings(profiles, out) if (engine or model.engine) == "snakemake" else None
    config = configure(model, given, engine, site)
    for warning in config.warnings:
        warn(warning)
    if out:
        warn(f"Wrote {config.save(out)}. Use it with: {config.usage(out)}")
    if as_json:
        print_json(config.as_json())
    elif not out:
        click.echo(config.text, nl=False)


def _site_settings(profiles: tuple[str, ...], out: Path | None) -> "Inherited":
    """What the Snakemake profile must repeat. The user is told where it came from."""
    from hierrun.workflow.configs import destination
    from hierrun.workflow.profiles import inherited

    names = profiles or os.environ.get("SNAKEMAKE_PROFILE", "").splitlines()
    earlier = destination(out, "snakemake") if out else None
    site = inherited(names, earlier if earlier and earlier.is_file() else None)
    if site.files:
        warn(f"Kept the settings of {', '.join(map(str, dict.fromkeys(site.files)))}.")
    if not names:
        warn("If you run Snakemake with --profile, give it here too: this hides its set-resources.")
    return site
