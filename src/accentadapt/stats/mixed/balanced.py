"""REML in closed form, where every participant answers every item (Anderson, Anderson & Olkin 1986).

The model is then an analysis of variance. Each factor has a matrix of mean squares, whose eigenvalues are its variances
plus the noise. Simulated experiments are mostly like this, and need no search.
"""

from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import block_diag

from accentadapt.arrays import Floats
from accentadapt.stats.mixed.linear import LinearFit, Response, satterthwaite
from accentadapt.stats.mixed.small import eigen
from accentadapt.stats.mixed.structure import Factor, Structure

_ROUNDING = 1e-9


class _Stratum(NamedTuple):
    """A factor with `size` rows in each level. `fixed` is Z'X (levels, effects, terms), and `df` is by effect."""

    factor: Factor
    size: float
    fixed: Floats
    df: Floats

    @property
    def blocks(self) -> list[slice]:
        widths = self.factor.grouping.blocks
        return [slice(end - width, end) for end, width in zip(np.cumsum(widths), widths)]


class Balance(NamedTuple):
    structure: Structure
    strata: list[_Stratum]

    @classmethod
    def of(cls, structure: Structure) -> Self | None:
        """None unless the design is balanced."""
        if any(np.ptp(np.bincount(factor.grouping.codes)) for factor in structure.factors):
            return None
        ZtX = structure.Zt @ structure.X
        strata = []
        for factor in structure.factors:
            size = structure.n / factor.levels
            fixed = ZtX[factor.effects].reshape(factor.levels, factor.k, structure.p)
            df = factor.levels - np.sum(fixed**2, axis=(0, 2)) / (structure.n * size)
            strata.append(_Stratum(factor, size, fixed, df))
        balance = cls(structure, strata)
        has_df = min(balance.noise_df, *(stratum.df.min() for stratum in strata)) > 0.5
        return balance if has_df and all(map(balance._stands_apart, strata)) else None

    @property
    def noise_df(self) -> float:
        return self.structure.n - self.structure.p - sum(stratum.df.sum() for stratum in self.strata)

    def _stands_apart(self, stratum: _Stratum) -> bool:
        """Each identity is tried on arbitrary numbers, which is far quicker than forming it (Freivalds 1977)."""
        structure = self.structure
        factor = stratum.factor
        X = structure.X
        rng = np.random.default_rng(0)

        def in_rows(effects: Floats) -> Floats:
            every = np.zeros(structure.q)
            every[factor.effects] = effects.ravel()
            return structure.Z @ every

        # Its levels are alike, and it overlaps with other factors only in what the fixed effects take out.
        effects = rng.normal(size=factor.levels * factor.k)
        rows = in_rows(effects)
        error = structure.Zt @ (rows - X @ (rows @ X) / structure.n)
        error[factor.effects] = (structure.Zt @ rows)[factor.effects] - stratum.size * effects
        # Whatever its covariance, the fixed effects are those of least squares.
        covariance = np.tensordot(rng.normal(size=len(factor.basis)), factor.basis, 1)
        moved = in_rows(stratum.fixed @ rng.normal(size=structure.p) @ covariance)
        outside = moved - X @ (moved @ X) / structure.n
        return bool(max(np.abs(error).max(), np.abs(outside).max()) < _ROUNDING * structure.n)


class BalancedFit:
    """It has what `LinearFit` has, and leaves to that the few things that a test does not need."""

    def __init__(self, balance: Balance, response: Response) -> None:
        self.balance = balance
        self.structure = structure = balance.structure
        self.estimates = structure.unscale @ response.ols
        self._response = response
        residuals = response.residuals
        sums = structure.Zt @ residuals
        self._squares = []
        parts = []
        for stratum in balance.strata:
            own = sums[stratum.factor.effects].reshape(-1, stratum.factor.k)
            self._squares.append(own.T @ own / stratum.size)
            parts.append([eigen(self._squares[-1][at, at] / stratum.df[at.start]) for at in stratum.blocks])

        # A mean square that is below the noise is taken as more noise, and its variance as zero.
        mean_squares = np.concatenate([values for own in parts for values, _ in own])
        dfs = np.concatenate([stratum.df for stratum in balance.strata])
        noise_sum = max(residuals @ residuals - mean_squares @ dfs, 1e-30)
        noise_df = balance.noise_df
        for value, df in sorted(zip(mean_squares, dfs)):
            if value < noise_sum / noise_df:
                noise_sum += value * df
                noise_df += df
        self.sigma = float(np.sqrt(noise_sum / noise_df))

        self._roots = []
        for stratum, own in zip(balance.strata, parts):
            root = np.zeros((stratum.factor.k, stratum.factor.k))
            for at, (values, vectors) in zip(stratum.blocks, own):
                root[at, at] = vectors * np.sqrt(np.maximum(values / self.sigma**2 - 1, 0) / stratum.size) @ vectors.T
            self._roots.append(root)
        self.theta = structure.parameters(self._roots)

    @cached_property
    def _general(self) -> LinearFit:
        return self._response.at(self.theta)

    @property
    def deviance(self) -> float:
        return self._general.deviance

    @property
    def effects(self) -> Floats:
        return self._general.effects

    @property
    def singular(self) -> bool:
        return self.structure.singular(self.theta)

    @cached_property
    def _relative_covariance(self) -> Floats:
        """Of the whitened fixed effects, over σ²."""
        n = self.structure.n
        total = np.eye(self.structure.p) / n
        for stratum, root in zip(self.balance.strata, self._roots):
            spread = (root @ stratum.fixed).reshape(stratum.factor.levels * len(root), -1) / n
            total += spread.T @ spread
        return total

    @property
    def covariance(self) -> Floats:
        return self.sigma**2 * self.structure.unscale @ self._relative_covariance @ self.structure.unscale.T

    def df(self, contrasts: Floats) -> Floats:
        structure = self.structure
        whitened = contrasts @ structure.unscale
        variances = np.sum(whitened @ self._relative_covariance * whitened, axis=1)
        residual_df = structure.n - structure.p
        slopes = []
        log_rss = []
        hessians = []
        for stratum, root, squares in zip(self.balance.strata, self._roots, self._squares):
            basis = stratum.factor.basis
            # The mean squares that are expected are σ²(I + size · T²), and these are their derivatives in θ.
            moved = stratum.size * (root @ basis + basis @ root)
            inverse = np.linalg.inv(np.eye(len(root)) + stratum.size * root @ root)
            expected = stratum.df[:, None] * inverse
            found = inverse @ squares @ inverse / self.sigma**2
            curved = 2 * stratum.size * np.tensordot((expected - found) @ basis, basis, ([1, 2], [1, 2]))
            hessians.append(curved + np.tensordot((2 * found - expected) @ moved @ inverse, moved, ([1, 2], [1, 2])))
            log_rss.append(-np.sum(moved * found, axis=(1, 2)) / residual_df)
            by_level = stratum.fixed @ whitened.T / structure.n
            products = np.einsum("lar,lbr->rab", by_level, by_level) / variances[:, None, None]
            slopes.append(np.tensordot(products, moved / stratum.size, ([1, 2], [1, 2])))
        through_sigma = np.concatenate(log_rss)
        hessian = block_diag(*hessians) - residual_df * np.outer(through_sigma, through_sigma)
        return satterthwaite(np.hstack(slopes) + through_sigma, hessian, structure.scales(self.theta), residual_df)
