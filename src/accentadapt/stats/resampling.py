"""Bootstrap draws, and intervals from them or from a jackknife."""

import numpy as np
from scipy.special import stdtrit

from accentadapt.arrays import Array, Floats, expand


class NestedBootstrap:
    """Draws groups with replacement, then rows with replacement within each stratum of each group drawn."""

    def __init__(self, group: Array, stratum: Array) -> None:
        group = np.unique(group, return_inverse=True)[1]
        cell = group * (stratum.max() + 1) + stratum
        self._order = np.argsort(cell, kind="stable")
        _, starts, sizes = np.unique(cell[self._order], return_index=True, return_counts=True)
        self._cell_start = np.repeat(starts, sizes)
        self._cell_size = np.repeat(sizes, sizes)
        self._size = np.bincount(group)
        self._start = np.cumsum(self._size) - self._size

    def draw(self, rng: np.random.Generator) -> Array:
        """(2, n): the rows drawn, and the number of the draw that each belongs to."""
        slots, draw = expand(self._start, self._size, rng.integers(len(self._size), size=len(self._size)))
        offsets = (rng.random(len(slots)) * self._cell_size[slots]).astype(np.intp)
        return np.stack([self._order[self._cell_start[slots] + offsets], draw])


def bootstrap_weights(size: int, rng: np.random.Generator) -> Array:
    """How often each of `size` units is drawn in one resample."""
    return np.bincount(rng.integers(size, size=size), minlength=size).astype(float)


def interval(draws: Array, level: float = 0.95) -> Array:
    """Percentile limits (2, ...) over the first axis, ignoring draws in which a value is undefined."""
    ordered = np.sort(draws, axis=0)
    last = np.maximum(np.isfinite(ordered).sum(axis=0) - 1, 0)
    ranks = np.stack([np.floor(last * (1 - level) / 2), np.ceil(last * (1 + level) / 2)]).astype(np.intp)
    return np.take_along_axis(ordered, ranks, axis=0)


def jackknife_limits(estimates: Floats, without_each_fold: Floats) -> Floats:
    """95% limits (2, measures), ignoring folds in which a value is undefined."""
    margins = np.full(len(estimates), np.nan)
    for place, column in enumerate(without_each_fold.T):
        folds = column[np.isfinite(column)]
        if len(folds) > 1:
            margins[place] = stdtrit(len(folds) - 1, 0.975) * np.sqrt(len(folds)) * folds.std(ddof=1)
    return np.stack([estimates - margins, estimates + margins])
