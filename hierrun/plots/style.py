"""One look for every figure. The colours read on light and dark pages alike."""

from typing import Any

import plotly.graph_objects as go

MAIN, SECOND, GOOD, BAD, MUTED = "#2f7ed8", "#e08a1e", "#2e9e6b", "#d1495b", "#8a94a3"
SERIES = [MAIN, SECOND, GOOD, BAD, "#8e6bbf", MUTED]
SHADES = [[0, "rgba(47,126,216,0.04)"], [1, "rgba(47,126,216,0.55)"]]

_TIME_TICKS = {
    0.01: "0.01 s", 0.1: "0.1 s", 1: "1 s", 10: "10 s", 60: "1 min", 600: "10 min",
    3600: "1 h", 21_600: "6 h", 86_400: "1 d", 604_800: "7 d",
}  # fmt: skip


def styled(figure: go.Figure, *, height: int = 360, x: str = "", y: str = "") -> go.Figure:
    figure.update_layout(
        template="plotly_white",
        colorway=SERIES,
        height=height,
        margin={"l": 10, "r": 20, "t": 30, "b": 10},
        paper_bgcolor="rgba(0,0,0,0)",
        plot_bgcolor="rgba(0,0,0,0)",
        font={"size": 13},
        legend={"orientation": "h", "y": 1.02, "yanchor": "bottom", "x": 0},
    )
    grid = {"gridcolor": "rgba(138,148,163,0.2)", "zeroline": False, "automargin": True}
    figure.update_xaxes(title_text=x or None, **grid)
    figure.update_yaxes(title_text=y or None, ticklabelstandoff=6, **grid)
    return figure


def time_axis() -> dict[str, Any]:
    """Settings for a logarithmic axis of seconds, labelled in minutes, hours and days."""
    return {"type": "log", "tickvals": list(_TIME_TICKS), "ticktext": list(_TIME_TICKS.values())}


def plain(text: str) -> str:
    """Plotly reads tags in labels; users' text must stay text."""
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
