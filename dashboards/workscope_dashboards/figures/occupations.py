"""Figures of all the occupations at once."""

import math

import plotly.graph_objects as go
import polars as pl

from workscope_dashboards import wording
from workscope_dashboards.figures import style
from workscope_dashboards.figures.style import NEUTRAL, SCORE, SIDE_COLOURS, axis, figure, tinted, wrapped

WAGE_TICKS = (25_000, 50_000, 100_000, 200_000, 400_000)
MARGIN = {"l": 4, "r": 4, "t": 16, "b": 16}
LEANINGS = {
    "unclear": ("No clear leaning", NEUTRAL, "circle-open"),
    "assistance": ("Assistance", SIDE_COLOURS["user"], "circle"),
    "delegation": ("Delegation", SIDE_COLOURS["ai"], "diamond"),
}


def treemap(occupations: pl.DataFrame) -> go.Figure:
    """Area is employment and colour is score, within major groups."""
    leaves = occupations.filter(pl.col("employment") > 0).select(
        "title", "employment", "score", "major_title", id="soc_code", parent="major_code"
    )
    workers = pl.col("employment").sum()
    mean = {"employment": workers, "score": (pl.col("score") * pl.col("employment")).sum() / workers}
    groups = leaves.group_by(id="parent", maintain_order=True).agg(
        title=pl.col("major_title").first().str.strip_suffix(" Occupations"),
        **mean,
        parent=pl.lit("all"),
    )
    root = leaves.select(**mean, id=pl.lit("all"), title=pl.lit("All occupations"), parent=pl.lit(""))
    nodes = pl.concat([root, groups, leaves], how="diagonal")
    trace = go.Treemap(
        ids=nodes["id"].to_list(),
        parents=nodes["parent"].to_list(),
        values=nodes["employment"].to_list(),
        labels=[
            wrapped(title, *((24, 1) if parent in ("", "all") else (16, 4)))
            for title, parent in nodes.select("title", "parent").rows()
        ],
        branchvalues="total",
        hovertext=[_hover(row) for row in nodes.iter_rows(named=True)],
        hoverinfo="text",
        tiling={"pad": 1},
        marker={
            "colors": nodes["score"].to_list(),
            "colorscale": style.SCORE_SCALE,
            "cmin": 0,
            "cmax": nodes["score"].max(),
            "line": {"color": "white", "width": 0.6},
            "pad": {"t": 20, "l": 2, "r": 2, "b": 2},
            "colorbar": {"orientation": "h", "thickness": 8, "len": 240, "lenmode": "pixels", "outlinewidth": 0}
            | {"title": "Score", "x": 0, "xanchor": "left", "xpad": 0, "y": 0, "yanchor": "top", "nticks": 5},
        },
    )
    return figure([trace], 620, uniformtext={"minsize": 10, "mode": "hide"})


def leanings(frame: pl.DataFrame) -> go.Figure:
    traces = []
    for leaning, (name, colour, symbol) in LEANINGS.items():
        rows = frame.filter(leaning=leaning)
        hovers = [
            f"{wrapped(title)}<br>Percentile {user:.0f} for user goals, {ai:.0f} for AI actions"
            for title, user, ai in rows.select("title", "percentile_user", "percentile_ai").rows()
        ]
        traces.append(
            go.Scatter(
                x=rows["percentile_user"].to_list(),
                y=rows["percentile_ai"].to_list(),
                mode="markers",
                name=name,
                marker={"color": colour, "size": 6, "opacity": 0.65, "symbol": symbol},
                hovertext=hovers,
                hoverinfo="text",
            )
        )
    diagonal = {"type": "line", "x0": 0, "y0": 0, "x1": 100, "y1": 100, "line": {"color": NEUTRAL, "width": 1}}
    return figure(
        traces,
        460,
        legend=True,
        shapes=[diagonal],
        xaxis=axis("Percentile for user goals", range=[-2, 102], zeroline=False),
        yaxis=axis("Percentile for AI actions", range=[-2, 102], zeroline=False),
    )


def wages(occupations: pl.DataFrame, intercept: float, slope: float) -> go.Figure:
    """Score against mean wage, with the fitted line on the wage's logarithm."""
    rows = occupations.drop_nulls(["mean_wage", "employment"]).sort("employment", descending=True)
    paid, employed = rows["mean_wage"].to_list(), rows["employment"].to_list()
    bubbles = go.Scatter(
        x=paid,
        y=rows["score"].to_list(),
        mode="markers",
        marker={
            "size": [3 + 27 * math.sqrt(workers / employed[0]) for workers in employed],
            "color": tinted(SCORE, 0.3),
            "opacity": 1,
            "line": {"color": "white", "width": 0.5},
        },
        hovertext=[f"{_hover(row)}<br>Mean wage {wording.dollars(row['mean_wage'])}" for row in rows.to_dicts()],
        hoverinfo="text",
    )
    ends = [min(paid), max(paid)]
    fit = go.Scatter(
        x=ends,
        y=[intercept + slope * math.log(wage) for wage in ends],
        mode="lines",
        line={"color": style.INK, "width": 2},
        hoverinfo="skip",
    )
    names = [f"${wage // 1000}k" for wage in WAGE_TICKS]
    x = axis("Mean annual wage (logarithmic scale)", type="log", tickvals=WAGE_TICKS, ticktext=names)
    best = rows.sort("score", descending=True).row(0, named=True)
    label = {"x": math.log10(best["mean_wage"]), "y": best["score"], "text": wrapped(best["title"], 30)}
    label |= {"showarrow": False, "yanchor": "bottom", "yshift": 5, "font": {"color": style.INK}}
    return figure([bubbles, fit], 460, xaxis=x, yaxis=axis("Score"), annotations=[label])


def flows(links: pl.DataFrame) -> go.Figure:
    """From rows of `name` (an activity), `title` (an occupation) and `contribution`."""
    sources, targets = (links[key].unique(maintain_order=True).to_list() for key in ("name", "title"))
    trace = go.Sankey(
        arrangement="fixed",
        valueformat=".3f",
        textfont={"color": style.INK, "size": 11.5, "shadow": "none"},
        node={
            "label": [wrapped(name, 26, 2) for name in sources + targets],
            "color": [NEUTRAL] * len(sources) + [SCORE] * len(targets),
            "pad": 29,
            "thickness": 10,
            "line": {"width": 0},
            "hovertemplate": "%{label}<extra></extra>",
        },
        link={
            "source": [sources.index(name) for name in links["name"]],
            "target": [len(sources) + targets.index(title) for title in links["title"]],
            "value": links["contribution"].to_list(),
            "color": tinted(SCORE, 0.13),
            "hovertemplate": "%{source.label} adds %{value}<br>to %{target.label}<extra></extra>",
        },
    )
    return figure([trace], 60 + 44 * max(len(sources), len(targets)), margin=MARGIN)


def _hover(row: dict[str, object]) -> str:
    return f"<b>{wrapped(str(row['title']))}</b><br>Score {row['score']:.3f}<br>{row['employment']:,} workers"
