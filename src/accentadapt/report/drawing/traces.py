"""The marks that figures are made of: points, curves, bands, bars and shaded cells."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from accentadapt.arrays import Floats, Integers
from accentadapt.report.drawing.figure import Panel, Trace, named_places

# Okabe & Ito's colour-blind safe set. Past eight, symbols and dashes tell groups apart.
_COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999"]
_SYMBOLS = ["circle", "diamond", "square", "cross", "x"]
_DASHES = ["solid", "dash", "dot"]
# Groups whose colours stand for no condition or category.
BLACK = 6
NEUTRAL = 7
MOST_POINTS = 1500


def colour(group: int) -> str:
    return _COLOURS[group % len(_COLOURS)]


def symbol(group: int) -> str:
    return _SYMBOLS[group % len(_SYMBOLS)]


def marker(group: int, size: ArrayLike = 7, opacity: float = 0.75) -> dict[str, object]:
    return {"color": colour(group), "symbol": symbol(group), "size": size, "opacity": opacity}


def thinned(n: int, most: int = MOST_POINTS) -> Integers:
    """The positions of the points to draw: all, or a fixed random sample."""
    return np.arange(n) if n <= most else np.sort(np.random.default_rng(0).choice(n, most, replace=False))


def thinning_note(n: int, most: int = MOST_POINTS) -> str:
    return f" At most {most:,} points of each set are drawn, at random; the statistics use all." if n > most else ""


def points(x: ArrayLike, y: ArrayLike, text: ArrayLike | None, name: str, group: int) -> Trace:
    """A scatter of one group, thinned if it is large. The `text` is shown on hovering."""
    drawn = thinned(np.size(x))
    values = {key: np.asarray(own)[drawn] for key, own in {"x": x, "y": y, "text": text}.items() if own is not None}
    return {"type": "scatter", "mode": "markers", "name": name, "marker": marker(group), **values}


def histogram(values: ArrayLike, bins: int, name: str | None = None, group: int = 0) -> Trace:
    numbers = np.asarray(values, dtype=float)
    counts, edges = np.histogram(numbers[np.isfinite(numbers)], bins)
    centres = (edges[1:] + edges[:-1]) / 2
    return {"type": "bar", "x": centres, "y": counts, "name": name, "marker": {"color": colour(group)}}


def band(x: Floats, low: Floats, high: Floats, name: str, group: int) -> Trace:
    outline = {"x": np.concatenate([x, x[::-1]]), "y": np.concatenate([high, low[::-1]])}
    fill = {"fill": "toself", "fillcolor": colour(group), "opacity": 0.2, "line": {"width": 0}, "hoverinfo": "skip"}
    return {"type": "scatter", "mode": "lines", "name": name, "showlegend": False, **outline, **fill}


def curve(x: ArrayLike, y: ArrayLike, name: str, group: int, marked: bool = False) -> Trace:
    style = {
        "line": {"color": colour(group), "dash": _DASHES[group // len(_COLOURS) % 3]},
        "marker": {"symbol": symbol(group), "color": colour(group)},
    }
    return {"type": "scatter", "mode": "lines+markers" if marked else "lines", "x": x, "y": y, "name": name, **style}


def error_bars(estimate: ArrayLike, low: ArrayLike, high: ArrayLike) -> dict[str, object]:
    above = np.subtract(high, estimate)
    below = np.subtract(estimate, low)
    return {"type": "data", "array": above, "arrayminus": below, "thickness": 2, "width": 4}


def cell_panel(values: pd.DataFrame, texts: Sequence[str], title: str = "", printed: bool = False) -> Panel:
    """A heat map, with the frame's names on its axes. `texts` go row by row, and may be `printed` in the cells.

    The cells are bars, because Plotly's own heat maps are bitmaps even in a vector file.
    """
    row, column = np.indices(values.shape).reshape(2, -1)
    shade = values.to_numpy(dtype=float).ravel()
    kept = np.isfinite(shade)
    cells: Trace = {
        "type": "bar",
        "x": column[kept],
        "base": row[kept] - 0.48,
        "y": np.full(kept.sum(), 0.96),
        "width": 0.97,
        "marker": {"color": shade[kept], "coloraxis": "coloraxis"},
        "text": np.asarray(texts)[kept],
        "textposition": "inside" if printed else "none",
        "insidetextanchor": "middle",
        "hoverinfo": "text",
    }
    x = named_places(values.columns, str(values.columns.name or ""))
    y = named_places(values.index, str(values.index.name or ""), downward=True)
    return Panel([cells], x, y, title=title)
