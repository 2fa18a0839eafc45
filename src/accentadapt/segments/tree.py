"""The hierarchical model of error rates (Hosier & Bicknell), its parameters, and the grids that resolve it.

For each error type: μ ~ N(prior_mean, overall_variance); accent ~ N(μ, accent_variance);
talker ~ N(accent, talker_variance); count ~ Poisson(amount · exp(talker)).
"""

from dataclasses import dataclass
from math import isfinite, sqrt
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln, wrightomega

from accentadapt.arrays import Array
from accentadapt.errors import InputError
from accentadapt.segments.counts import summing
from accentadapt.segments.grids import Grid, blur

SMALLEST_VARIANCE = 0.001
LARGEST_VARIANCE = 100.0
# The trapezoid rule is off by about 1e-12 at a step of 0.85 SD for a Gaussian, and at 1/3 for exp(−e^t).
_PER_SD = 0.85
_WALL = 9.0
_REACH = 7.0


@dataclass(frozen=True)
class Parameters:
    prior_mean: float
    overall_variance: float
    accent_variance: float
    talker_variance: float

    def __post_init__(self) -> None:
        if not isfinite(self.prior_mean) or abs(self.prior_mean) > 50:
            raise InputError(f"prior_mean is a log rate, from −50 to 50, not {self.prior_mean}.")
        for name in ("overall_variance", "accent_variance", "talker_variance"):
            value = getattr(self, name)
            may_be_zero = name != "overall_variance"
            if not (SMALLEST_VARIANCE <= value <= LARGEST_VARIANCE or (may_be_zero and value == 0)):
                zero = "0, or " if may_be_zero else ""
                raise InputError(f"{name} must be {zero}from {SMALLEST_VARIANCE} to {LARGEST_VARIANCE:g}, not {value}.")


class Tree(NamedTuple):
    """Talkers' `counts` and `amounts` (talkers, types), and each talker's accent, numbered from 0."""

    counts: Array
    amounts: Array
    accent: Array

    def types(self, chosen: Array) -> "Tree":
        return Tree(self.counts[:, chosen], self.amounts[:, chosen], self.accent)

    def merged(self, parameters: Parameters) -> tuple["Tree", Array]:
        """The tree with nodes joined where a variance of 0 makes them one, and each talker's new position."""
        accent = self.accent if parameters.accent_variance else np.zeros_like(self.accent)
        if parameters.talker_variance:
            return self._replace(accent=accent), np.arange(len(accent))
        total = summing(accent, accent.max() + 1)
        return Tree(total @ self.counts, total @ self.amounts, np.arange(accent.max() + 1)), accent


def log_constant(counts: Array, amounts: Array) -> Array:
    """The part of the Poisson log probability that does not depend on the rate."""
    return counts * np.log(np.where(counts > 0, amounts, 1)) - gammaln(counts + 1)


def log_poisson(counts: Array, amounts: Array, grid: Grid) -> Array:
    """log Poisson(count | amount · e^t) for each count and each t."""
    return (
        counts[:, None] * grid.points - amounts[:, None] * np.exp(grid.points) + log_constant(counts, amounts)[:, None]
    )


class Grids(NamedTuple):
    overall: Grid
    accent: Grid
    talker: Grid

    @classmethod
    def resolving(cls, tree: Tree, parameters: Parameters, counts: Array, amounts: Array) -> "Grids":
        """Grids for the tree together with any one row of further `counts` and `amounts`.

        Every density here is log-concave. So its mode lies among the prior mean and the talkers' own estimates,
        it is no wider than its prior, and its curvature has the bounds used below.
        """
        m = parameters.prior_mean
        v0, v1, v2 = list(vars(parameters).values())[1:]
        more = counts.max(initial=0)
        longer = amounts.max(initial=0)
        rates = [(d / np.where(d > 0, a, 1)).max(initial=0) for d, a in ((counts, amounts), tree[:2])]
        top = max(m, np.log(max(*rates, 1e-300)))
        speech = max((tree.amounts.sum(axis=0) + longer).max(), 1e-6)
        bottom = min(m, -np.log(speech))
        pull = max(top + np.log(speech), 1)

        def curvature(children: int, below: float, errors: float, above: float) -> float:
            """1/step² at a node: from its children, or at most from their errors and the pull of its parent."""
            by_errors = (errors + pull / above) / _PER_SD**2 + _WALL
            return min(children / below / _PER_SD**2 if below else np.inf, by_errors) + 1 / above / _PER_SD**2

        per_accent = summing(tree.accent, tree.accent.max() + 1) @ tree.counts
        upper = [v0, v1 or v0, v2 or v1 or v0]
        d = (tree.counts.max(axis=0) + more).max()
        amount = max((tree.amounts.max(axis=0) + longer).max(), 1e-6)
        sharpness = [
            curvature(len(per_accent), v1, (per_accent.sum(axis=0) + more).max(), upper[0]),
            curvature(np.bincount(tree.accent).max(), v2, (per_accent.max(axis=0) + more).max(), upper[1]),
            float(_talker_sharpness(d, amount, top, upper[2])),
        ]
        spreads = np.sqrt(np.cumsum([v0, v1, v2]))
        # Talkers without errors can push the levels above them down by a few of their own SDs.
        lows = bottom - _REACH * spreads - 3 * (np.sqrt([v1, v2, 0]) + np.sqrt([v2, 0, 0]))
        overall, accent, talker = (
            Grid.spanning(lows[: level + 1].min(), top + _REACH * spreads[level], 1 / sqrt(sharpness[level]))
            for level in range(3)
        )
        accent = accent if v2 else talker
        return cls(overall if v1 else accent, accent, talker)

    def from_talkers(self, counts: Array, amounts: Array, variance: float) -> Array:
        """log p(count | the accent's rate), on the accent's grid, for each of the counts with its amount.

        The talkers' grid is fine enough for the largest count. The many small ones need only some of its points.
        """
        if not variance:
            return log_poisson(counts, amounts, self.talker)
        sharpness = _talker_sharpness(counts, np.maximum(amounts, 1e-6), self.accent.points[-1], variance)
        strides = 2 ** np.maximum(-np.log2(sharpness * self.talker.step**2) / 2, 0).astype(int)
        messages = np.empty((len(counts), len(self.accent)))
        for stride in np.unique(strides):
            own = strides == stride
            grid = Grid(self.talker.points[::stride], self.talker.step * stride)
            messages[own] = blur(log_poisson(counts[own], amounts[own], grid), grid, self.accent, variance)
        return messages


def _talker_sharpness(counts: Array | float, amounts: Array | float, top: float, variance: float) -> Array:
    """1/step² for a talker's log rate, if the accent's is no higher than `top`."""
    expected = wrightomega(np.log(variance * amounts) + top + variance * counts).real / variance
    return (expected + 1 / variance) / _PER_SD**2 + _WALL
