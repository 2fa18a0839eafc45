"""Tests that take their standard errors from how much independent clusters disagree, and assume little else."""

from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import orth
from scipy.special import stdtr

from accentadapt.arrays import Floats, Integers, group_sums

# Variation below this share of a variable's size is rounding error.
_ROUNDING = 1e-9
_SHUFFLES = 20_000


class TTest(NamedTuple):
    """All NaN where nothing could be tested."""

    estimate: float = np.nan
    se: float = np.nan
    df: float = np.nan
    statistic: float = np.nan
    p: float = np.nan

    @classmethod
    def of(cls, estimate: float, se: float, df: float) -> Self:
        if not se > 0:
            return cls(estimate)
        statistic = estimate / se
        return cls(estimate, se, df, statistic, float(2 * stdtr(df, -abs(statistic))))


def clustered_slope(y: Floats, x: Floats, controls: Floats, cluster: Integers) -> TTest:
    """The least-squares slope of `y` on `x`, beside the columns of `controls`, which include any intercept.

    The standard error and df are Bell and McCaffrey's (2002). The plain sandwich rejects too often when there are few
    clusters, or when a few of them hold most of the variation in `x`, as they do when most predictions are near 0 or 1.
    """
    others = orth(controls)
    own = x - others @ (others.T @ x)
    size = np.linalg.norm(own)
    if size <= _ROUNDING * max(float(np.linalg.norm(x)), 1):
        return TTest()
    basis = np.column_stack([own / size, others])
    coordinates = basis.T @ y
    slope = coordinates[0] / size
    residuals = y - basis @ coordinates

    # A cluster pulls the line toward itself, so its residuals are too small. They are stretched to undo that.
    leverage, directions = np.linalg.eigh(_sums(cluster, basis[:, :, None] * basis[:, None, :]))
    left_over = 1 - leverage
    fitted_exactly = left_over < _ROUNDING
    if (np.abs(directions[:, 0])[fitted_exactly] > np.sqrt(_ROUNDING)).any():
        # The slope rests on a cluster that no other can check.
        return TTest(slope)
    stretch = np.where(fitted_exactly, np.inf, left_over) ** -0.5
    for_slope = np.einsum("gij,gj->gi", directions, stretch * directions[:, 0])
    weights = np.sum(basis * for_slope[cluster], axis=1)

    variance = np.sum(_sums(cluster, weights * residuals) ** 2)
    return TTest.of(slope, np.sqrt(variance) / size, _sandwich_df(weights, basis, cluster))


def shuffled_p(y: Floats, x: Floats) -> float:
    """How often shuffled rows of `x` go with those of `y` as well as the real ones. Both are (units, columns)."""
    rng = np.random.default_rng(0)
    products = (y - y.mean(axis=0)) @ (x - x.mean(axis=0)).T
    orders = rng.permuted(np.tile(np.arange(len(x)), (_SHUFFLES, 1)), axis=1)
    shuffled = products[np.arange(len(x)), orders].sum(axis=1)
    as_large = np.sum(np.abs(shuffled) >= abs(products.trace()) * (1 - _ROUNDING))
    return float((as_large + 1) / (_SHUFFLES + 1))


def _sandwich_df(weights: Floats, basis: Floats, cluster: Integers) -> float:
    """Satterthwaite's df for the sum of the clusters' squared scores, were the errors independent."""
    whole = _sums(cluster, weights**2)
    fitted = _sums(cluster, weights[:, None] * basis)
    lost = np.sum(fitted**2, axis=1)
    # The scores' covariance is diag(whole) − fitted fittedᵀ, which is too large to write out.
    trace = np.sum(whole - lost)
    trace_of_square = np.sum(whole**2) - 2 * whole @ lost + np.sum((fitted.T @ fitted) ** 2)
    return float(trace**2 / trace_of_square)


def contrast_of_means(y: Floats, weights: Floats, cell: Integers, cluster: Integers, group: Integers) -> TTest:
    """The sum over cells of their weight times their mean of `y`. With one cell in each of two groups, Welch's test.

    Each argument has a value for each row. A cell has one row from each of two or more clusters, and cells and clusters
    both lie within a `group`. The groups' variances may differ.
    """
    n = np.bincount(cell)[cell]
    residuals = y - _sums(cell, y)[cell] / n
    scores = _sums(cluster, weights * residuals / np.sqrt(n * (n - 1)))
    group_of_cluster = np.zeros(len(scores), dtype=int)
    group_of_cluster[cluster] = group
    variances = _sums(group_of_cluster, scores**2)
    if not variances.sum() > 0:
        return TTest()

    # A group loses a df for each set of its clusters that share their cells.
    dfs = np.bincount(group_of_cluster) * _sums(group, 1 - 1 / n) / np.bincount(group)
    df = variances.sum() ** 2 / np.sum(variances**2 / dfs)
    return TTest.of(float(np.sum(weights * y / n)), np.sqrt(variances.sum()), df)


def crossed_sum(values: Floats, first: Integers, second: Integers) -> TTest:
    """Test the sum of `values`, which are clustered by two crossed factors (Cameron, Gelbach & Miller 2011)."""
    levels = min(first.max(), second.max()) + 1
    if levels < 2:
        return TTest(values.sum())
    centred = values - values.mean()
    both = np.unique(first * (second.max() + 1) + second, return_inverse=True)[1]
    by_first, by_second, by_both = (_variance_of_total(_sums(own, centred)) for own in (first, second, both))
    # By chance the subtraction can leave less than one factor gives alone.
    variance = max(by_first + by_second - by_both, by_first, by_second)
    return TTest.of(values.sum(), np.sqrt(variance), levels - 1)


def _variance_of_total(parts: Floats) -> float:
    return len(parts) * float(np.var(parts, ddof=1))


def _sums(owner: Integers, values: Floats) -> Floats:
    return group_sums(owner, values, owner.max() + 1)
