"""`hierrun score`: estimates for every job of a queue listing or table."""

import math
from collections.abc import Hashable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hierrun import display
from hierrun.cli import options, output
from hierrun.cli.asking import Asking, asking_options, open_model, warn_of_decks
from hierrun.cli.reading import read_jobs

if TYPE_CHECKING:
    import pandas as pd

    from hierrun.answers.clock import Clock
    from hierrun.history import ReadOptions

_Scored = Mapping[Hashable, Any]

_ROWS_SHOWN = 200
_OBSTACLES = {"licence": "needs licence", "never": "cannot start"}


@click.command("score", cls=options.ManyHistories)
@click.argument("queue_file", type=options.EXISTING_PATH)
@click.option(
    "--out", type=options.OutputTable(), metavar="FILE", help="A .csv, .parquet, .xlsx or .json."
)
@options.risk
@options.as_json
@asking_options
def command(queue_file: Path, out: Path | None, risk: float, as_json: bool, asking: Asking) -> None:
    """Estimate every job of a queue listing, a table or a folder of decks."""
    from hierrun.answers.scoring import score_jobs
    from hierrun.bundle.live import saved_at
    from hierrun.files.export import table_bytes, write_table

    options.refuse_to_overwrite(out, [queue_file, *asking.files.history])
    model, user, clock = open_model(asking.files), asking.user, asking.clock
    listing_options = replace(asking.files.options, solvers=model.solvers, keep_bad_rows=True)
    jobs, warnings = _read(queue_file, listing_options)
    warn_of_decks(warnings)
    received = saved_at(queue_file, clock.at)
    scored, notes = score_jobs(
        model,
        jobs,
        user=user,
        at=clock.at,
        risk=risk,
        received=received,
        reads_logs=True,
        zone=clock.zone,
    )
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
    if kills := _kills(scored):
        output.warn(kills)
    output.warn(f"{done} Wrote {out}." if out else done)


def _read(path: Path, reading: "ReadOptions") -> tuple["pd.DataFrame", list[str]]:
    """The jobs, and their decks' warnings. A folder with solvers' logs is one of past runs."""
    from hierrun.answers.scoring import with_decks
    from hierrun.history.runs import is_run_tree
    from hierrun.study.decks import decks_in

    if path.is_dir() and not is_run_tree(path):
        decks, warnings = decks_in(path, reading.solvers)
        if decks["solver"].notna().any():
            return decks, warnings
    return with_decks(read_jobs([path], reading), reading.solvers)


def _kills(scored: "pd.DataFrame") -> str:
    """How many jobs will probably hit their limit, if any will or if that cannot be told."""
    from hierrun.answers.scoring import kills_in_brief

    likely, unknown = kills_in_brief(scored)
    if likely is None:
        return "Cannot tell whether any job will hit its limit."
    said = [f"{display.counted(likely, 'job')} will probably hit the limit."] if likely else []
    if unknown:
        said.append(f"Cannot tell whether {display.counted(unknown, 'job')} will hit the limit.")
    return " ".join(said)


def _table(scored: "pd.DataFrame", clock: "Clock") -> display.Table:
    from hierrun.answers.scoring import has_ended

    texts = scored[["job_id", "user", "state", "error"]].astype("str").fillna("")
    obstacles = scored["wait_reason"][~has_ended(scored)].map(_OBSTACLES).dropna()
    texts.loc[obstacles.index, "state"] = obstacles
    jobs = scored.assign(has_ended=has_ended(scored)).to_dict("records")
    rows = [
        [
            *(display.printable(text[name]) for name in ("job_id", "user", "state")),
            display.printable(text["error"]) or _range(job),
            display.duration(job["time_to_finish_s"]),
            display.duration(job["remaining_s"]),
            display.duration(job["requested_walltime_s"]),
            _risk(job),
            *(_outlook(job, clock) if "predicted_wait_s" in job else []),
        ]
        for text, job in zip(texts.to_dict("records"), jobs, strict=True)
    ]
    headings = ["job", "user", "state", "9 in 10 need", "expect", "left", "limit", "hits limit"]
    outlook = ["starts in", "results by"] if "predicted_wait_s" in scored else []
    return display.Table([*headings, *outlook], rows, text_columns=4)


def _range(job: _Scored) -> str:
    span = display.duration_range(job["time_to_finish_low_s"], job["time_to_finish_high_s"])
    return f"{span} (demonstration)" if job["sample"] else span


def _risk(job: _Scored) -> str:
    if job["has_ended"]:
        return "-"
    return "cannot tell" if math.isnan(job["p_hit_limit"]) else display.chance(job["p_hit_limit"])


def _outlook(job: _Scored, clock: "Clock") -> list[str]:
    """When a job starts, and when its results arrive or why none will.

    Only a job that is queued or running counts from now.
    """
    if job["has_ended"]:
        return ["-", "-"]
    wait = "-" if job["state"] == "held" else display.duration(job["predicted_wait_s"])
    if job["limit_outlook"] in ("killed", "restarts"):
        return [wait, job["limit_outlook"]]
    to_go = job["remaining_s"] if job["state"] == "running" else job["results_by_s"]
    on_its_way = job["state"] in ("queued", "running") and not math.isnan(to_go)
    return [wait, clock.after(to_go) if on_its_way else "-"]
