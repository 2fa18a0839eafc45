"""Tokens and categories in cue space: densities for one cue, and for more, ellipses on each pair of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import chdtri

from accentadapt.arrays import Array, batch_mean
from accentadapt.cues.base import CueListener
from accentadapt.cues.tokens import Tokens
from accentadapt.listener import Listener
from accentadapt.report.drawing.figure import GREY, Axis, Figure, Panel, Scale, Trace, titled
from accentadapt.report.drawing.traces import NEUTRAL, colour, marker, thinned, thinning_note

_MOST_PAIRED_CUES = 5


class Cloud(NamedTuple):
    """A category's Gaussian."""

    category: str
    mean: Array
    covariance: Array


@dataclass(frozen=True, eq=False)
class View:
    """Tokens and Gaussians to draw together. With `shade`, tokens are coloured by it instead of by category."""

    title: str
    tokens: pd.DataFrame
    clouds: Sequence[Cloud] = ()
    shade: Array | None = None


@dataclass(frozen=True)
class CueSpace:
    cues: Sequence[str]
    units: Mapping[str, str]
    categories: Sequence[str]
    outlined: bool = False

    def label(self, cue: str) -> str:
        return f"{cue} ({self.units[cue]})" if cue in self.units else cue

    def clouds(self, tokens: pd.DataFrame) -> list[Cloud]:
        """The plain mean and covariance of each category that has enough tokens."""
        groups = tokens.dropna(subset=list(self.cues)).groupby("category")[list(self.cues)]
        return [
            Cloud(str(name), rows.mean().to_numpy(), rows.cov().to_numpy())
            for name, rows in groups
            if name and len(rows) > len(self.cues)
        ]

    def figure(self, name: str, caption: str, views: Sequence[View], scale: Scale | None = None) -> Figure:
        D = len(self.cues)
        shown = min(D, _MOST_PAIRED_CUES)
        dimensions = list(combinations(range(shown), min(D, 2)))
        most = 1500 if D < 3 else 600 if D == 3 else 300
        ranges = self.ranges(views)
        height = scale.title if scale else "density"
        panels = [self._panel(view, dims, ranges, most, height) for view in views for dims in dimensions]
        scenes = [self._panel(view, (0, 1, 2), ranges, most, height) for view in views] if D == 3 else []
        if any(view.clouds and (D > 1 or view.shade is None) for view in views):
            caption += " Curves are normal densities." if D == 1 else " Each ellipse holds 95% of a category."
        caption += " Each panel shows two of the cues." if D > 2 else ""
        caption += f" The first {shown} of {D} cues are drawn; the model uses all." if shown < D else ""
        caption += thinning_note(max(len(view.tokens) for view in views), most)
        columns = 2 if len(panels) == 4 else 3
        return Figure(name, caption, panels, columns, 270 if len(panels) > 2 else 340, scale, scenes=scenes)

    def in_order(self, dims: tuple[int, ...]) -> tuple[int, ...]:
        """A vowel chart has F2 across and F1 down."""
        return tuple(sorted(dims, key=lambda d: self.cues[d].lower(), reverse=True)) if self._is_chart(dims) else dims

    def axes(self, dims: tuple[int, ...], ranges: Array) -> list[Axis]:
        """Both of a vowel chart's run from high to low."""
        step = -1 if self._is_chart(dims) else 1
        return [titled(self.label(self.cues[d]), range=ranges[d, ::step]) for d in dims]

    def _is_chart(self, dims: tuple[int, ...]) -> bool:
        return sorted(self.cues[d].lower() for d in dims) == ["f1", "f2"]

    def ranges(self, views: Sequence[View]) -> Array:
        """Limits (D, 2) shared by all panels, so that they can be compared."""
        places = [view.tokens[list(self.cues)].dropna().to_numpy() for view in views]
        for cloud in (cloud for view in views for cloud in view.clouds):
            reach = 2.9 * np.sqrt(np.diag(cloud.covariance))
            places.append(np.stack([cloud.mean - reach, cloud.mean + reach]))
        low = np.concatenate(places).min(axis=0)
        high = np.concatenate(places).max(axis=0)
        return np.column_stack([low - (high - low) * 0.04, high + (high - low) * 0.04])

    def _panel(self, view: View, dims: tuple[int, ...], ranges: Array, most: int, height: str) -> Panel:
        dims = self.in_order(dims)
        drawn = thinned(len(view.tokens), most)
        tokens = view.tokens.iloc[drawn]
        cues = [self.cues[d] for d in dims]
        shade = None if view.shade is None else view.shade[drawn]
        traces = [self.outline(cloud, dims) for cloud in view.clouds if shade is None or len(dims) > 1]
        for category, rows in tokens.reset_index(drop=True).groupby("category"):
            j = self._index(str(category))
            text = token_names(rows)
            size = {1: 6, 2: 5, 3: 2.5}[len(dims)]
            style = marker(j, size)
            place = {axis: rows[cue] for axis, cue in zip("xyz", cues)}
            if shade is not None:
                style |= {"color": shade[rows.index], "coloraxis": "coloraxis", "size": size + 2, "opacity": 1}
                style["line"] = {"color": colour(j), "width": 2} if self.outlined else {"color": GREY, "width": 0.5}
                text = [f"{name}\n{value:.3f}" for name, value in zip(text, shade[rows.index])]
            if len(dims) == 1:
                place["y"] = np.zeros(len(rows)) if shade is None else shade[rows.index]
            kind = "scatter3d" if len(dims) == 3 else "scatter"
            name = str(category) or "unlabelled"
            traces.append(
                {
                    "type": kind,
                    "mode": "markers",
                    "name": name,
                    "marker": style,
                    "text": text,
                    "hoverinfo": "text",
                    **place,
                }
            )
        axes = self.axes(dims, ranges)
        if len(dims) == 1:
            axes.append(titled(height))
        return Panel(traces, axes[0], axes[1], axes[2] if len(dims) == 3 else None, view.title)

    def _index(self, category: str) -> int:
        return self.categories.index(category) if category in self.categories else NEUTRAL

    def outline(self, cloud: Cloud, dims: tuple[int, ...]) -> Trace:
        mean = cloud.mean[list(dims)]
        covariance = cloud.covariance[np.ix_(dims, dims)]
        tint = colour(self._index(cloud.category))
        common = {"name": cloud.category, "hoverinfo": "skip"}
        line = {"type": "scatter", "mode": "lines", "line": {"color": tint}, **common}
        if len(dims) == 1:
            z = np.linspace(-4, 4, 81)
            sd = max(np.sqrt(covariance.item()), 1e-12)
            return {**line, "x": mean + sd * z, "y": np.exp(-(z**2) / 2) / (sd * np.sqrt(2 * np.pi))}
        surface = mean[:, None] + ellipsoid(covariance)
        if len(dims) == 2:
            return {**line, "x": surface[0], "y": surface[1]}
        mesh = {"type": "mesh3d", "alphahull": 0, "opacity": 0.16, "color": tint, "showlegend": False}
        return {**mesh, **common, **dict(zip("xyz", surface))}


def beliefs(listener: Listener, test: pd.DataFrame, cues: Sequence[str]) -> list[Cloud]:
    """What one of our listeners expects of the test's first talker, in the cues as they are before normalization."""
    if not isinstance(listener, CueListener) or listener.cues != tuple(cues):
        return []
    means, covariances = listener.gaussians(Tokens.of(test[:1], listener.cues).voice(0))
    shift = listener.perception.normalized(np.zeros((1, len(listener.cues))))
    spread = batch_mean(listener.perception.spread(covariances), 3)
    return list(map(Cloud, listener.categories, batch_mean(means - shift, 2), spread))


def ellipsoid(covariance: Array) -> Array:
    """Points (D, n) around zero, on the surface that holds 95% of a Gaussian in two or three dimensions."""
    if len(covariance) == 2:
        angle = np.linspace(0, 2 * np.pi, 61)
        unit = np.stack([np.cos(angle), np.sin(angle)])
    else:
        height = np.linspace(-1, 1, 200)
        angle = np.arange(200) * np.pi * (3 - np.sqrt(5))
        unit = np.stack([np.sqrt(1 - height**2) * np.cos(angle), np.sqrt(1 - height**2) * np.sin(angle), height])
    variances, axes = np.linalg.eigh(covariance)
    return axes * np.sqrt(np.maximum(variances, 0) * chdtri(len(covariance), 0.05)) @ unit


def token_names(rows: pd.DataFrame) -> list[str]:
    parts = [rows[name] for name in ("item", "category", "talker") if name in rows]
    return [" · ".join(filter(None, names)) for names in zip(*parts)]
