"""Is a relation linear? A penalised smooth says so by keeping one effective degree of freedom."""

from typing import Any, NamedTuple

import numpy as np

from accentadapt.arrays import Array
from accentadapt.errors import InputError

_MOST_KNOTS = 50


class Smooth(NamedTuple):
    """`edf` leaves out the intercept, as in mgcv, so a straight line has 1."""

    edf: float
    r: float
    x: Array
    fitted: Array


def linearity(x: Any, y: Any) -> Smooth:
    """Check whether y is linear in x, by fitting SciPy's cubic smoothing spline with the penalty chosen by REML.

    Parameters
    ----------
    x, y
        Equally many finite numbers. There must be at least 5 different values of x.

    Returns
    -------
    smooth
        Its `edf` is the curve's effective degrees of freedom, which are 1 for a straight line and more for a bent one.
        Its `r` is the correlation of x with y. The curve itself has the heights `fitted` at the points `x`.
    """
    from scipy.interpolate import make_smoothing_spline

    x = np.asarray(x, dtype=float)
    y = np.asarray(y, dtype=float)
    if x.shape != y.shape or not np.isfinite([x, y]).all() or not np.ptp(x) or not np.ptp(y):
        raise InputError("a smooth needs equally many x and y, all finite and not constant.")
    _, knot, n = np.unique(np.round((x - x.min()) / np.ptp(x) * _MOST_KNOTS), return_inverse=True, return_counts=True)
    if len(n) < 5:
        raise InputError(f"a smooth needs at least 5 different values of x, not {len(n)}.")
    knots = np.bincount(knot, x) / n
    means = np.bincount(knot, y) / n
    unit = (knots - knots[0]) / np.ptp(knots)
    root = np.sqrt(n)
    # The smoother is linear, so its eigenvectors at one penalty give the fit at all others (Demmler & Reinsch).
    hat = np.array([make_smoothing_spline(unit, column, n, lam=1e-4)(unit) for column in np.eye(len(n))]).T
    shrinkage, vectors = np.linalg.eigh(hat * root[:, None] / root)
    roughness = (1 / shrinkage[:-2] - 1) / 1e-4
    curved = vectors[:, :-2].T @ (root * means)
    penalties = np.logspace(-6, 6, 241)
    kept = 1 / (1 + penalties[:, None] * roughness)
    residual = np.sum((y - means[knot]) ** 2) + (1 - kept) @ curved**2
    best = np.argmin((len(y) - 2) * np.log(residual + 1e-12 * y.var()) - np.log(1 - kept).sum(axis=1))
    fitted = means - vectors[:, :-2] @ ((1 - kept[best]) * curved) / root
    return Smooth(float(1 + kept[best].sum()), float(np.corrcoef(x, y)[0, 1]), knots, fitted)
