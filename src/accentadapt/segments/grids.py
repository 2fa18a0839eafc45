"""Grids of log rates, and Gaussian steps between them in log space."""

from dataclasses import dataclass
from math import ceil, log, pi, sqrt
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from accentadapt.arrays import Array
from accentadapt.errors import InputError

MAX_POINTS = 100_000
# Within a tile of 25 SDs the kernel stays above e^-313, so terms below e^-360 of the largest cannot matter,
# and no product underflows.
_TILE_SDS = 25
_NEGLIGIBLE = -360.0
_TILE_POINTS = 1024
_IN_CACHE = 40_000
# Central differences of the eighth order, for the first and second derivative (Fornberg 1988).
_SLOPE = np.array([3, -32, 168, -672, 0, 672, -168, 32, -3]) / 840
_CURVATURE = np.array([-9, 128, -1008, 8064, -14350, 8064, -1008, 128, -9]) / 5040


@dataclass(frozen=True, eq=False)
class Grid:
    points: Array
    step: float

    @classmethod
    def spanning(cls, low: float, high: float, step: float) -> "Grid":
        size = ceil((high - low) / step) + 1
        if size > MAX_POINTS:
            raise InputError(
                f"these counts and variances need a grid of {size:,} points, over the limit of {MAX_POINTS:,}. "
                "Use variances nearer to 1, or 0 to switch a level off."
            )
        return cls(low + step * np.arange(size), step)

    def __len__(self) -> int:
        return len(self.points)

    def integral(self, log_f: Array) -> Array:
        """log ∫f over the last axis, by the trapezoid rule."""
        top = log_f.max(axis=-1, keepdims=True)
        return np.log(np.exp(np.maximum(log_f - top, -60)).sum(axis=-1) * self.step) + top[..., 0]

    def blurring_rate(self, log_f: Array) -> Array:
        """How fast log f would grow with the variance of a further blur: f″/2f, by the heat equation.

        It is wrong within four points of an end, where no posterior has any mass.
        """
        from scipy.ndimage import correlate1d

        slope = correlate1d(log_f, _SLOPE / self.step, mode="nearest")
        curvature = correlate1d(log_f, _CURVATURE / self.step**2, mode="nearest")
        return (curvature + slope**2) / 2

    def quantiles(self, log_density: Array, levels: Array) -> Array:
        """(rows, levels). Interpolating on the probit scale is exact for a Gaussian, however coarse the grid."""
        p = np.exp(np.maximum(log_density - self.integral(log_density)[:, None], -60)) * self.step
        below = np.cumsum(p, axis=1)[:, :-1] + np.diff(p, axis=1) / 24
        z = ndtri(np.clip(np.maximum.accumulate(below, axis=1), 1e-12, 1 - 1e-12))
        wanted = ndtri(levels)
        right = (z[:, :, None] < wanted).sum(axis=1)
        z0 = np.take_along_axis(z, right - 1, 1)
        z1 = np.take_along_axis(z, right, 1)
        return self.points[right] + self.step * ((wanted - z0) / (z1 - z0) - 0.5)


def blur(log_f: Array, source: Grid, target: Grid, variance: float) -> Array:
    """log ∫ N(y | x, variance) f(y) dy for each row of f, at each x of `target`.

    Between two tiles whose centres are c apart, the kernel is one that ignores c, times a factor in x alone and
    one in y alone. Those factors stay in log space, so the result is right even where it is e^-100000.
    """
    if variance == 0:
        return log_f
    blurred = np.empty((len(log_f), len(target)))
    for to in _tiles(target, variance):
        steps = [_Step.between(source, of, target.points[to], variance) for of in _tiles(source, variance)]
        rows = max(_IN_CACHE // max(len(source), len(steps[0].by_target)), 1)
        for start in range(0, len(log_f), rows):
            blurred[start : start + rows, to] = _summed(log_f[start : start + rows], steps)
    return blurred


class _Step(NamedTuple):
    """The Gaussian from one tile of the source to one of the target: a `kernel`, and the logs of its two factors."""

    tile: slice
    kernel: Array
    by_source: Array
    by_target: Array

    @classmethod
    def between(cls, source: Grid, tile: slice, x: Array, variance: float) -> "_Step":
        y = source.points[tile]
        dx = x - x.mean()
        dy = y - y.mean()
        c = y.mean() - x.mean()
        kernel = np.exp((dy[:, None] - dx) ** 2 / (-2 * variance))
        by_target = (c * dx - c * c / 2) / variance + log(source.step / sqrt(2 * pi * variance))
        return cls(tile, kernel, -c * dy / variance, by_target)


def _summed(log_f: Array, steps: list[_Step]) -> Array:
    """Each step gives a part and the log of its scale. They are added at the largest scale, which takes one log."""
    parts = []
    scales = []
    for step in steps:
        tilted = log_f[:, step.tile] + step.by_source
        top = tilted.max(axis=1, keepdims=True)
        tilted -= top
        np.exp(np.maximum(tilted, _NEGLIGIBLE, out=tilted), out=tilted)
        parts.append(tilted @ step.kernel)
        scales.append(top + step.by_target)
    total = parts[0]
    scale = scales[0]
    for part, own in zip(parts[1:], scales[1:]):
        smaller = np.exp(np.maximum(-np.abs(own - scale), _NEGLIGIBLE))
        total = np.where(own > scale, part + smaller * total, total + smaller * part)
        scale = np.maximum(scale, own)
    return np.log(total) + scale


def _tiles(grid: Grid, variance: float) -> list[slice]:
    count = ceil(len(grid) / min(_TILE_SDS * sqrt(variance) / grid.step, _TILE_POINTS))
    size = ceil(len(grid) / count)
    return [slice(start, start + size) for start in range(0, len(grid), size)]
