"""Figures about classes of time: where they are cut, and how well they are told apart."""

from collections.abc import Mapping, Sequence

import numpy as np
import plotly.graph_objects as go
from scipy.ndimage import gaussian_filter1d

from hierrun import display
from hierrun.models.arrays import Floats, Integers
from hierrun.models.hierarchy import Hierarchy
from hierrun.plots.style import MAIN, MUTED, SECOND, SHADES, plain, styled, time_axis

_MOST_POINTS = 3000
_SHORTEST_S = 0.01


def density(seconds: Floats, edges_s: Sequence[float]) -> go.Figure:
    logs = np.log10(seconds.clip(min=_SHORTEST_S))
    counts, bins = np.histogram(logs, 200, (logs.min() - 0.3, logs.max() + 0.3))
    smooth = gaussian_filter1d(counts.astype(float), 5, mode="constant")
    centres = 10 ** ((bins[1:] + bins[:-1]) / 2)
    figure = go.Figure(go.Scatter(x=centres, y=smooth, fill="tozeroy", hoverinfo="skip"))
    for edge in edges_s:
        figure.add_vline(edge, line={"color": SECOND, "dash": "dash"})
        figure.add_annotation(
            x=np.log10(edge), y=1, yref="paper", yanchor="bottom", showarrow=False,
            text=display.duration(edge), textangle=0 if len(edges_s) < 4 else -90,
        )  # fmt: skip
    styled(figure, height=300, x="Runtime", y="How common").update_xaxes(**time_axis())
    return figure.update_yaxes(showticklabels=False).update_layout(margin={"t": 50})


def tree_diagram(
    hierarchy: Hierarchy,
    node_captions: Sequence[str],
    class_captions: Sequence[str],
    chosen: int | None = None,
) -> go.Figure:
    """The questions from left to right. The path to the `chosen` class is drawn bold."""
    depth = 1 + max((split.level for split in hierarchy.splits), default=-1)
    levels = {(split.first, split.stop): split.level for split in hierarchy.splits}
    figure = go.Figure()

    def place(first: int, stop: int) -> tuple[float, float]:
        return levels.get((first, stop), depth), (first + stop - 1) / 2

    def box(first: int, stop: int, text: str, fill: str) -> None:
        x, y = place(first, stop)
        figure.add_annotation(
            x=x, y=y, text=text, showarrow=False, bgcolor=fill, borderpad=5,
            font={"color": "#1d2733", "size": 13 if depth < 3 else 11},
        )  # fmt: skip

    for split, caption in zip(hierarchy.splits, node_captions, strict=True):
        for first, stop in ((split.first, split.cut), (split.cut, split.stop)):
            x, y = zip(place(split.first, split.stop), place(first, stop), strict=True)
            taken = chosen is not None and first <= chosen < stop
            line = {"color": MAIN if taken else MUTED, "width": 4 if taken else 1.5}
            figure.add_scatter(x=x, y=y, mode="lines", line=line, hoverinfo="skip")
        question = f"Over {display.duration(hierarchy.edge_of(split))}?"
        box(split.first, split.stop, f"<b>{question}</b><br>{plain(caption)}", "#dce9f8")
    for k, name in enumerate(display.class_names(hierarchy.edges)):
        fill = "#f9d9a8" if k == chosen else "#eceff3"
        box(k, k + 1, f"<b>{name}</b><br>{plain(class_captions[k])}", fill)
    styled(figure, height=50 + 62 * hierarchy.class_count).update_layout(showlegend=False)
    figure.update_xaxes(visible=False, range=[-0.5, depth + 0.5])
    return figure.update_yaxes(visible=False, range=[hierarchy.class_count - 0.5, -0.5])


def confusion(counts: Sequence[Sequence[int]], names: Sequence[str]) -> go.Figure:
    cells = np.array(counts)
    shares = cells / np.maximum(cells.sum(axis=1, keepdims=True), 1)
    heatmap = go.Heatmap(
        z=shares, x=list(names), y=list(names), text=cells, texttemplate="%{text:,}",
        textfont={"size": 14},
        colorscale=SHADES, zmin=0, zmax=1, showscale=False, xgap=2, ygap=2,
        hovertemplate="took %{y}, predicted %{x}: %{z:.0%}<extra></extra>",
    )  # fmt: skip
    figure = styled(go.Figure(heatmap), height=max(340, 34 * len(names)), x="Predicted", y="Actual")
    return figure.update_xaxes(showgrid=False).update_yaxes(autorange="reversed", showgrid=False)


def predicted_against_actual(actual_s: Floats, predicted_s: Floats) -> go.Figure:
    rows = _thinned(len(actual_s))
    actual, predicted = (each[rows].clip(min=_SHORTEST_S) for each in (actual_s, predicted_s))
    ends = [actual.min(), actual.max()]
    figure = go.Figure()
    figure.add_scatter(x=actual, y=predicted, mode="markers", marker=_dots(len(rows)), name="jobs")
    figure.add_scatter(x=ends, y=ends, mode="lines", line={"color": SECOND}, name="exactly right")
    styled(figure, height=420, x="Actual", y="Predicted")
    return figure.update_xaxes(**time_axis()).update_yaxes(**time_axis())


def actual_by_predicted_class(
    actual_s: Floats, classes: Sequence[int], edges_s: Sequence[float]
) -> go.Figure:
    """Each job in the row of its predicted class, with that class's range shaded."""
    rows, names = _thinned(len(actual_s)), display.class_names(edges_s)
    heights = np.asarray(classes)[rows] + np.random.default_rng(0).uniform(-0.3, 0.3, len(rows))
    dots = go.Scatter(
        x=actual_s[rows], y=heights, mode="markers", marker=_dots(len(rows)), hoverinfo="x"
    )
    figure = go.Figure(dots)
    bounds = [min([actual_s.min(), *edges_s]), *edges_s, max([actual_s.max(), *edges_s])]
    for k in range(len(names)):
        figure.add_shape(
            type="rect", x0=bounds[k], x1=bounds[k + 1], y0=k - 0.42, y1=k + 0.42,
            fillcolor=SECOND, opacity=0.2, line_width=0, layer="below",
        )  # fmt: skip
    styled(figure, height=max(340, 34 * len(names)), x="Actual runtime", y="Predicted class")
    figure.update_yaxes(tickvals=list(range(len(names))), ticktext=names, showgrid=False)
    return figure.update_xaxes(**time_axis())


def share_bars(shares: Mapping[str, float], title: str, chosen: str | None = None) -> go.Figure:
    """Horizontal bars, in the order given."""
    bars = go.Bar(
        x=list(shares.values()), y=[plain(label) for label in shares], orientation="h",
        marker_color=[SECOND if label == chosen else MAIN for label in shares],
        texttemplate="%{x:.0%}", textposition="outside", cliponaxis=False, hoverinfo="skip",
    )  # fmt: skip
    figure = styled(go.Figure(bars), height=90 + 32 * len(shares), x=title)
    figure.update_xaxes(tickformat=".0%", range=[0, 1.12 * max([0.01, *shares.values()])])
    return figure.update_yaxes(autorange="reversed", type="category")


def _thinned(count: int) -> Integers:
    return np.linspace(0, count - 1, min(count, _MOST_POINTS)).astype(np.intp)


def _dots(count: int) -> dict[str, object]:
    return {
        "color": MAIN,
        "size": 6 if count < 1000 else 4,
        "opacity": 0.6 if count < 1000 else 0.3,
    }
