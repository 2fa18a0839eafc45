"""The profiled deviance of a linear mixed model, and Satterthwaite's degrees of freedom."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from accentadapt.arrays import Array
from accentadapt.errors import InputError, quoted
from accentadapt.stats.mixed.elimination import Derivatives, Elimination
from accentadapt.stats.mixed.newton import covariance, minimize, not_converged
from accentadapt.stats.mixed.small import cholesky, triangular_inverse
from accentadapt.stats.mixed.start import linear_start
from accentadapt.stats.mixed.structure import CrossProducts, Structure


class _Sums(NamedTuple):
    """Formed once: cross-products of Z and R = [X, y], where y is the residual from `ols`."""

    structure: Structure
    products: CrossProducts
    ZtR: Array
    RtR: Array
    ols: Array
    log_weights: float
    reml: bool


class LinearFit:
    """The model at one value of θ, with the fixed effects and the residual variance at their best."""

    def __init__(self, sums: _Sums, theta: Array) -> None:
        self._sums = sums
        self.theta = theta
        self.structure = sums.structure
        structure = sums.structure
        p = sums.structure.p
        self._elimination = Elimination(structure, sums.products, theta)
        self._solved, self._ZVR, RVR = self._elimination.project(sums.ZtR, sums.RtR)
        factor = cholesky(RVR)
        self._half = triangular_inverse(factor[:p, :p]).T
        self._residual = np.append(-self._half @ factor[p, :p], 1)
        self._rss = factor[p, p] ** 2
        self._df = structure.n - p * sums.reml
        self.sigma = float(np.sqrt(self._rss / self._df))
        self.deviance = self._elimination.log_det + self._df * (1 + np.log(2 * np.pi * self.sigma**2))
        self.deviance -= sums.log_weights
        if sums.reml:
            self.deviance += 2 * np.log(np.abs(factor.diagonal()[:p] / structure.unscale.diagonal())).sum()

    @property
    def singular(self) -> bool:
        return self.structure.singular(self.theta)

    def scales(self) -> Array:
        return self.structure.scales(self.theta)

    def moved(self, step: Array) -> "LinearFit":
        return LinearFit(self._sums, self.structure.positive(self.theta + step))

    @cached_property
    def _slopes(self) -> tuple[Array, Array, Array, Array]:
        """Gradient and Hessian, the gradient of log RSS, and Z'V⁻¹X in units of the estimates' errors."""
        u = self._ZVR @ self._residual
        fixed = self._ZVR[:, :-1] @ self._half
        weight = self._df / self._rss
        self._derivatives = derivatives = Derivatives(self._elimination, fixed if self._sums.reml else None)
        by_covariance = derivatives.by_covariance(u, -weight * u)
        w = derivatives.moved(u)
        form = derivatives.form(w)
        log_rss = -(u @ w) / self._rss
        if not self._sums.reml:
            form -= (w.T @ fixed) @ (fixed.T @ w)
        hessian = derivatives.curvature(by_covariance) + 2 * weight * form - self._df * np.outer(log_rss, log_rss)
        return derivatives.gradient(by_covariance), hessian, log_rss, fixed

    @property
    def estimates(self) -> Array:
        return self.structure.unscale @ (self._sums.ols - self._residual[:-1])

    @property
    def effects(self) -> Array:
        return self._solved @ self._residual

    @property
    def covariance(self) -> Array:
        half = self.sigma * self.structure.unscale @ self._half
        return half @ half.T

    def df(self, contrasts: Array) -> Array:
        """2 / Var(log variance) for each contrast (rows, p), by the delta method over θ and σ."""
        _, hessian, log_rss, fixed = self._slopes
        half = contrasts @ self.structure.unscale @ self._half
        directions = half / np.linalg.norm(half, axis=1, keepdims=True) @ fixed.T
        slopes = np.array([u @ self._derivatives.moved(u) for u in directions]).reshape(-1, len(log_rss)) + log_rss
        return satterthwaite(slopes, hessian, self.scales(), self._df)


def satterthwaite(slopes: Array, hessian: Array, scales: Array, residual_df: int) -> Array:
    """The df of variances whose logs have these `slopes` (rows, θ), given the profiled deviance's Hessian."""
    return 2 / (np.sum(slopes @ covariance(hessian, scales) * slopes, axis=1) + 2 / residual_df)


class Response:
    """A linear model's responses, as the fixed effects of least squares and the residuals from those."""

    def __init__(self, structure: Structure, y: Array, weights: Array | None, reml: bool) -> None:
        for factor in structure.factors:
            if factor.levels * max(factor.grouping.blocks) >= structure.n:
                raise InputError(
                    f"the effects by {quoted(factor.grouping.name)} are as many as the rows, so they cannot be told "
                    "from the residual. Use fewer slopes, or more rows for each level."
                )
        self.ols = y @ structure.X / structure.n
        self.residuals = y - structure.X @ self.ols
        if np.linalg.norm(self.residuals) <= 1e-11 * np.linalg.norm(y):
            raise InputError("the response is constant, or follows exactly from the fixed effects.")
        self._structure = structure
        self._weights = weights
        self._reml = reml

    def at(self, theta: Array) -> LinearFit:
        return LinearFit(self._sums, theta)

    def search(self, start: Array | None) -> LinearFit:
        if start is None:
            start = linear_start(self._structure, self.residuals, self._relative_weights)
        fit, converged = minimize(self.at(start), lambda fit: fit._slopes[:2], 1e-7, 200)
        if not converged:
            raise not_converged()
        return fit

    def require_noise(self, sigma: float) -> None:
        if sigma**2 * len(self.residuals) < 1e-10 * (self.residuals @ self.residuals):
            raise not_converged()

    @cached_property
    def _relative_weights(self) -> Array:
        """Only the weights' proportions matter to the fit, so it is found as if their mean were 1."""
        return np.ones(self._structure.n) if self._weights is None else self._weights / self._weights.mean()

    @cached_property
    def _sums(self) -> _Sums:
        structure = self._structure
        weights = self._relative_weights
        R = np.column_stack([structure.X, self.residuals])
        weighted = R * weights[:, None]
        products = structure.cross_products(weights)
        log_weights = np.log(weights).sum()
        return _Sums(structure, products, structure.Zt @ weighted, R.T @ weighted, self.ols, log_weights, self._reml)
