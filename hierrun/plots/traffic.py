"""Figures and the report for a job's network traffic."""

import numpy as np
import plotly.graph_objects as go

from hierrun.plots.page import Section, render_page
from hierrun.plots.style import BAD, GOOD, MAIN, MUTED, SECOND, SERIES, plain, styled
from hierrun.traffic import wording
from hierrun.traffic.outlook import Outlook
from hierrun.traffic.series import Values

_PERIODS_BEFORE_FORECAST = 4
_OTHER_METHODS = {"arima": BAD, "last_period": MUTED, "lstm": SERIES[4], "gru": GOOD}


def next_period_figure(outlook: Outlook) -> go.Figure:
    """The last few periods, then the forecast with its quiet windows."""
    ahead, values = outlook.ahead, outlook.series.values
    first = max(0, ahead.start - _PERIODS_BEFORE_FORECAST * len(ahead.default))
    # A sample covers the interval that ends at its time, which steps show and slopes would not.
    steps = {"shape": "vh"}
    forecast = np.append(values[-1], ahead.default)
    figure = go.Figure(
        [
            _line(outlook, "Measured", first, values[first:], color=MAIN, **steps),
            _line(outlook, "Forecast", ahead.start - 1, forecast, color=SECOND, **steps),
        ]
    )
    shapes = [
        {"x0": start_s, "x1": end_s, "y0": 0, "y1": 1, "yref": "paper", "showlegend": number == 0}
        for number, (start_s, end_s) in enumerate(outlook.quiet_windows_s)
    ]
    shading = {"type": "rect", "name": "Quiet window", "fillcolor": GOOD, "opacity": 0.2}
    figure.update_layout(shapes=[shape | shading | {"line_width": 0} for shape in shapes])
    figure.add_hline(
        ahead.quiet_level, line={"color": GOOD, "dash": "dot"}, name="Quiet level", showlegend=True
    )
    return _finished(figure, outlook)


def replay_figure(outlook: Outlook) -> go.Figure:
    """What each method had forecast, over what then happened."""
    values = outlook.series.values
    start = outlook.scored[0].start if outlook.scored else 0
    # As much again of what came before, to show where the scored part lies.
    first = max(0, 2 * start - len(values))
    figure = go.Figure(_line(outlook, "Measured", first, values[first:], color=MAIN, width=1))
    for method in outlook.mse:
        expected = np.full(len(values), np.nan)
        for forecast in outlook.scored:
            expected[forecast.start : forecast.stop] = forecast.by_method[method]
        colour = _OTHER_METHODS.get(method, SECOND)
        line = _line(outlook, method, start, expected[start:], color=colour, width=1.5)
        figure.add_trace(line.update(visible=method == "default" or "legendonly"))
    return _finished(figure, outlook)


def report_page(outlook: Outlook) -> str:
    sections = [
        Section("What comes next", wording.quiet_sentence(outlook), next_period_figure(outlook)),
        Section(
            "Quiet windows",
            wording.record_sentence(outlook),
            wording.windows_table(outlook) if outlook.quiet_windows_s else None,
        ),
        Section("Methods", wording.scores_sentence(outlook), wording.scores_table(outlook)),
        Section("Past forecasts", "Click a method to show or hide it.", replay_figure(outlook)),
    ]
    introduction = [wording.period_sentence(outlook), *outlook.series.notes]
    return render_page("Network traffic forecast", introduction, sections)


def _line(outlook: Outlook, name: str, first: int, values: Values, **look: object) -> go.Scatter:
    series = outlook.series
    return go.Scatter(
        x0=series.time_s(first), dx=series.interval_s, y=values, name=name, mode="lines", line=look
    )


def _finished(figure: go.Figure, outlook: Outlook) -> go.Figure:
    styled(figure, x="Time (s)", y=f"{plain(outlook.series.name)}, per sample")
    return figure.update_yaxes(rangemode="tozero", exponentformat="SI")
