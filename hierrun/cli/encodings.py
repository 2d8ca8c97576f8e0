"""`hierrun encodings`: which way of turning text into numbers predicts runtimes best."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from hierrun.baselines.limits import MAX_ENCODED_JOBS
from hierrun.cli import options, output
from hierrun.cli.reading import read_jobs, reading_options

if TYPE_CHECKING:
    from hierrun.evaluation.splits import Scheme

_REGRESSORS = ("forest", "xgboost", "adaboost", "mlp")


@click.command("encodings")
@options.files
@options.only_solver
@click.option(
    "--encoding",
    "encodings",
    multiple=True,
    metavar="NAME|FOLDER",
    help="label, one-hot, ngrams, or Sentence-BERT: all-MiniLM-L6-v2, all-MiniLM-L12-v1, "
    "all-mpnet-base-v2, xlm-r-base-en-ko-nli-ststb or a model's folder. Repeatable.  "
    "[default: the first four]",
)
@click.option(
    "--regressor",
    "regressors",
    multiple=True,
    type=click.Choice(_REGRESSORS),
    default=_REGRESSORS,
    help="Repeatable.  [default: all]",
)
@click.option(
    "--select",
    metavar="ENCODING|none",
    default="label",
    show_default=True,
    help="Keep only the fields that correlate with runtime under this encoding.",
)
@click.option(
    "--cv",
    type=click.Choice(["kfold", "time"]),
    help="Random folds or time order.  [default: both]",
)
@click.option("--paper", is_flag=True, help="Fit seconds, and keep embeddings whole.")
@options.count("--latest", 5000, MAX_ENCODED_JOBS, "How many of the latest jobs to use.")
@options.workers
@options.seed
@options.as_json
@reading_options
def command(
    files: tuple[Path, ...],
    solver: str,
    encodings: tuple[str, ...],
    regressors: tuple[str, ...],
    select: str,
    cv: "Scheme | None",
    paper: bool,
    latest: int,
    workers: int | None,
    seed: int,
    as_json: bool,
    read_options: "options.ReadOptions",
) -> None:
    """Compare ways to use job names, folders and other text in predicting runtime."""
    from hierrun.baselines.encodings import wording
    from hierrun.baselines.encodings.comparison import History, Plan, compare_encodings
    from hierrun.baselines.encodings.encoders import encoding_name, prepare_encodings
    from hierrun.jobs.selection import jobs_of
    from hierrun.jobs.solvers import find_solver

    wanted = [encoding_name(name) for name in encodings]
    selector = None if select.lower() == "none" else encoding_name(select)
    config = find_solver(read_options.solvers, solver)
    jobs = jobs_of(read_jobs(files, read_options), config)
    history = History.of(jobs, read_options.solvers, latest, output.warn)
    fields = history.fields
    ready, selecting = prepare_encodings(
        wanted, selector, fields.texts, full_width=paper, warn=output.warn
    )
    schemes: list[Scheme] = [cv] if cv else ["kfold", "time"]
    plan = Plan(ready, list(dict.fromkeys(regressors)), selecting, schemes, paper, seed)
    with output.working("Comparing", workers) as pool:
        trials = compare_encodings(history, plan, pool)
    if as_json:
        about = {
            "solver": config.name,
            "jobs": len(history.finished),
            "text_fields": list(fields.texts),
            "number_fields": list(fields.numbers),
        }
        output.print_json(about | wording.trials_json(trials))
        return
    output.show(
        f"{len(history.finished):,} jobs, with text in: {', '.join(fields.texts.columns)}.",
        "",
        wording.methods_table(trials),
        "",
        *wording.sentences(trials, selecting=selector is not None),
    )
