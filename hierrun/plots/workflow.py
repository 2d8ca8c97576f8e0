"""Figures and the report for a workflow's evaluation."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from hierrun.plots.page import Section, render_page
from hierrun.plots.style import BAD, MAIN, MUTED, SERIES, plain, styled, time_axis
from hierrun.workflow import wording
from hierrun.workflow.evaluation import Evaluation, Trial
from hierrun.workflow.methods import METHODS
from hierrun.workflow.resources import RUNTIME, Resource

POINTS_EXPLAINED = (
    "Each point is a task that the model had not seen, and its bar the 95% interval. "
    "A bar that ends below the diagonal would have asked for too little."
)
_MOST_POINTS = 1500


def predicted_against_actual(trial: Trial) -> go.Figure:
    resource = trial.resource
    shown = np.linspace(0, len(trial.actual) - 1, min(len(trial.actual), _MOST_POINTS)).astype(int)
    # Logarithmic axes have no zero.
    actual = np.maximum(trial.actual[shown], resource.resolution)
    interval = trial.intervals[trial.method][:, shown]
    low, predicted, high = np.maximum(interval, resource.resolution)
    ends = np.array([min(actual.min(), predicted.min()) / 1.3, max(actual.max(), high.max()) * 1.3])
    figure = go.Figure()
    figure.add_scatter(
        x=ends, y=ends, mode="lines", line={"color": MUTED, "dash": "dash"}, showlegend=False
    )
    short = actual > high
    for name, colour, rows in (("enough", MAIN, ~short), ("under-provisioned", BAD, short)):
        figure.add_scatter(
            name=name,
            x=actual[rows],
            y=predicted[rows],
            mode="markers",
            marker={"color": colour, "size": 5},
            error_y={
                "array": (high - predicted)[rows],
                "arrayminus": (predicted - low)[rows],
                "color": "rgba(138,148,163,0.25)" if colour == MAIN else colour,
                "thickness": 1,
                "width": 0,
            },
            hoverinfo="text",
            hovertext=[
                "used {}, predicted {}, at most {}".format(*map(resource.show, amounts))
                for amounts in zip(actual[rows], predicted[rows], high[rows], strict=True)
            ],
        )
    styled(figure, height=420, x=f"Actual {resource.name}", y=f"Predicted {resource.name}")
    axis = _axis(resource, *ends)
    return figure.update_xaxes(**axis).update_yaxes(**axis)


def _waste_by_method(trials: Sequence[Trial]) -> go.Figure:
    # Nested process names are long, and differ at their end.
    labels = [plain(f"{trial.process[-40:]} {trial.resource.name}") for trial in trials]
    scores = [trial.scores() for trial in trials]
    figure = go.Figure()
    for method, colour in zip(scores[0], SERIES, strict=False):
        figure.add_scatter(
            name=METHODS[method].label,
            x=[each[method].waste for each in scores],
            y=list(range(len(trials))),
            mode="markers",
            marker={"color": colour, "size": 10, "opacity": 0.75},
            hovertemplate="%{x:,.0%}",
        )
    styled(
        figure, height=130 + 26 * len(trials), x="Requested but unused, relative to what was used"
    )
    figure.update_xaxes(type="log", tickformat=",.0%", dtick="D2")
    return figure.update_yaxes(
        tickvals=list(range(len(trials))), ticktext=labels, autorange="reversed"
    )


def report_page(evaluation: Evaluation, introduction: Sequence[str]) -> str:
    sections = []
    if trials := evaluation.trials:
        waste = "If every task asked for its upper bound. Further left is better."
        sections += [
            Section("Waste", waste, _waste_by_method(trials)),
            Section("Scores", wording.SCORES_EXPLAINED, wording.scores_table(evaluation)),
        ]
    sections += [
        Section(
            f"{trial.process}: {trial.resource.name}",
            f"Predicted from {', '.join(trial.inputs)}. {POINTS_EXPLAINED}",
            predicted_against_actual(trial),
        )
        for trial in trials
    ]
    if evaluation.bounds:
        bounds = wording.targets_table(evaluation.bounds)
        sections.append(Section("Simple bounds", "The largest seen, with headroom.", bounds))
    return render_page("Workflow resources", [wording.verdict(evaluation), *introduction], sections)


def _axis(resource: Resource, low: float, high: float) -> dict[str, Any]:
    span = np.log2([low, high])
    axis = {"type": "log", "range": np.log10([low, high])}
    if resource is RUNTIME and np.ptp(span) > 7:
        return time_axis() | axis
    # Doublings of an hour or a gigabyte are round numbers, and narrow ranges need their halves.
    step = 0.5 if np.ptp(span) < 3 else np.ceil(np.ptp(span) / 7)
    ticks = resource.unit * 2 ** (step * np.arange(-60, 60))
    ticks = ticks[(low <= ticks) & (ticks <= high)]
    return axis | {"tickvals": ticks, "ticktext": [resource.show(tick) for tick in ticks]}
