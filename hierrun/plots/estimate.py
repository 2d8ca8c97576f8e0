"""Figures that explain one job's estimate."""

from collections.abc import Mapping, Sequence

import pandas as pd
import plotly.graph_objects as go

from hierrun import display
from hierrun.answers.explain import Influence
from hierrun.models.hierarchy import Hierarchy
from hierrun.plots.classes import share_bars, tree_diagram
from hierrun.plots.style import MAIN, SECOND, plain, styled

_NOTICEABLE = 1.1


def chances_figure(chances: Mapping[str, float]) -> go.Figure:
    """A bar for each class. The likeliest stands out."""
    figure = share_bars(chances, "", max(chances, key=chances.__getitem__))
    figure.update_traces(
        text=[display.chance(each) for each in chances.values()], texttemplate=None
    )
    figure.update_layout(height=10 + 30 * len(chances), margin={"t": 0, "b": 0})
    return figure.update_xaxes(visible=False).update_yaxes(showgrid=False)


def path_figure(hierarchy: Hierarchy, chances: Sequence[float]) -> go.Figure:
    """The tree, with the chance of each answer given that the job gets that far."""
    answers, chosen = [], chances.index(max(chances))
    for split in hierarchy.splits:
        reached = sum(chances[split.first : split.stop])
        yes = sum(chances[split.cut : split.stop]) / reached if reached else 0
        answers.append(
            f"yes, {display.chance(yes)}" if yes >= 0.5 else f"no, {display.chance(1 - yes)}"
        )
    return tree_diagram(hierarchy, answers, [display.chance(chance) for chance in chances], chosen)


def influence_figure(influences: Sequence[Influence], labels: Mapping[str, str]) -> go.Figure:
    names = ["<br>".join(plain(labels[name]) for name in each.inputs) for each in influences]
    weights = [each.weight for each in influences]
    bars = go.Bar(
        x=weights, y=names, orientation="h", text=[effect(each) for each in influences],
        marker_color=MAIN, textposition="auto", textangle=0, cliponaxis=False, hoverinfo="skip",
        insidetextfont={"color": "white"}, width=0.6,
    )  # fmt: skip
    row = 22 + 16 * max(len(each.inputs) for each in influences)
    figure = styled(go.Figure(bars), height=20 + row * len(influences))
    figure.update_layout(margin={"t": 10}).update_xaxes(visible=False)
    return figure.update_yaxes(autorange="reversed", type="category", showgrid=False)


def effect(influence: Influence) -> str:
    """`3.2 times as long`, `40% shorter`, or what it does to the range."""
    if influence.longer >= 2:
        return f"{influence.longer:,.{1 if influence.longer < 10 else 0}f} times as long"
    if influence.longer >= _NOTICEABLE:
        return f"{influence.longer - 1:.0%} longer"
    if influence.longer <= 1 / _NOTICEABLE:
        return f"{min(1 - influence.longer, 0.99):.0%} shorter"
    return "narrows the range" if influence.wider < 1 else "widens the range"


def cores_figure(scaling: pd.DataFrame, own: float | None) -> go.Figure:
    """The expected time and its range at each core count. The job's own count stands out."""
    expected = scaling["time_to_finish_s"]
    points = go.Scatter(
        x=scaling["cpus"].astype(str), y=expected, mode="markers+text",
        text=[f" {display.duration(each)}" for each in expected], textposition="middle right",
        marker={"size": 12, "color": [SECOND if n == own else MAIN for n in scaling["cpus"]]},
        error_y={
            "array": scaling["time_to_finish_high_s"] - expected, "color": MAIN, "width": 0,
            "arrayminus": expected - scaling["time_to_finish_low_s"],
        },
        customdata=scaling["jobs"], hovertemplate="%{customdata:,} past jobs<extra></extra>",
    )  # fmt: skip
    figure = styled(go.Figure(points), height=280, x="Cores", y="Time to finish")
    figure.update_xaxes(type="category", range=[-0.4, len(scaling) - 0.2])
    return figure.update_yaxes(type="log", showticklabels=False, showgrid=False)
