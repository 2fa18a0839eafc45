"""Grids of log rates, and Gaussian steps between them in log space."""

from dataclasses import dataclass
from math import ceil, log, pi, sqrt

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
        x = target.points[to]
        total = None
        for of in _tiles(source, variance):
            y = source.points[of]
            dx = x - x.mean()
            dy = y - y.mean()
            c = y.mean() - x.mean()
            tilted = log_f[:, of] - c * dy / variance
            top = tilted.max(axis=1, keepdims=True)
            tilted -= top
            np.exp(np.maximum(tilted, _NEGLIGIBLE, out=tilted), out=tilted)
            part = np.log(tilted @ np.exp((dy[:, None] - dx) ** 2 / (-2 * variance)))
            part += top
            part += (c * dx - c * c / 2) / variance + log(source.step / sqrt(2 * pi * variance))
            total = part if total is None else _log_add(total, part)
        blurred[:, to] = total
    return blurred


def _log_add(a: Array, b: Array) -> Array:
    # Several times faster than np.logaddexp, which NumPy does not vectorise.
    top = np.maximum(a, b)
    return top + np.log(1 + np.exp(np.maximum(np.minimum(a, b) - top, -40)))


def _tiles(grid: Grid, variance: float) -> list[slice]:
    count = ceil(len(grid) / min(_TILE_SDS * sqrt(variance) / grid.step, _TILE_POINTS))
    size = ceil(len(grid) / count)
    return [slice(start, start + size) for start in range(0, len(grid), size)]
