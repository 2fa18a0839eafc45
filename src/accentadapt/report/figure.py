"""Figures as plain Plotly specifications, which are far quicker to build than Plotly's Python objects."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from html import escape
from math import ceil
from typing import Any

import numpy as np
import pandas as pd

from accentadapt.arrays import Array

Trace = dict[str, Any]

# Okabe & Ito's colour-blind safe set. Past eight, symbols and dashes tell groups apart.
_COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999"]
_SYMBOLS = ["circle", "diamond", "square", "cross", "x"]
_DASHES = ["solid", "dash", "dot"]
DIVERGING = [[0, "#D55E00"], [0.5, "#E9E9E9"], [1, "#0072B2"]]
SEQUENTIAL = "Cividis"
GREY = "#59636d"
MOST_POINTS = 1500


def colour(i: int) -> str:
    return _COLOURS[i % len(_COLOURS)]


def symbol(i: int) -> str:
    return _SYMBOLS[i % len(_SYMBOLS)]


def thinned(n: int, most: int = MOST_POINTS) -> Array:
    """The positions of the points to draw: all, or a fixed random sample."""
    return np.arange(n) if n <= most else np.sort(np.random.default_rng(0).choice(n, most, replace=False))


def thinning_note(n: int, most: int = MOST_POINTS) -> str:
    return f" At most {most:,} points of each set are drawn, at random; the statistics use all." if n > most else ""


def points(x: Any, y: Any, text: Any, name: str, group: int) -> Trace:
    """A scatter of one group, thinned if it is large."""
    drawn = thinned(len(x))
    x, y, text = (None if values is None else np.asarray(values)[drawn] for values in (x, y, text))
    marker = {"color": colour(group), "symbol": symbol(group), "size": 7, "opacity": 0.75}
    return {"type": "scatter", "mode": "markers", "x": x, "y": y, "text": text, "name": name, "marker": marker}


def histogram(values: Any, bins: int, name: str | None = None, group: int = 0) -> Trace:
    counts, edges = np.histogram(values[np.isfinite(values)], bins)
    return {
        "type": "bar",
        "x": (edges[1:] + edges[:-1]) / 2,
        "y": counts,
        "name": name,
        "marker": {"color": colour(group)},
    }


def band(x: Any, low: Any, high: Any, name: str, group: int) -> Trace:
    x = np.concatenate([x, x[::-1]])
    y = np.concatenate([high, low[::-1]])
    fill = {"fill": "toself", "fillcolor": colour(group), "opacity": 0.2, "line": {"width": 0}, "hoverinfo": "skip"}
    return {"type": "scatter", "mode": "lines", "x": x, "y": y, "name": name, "showlegend": False, **fill}


def curve(x: Any, y: Any, name: str, group: int, marked: bool = False) -> Trace:
    style = {
        "line": {"color": colour(group), "dash": _DASHES[group // len(_COLOURS) % 3]},
        "marker": {"symbol": symbol(group)},
    }
    return {"type": "scatter", "mode": "lines+markers" if marked else "lines", "x": x, "y": y, "name": name, **style}


def error_bars(estimate: Any, low: Any, high: Any) -> dict[str, Any]:
    above = np.subtract(high, estimate)
    below = np.subtract(estimate, low)
    return {"type": "data", "array": above, "arrayminus": below, "thickness": 2, "width": 4}


def rule(axis: str, at: float, panel: str = "") -> dict[str, Any]:
    """A dotted reference line across a panel, where `axis` has the value `at`."""
    other = "y" if axis == "x" else "x"
    return {
        "type": "line",
        f"{axis}ref": f"{axis}{panel}",
        f"{other}ref": f"{other}{panel} domain",
        **{f"{axis}0": at, f"{axis}1": at, f"{other}0": 0, f"{other}1": 1},
        "line": {"color": GREY, "width": 1, "dash": "dot"},
    }


def colour_scale(title: str, colours: object, lowest: float) -> dict[str, object]:
    """For points that are shaded by a value, up to 1."""
    bar = {"title": {"text": title, "side": "right"}, "thickness": 12, "lenmode": "pixels", "len": 240}
    return {"colorscale": colours, "cmin": lowest, "cmax": 1, "colorbar": bar}


def titled(text: str, **settings: Any) -> dict[str, Any]:
    """An axis."""
    return {"title": {"text": text, "standoff": 8, "font": {"size": 13}}, **settings}


@dataclass(frozen=True, eq=False)
class Panel:
    """One set of axes: `x` and `y`, and `z` for a rotatable 3D scene."""

    traces: Sequence[Trace]
    x: dict[str, Any]
    y: dict[str, Any]
    z: dict[str, Any] | None = None
    title: str = ""
    rules: Sequence[tuple[str, float]] = ()


@dataclass(frozen=True, eq=False)
class Figure:
    """Panels in a grid, with one legend."""

    caption: str
    panels: Sequence[Panel]
    columns: int = 3
    row_height: int = 380
    layout: dict[str, Any] = field(default_factory=dict)
    # For a slider: what it counts, and the panels at each of its steps.
    slider: tuple[str, Mapping[str, Sequence[Panel]]] | None = None

    @property
    def height(self) -> int:
        return self.row_height * ceil(len(self.panels) / self.columns) + (140 if self.slider else 60)

    def spec(self) -> dict[str, Any]:
        data: list[Trace] = []
        layout: dict[str, Any] = {
            "font": {"family": "system-ui, sans-serif", "size": 13, "color": "#1d2329"},
            "margin": {"l": 60, "r": 20, "t": 60, "b": 50},
            "legend": {
                "orientation": "h",
                "yref": "container",
                "y": 1,
                "yanchor": "top",
                "x": 0,
                "itemsizing": "constant",
            },
            "hovermode": "closest",
            "showlegend": True,
            "annotations": [],
            "shapes": [],
        }
        named = set()
        for i, panel in enumerate(self.panels):
            place = self._place(i, panel, layout)
            for trace in panel.traces:
                name = trace.get("name")
                shown = trace.get("showlegend", name is not None and name not in named)
                data.append({**trace, **place, "legendgroup": name, "showlegend": shown})
                named.add(name if shown else None)
        frames = []
        if self.slider:
            prefix, steps = self.slider
            jump = {"mode": "immediate", "frame": {"duration": 0, "redraw": True}, "transition": {"duration": 0}}
            stops = [{"label": name, "method": "animate", "args": [[name], jump]} for name in steps]
            layout["sliders"] = [{"steps": stops, "currentvalue": {"prefix": prefix}, "pad": {"t": 55}}]
            frames = [
                {"name": name, "data": [t for panel in step for t in panel.traces]} for name, step in steps.items()
            ]
        return _plain({"data": data, "layout": layout | self.layout, "frames": frames})

    def _place(self, i: int, panel: Panel, layout: dict[str, Any]) -> dict[str, str]:
        columns = min(self.columns, len(self.panels))
        rows = ceil(len(self.panels) / self.columns)
        gap_x, gap_y = (0.01, 30 / self.height) if panel.z else (0.085, 100 / self.height)
        width = (1 + gap_x) / columns
        height = (1 + gap_y) / rows
        left = i % columns * width
        top = 1 - i // columns * height
        x = [left, min(left + width - gap_x, 1)]
        y = [max(top - height + gap_y, 0), top]
        n = str(i + 1) if i else ""
        if panel.title:
            anchor = {"xref": "paper", "yref": "paper", "xanchor": "center", "yanchor": "bottom"}
            layout["annotations"].append({"text": panel.title, "x": sum(x) / 2, "y": top, "showarrow": False, **anchor})
        if panel.z:
            small = {"tickfont": {"size": 10}, "nticks": 5}
            axes = {
                f"{name}axis": {
                    **axis,
                    **small,
                    "title": {"text": axis["title"]["text"], "font": {"size": 11}},
                }
                for name, axis in zip("xyz", (panel.x, panel.y, panel.z))
            }
            camera = {"eye": {"x": 1.3, "y": 1.85, "z": 0.7}, "center": {"z": -0.12}}
            layout[f"scene{n}"] = {"domain": {"x": x, "y": y}, "aspectmode": "cube", "camera": camera, **axes}
            return {"scene": f"scene{n}"}
        style = {"gridcolor": "#edf0f2", "linecolor": "#aab2b9", "zeroline": False, "automargin": True}
        layout[f"xaxis{n}"] = {**style, **panel.x, "domain": x, "anchor": f"y{n}"}
        layout[f"yaxis{n}"] = {**style, **panel.y, "domain": y, "anchor": f"x{n}"}
        layout["shapes"] += [rule(axis, at, n) for axis, at in panel.rules]
        return {"xaxis": f"x{n}", "yaxis": f"y{n}"}


def _plain(value: Any) -> Any:
    """JSON values. Plotly reads tags in text, so all text is escaped here; a newline is our line break."""
    if isinstance(value, str):
        return escape(value, quote=False).replace("\n", "<br>")
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items() if item is not None}
    if isinstance(value, np.ndarray | np.generic | pd.Series | pd.Index):
        return _plain(value.tolist())
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float):
        return float(f"{value:.6g}") if np.isfinite(value) else None
    return value
