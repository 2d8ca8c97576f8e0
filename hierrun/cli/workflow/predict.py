"""`hierrun workflow predict`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from hierrun.cli import options
from hierrun.cli.output import print_json, show, warn, working
from hierrun.cli.workflow.runs import Runs, coming_inputs, saved_model, with_runs
from hierrun.display import counted

if TYPE_CHECKING:
    import pandas as pd

_MOST_TASKS_SHOWN, _MOST_FLAGS_SHOWN = 20, 200


@click.command("predict")
@with_runs
@saved_model
@coming_inputs
@click.option(
    "--out", type=options.OutputTable(), metavar="FILE.csv", help="Write a row for each task."
)
def command(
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
