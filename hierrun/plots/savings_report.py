"""What a site would gain, on one page for a manager."""

from collections.abc import Iterator, Mapping

import plotly.graph_objects as go

from hierrun import display
from hierrun.evaluation.savings import wording
from hierrun.evaluation.savings.study import Savings
from hierrun.evaluation.savings.waste import total
from hierrun.models.arrays import Floats
from hierrun.plots.page import Headlines, Section, render_page
from hierrun.plots.style import MAIN, MUTED, styled

_HOUR_S = 3600


def savings_report(savings: Savings) -> str:
    title = "What hierrun would save"
    return render_page(title, [wording.verdict(savings)], savings_sections(savings))


def savings_sections(savings: Savings) -> Iterator[Section]:
    """The headlines, the queue, the waste, and how it was all found."""
    summary = " ".join(wording.queue_sentences(savings))
    yield Section("In short", summary, Headlines(list(_headlines(savings))))
    if not savings.has_little_queue:
        yield Section(
            "The mean wait, by what the scheduler plans with",
            "A scheduler fills gaps with jobs that it expects to be short. Low estimates let more "
            "jobs through, so they can beat even the true runtimes. Whiskers span the replays.",
            _policy_figure(savings),
        )
        yield Section(
            "Who gains and who loses",
            "The mean wait of narrow and of wide jobs, today and with soft walltimes.",
            _width_figure(savings),
        )
    yield Section("Timeouts and unused requests", " ".join(wording.waste_sentences(savings)))
    for by, table in wording.waste_tables(savings).items():
        yield Section(f"By {by}", f"The {by}s with the most to save.", table)
    method = " ".join(wording.method_sentences(savings))
    slowdown = "Slowdown is a job's wait plus its runtime, over its runtime."
    yield Section("How far to trust this", f"{method} {slowdown}", wording.policy_table(savings))


def _headlines(savings: Savings) -> Iterator[tuple[str, str]]:
    if savings.has_little_queue:
        yield display.duration(savings.waits["requests"].mean()), "mean wait today"
    else:
        yield wording.percent(savings.change("soft")[0]), "mean wait"
        yield wording.percent(savings.change("soft", "p99_wait_s")[0]), "the worst 1% of waits"
    if (core_hours := total(savings.waste)["warned_core_hours"]) > 0:
        yield f"{core_hours:,.0f}", "core-hours in timeouts for which a longer limit is advised"


def _policy_figure(savings: Savings) -> go.Figure:
    waits = {name: savings.waits[key].mean(axis=1) for key, name in wording.POLICIES.items()}
    colours = [MAIN if key == "soft" else MUTED for key in wording.POLICIES]
    figure = styled(go.Figure(_bars(waits, marker_color=colours)), height=290, x="Hours")
    return figure.update_yaxes(autorange="reversed")


def _width_figure(savings: Savings) -> go.Figure:
    figure, changes = go.Figure(), savings.change_by_width("soft")
    for policy, colour in (("requests", MUTED), ("soft", MAIN)):
        waits = {
            f"{width} of the cores<br>{count:,} jobs: {wording.percent(changes[width][0])}": means
            for width, (count, means) in savings.by_width(policy).items()
        }
        figure.add_trace(_bars(waits, name=wording.POLICIES[policy], marker_color=colour))
    return styled(figure, x="Hours").update_yaxes(autorange="reversed")


def _bars(waits: Mapping[str, Floats], **style: object) -> go.Bar:
    """A bar for each mean over the replays, with whiskers to their least and their most."""
    hours = [seconds / _HOUR_S for seconds in waits.values()]
    return go.Bar(
        y=list(waits),
        x=[each.mean() for each in hours],
        orientation="h",
        error_x={
            "array": [each.max() - each.mean() for each in hours],
            "arrayminus": [each.mean() - each.min() for each in hours],
            "thickness": 1,
        },
        text=[display.duration(seconds.mean()) for seconds in waits.values()],
        insidetextanchor="start",
        insidetextfont={"color": "white"},
        hovertemplate="%{text}<extra></extra>",
        **style,
    )
