"""A model with lapses and one grouping factor, by adaptive Gauss-Hermite quadrature (Pinheiro & Bates 1995).

Lapses give each participant's effects heavy tails, which Laplace's approximation misses. It can double a lapse rate.
"""

from functools import cache, cached_property
from itertools import product
from math import prod
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse
from scipy.special import logsumexp

from accentadapt.arrays import Floats
from accentadapt.stats.mixed.logistic.binomial import Lapsing, lapse_rate, lapse_rate_slopes
from accentadapt.stats.mixed.logistic.laplace import LogisticFit
from accentadapt.stats.mixed.newton import minimize
from accentadapt.stats.mixed.structure import Structure

# Points along each axis of a level's effects, by their number. The axis that the responses tell most about comes last.
_POINTS = {1: (21,), 2: (7, 11), 3: (3, 5, 9), 4: (2, 3, 4, 7)}
_MOST_NUMBERS = 3_000_000
_ROUNDS = 20
_TOLERANCE = 2e-3


def suits_quadrature(structure: Structure) -> bool:
    k = structure.factors[0].k
    return len(structure.factors) == 1 and k in _POINTS and structure.n * prod(_POINTS[k]) <= _MOST_NUMBERS


class QuadratureFit(LogisticFit):
    """Its mode is found as in Laplace's approximation, and the likelihood is then summed over points around it."""

    @classmethod
    def refining(cls, laplace: LogisticFit) -> Self | None:
        """None if it does not settle. Each step keeps its points, so that its derivatives are exact."""
        fit = cls(laplace.data, laplace.theta, laplace.fixed, laplace.effects)
        for _ in range(_ROUNDS):
            summed = fit._summed()
            stepped, is_settled = minimize(summed, lambda summed: summed.slopes, _TOLERANCE, 1)
            if is_settled:
                fit.deviance = summed.deviance
                fit.slopes = summed.slopes
                return fit
            fit = cls(fit.data, fit.structure.positive(stepped.theta), stepped.fixed, fit.effects)
        return None

    def _summed(self) -> "_Summed":
        (root,) = self.structure.roots(self.theta)
        standard, log_weights = _grid(len(root))
        # In terms of u, where the effects are root @ u and u is standard normal.
        mode = self.mode_scores.reshape(-1, len(root)) @ root
        precisions, axes = np.linalg.eigh(root @ self.information_blocks @ root + np.eye(len(root)))
        placing = np.concatenate([axes / np.sqrt(precisions)[:, None], mode[:, :, None]], axis=2)
        u = placing @ standard
        log_volume = -np.log(precisions).sum(axis=1, keepdims=True) / 2
        points = _Points(standard, placing, u, log_weights + log_volume - (u**2).sum(axis=1) / 2)
        return _Summed(self, points, self.theta, self.fixed)


@cache
def _grid(k: int) -> tuple[Floats, Floats]:
    """Points (k, points) for a standard normal over a row of 1s, and their log weights with its kernel divided out."""
    rules = [np.polynomial.hermite_e.hermegauss(count) for count in _POINTS[k]]
    points = np.array(list(product(*(along for along, _ in rules)))).T
    weights = np.prod(list(product(*(own for _, own in rules))), axis=1)
    return np.vstack([points, np.ones(len(weights))]), np.log(weights / weights.sum()) + (points**2).sum(axis=0) / 2


class _Points(NamedTuple):
    """Each level's points `u` (levels, effects, points) are its `placing` of the `standard` ones."""

    standard: Floats
    placing: Floats
    u: Floats
    log_weights: Floats


class _Summed:
    """The deviance on fixed points, as a function of the parameters."""

    def __init__(self, around: LogisticFit, points: _Points, theta: Floats, fixed: Floats) -> None:
        self._around = around
        self._points = points
        self.theta = theta
        self.fixed = fixed
        structure = around.structure
        counts = around.data.counts
        (root,) = structure.roots(theta)
        eta = structure.Z @ (root @ points.u).reshape(structure.q, -1)
        eta += (structure.X @ fixed[:-1] + around.data.offset)[:, None]
        self._rows = Lapsing(counts.y[:, None], counts.trials[:, None], eta, lapse_rate(fixed[-1]))
        joint = points.log_weights + self._by_level(np.ones((structure.n, 1)), self._rows.log_likelihoods)[:, 0]
        by_level = logsumexp(joint, axis=1, keepdims=True)
        self._posterior = np.exp(joint - by_level)
        self.deviance = counts.constant - 2 * float(by_level.sum())

    def scales(self) -> Floats:
        return self._around.scales()

    def moved(self, step: Floats) -> "_Summed":
        t = len(self.theta)
        return _Summed(self._around, self._points, self.theta + step[:t], self.fixed + step[t:])

    def _by_level(self, columns: Floats, values: Floats) -> Floats:
        """(levels, columns, points): each column (rows, columns) times the values (rows, points), summed by level."""
        (factor,) = self._around.structure.factors
        rows, width = columns.shape
        places = factor.grouping.codes[:, None] * width + np.arange(width)
        summing = sparse.csc_array(
            (columns.ravel(), places.ravel(), np.arange(rows + 1) * width), shape=(factor.levels * width, rows)
        )
        return (summing @ values).reshape(factor.levels, width, -1)

    @cached_property
    def slopes(self) -> tuple[Floats, Floats]:
        """The Hessian is what known effects would tell, less what not knowing them costs (Louis 1982)."""
        structure = self._around.structure
        (factor,) = structure.factors
        slope, bend = lapse_rate_slopes(self.fixed[-1])
        by_effects = (structure.Zt @ self._rows.scores).reshape(self._points.u.shape)
        by_theta = np.einsum("jab,laq,lbq->ljq", factor.basis, by_effects, self._points.u, optimize=True)
        by_beta = self._by_level(structure.X, self._rows.scores)
        by_lapse = self._by_level(np.ones((structure.n, 1)), self._rows.by_lapse.slopes)
        scores = np.concatenate([by_theta, by_beta, slope * by_lapse], axis=1)

        weighted = scores * self._posterior[:, None]
        means = weighted.sum(axis=2)
        lost = (weighted @ scores.swapaxes(1, 2)).sum(axis=0) - means.T @ means
        information = self._known_information(slope) - lost
        information[-1, -1] -= bend * np.sum(by_lapse[:, 0] * self._posterior)
        return -2 * means.sum(axis=0), 2 * information

    def _known_information(self, lapse_slope: float) -> Floats:
        """In θ, the fixed effects and the lapse, were each level's effects known; averaged over the posterior."""
        structure = self._around.structure
        (factor,) = structure.factors
        codes = factor.grouping.codes
        standard = self._points.standard
        # At each point, every parameter but the lapse adds to a row's log odds its `columns` times the standard point.
        by_theta = ((factor.grouping.z @ factor.whitening) @ factor.basis).swapaxes(0, 1) @ self._points.placing[codes]
        columns = np.concatenate([by_theta, structure.X[:, :, None] * np.eye(len(standard))[-1]], axis=1)

        posterior = self._posterior[codes]
        products = (standard[:, None] * standard).reshape(-1, standard.shape[1])
        squares = ((posterior * self._rows.curvatures) @ products.T).reshape(-1, len(standard), len(standard))
        with_lapse = ((posterior * self._rows.by_lapse.scores) @ standard.T)[:, :, None]
        information = np.empty((columns.shape[1] + 1, columns.shape[1] + 1))
        information[:-1, :-1] = np.tensordot(columns @ squares, columns, axes=([0, 2], [0, 2]))
        information[-1, :-1] = information[:-1, -1] = -lapse_slope * (columns @ with_lapse).sum(axis=(0, 2))
        information[-1, -1] = lapse_slope**2 * np.sum(posterior * self._rows.by_lapse.curvatures)
        return information
