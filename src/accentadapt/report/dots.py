"""Means with intervals over the points behind them, by condition."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from accentadapt.arrays import Array
from accentadapt.report.figure import Panel, Trace, colour, error_bars, symbol, thinned, titled


class Dots(NamedTuple):
    """One group at one place on the x axis."""

    group: str
    place: str
    values: Array
    names: Sequence[str]
    mean: float
    low: float
    high: float


def dot_panel(dots: Sequence[Dots], x: str, y: dict[str, Any], title: str = "", most: int = 300) -> Panel:
    groups = list(dict.fromkeys(d.group for d in dots))
    places = sorted({d.place for d in dots})
    width = 0.8 / len(groups)
    rng = np.random.default_rng(0)
    traces: list[Trace] = []
    for d in dots:
        g = groups.index(d.group)
        drawn = thinned(len(d.values), most)
        centre = places.index(d.place) + (g + 0.5) * width - 0.4
        common = {"type": "scatter", "mode": "markers", "name": d.group}
        marker = {"color": colour(g), "symbol": symbol(g)}
        points = {"x": centre + rng.uniform(-0.3, 0.3, len(drawn)) * width, "y": d.values[drawn]}
        text = {"text": [d.names[i] for i in drawn], "hoverinfo": "text+y", "showlegend": False}
        traces.append({**common, **points, **text, "marker": {**marker, "size": 5, "opacity": 0.3}})
        bars = error_bars([d.mean], [d.low], [d.high]) | {"color": "#1d2329"}
        large = {**marker, "size": 12, "line": {"color": "#1d2329", "width": 1}}
        traces.append({**common, "x": [centre], "y": [d.mean], "error_y": bars, "marker": large, "hoverinfo": "name+y"})
    ticks = {"tickvals": list(range(len(places))), "ticktext": places, "range": [-0.5, len(places) - 0.5]}
    return Panel(traces, titled(x, showgrid=False, **ticks), y, title=title)


def forest_panel(rows: pd.DataFrame, label: str, value: str, x: str, title: str = "", labelled: bool = True) -> Panel:
    """One estimate a row, with its `low` and `high`, against a line at zero."""
    trace = {"type": "scatter", "mode": "markers", "x": rows[value], "y": rows[label], "hoverinfo": "x+y"}
    trace |= {"error_x": error_bars(rows[value], rows["low"], rows["high"]), "marker": {"color": colour(0), "size": 9}}
    y = titled("", type="category", range=[len(rows) - 0.4, -0.6], showticklabels=labelled)
    return Panel([trace], titled(x), y, title=title, rules=[("x", 0)])
