"""Figures: panels of Plotly traces, with one key. The page lays them out to suit its width."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from html import escape
from typing import NamedTuple

import numpy as np
import pandas as pd
from pydantic import JsonValue

# Plotly's own descriptions, as plain dicts, which are far quicker to build than its Python objects.
Trace = dict[str, object]
Axis = dict[str, object]

# Colour scales, from low to high in equal steps.
DIVERGING = ("#D55E00", "#E9E9E9", "#0072B2")
SEQUENTIAL = ("#00224E", "#35456C", "#666970", "#948E77", "#C8B866", "#FEE838")
GREY = "#59636d"


class Scale(NamedTuple):
    """What the colours of shaded points or cells stand for."""

    title: str
    colours: Sequence[str]
    low: float
    high: float = 1.0


@dataclass(frozen=True, eq=False)
class Panel:
    """One set of axes: `x` and `y`, and `z` for a 3D scene. `rules` are dotted lines where an axis has some value."""

    traces: Sequence[Trace]
    x: Axis
    y: Axis
    z: Axis | None = None
    title: str = ""
    rules: Sequence[tuple[str, float]] = ()


class Slider(NamedTuple):
    """The panels at each of its steps, by the step's name."""

    label: str
    steps: Mapping[str, Sequence[Panel]]


@dataclass(frozen=True, eq=False)
class Figure:
    """Panels that belong together, over one caption.

    Attributes
    ----------
    name
        What it shows, in a few words, which also name its file.
    columns
        The most panels in a row. A narrow page has fewer.
    scenes
        The same in 3D, for a reader who asks for it.
    layout
        Any more of Plotly's settings, for every panel.
    """

    name: str
    caption: str
    panels: Sequence[Panel]
    columns: int = 3
    row_height: int = 340
    scale: Scale | None = None
    slider: Slider | None = None
    scenes: Sequence[Panel] = ()
    layout: Mapping[str, object] = field(default_factory=dict)

    def spec(self) -> JsonValue:
        steps = self.slider.steps if self.slider else {"": self.panels}
        return _plain(
            {
                "columns": self.columns,
                "height": self.row_height,
                "layout": dict(self.layout),
                "scale": self.scale._asdict() if self.scale else None,
                "steps": [{"name": name, "panels": list(map(vars, panels))} for name, panels in steps.items()],
                "scenes": list(map(vars, self.scenes)),
            }
        )


def titled(text: str, **settings: object) -> Axis:
    return {"title": text, **settings}


def named_places(names: Sequence[str] | pd.Series | pd.Index, title: str = "", downward: bool = False) -> Axis:
    """An axis with a name at 0, 1, 2 and so on."""
    ends = [-0.55, len(names) - 0.45]
    ticks = {"tickvals": list(range(len(names))), "ticktext": list(names)}
    return titled(title, range=ends[::-1] if downward else ends, showgrid=False, **ticks)


def logarithmic(title: str, low: float, high: float, most_ticks: int = 4) -> Axis:
    """An axis over that range, with round numbers for ticks. Plotly's own run into one another."""
    decades = 10.0 ** np.arange(np.floor(np.log10(low)), np.log10(high) + 1)
    for steps in ([1, 1.2, 1.5, 2, 3, 4, 5, 7], [1, 1.5, 2, 3, 5, 7], [1, 2, 5], [1, 3], [1]):
        ticks = np.outer(decades, steps).ravel()
        ticks = ticks[(ticks >= low) & (ticks <= high)]
        if len(ticks) <= most_ticks:
            break
    ticks = ticks[:: -(-len(ticks) // most_ticks)] if len(ticks) > 1 else np.array([low, high])
    return titled(title, type="log", range=np.log10([low, high]), tickvals=ticks, tickformat=",.3~r")


def shared_range(*values: pd.Series | np.ndarray | float) -> list[float] | None:
    """Limits that hold all of these, so that several panels can be compared."""
    every = np.concatenate([np.ravel(np.asarray(own, dtype=float)) for own in values])
    every = every[np.isfinite(every)]
    if not len(every) or np.ptp(every) == 0:
        return None
    margin = 0.06 * np.ptp(every)
    return [every.min() - margin, every.max() + margin]


def _plain(value: object) -> JsonValue:
    """Plotly reads tags in text, so all text is escaped here. A newline is our line break."""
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
    assert value is None or isinstance(value, int)
    return value
