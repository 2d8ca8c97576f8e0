"""`hierrun traffic`: record a job's network traffic, and forecast it."""

import itertools
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hierrun.cli import options, output
from hierrun.errors import InputError
from hierrun.files.atomic import write_text
from hierrun.traffic.limits import MAX_INTERVAL_S, MIN_INTERVAL_S

if TYPE_CHECKING:
    from hierrun.traffic.outlook import Outlook


@click.group("traffic")
def command() -> None:
    """Record a job's network traffic, and forecast its quiet windows."""


@command.command(context_settings={"allow_interspersed_args": False})
@click.argument("job", nargs=-1, required=True, metavar="-- COMMAND...")
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    metavar="FILE.csv",
    help="In a folder that every node can write to.  [default: traffic.csv, or traffic-2.csv...]",
)
@click.option(
    "--interval",
    "interval_s",
    type=options.Finite(MIN_INTERVAL_S, MAX_INTERVAL_S),
    default=1.0,
    show_default=True,
    metavar="SECONDS",
    help="The time between samples.",
)
@click.option(
    "--source",
    type=click.Choice(["mpi_t", "interface"]),
    default="mpi_t",
    show_default=True,
    help="Open MPI's counters, or this node's network adapters, which are also the fallback.",
)
@click.option(
    "--ranks-per-node",
    type=click.IntRange(1, 2**31 - 1),
    metavar="N",
    help="Count each N ranks as a node, to try a job out on one machine.",
)
def record(job: tuple[str, ...], out: Path | None, **sampling: Any) -> int:
    """Run an MPI job, and sample the bytes that each node sends to other nodes.

    The job's output and exit status are its own, and it runs even if recording fails.

    \b
    hierrun traffic record -- mpirun -n 64 ./solver model.in
    """
    from hierrun.traffic.recorder import session

    settings = session.RecordOptions(out or _unused_name(), **sampling)
    return session.record(job, settings, output.warn)


@command.command()
@click.argument("series", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--column", metavar="NAME", help="The node to forecast.  [default: the busiest]")
@click.option(
    "--between", type=(float, float), metavar="START END", help="Use only these times, in seconds."
)
@click.option(
    "--counter/--no-counter",
    default=None,
    help="Whether the column is a running total.  [default: told from its shape]",
)
@click.option("--period", "period_s", type=float, metavar="SECONDS", help="The period, if known.")
@click.option(
    "--quiet-below",
    type=options.Finite(0),
    metavar="AMOUNT",
    help="The most per sample that is quiet.  [default: half of a typical busy sample]",
)
@click.option(
    "--network",
    "networks",
    type=click.Choice(["lstm", "gru"], case_sensitive=False),
    multiple=True,
    help="Also run this sequence-to-sequence network, with PyTorch. May be repeated.",
)
@click.option("--follow", is_flag=True, help="Forecast again each period while the file grows.")
@options.report
@options.seed
@options.as_json
def forecast(
    series: Path,
    column: str | None,
    between: tuple[float, float] | None,
    counter: bool | None,
    follow: bool,
    report: Path | None,
    as_json: bool,
    **forecasting: Any,
) -> None:
    """Forecast the next period of SERIES and its quiet windows, and score each method.

    SERIES is a recording, or any table with a column of times and a column of traffic.
    """
    from hierrun.traffic import follow as live
    from hierrun.traffic.outlook import ForecastOptions, forecast_series
    from hierrun.traffic.reading import Selection, read_table

    if report and report.resolve() == series.resolve():
        raise InputError(f"The report would overwrite {series}. Give --report another name.")
    selection = Selection(column, between, counter)
    settings = ForecastOptions(**forecasting)
    if follow:
        for number, outlook in enumerate(live.follow(series, selection, settings)):
            if number and not as_json:
                output.show("", "-" * 40, "")
            _present(outlook, report, as_json=as_json)
        return
    chosen = read_table(series).series(selection)
    with output.progress_bar("Replaying") as progress:
        outlook = forecast_series(chosen, settings, progress)
    _present(outlook, report, as_json=as_json)


def _unused_name() -> Path:
    names = (Path(f"traffic{f'-{n}' if n > 1 else ''}.csv") for n in itertools.count(1))
    return next(name for name in names if not name.exists())


def _present(outlook: "Outlook", report: Path | None, *, as_json: bool) -> None:
    from hierrun.traffic import wording

    for note in outlook.series.notes:
        output.warn(note)
    if report:
        from hierrun.plots.traffic import report_page

        write_text(report, report_page(outlook))
    if as_json:
        output.print_json(outlook.as_json(), one_line=True)
        return
    output.show(wording.period_sentence(outlook), "", wording.sparkline(outlook), "")
    output.show(wording.quiet_sentence(outlook))
    if outlook.quiet_windows_s:
        output.show(wording.windows_table(outlook))
    output.show(wording.record_sentence(outlook), "", wording.scores_sentence(outlook))
    output.show(wording.scores_table(outlook))
