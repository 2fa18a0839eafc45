"""The Laplace deviance of a logistic mixed model, and its exact gradient."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from accentadapt.arrays import Array
from accentadapt.errors import ConvergenceError, InputError
from accentadapt.stats.mixed.elimination import Derivatives, Elimination
from accentadapt.stats.mixed.newton import covariance, minimize, not_converged
from accentadapt.stats.mixed.small import eigen
from accentadapt.stats.mixed.start import logistic_start
from accentadapt.stats.mixed.structure import Structure

_DIFFERENCE = 1e-5
_MODE_PRECISION = 1e-8
# Beyond this SD, in logits, groups answer all one way, and Laplace's approximation means nothing.
_LARGEST_SD = 15


class _Data(NamedTuple):
    structure: Structure
    y: Array
    trials: Array
    offset: Array
    weight: float
    constant: float

    def at(self, eta: Array) -> tuple[float, Array, Array]:
        """−2 log-likelihood, probabilities and weights."""
        eta = np.minimum(eta, 300)
        odds = np.exp(eta)
        total = 1 + odds
        p = odds / total
        # NumPy's log is vectorised, and log1p is not.
        deviance = self.constant - 2 * (self.y @ eta - self.trials @ np.log(total))
        return deviance, p, self.trials * p / total


class LogisticFit:
    """The model at one value of θ and the fixed effects, with the random effects at their mode."""

    sigma = 1.0

    def __init__(self, data: _Data, theta: Array, beta: Array, effects: Array) -> None:
        self._data = data
        self.structure = data.structure
        self.theta = theta
        self._beta = beta
        structure = data.structure
        fixed = data.structure.X @ beta + data.offset
        # Effects are kept as b = Σg, which stays defined where Σ is singular.
        b = effects
        g = np.zeros_like(effects)
        penalized = np.inf
        value, p, w = data.at(fixed + structure.Z @ b)
        for _ in range(60):
            products = structure.cross_products(w)
            self._elimination = Elimination(structure, products, theta)
            score = structure.Zt @ (data.y - data.trials * p)
            new_b = self._elimination.solve(products.times(b) + score)
            step = new_b - b
            new_g = score - products.times(step)
            if np.abs(step).max() < _MODE_PRECISION:
                break
            for _ in range(30):
                value, p, w = data.at(fixed + structure.Z @ new_b)
                if value + new_g @ new_b <= penalized + 1e-7:
                    break
                new_b = (new_b + b) / 2
                new_g = (new_g + g) / 2
            b = new_b
            g = new_g
            penalized = value + g @ b
        else:
            raise np.linalg.LinAlgError
        self.effects = b
        self._g = score
        self._p = p
        self._w = w
        # This is b'Σ⁻¹b, but for the square of the step that was not taken.
        penalty = new_g @ (b - step)
        self.deviance = value + penalty + self._elimination.log_det

    @property
    def singular(self) -> bool:
        return self.structure.singular(self.theta, self._data.weight)

    def scales(self) -> Array:
        return np.concatenate([self.structure.scales(self.theta, self._data.weight), np.ones(self.structure.p)])

    def moved(self, step: Array) -> "LogisticFit":
        theta = self.structure.positive(self.theta + step[: len(self.theta)])
        return LogisticFit(self._data, theta, self._beta + step[len(self.theta) :], self._mode_after(step))

    def _mode_after(self, step: Array) -> Array:
        """Where the effects' mode moves to, to first order. After a very small step it needs no searching for."""
        return self.effects + self._mode_slopes @ step

    @cached_property
    def _mode_slopes(self) -> Array:
        stretched = self._gradient[1].moved(self._g)
        by_theta = stretched - self._elimination.solve(self._elimination.products.times(stretched))
        by_beta = -self._elimination.solve(self._ZWX)
        return np.hstack([by_theta, by_beta])

    @cached_property
    def _ZWX(self) -> Array:
        return self.structure.Zt @ (self.structure.X * self._w[:, None])

    @cached_property
    def _gradient(self) -> tuple[Array, Derivatives, list[Array]]:
        structure = self.structure
        data = self._data
        w = self._w
        # The weights in log|V| move with the mode, which moves with every parameter.
        direct = w * (1 - 2 * self._p) * structure.quadratic_forms(self._elimination.covariance())
        total = direct - w * (structure.Z @ self._elimination.solve(structure.Zt @ direct))
        derivatives = Derivatives(self._elimination)
        by_covariance = derivatives.by_covariance(structure.Zt @ total - self._g, self._g)
        by_beta = (total - 2 * (data.y - data.trials * self._p)) @ structure.X
        return np.concatenate([derivatives.gradient(by_covariance), by_beta]), derivatives, by_covariance

    @cached_property
    def rough_slopes(self) -> tuple[Array, Array]:
        """The gradient, and the Hessian as if the weights were fixed."""
        gradient, derivatives, by_covariance = self._gradient
        X = self.structure.X
        _, ZVX, XVX = self._elimination.project(self._ZWX, (X.T * self._w) @ X)
        w = derivatives.moved(self._g)
        hessian = np.empty((len(gradient), len(gradient)))
        t = len(self.theta)
        hessian[:t, :t] = derivatives.curvature(by_covariance) + 2 * derivatives.form(w)
        hessian[t:, t:] = 2 * XVX
        hessian[t:, :t] = 2 * ZVX.T @ w
        hessian[:t, t:] = hessian[t:, :t].T
        return gradient, hessian

    @cached_property
    def slopes(self) -> tuple[Array, Array]:
        """The gradient, and the Hessian from its differences, which lme4 also takes its standard errors from."""
        gradient = self._gradient[0]
        t = len(self.theta)
        nudged = [
            LogisticFit(self._data, self.theta + step[:t], self._beta + step[t:], self._mode_after(step))._gradient[0]
            for step in _DIFFERENCE * np.eye(len(gradient))
        ]
        hessian = (nudged - gradient) / _DIFFERENCE
        return gradient, (hessian + hessian.T) / 2

    @property
    def estimates(self) -> Array:
        return self.structure.unscale @ self._beta

    @property
    def covariance(self) -> Array:
        t = len(self.theta)
        unscale = self.structure.unscale
        if self.singular:
            # On the boundary the curvature in θ says nothing about its error, so θ is taken as known, as in lme4.
            information = self.rough_slopes[1][t:, t:]
        else:
            hessian = self.slopes[1]
            # Flat directions of θ are noise in a differenced Hessian, and must not leak into the fixed effects.
            inverse = covariance(hessian[:t, :t], self.scales()[:t], flat=1e-2) / 2
            information = hessian[t:, t:] - hessian[t:, :t] @ inverse @ hessian[:t, t:]
        if len(information) and eigen(information)[0][0] <= 0:
            raise not_converged()
        return 2 * unscale @ np.linalg.inv(information) @ unscale.T

    def df(self, contrasts: Array) -> Array:
        return np.full(len(contrasts), np.inf)


def fit_logistic(
    structure: Structure, y: Array, trials: Array | None, offset: Array, start: Array | None = None
) -> LogisticFit:
    trials = np.ones(len(y)) if trials is None else trials
    if ((y < 0) | (y > trials) | (y % 1 != 0) | (trials % 1 != 0)).any():
        raise InputError("a logistic model's response is 0 or 1, or whole numbers as in cbind(right, wrong).")
    several = trials > 1
    constant = -2 * (gammaln(trials[several] + 1) - gammaln(y[several] + 1) - gammaln((trials - y)[several] + 1)).sum()
    data = _Data(structure, y, trials, offset, 0.2 * max(trials.mean(), 1), constant)
    try:
        beta = _ordinary_fit(data)
        if start is None:
            _, p, weights = data.at(structure.X @ beta + offset)
            start, steepening = logistic_start(structure, y - trials * p, weights)
            beta *= steepening
        fit = LogisticFit(data, start, beta, np.zeros(structure.q))
        fit, converged = minimize(fit, lambda fit: fit.rough_slopes, 1e-7, 25)
        if not (converged and fit.singular):
            fit, converged = minimize(fit, lambda fit: fit.slopes, 1e-6, 50)
    except np.linalg.LinAlgError:
        raise not_converged() from None
    if np.abs(fit.theta).max() > _LARGEST_SD:
        raise ConvergenceError(
            "separation: nearly every participant or item has only one of the two responses, so their variance "
            "has no finite estimate. Analyse those groups' responses directly."
        )
    if not converged:
        raise not_converged()
    return fit


def _ordinary_fit(data: _Data) -> Array:
    """Logistic regression without random effects. Only under separation do its steps never shrink."""
    X = data.structure.X
    # Starting where the fixed effects cancel the offset keeps the first steps from overshooting.
    beta = -(data.offset @ X) / len(X)
    for _ in range(28):
        _, p, w = data.at(X @ beta + data.offset)
        step = np.linalg.solve((X.T * w) @ X + 1e-14 * np.eye(len(beta)), (data.y - data.trials * p) @ X)
        beta += step
        if np.abs(X @ step).max() < 1e-3:
            return beta
    raise ConvergenceError(
        "separation: the predictors tell some responses perfectly, as when a condition is all right or all wrong, "
        "so their effect has no finite estimate. Merge or leave out that part of the design."
    )
