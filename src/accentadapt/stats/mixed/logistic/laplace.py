"""The Laplace deviance of a logistic mixed model, with or without lapses, and its exact gradient.

As in lme4, the determinant takes the expected weights. With lapses the observed ones can be negative.
"""

from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

import numpy as np

from accentadapt.arrays import Floats
from accentadapt.errors import ConvergenceError
from accentadapt.stats.mixed.elimination import Derivatives, Elimination
from accentadapt.stats.mixed.logistic.binomial import Counts, Lapsing, Logistic, lapse_rate, lapse_rate_slopes
from accentadapt.stats.mixed.newton import covariance, minimize, not_converged
from accentadapt.stats.mixed.small import eigen
from accentadapt.stats.mixed.start import logistic_start
from accentadapt.stats.mixed.structure import Structure

_DIFFERENCE = 1e-5
_MODE_PRECISION = 1e-8
# Beyond this SD, in logits, groups answer all one way, and Laplace's approximation means nothing.
_LARGEST_SD = 15
# The root of the odds of a lapse: where its search starts, and a large step.
_LAPSE_ROOT = 0.15


class Data(NamedTuple):
    structure: Structure
    counts: Counts
    offset: Floats
    weight: float
    has_lapses: bool


class LogisticFit:
    """The model at one value of θ and the fixed parameters, with the random effects at their mode.

    `fixed` has the fixed effects and then, if there are lapses, the root of their odds.
    """

    sigma = 1.0

    def __init__(self, data: Data, theta: Floats, fixed: Floats, effects: Floats) -> None:
        self.data = data
        self.structure = structure = data.structure
        self.theta = theta
        self.fixed = fixed
        self.fixed_part = structure.X @ fixed[: structure.p] + data.offset
        # Effects are kept as b = Σg, which stays defined where Σ is singular.
        b = effects
        g = np.zeros_like(effects)
        penalized = np.inf
        rows = self._rows_at(b)
        for _ in range(60):
            self._weights, self._newton = self._curved(rows)
            products = self._newton.products
            score = structure.Zt @ rows.scores
            new_b = self._newton.solve(products.times(b) + score)
            step = new_b - b
            new_g = score - products.times(step)
            if np.abs(step).max() < _MODE_PRECISION:
                break
            for _ in range(30):
                rows = self._rows_at(new_b)
                if rows.deviance + new_g @ new_b <= penalized + 1e-7:
                    break
                new_b = (new_b + b) / 2
                new_g = (new_g + g) / 2
            b = new_b
            g = new_g
            penalized = rows.deviance + g @ b
        else:
            raise np.linalg.LinAlgError
        self.effects = b
        self.mode_scores = score
        self._rows = rows
        self._laplace = self._newton if self._weights is rows.weights else self._eliminated(rows.weights)
        # This is b'Σ⁻¹b, but for the square of the step that was not taken.
        penalty = new_g @ (b - step)
        self.deviance = data.counts.constant + rows.deviance + penalty + self._laplace.log_det

    def _rows_at(self, effects: Floats) -> Logistic | Lapsing:
        eta = self.fixed_part + self.structure.Z @ effects
        y, trials, _ = self.data.counts
        return Lapsing(y, trials, eta, self.lapse) if self.data.has_lapses else Logistic(y, trials, eta)

    def _curved(self, rows: Logistic | Lapsing) -> tuple[Floats, Elimination]:
        """For Newton's step. Away from the mode, lapses can make the curvature negative, and the weights serve."""
        with suppress(np.linalg.LinAlgError):
            return rows.curvatures, self._eliminated(rows.curvatures)
        return rows.weights, self._eliminated(rows.weights)

    def _eliminated(self, weights: Floats) -> Elimination:
        return Elimination(self.structure, self.structure.cross_products(weights), self.theta)

    @property
    def information_blocks(self) -> Floats:
        """What the responses tell of each level's effects (levels, k, k), for the largest factor."""
        return self._laplace.products.blocks

    @property
    def lapse(self) -> float:
        return lapse_rate(self.fixed[-1]) if self.data.has_lapses else 0.0

    @property
    def singular(self) -> bool:
        return self.structure.singular(self.theta, self.data.weight)

    def scales(self) -> Floats:
        of_theta = self.structure.scales(self.theta, self.data.weight)
        return np.concatenate([of_theta, np.ones(self.structure.p), [_LAPSE_ROOT] * self.data.has_lapses])

    def moved(self, step: Floats) -> "LogisticFit":
        theta = self.structure.positive(self.theta + step[: len(self.theta)])
        return LogisticFit(self.data, theta, self.fixed + step[len(self.theta) :], self._mode_after(step))

    def _mode_after(self, step: Floats) -> Floats:
        """Where the effects' mode moves to, to first order. After a very small step it needs no searching for."""
        return self.effects + self._mode_slopes @ step

    @cached_property
    def _mode_slopes(self) -> Floats:
        stretched = self._gradient[1].moved(self.mode_scores)
        by_theta = stretched - self._newton.solve(self._newton.products.times(stretched))
        by_fixed = -self._newton.solve(self._ZWX)
        return np.hstack([by_theta, by_fixed])

    @cached_property
    def _WX(self) -> Floats:
        """How much each fixed parameter lowers each row's score."""
        columns = self.structure.X * self._weights[:, None]
        if isinstance(self._rows, Logistic):
            return columns
        slope, _ = lapse_rate_slopes(self.fixed[-1])
        return np.column_stack([columns, -slope * self._rows.by_lapse.scores])

    @cached_property
    def _ZWX(self) -> Floats:
        return self.structure.Zt @ self._WX

    @cached_property
    def _gradient(self) -> tuple[Floats, Derivatives, list[Floats], float]:
        """Last comes the slope in the lapse rate itself."""
        structure = self.structure
        rows = self._rows
        # The weights in log|V| move with the mode, which moves with every parameter.
        leverages = structure.quadratic_forms(self._laplace.covariance())
        direct = rows.weight_slopes * leverages
        through_mode = structure.Z @ self._newton.solve(structure.Zt @ direct)
        total = direct - self._weights * through_mode
        derivatives = Derivatives(self._laplace)
        by_covariance = derivatives.by_covariance(structure.Zt @ total - self.mode_scores, self.mode_scores)
        parts = [derivatives.gradient(by_covariance), (total - 2 * rows.scores) @ structure.X]
        by_lapse = 0.0
        if isinstance(rows, Lapsing):
            own = rows.by_lapse
            by_lapse = rows.weights_by_lapse @ leverages + own.scores @ through_mode - 2 * own.slopes.sum()
            parts.append(np.array([by_lapse * lapse_rate_slopes(self.fixed[-1])[0]]))
        return np.concatenate(parts), derivatives, by_covariance, by_lapse

    @cached_property
    def rough_slopes(self) -> tuple[Floats, Floats]:
        """The gradient, and the Hessian as if the weights were fixed."""
        gradient, derivatives, by_covariance, by_lapse = self._gradient
        XWX = self.structure.X.T @ self._WX
        if isinstance(self._rows, Lapsing):
            slope, bend = lapse_rate_slopes(self.fixed[-1])
            own = slope**2 * self._rows.by_lapse.curvatures.sum() + bend * by_lapse / 2
            XWX = np.vstack([XWX, [*XWX[:, -1], own]])
        _, ZVX, XVX = self._newton.project(self._ZWX, XWX)
        t = len(self.theta)
        stretched = derivatives.moved(self.mode_scores)
        through_mode = stretched.T @ self._newton.products.times(self._mode_slopes[:, :t])
        hessian = np.empty((len(gradient), len(gradient)))
        hessian[:t, :t] = derivatives.curvature(by_covariance) + 2 * through_mode
        hessian[t:, t:] = 2 * XVX
        hessian[t:, :t] = 2 * ZVX.T @ stretched
        hessian[:t, t:] = hessian[t:, :t].T
        return gradient, hessian

    @cached_property
    def slopes(self) -> tuple[Floats, Floats]:
        """The gradient, and the Hessian from its differences, which lme4 also takes its standard errors from."""
        gradient = self._gradient[0]
        t = len(self.theta)
        nudged = [
            LogisticFit(self.data, self.theta + step[:t], self.fixed + step[t:], self._mode_after(step))._gradient[0]
            for step in _DIFFERENCE * np.eye(len(gradient))
        ]
        hessian = (nudged - gradient) / _DIFFERENCE
        return gradient, (hessian + hessian.T) / 2

    @property
    def estimates(self) -> Floats:
        return self.structure.unscale @ self.fixed[: self.structure.p]

    @property
    def covariance(self) -> Floats:
        p = self.structure.p
        return self.structure.unscale @ self._fixed_covariance[:p, :p] @ self.structure.unscale.T

    @property
    def lapse_root(self) -> tuple[float, float]:
        """The root of the odds of a lapse, and its standard error."""
        return abs(self.fixed[-1]), self._fixed_covariance[-1, -1] ** 0.5

    @cached_property
    def _fixed_covariance(self) -> Floats:
        t = len(self.theta)
        if self.singular and not self.data.has_lapses:
            # On the boundary the curvature in θ says nothing about its error, so θ is taken as known, as in lme4.
            information = self.rough_slopes[1][t:, t:]
        else:
            hessian = self.slopes[1]
            # Flat directions of θ are noise in a differenced Hessian, and must not leak into the fixed effects.
            inverse = covariance(hessian[:t, :t], self.scales()[:t], flat=1e-2) / 2
            information = hessian[t:, t:] - hessian[t:, :t] @ inverse @ hessian[:t, t:]
        if len(information) and eigen(information)[0][0] <= 0:
            raise not_converged()
        return 2 * np.linalg.inv(information)

    def df(self, contrasts: Floats) -> Floats:
        return np.full(len(contrasts), np.inf)


def fit_logistic(
    structure: Structure,
    counts: Counts,
    offset: Floats,
    start: Floats | None = None,
    *,
    has_lapses: bool = False,
    roughly: bool = False,
) -> LogisticFit:
    """A fit that is found only `roughly` is a starting point for a better method."""
    data = Data(structure, counts, offset, 0.2 * max(counts.trials.mean(), 1), has_lapses)
    try:
        beta = _ordinary_fit(data)
        if start is None:
            rows = Logistic(counts.y, counts.trials, structure.X @ beta + offset)
            start, steepening = logistic_start(structure, rows.scores, rows.weights)
            beta *= steepening
        fit = LogisticFit(data, start, np.append(beta, [_LAPSE_ROOT] * has_lapses), np.zeros(structure.q))
        fit, converged = minimize(fit, lambda fit: fit.rough_slopes, 0.3 if roughly else 1e-7, 25)
        if not (roughly or (converged and fit.singular)):
            fit, converged = minimize(fit, lambda fit: fit.slopes, 1e-6, 50)
    except np.linalg.LinAlgError:
        raise not_converged() from None
    if np.abs(fit.theta).max() > _LARGEST_SD:
        raise ConvergenceError(
            "separation: nearly every participant or item has only one of the two responses, so their variance "
            "has no finite estimate. Analyse those groups' responses directly."
        )
    if not (converged or roughly):
        raise not_converged()
    return fit


def _ordinary_fit(data: Data) -> Floats:
    """Logistic regression without random effects. Only under separation do its steps never shrink."""
    X = data.structure.X
    # Starting where the fixed effects cancel the offset keeps the first steps from overshooting.
    beta = -(data.offset @ X) / len(X)
    for _ in range(28):
        rows = Logistic(data.counts.y, data.counts.trials, X @ beta + data.offset)
        step = np.linalg.solve((X.T * rows.weights) @ X + 1e-14 * np.eye(len(beta)), rows.scores @ X)
        beta += step
        if np.abs(X @ step).max() < 1e-3:
            return beta
    raise separation()


def separation() -> ConvergenceError:
    return ConvergenceError(
        "separation: the predictors tell some responses perfectly, as when a condition is all right or all wrong, "
        "so their effect has no finite estimate. Merge or leave out that part of the design."
    )
