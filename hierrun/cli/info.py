"""`hierrun info`: what a bundle learnt from, and how well it did."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from hierrun.cli import options, output

if TYPE_CHECKING:
    from hierrun.bundle.model import SiteModel


@click.command("info")
@click.argument("model_path", metavar="MODEL", type=click.Path(path_type=Path))
@options.as_json
def command(model_path: Path, as_json: bool) -> None:
    """Print a bundle's period, settings and scores."""
    from hierrun.bundle.model import SiteModel

    show_model(SiteModel.load(model_path), as_json=as_json)


def show_model(model: "SiteModel", *, as_json: bool) -> None:
    from hierrun.bundle import summary
    from hierrun.evaluation.wording import methods_table, sentences

    contents = model.contents
    if as_json:
        output.print_json(summary.as_json(contents))
        return
    output.show(*summary.sentences(contents.about), "", summary.solver_table(contents), "")
    if scores := contents.about.scores:
        tested = f"Tested on {scores.tested:,} jobs, by {contents.about.test}:"
        output.show(tested, methods_table(scores), "", *sentences(scores), "")
    output.show(summary.soft_sentence(contents), summary.wait_sentence(contents))
    if contents.waits and (waits := contents.waits.scores):
        tested = f"Tested on the latest {waits.tested:,}, with a listing at each submission:"
        output.show(tested, methods_table(waits), "", *sentences(waits))
