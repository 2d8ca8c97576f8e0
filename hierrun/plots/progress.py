"""A running job's progress so far, where it is heading, and its limit."""

import plotly.graph_objects as go

from hierrun.plots.style import BAD, MAIN, styled
from hierrun.progress.outlook import Outlook

_MOST_POINTS = 500


def progress_figure(outlook: Outlook) -> go.Figure | None:
    """The share done against the time run. None if the log has no clock, or no known end."""
    trail, end, elapsed_s = outlook.trail, outlook.course.end, outlook.elapsed_s
    if not (trail.has_clock and end and elapsed_s):
        return None
    unit, unit_s = ("hours", 3600) if elapsed_s >= 3600 else ("minutes", 60)
    # From the latest row backwards, which is the present.
    rows = slice(None, None, -(1 + len(trail) // _MOST_POINTS))
    times = (trail.clock_s[rows] - trail.clock_s[-1] + elapsed_s) / unit_s
    shares = trail.simulated[rows] / end
    figure = go.Figure(go.Scatter(x=times, y=shares, mode="lines", name="So far", line_color=MAIN))
    if left := outlook.left:
        ends = (left.low_s, left.median_s, left.high_s)
        soonest, likely, latest = ((elapsed_s + seconds) / unit_s for seconds in ends)
        figure.add_scatter(
            x=[times[0], soonest, latest, times[0]],
            y=[shares[0], 1, 1, shares[0]],
            mode="none",
            fill="toself",
            fillcolor="rgba(47,126,216,0.2)",
            name="Range",
        )
        dashed = {"color": MAIN, "dash": "dash"}
        figure.add_scatter(
            x=[times[0], likely], y=[shares[0], 1], mode="lines", line=dashed, name="Expected"
        )
    if limit_s := outlook.job.limit_s:
        figure.add_scatter(
            x=[limit_s / unit_s] * 2, y=[0, 1], mode="lines", line_color=BAD, name="Limit"
        )
    return styled(figure, x=f"Time run, {unit}", y="Done").update_yaxes(tickformat=".0%")
