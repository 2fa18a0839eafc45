"""Limits for a ratio of two estimates."""

import numpy as np
from scipy.special import stdtrit

from accentadapt.arrays import Floats


def ratio_limits(estimates: Floats, covariance: Floats, df: float) -> tuple[float, float]:
    """Fieller's (1954) 95% limits for the first estimate over the second. They are infinite if that may be zero."""
    # A ratio r is plausible where (first − r · second)² is within t² times its variance, which is a quadratic in r.
    (constant, linear), (_, square) = np.outer(estimates, estimates) - stdtrit(df, 0.975) ** 2 * covariance
    if not square > 0:
        return -np.inf, np.inf
    margin = np.sqrt(max(linear**2 - square * constant, 0))
    return (linear - margin) / square, (linear + margin) / square
