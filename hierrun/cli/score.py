"""`hierrun score`: estimates for every job of a queue listing or table."""

import math
from collections.abc import Hashable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hierrun import display
from hierrun.cli import options, output
from hierrun.cli.asking import Asking, asking_options, open_model
from hierrun.cli.reading import read_jobs

if TYPE_CHECKING:
    import pandas as pd

    from hierrun.answers.clock import Clock

_ROWS_SHOWN = 200


@click.command("score", cls=options.ManyHistories)
@click.argument("queue_file", type=options.EXISTING_PATH)
@click.option(
    "--out", type=options.OutputTable(), metavar="FILE", help="A .csv, .parquet, .xlsx or .json."
)
@options.risk
@options.as_json
@asking_options
def command(queue_file: Path, out: Path | None, risk: float, as_json: bool, asking: Asking) -> None:
    """Estimate every job of a queue listing, with the time left for those that run."""
    from hierrun.answers.scoring import score_jobs, with_decks
    from hierrun.bundle.live import saved_at
    from hierrun.files.export import table_bytes, write_table

    options.refuse_to_overwrite(out, [queue_file, *asking.files.history])
    model, user, clock = open_model(asking.files), asking.user, asking.clock
    listing_options = replace(asking.files.options, solvers=model.solvers, keep_bad_rows=True)
    jobs, warnings = with_decks(read_jobs([queue_file], listing_options), model.solvers)
    for warning in warnings[:5]:
        output.warn(warning)
    if len(warnings) > 5:
        output.warn(f"... and {len(warnings) - 5:,} more warnings about decks.")
    received = saved_at(queue_file, clock.at)
    scored, notes = score_jobs(model, jobs, user=user, at=clock.at, risk=risk, received=received)
    if out:
        write_table(scored, out)
    if as_json:
        click.echo(table_bytes(scored, ".json"))
    elif not out:
        output.show(_table(scored.head(_ROWS_SHOWN), clock))
        if len(scored) > _ROWS_SHOWN:
            output.warn(f"These are the first {_ROWS_SHOWN}. --out FILE writes them all.")
        for note in notes:
            output.warn(note)
    failed = int(scored["error"].notna().sum())
    done = f"Scored {len(scored) - failed:,} of {display.counted(len(scored), 'job')}."
    output.warn(f"{done} Wrote {out}." if out else done)


def _table(scored: "pd.DataFrame", clock: "Clock") -> display.Table:
    texts = scored[["job_id", "user", "state", "class_name", "error"]].astype("str").fillna("")
    mark = " (demonstration)" if scored["sample"].eq(True).any() else ""
    rows = [
        [
            *(display.printable(text[name]) for name in ("job_id", "user", "state")),
            display.printable(text["error"] or text["class_name"] + mark),
            display.duration(job["predicted_runtime_s"]),
            display.duration(job["remaining_s"]),
            display.duration(job["requested_walltime_s"]),
            display.chance(job["p_hit_limit"]),
            *(_outlook(job, clock) if "predicted_wait_s" in job else []),
        ]
        for text, job in zip(texts.to_dict("records"), scored.to_dict("records"), strict=True)
    ]
    headings = ["job", "user", "state", "most likely", "expect", "left", "limit", "hits limit"]
    outlook = ["starts in", "results by"] if "predicted_wait_s" in scored else []
    return display.Table([*headings, *outlook], rows, text_columns=4)


def _outlook(job: Mapping[Hashable, Any], clock: "Clock") -> list[str]:
    """When a job starts and ends. Only one that is queued or running counts from now."""
    to_go = job["remaining_s"] if job["state"] == "running" else job["predicted_total_s"]
    on_its_way = job["state"] in ("queued", "running") and not math.isnan(to_go)
    wait = "-" if job["state"] == "held" else display.duration(job["predicted_wait_s"])
    return [wait, clock.after(to_go) if on_its_way else "-"]
