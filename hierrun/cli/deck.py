"""`hierrun deck`: what in an input deck drives its runtime."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from hierrun.cli import options, output

if TYPE_CHECKING:
    from hierrun.solvers import Deck
    from hierrun.solvers.deck import Value


@click.command("deck")
@click.argument("file", type=options.EXISTING_PATH)
@click.option("--solver", metavar="NAME", help="The deck's solver.  [default: told from the deck]")
@options.as_json
def command(file: Path, solver: str | None, as_json: bool) -> None:
    """Show what in an input deck drives its runtime.

    FILE is the deck's main file, such as plate.bdf or crash_0000.rad. Its includes are followed,
    and its engine or command files are found beside it.
    """
    from hierrun.solvers import read_deck

    deck = read_deck(file, solver)
    for warning in deck.warnings:
        output.warn(f"Warning: {warning}")
    if not as_json:
        _show(deck, file)
        return
    output.print_json(
        {
            "solver": deck.solver,
            "nodes": deck.parameters.get("mesh_nodes"),
            "elements": deck.parameters.get("elements"),
            "analysis": deck.parameters.get("analysis"),
            "parameters": deck.parameters,
            "warnings": deck.warnings,
        }
    )


def _show(deck: "Deck", file: Path) -> None:
    from hierrun.jobs.solvers import load_solvers

    config = load_solvers()[deck.solver]
    names = [name for name in config.parameters if name in deck.parameters]
    known = [name for name in names if deck.parameters[name] is not None]
    rows = [(config.parameters[n].label, n, _written(deck.parameters[n])) for n in known]
    output.show(f"{click.format_filename(file.absolute().name)}: {config.label} deck", "")
    output.show(output.table(["Parameter", "Name", "Value"], rows, left=2))
    if unknown := [name for name in names if name not in known]:
        output.show("", f"Unknown, or not part of this analysis: {', '.join(unknown)}")


def _written(value: "Value") -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return f"{value:,}"
    return f"{value:g}" if isinstance(value, float) else str(value)
