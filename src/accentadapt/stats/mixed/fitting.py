"""Fitting matrices by any method, once or along a profile."""

from dataclasses import replace
from typing import Literal, TypeAlias

import numpy as np
from scipy.special import ndtri

from accentadapt.arrays import Floats
from accentadapt.errors import ConvergenceError, quoted
from accentadapt.stats.formula.matrices import Matrices
from accentadapt.stats.mixed.balanced import Balance, BalancedFit
from accentadapt.stats.mixed.linear import LinearFit, Response
from accentadapt.stats.mixed.logistic.binomial import Counts
from accentadapt.stats.mixed.logistic.laplace import LogisticFit, fit_logistic
from accentadapt.stats.mixed.logistic.lapses import fit_with_lapses
from accentadapt.stats.mixed.structure import Structure

Method: TypeAlias = Literal["REML", "ML", "logistic", "logistic with lapses"]
Fit: TypeAlias = LinearFit | BalancedFit | LogisticFit

# A limit that lies further out than this many Wald margins is as good as infinite.
_WIDEST = 64


def is_logistic(method: Method) -> bool:
    return method not in ("REML", "ML")


def fit_matrices(matrices: Matrices, method: Method, like: Fit | None = None) -> Fit:
    """`like` is a fit with the same predictors, whose structure and variances are the starting point."""
    # A fit with lapses has merged its rows, so its structure is not that of the matrices.
    like = like if like and (like.structure.n == len(matrices.y) or method == "logistic with lapses") else None
    start = like.theta if like else None
    if method == "logistic with lapses":
        return fit_with_lapses(matrices, start)
    structure = like.structure if like else Structure(matrices)
    if method == "logistic":
        return fit_logistic(structure, Counts.of(matrices.y, matrices.trials), matrices.offset, start)
    response = Response(structure, matrices.y - matrices.offset, matrices.weights, method == "REML")
    balance = None
    if method == "REML" and matrices.weights is None:
        balance = like.balance if isinstance(like, BalancedFit) else Balance.of(structure)
    fit = BalancedFit(balance, response) if balance else response.search(start)
    response.require_noise(fit.sigma)
    return fit


def profile_limits(matrices: Matrices, method: Method, best: Fit, level: float) -> Floats:
    """(coefficients, 2): the values that a likelihood-ratio test just rejects. `best` is the full model's ML fit."""
    from scipy.optimize import brentq

    z = ndtri((1 + level) / 2)
    estimates = best.estimates
    margins = z * np.sqrt(np.diag(best.covariance))

    def beyond(distance: float, column: int, side: int) -> float:
        """How far past the limit a value is that lies `distance` Wald margins to one `side`."""
        if distance == 0:
            return -z
        value = estimates[column] + side * distance * margins[column]
        held = replace(
            matrices,
            X=np.delete(matrices.X, column, axis=1),
            names=[name for place, name in enumerate(matrices.names) if place != column],
            offset=matrices.offset + value * matrices.X[:, column],
        )
        return np.sqrt(max(fit_matrices(held, method).deviance - best.deviance, 0)) - z

    limits = np.empty((len(estimates), 2))
    for column, name in enumerate(matrices.names):
        for place, side in enumerate((-1, 1)):
            far = 1.25
            while beyond(far, column, side) < 0:
                far *= 2
                if far > _WIDEST:
                    raise ConvergenceError(f"the likelihood sets no limit on {quoted(name)}.")
            distance = brentq(beyond, 0, far, args=(column, side), xtol=1e-5)
            limits[column, place] = estimates[column] + side * distance * margins[column]
    return limits
