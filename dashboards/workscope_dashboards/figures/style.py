"""The look that every figure shares, and making any text safe to hand to Plotly."""

import html
import textwrap
from typing import Any

import plotly.graph_objects as go

# The two sides are Okabe and Ito's blue and vermilion, which stay apart under every kind of colour blindness.
SIDE_COLOURS = {"user": "#0072b2", "ai": "#d55e00"}
SCORE, NEUTRAL = "#17594f", "#9a978f"
FIRST, SECOND = "#5b3a86", "#b8960c"
INK, MUTED, GRID = "#20262b", "#626a70", "#f0ede7"
SCORE_SCALE = ["#f3f1e7", "#b7d6c6", "#5aa18f", SCORE]
FONT = '-apple-system, "Segoe UI", Roboto, "Liberation Sans", Arial, sans-serif'

# Plotly's own toolbar offers to send the chart to its cloud.
CONFIG = {"displayModeBar": False, "showSendToCloud": False, "plotlyServerURL": "", "responsive": True}


def plain(text: str) -> str:
    """Plotly reads some HTML in labels, and `%{...}` in templates."""
    return html.escape(text, quote=False).replace("%{", "%&#123;")


def shortened(text: str, width: int) -> str:
    return plain(text if len(text) <= width else text[: width - 1].rstrip(" ,") + "…")


def wrapped(text: str, width: int = 44, most_lines: int | None = None) -> str:
    return "<br>".join(map(plain, textwrap.wrap(text, width, max_lines=most_lines, placeholder="…")))


def tinted(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"


def axis(title: str = "", **options: Any) -> dict[str, Any]:
    return {
        "title": {"text": plain(title), "font": {"size": 12}, "standoff": 10},
        "gridcolor": GRID,
        "zerolinecolor": NEUTRAL,
        "zerolinewidth": 1,
        "automargin": True,
        "fixedrange": True,
        "tickangle": 0,
        "ticklabelstandoff": 4,
        **options,
    }


def figure(traces: list[Any], height: int, *, legend: bool = False, **layout: Any) -> go.Figure:
    base = {
        "template": {},
        "height": height,
        "font": {"family": FONT, "size": 12, "color": MUTED},
        "margin": {"l": 4, "r": 12, "t": 36 if legend else 8, "b": 8},
        "paper_bgcolor": "white",
        "plot_bgcolor": "white",
        "dragmode": False,
        "hovermode": "closest",
        "hoverlabel": {"bgcolor": "white", "bordercolor": NEUTRAL, "font": {"color": INK, "family": FONT}},
        "showlegend": legend,
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "traceorder": "normal"},
    }
    return go.Figure(traces, base | layout)
