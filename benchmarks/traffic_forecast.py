"""Accuracy and cost of each forecaster: `python -m benchmarks.traffic_forecast FOLDER`.

FOLDER holds the public series that docs/traffic.md names. `--networks` adds LSTM and GRU.
"""

import statistics
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import click
import numpy as np

from hierrun.cli.output import show
from hierrun.display import Table, score
from hierrun.traffic import scores
from hierrun.traffic.outlook import ForecastOptions, Outlook, forecast_series, outlook_of
from hierrun.traffic.reading import Selection, read_table
from hierrun.traffic.replay import Replay
from hierrun.traffic.series import Series

_NODES_FILE = "hpc-32node-bytes-sent.csv"
_STEADY_S = (500, 1059)
_PHASES_S = {
    "start-up": (0, 495),
    "first minute of solving": (496, 559),
    "steady": (560, 1059),
    "stall and after": (1060, 1315),
}
_OTHER_SERIES = {
    "lammps-2rank-bytes-sent.csv": "rank0_bytes",
    "ftio-ior-384rank-io.csv": "write_mb",
    "ftio-8rank-io.csv": "write_mb",
    "nab-iio_network_in.csv": "value",
    "nab-ec2_network_in_257a54.csv": "value",
    "nab-ec2_network_in_5abac7.csv": "value",
}
_BASELINES = ["arima", "last_period"]
_MEGA = 1e6


def _accuracy(outlooks: Sequence[Outlook], methods: Sequence[str]) -> Table:
    def mean(measure: str, method: str) -> float:
        function = getattr(scores, measure)
        return statistics.fmean(function(o.scored, o.series.values, method) for o in outlooks)

    mse = {method: mean("mean_squared_error", method) for method in methods}
    rows = [
        [
            method,
            f"{mse[method] / _MEGA**2:,.0f}",
            *(score(mse[method] / mse[baseline]) for baseline in _BASELINES),
            f"{mean('mean_dtw', method) / _MEGA:,.0f}",
        ]
        for method in methods
    ]
    return Table(["Method", "MSE, (MB/s)²", "/ arima", "/ last_period", "DTW, MB/s"], rows)


def _summary(name: str, outlooks: Sequence[Outlook]) -> list[str]:
    periods = Counter(score(outlook.period_s, "g") for outlook in outlooks)
    mse = {method: sum(o.mse[method] for o in outlooks) for method in outlooks[0].mse}
    records = [outlook.quiet_record for outlook in outlooks]
    predicted = sum(record.predicted for record in records)
    return [
        name,
        ", ".join(f"{period} x{count}" for period, count in periods.most_common()),
        *(score(mse["default"] / mse[baseline]) for baseline in _BASELINES),
        str(predicted),
        score(sum(record.really_quiet for record in records) / predicted, ".0%"),
        score(sum(r.time_share * r.predicted for r in records if r.predicted) / predicted, ".0%"),
        score(statistics.fmean(record.chance for record in records), ".0%"),
    ]


def _phases(replays: Sequence[tuple[Series, Replay]]) -> Table:
    rows = []
    for phase, (first_s, last_s) in _PHASES_S.items():
        mse = Counter[str]()
        with_period = []
        for series, replay in replays:
            made = [
                forecast
                for forecast in replay.forecasts
                if first_s <= series.time_s(forecast.start) <= last_s
                and forecast.stop <= len(series.values)
            ]
            with_period += [forecast.period is not None for forecast in made]
            for method in replay.methods:
                mse[method] += round(scores.mean_squared_error(made, series.values, method))
        ratios = [score(mse["default"] / mse[baseline]) for baseline in _BASELINES]
        rows.append([phase, f"{first_s} to {last_s}", f"{np.mean(with_period):.0%}", *ratios])
    return Table(["Phase", "t, s", "Had a period", "/ arima", "/ last_period"], rows, 2)


def _update_cost(series: Series, networks: Sequence[str]) -> list[str]:
    """The CPU time of each update, the period search and every simple method included."""
    stamps = [time.process_time()]
    replay = Replay(networks=networks)
    replay.advance(series.values, lambda done, total: stamps.append(time.process_time()))
    periods_s = [series.seconds(len(forecast.default)) for forecast in replay.forecasts]
    costs_s = np.diff(stamps)
    shares = costs_s / periods_s
    return [
        " and ".join(["default", *networks]),
        f"{np.median(costs_s):.3f}",
        f"{np.median(shares):.1%}",
        f"{shares.max():.1%}",
    ]


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--networks", "every", default=0, metavar="N", help="Run them on every Nth node.")
def main(folder: Path, every: int) -> None:
    table = read_table(folder / _NODES_FILE)
    steady = [table.series(Selection(node, _STEADY_S)) for node in table.columns]
    outlooks = [forecast_series(series) for series in steady]
    show(
        "Steady phase, mean of all nodes",
        _accuracy(outlooks, list(outlooks[0].scored[0].by_method)),
    )

    replays = [(table.series(Selection(node)), Replay()) for node in table.columns]
    for series, replay in replays:
        replay.advance(series.values)
    show("", "The default on the whole recording, mean of all nodes", _phases(replays))

    rows = [
        _summary("32 nodes, steady", outlooks),
        _summary("32 nodes, whole", [outlook_of(*pair) for pair in replays]),
    ]
    for name, column in _OTHER_SERIES.items():
        series = read_table(folder / name).series(Selection(column))
        rows.append(_summary(name.removesuffix(".csv"), [forecast_series(series)]))
    headings = ["Series", "Period, s", "/ arima", "/ last_period", "Windows"]
    headings += ["Held", "Their time", "All time"]
    show(
        "",
        "The default on each series, and how much of its quiet windows was quiet",
        Table(headings, rows, 2),
    )

    choices: list[list[str]] = [[]]
    if every:
        options = ForecastOptions(networks=["lstm", "gru"])
        outlooks = [forecast_series(series, options) for series in steady[::every]]
        names = ", ".join(outlook.series.name for outlook in outlooks)
        show("", f"Steady phase, mean of {names}", _accuracy(outlooks, list(outlooks[0].mse)))
        choices += [["lstm"], ["gru"]]
    headings = ["Update of", "Median CPU, s", "Median share of period", "Worst"]
    show("", Table(headings, [_update_cost(steady[0], networks) for networks in choices]))


if __name__ == "__main__":
    main()
