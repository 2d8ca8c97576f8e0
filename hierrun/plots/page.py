"""A report as one HTML file that needs no network."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape

import plotly.graph_objects as go
from plotly.offline import get_plotlyjs

from hierrun.display import Table

_STYLE = """
body { font: 16px/1.55 system-ui, sans-serif; color: #1d2733; margin: 0; background: #f5f7fa; }
main { max-width: 900px; margin: 0 auto; padding: 32px 20px 60px; }
h1 { font-size: 1.8rem; margin: 0 0 4px; }
h2 { font-size: 1.15rem; margin: 0 0 4px; }
p { margin: 4px 0 10px; color: #465363; }
section { background: #fff; border-radius: 10px; padding: 20px 24px; margin-top: 18px;
          box-shadow: 0 1px 3px #0002; break-inside: avoid; overflow-x: auto; }
.headlines { display: flex; flex-wrap: wrap; gap: 16px 40px; }
.headlines div { flex: 1 1 160px; color: #465363; }
.headlines b { display: block; font-size: 1.9rem; color: #1f63b3; }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums; }
th, td { padding: 6px 10px; text-align: right; border-bottom: 1px solid #e3e8ef; }
th:first-child, td:first-child { text-align: left; }
"""


@dataclass(frozen=True)
class Headlines:
    """A few large figures, each with its caption."""

    figures: Sequence[tuple[str, str]]

    def html(self) -> str:
        cards = (f"<div><b>{escape(big)}</b> {escape(small)}</div>" for big, small in self.figures)
        return f'<div class="headlines">{"".join(cards)}</div>'


@dataclass(frozen=True)
class Section:
    title: str
    explanation: str
    content: go.Figure | Table | Headlines | None = None


def render_page(title: str, introduction: Sequence[str], sections: Iterable[Section]) -> str:
    """All text is escaped here, so callers pass it as it is."""
    paragraphs = "".join(f"<p>{escape(text)}</p>" for text in introduction)
    body = "".join(_section(section, number) for number, section in enumerate(sections))
    return (
        '<!doctype html><html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{escape(title)}</title><style>{_STYLE}</style>"
        f"<script>{get_plotlyjs()}</script></head>"
        f"<body><main><h1>{escape(title)}</h1>{paragraphs}{body}</main></body></html>"
    )


def _section(section: Section, number: int) -> str:
    heading = f"<h2>{escape(section.title)}</h2><p>{escape(section.explanation)}</p>"
    return f"<section>{heading}{_content(section.content, number)}</section>"


def _content(content: go.Figure | Table | Headlines | None, number: int) -> str:
    if content is None:
        return ""
    if isinstance(content, Table):
        rows = "".join(_row("td", row) for row in content.rows)
        return f"<table>{_row('th', content.headings)}{rows}</table>"
    if isinstance(content, Headlines):
        return content.html()
    html: str = content.to_html(
        full_html=False,
        include_plotlyjs=False,
        div_id=f"figure-{number}",
        config={"displayModeBar": False, "responsive": True},
    )
    return html


def _row(tag: str, cells: Sequence[str]) -> str:
    return f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>"
