"""How a predictor did on later jobs, for the backtest's report and the app."""

from collections.abc import Iterator

import numpy as np
import plotly.graph_objects as go

from hierrun import display
from hierrun.evaluation import wording
from hierrun.evaluation.scores import OWN, RANGED, Scores
from hierrun.plots import classes
from hierrun.plots.page import Headlines, Section, render_page
from hierrun.plots.style import MAIN, MUTED, styled


def backtest_report(scores: Scores) -> str:
    title = f"{scores.quantity.label.capitalize()} prediction: backtest"
    introduction = (
        f"The latest {scores.tested:,} jobs of the history were replayed in order. Each was "
        "predicted only from what was known when it was submitted."
    )
    return render_page(title, [introduction], score_sections(scores))


def score_sections(scores: Scores) -> Iterator[Section]:
    """The headlines, the peers, and a figure for each thing that was scored."""
    name = scores.quantity.name
    summary = " ".join(wording.sentences(scores))
    yield Section(f"{name.capitalize()}s in short", summary, Headlines(list(_headlines(scores))))
    errors = f"Errors are between the expected and the actual {name}."
    if "mtae_s" in scores.methods[OWN]:
        errors += f" MTAE is the mean distance from the actual {name} to the predicted class."
    yield Section(
        "Beside the alternatives",
        f"Macro-F1 runs from 0 to 1, and counts short and long {name}s alike. {errors}",
        wording.methods_table(scores),
    )
    yield Section(
        f"Where {name}s go wrong",
        "Jobs by actual and predicted class. Those on the diagonal were predicted right.",
        classes.confusion(scores.confusion, display.class_names(scores.edges_s)),
    )
    if not scores.points:
        return
    yield Section(
        "Predicted against actual",
        "Each dot is a job. Those far above the line ended early, as crashes do.",
        classes.predicted_against_actual(*np.array(scores.points).T),
    )
    yield Section(
        "Can the percentages be believed?",
        "When hierrun says 70%, it should be right seven times in ten. Points on the line mean "
        "that it is.",
        _reliability_figure(scores.reliability),
    )


def _reliability_figure(table: list[list[float]]) -> go.Figure:
    stated, right, counts = np.array(table).T
    figure = go.Figure()
    figure.add_scatter(x=[0.2, 1], y=[0.2, 1], mode="lines", line={"color": MUTED, "dash": "dash"})
    figure.add_scatter(
        x=stated,
        y=right,
        mode="markers",
        marker={"color": MAIN, "size": 7 + 16 * np.sqrt(counts / counts.max())},
        customdata=counts,
        hovertemplate="said %{x:.0%}, right %{y:.0%} of %{customdata:,} jobs<extra></extra>",
    )
    styled(figure, x="Stated chance", y="Share that was right").update_layout(showlegend=False)
    return figure.update_xaxes(tickformat=".0%").update_yaxes(tickformat=".0%")


def _headlines(scores: Scores) -> Iterator[tuple[str, str]]:
    own, request = scores.methods[OWN], scores.methods.get("user_request")
    right, error = "of jobs got the right class", "median error"
    if request:
        right += f"; users' requests: {request['accuracy']:.0%}"
        error += f"; users' requests: {display.duration(request['median_error_s'])}"
    yield f"{own['accuracy']:.0%}", right
    if "median_error_s" in own:
        yield display.duration(own["median_error_s"]), error
    for quantity in RANGED:
        if interval := scores.intervals.get(quantity.name):
            yield f"{interval['coverage']:.0%}", f"fell inside the 90% range of {quantity.label}"
