"""Estimates with their intervals: over the points behind them, or one to a row."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from accentadapt.arrays import Floats
from accentadapt.report.drawing.figure import Axis, Panel, Trace, named_places, shared_range, titled
from accentadapt.report.drawing.traces import error_bars, marker, thinned


class Dots(NamedTuple):
    """One group at one place on the x axis."""

    group: str
    place: str
    values: Floats
    names: Sequence[str]
    mean: float
    low: float
    high: float


def dot_panel(dots: Sequence[Dots], x: str, y: Axis, title: str = "", most: int = 300) -> Panel:
    groups = list(dict.fromkeys(own.group for own in dots))
    places = sorted({own.place for own in dots})
    width = 0.8 / len(groups)
    rng = np.random.default_rng(0)
    traces: list[Trace] = []
    for own in dots:
        group = groups.index(own.group)
        drawn = thinned(len(own.values), most)
        centre = places.index(own.place) + (group + 0.5) * width - 0.4
        common = {"type": "scatter", "mode": "markers", "name": own.group}
        points = {"x": centre + rng.uniform(-0.3, 0.3, len(drawn)) * width, "y": own.values[drawn]}
        text = {"text": [own.names[i] for i in drawn], "hoverinfo": "text+y", "showlegend": False}
        traces.append({**common, **points, **text, "marker": marker(group, size=5, opacity=0.3)})
        bars = error_bars([own.mean], [own.low], [own.high]) | {"color": "#1d2329"}
        large = marker(group, size=12, opacity=1) | {"line": {"color": "#1d2329", "width": 1}}
        mean = {"x": [centre], "y": [own.mean], "error_y": bars, "marker": large, "hoverinfo": "name+y"}
        traces.append({**common, **mean})
    return Panel(traces, named_places(places, x), y, title=title)


def forest_panel(rows: pd.DataFrame, label: str, value: str, x: str, title: str = "") -> Panel:
    """One estimate a row, with its `low` and `high`, against a line at zero."""
    trace = in_rows(rows[value], None, 0) | {"error_x": error_bars(rows[value], rows["low"], rows["high"])}
    return Panel(
        [trace],
        titled(x, range=shared_range(0, rows[value], rows["low"], rows["high"])),
        named_places(rows[label], downward=True),
        None,
        title,
        [("x", 0)],
    )


def in_rows(values: pd.Series, name: str | None, group: int, rows: Sequence[float] | None = None) -> Trace:
    """A point in each row of an axis of `named_places`."""
    y = np.arange(len(values)) if rows is None else rows
    style = {"marker": marker(group, size=10, opacity=0.9), "hoverinfo": "x+name" if name else "x"}
    return {"type": "scatter", "mode": "markers", "name": name, "x": values, "y": y, **style}


def height_for(rows: int) -> int:
    """Of a panel with that many rows, whose names may each take two lines."""
    return 80 + 32 * rows
