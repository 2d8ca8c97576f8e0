"""`hierrun scorecard`: how the predictions made at submission turned out."""

from dataclasses import asdict
from pathlib import Path

import click

from hierrun.cli import options, output
from hierrun.cli.reading import read_jobs, reading_options
from hierrun.display import counted


@click.command("scorecard")
@options.files
@options.count("--weeks", 8, None, "How many to show.")
@options.as_json
@reading_options
def command(
    files: tuple[Path, ...], weeks: int, as_json: bool, read_options: "options.ReadOptions"
) -> None:
    """Score past predictions by week and solver, and warn of drift.

    FILES are the accounting records and the folder of submission records, or the table that
    hierrun ingest made of both.
    """
    from hierrun.submission.scorecard import scorecard

    card = scorecard(read_jobs(files, read_options, is_own=True), weeks)
    if as_json:
        output.print_json(asdict(card))
    else:
        output.show(card.table())
        if card.unscored:
            output.show(f"Left out {counted(card.unscored, 'job')} with no runtime to judge by.")
    for warning in card.warnings:
        output.warn(f"Warning: {warning}")
