"""The ideal adaptor of Kleinschmidt & Jaeger (2015)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, Unpack

import numpy as np
import pandas as pd

from accentadapt.arrays import Array, batch_innermost, batch_mean
from accentadapt.beliefs import moved_means
from accentadapt.cues.base import CueListener, Stated
from accentadapt.cues.gaussians import Gaussians, distances
from accentadapt.cues.options import Options, Parameter
from accentadapt.cues.prior import Prior
from accentadapt.cues.stream import STRANGER, Voice
from accentadapt.cues.tokens import Tokens
from accentadapt.errors import InputError
from accentadapt.options import checked_options

# Infinite confidence, as a number that no exposure can change.
_CERTAIN = 1e30
_MODERATE_DF = 1e4


@dataclass(frozen=True, kw_only=True, eq=False)
class IdealAdaptor(CueListener):
    """A listener whose categories move gradually toward the exposure (Kleinschmidt & Jaeger 2015).

    Its beliefs about each category's mean and covariance are normal-inverse-Wishart. `kappa` says how slowly the means
    move, and `nu` how slowly the covariances do. Each has one value for each category, on its last axis.
    `covariances` are the expected ones, S / (ν − D − 1), where S is the scale matrix and D the number of cues.
    """

    means: Array
    covariances: Array
    kappa: Array
    nu: Array

    @classmethod
    @checked_options
    def from_tokens(
        cls,
        tokens: pd.DataFrame | Tokens,
        cues: Sequence[str],
        *,
        kappa: Parameter = np.nan,
        nu: Parameter = np.nan,
        **options: Unpack[Options],
    ) -> Self:
        """An adaptor whose earlier experience is these tokens.

        Parameters
        ----------
        tokens
            A row for each token, with its `category`, the cues, and maybe its `talker`.
        cues
            The columns that the listener uses.
        kappa
            How slowly the category means move: after this many tokens of a category, its mean has gone halfway to
            theirs. With `inf` it never moves.
        nu
            The same for the covariances. It must be above the number of cues plus 1.
        """
        return cls.from_prior(Prior.of(Tokens.of(tokens, cues)), kappa=kappa, nu=nu, **options)

    @classmethod
    @checked_options
    def from_categories(
        cls,
        categories: Stated,
        cues: Sequence[str],
        *,
        kappa: Parameter = np.nan,
        nu: Parameter = np.nan,
        **options: Unpack[Options],
    ) -> Self:
        """An adaptor who starts from stated categories.

        Parameters
        ----------
        categories
            Each category's `mean` and `covariance`, as in {"b": {"mean": [0], "covariance": [[100]]}, ...}.
        cues
            The columns that those are about, in their order.
        kappa, nu
            How slowly the stated means and covariances move, as for `from_tokens`.
        """
        return cls.from_prior(Prior(Gaussians.stated(categories, cues)), kappa=kappa, nu=nu, **options)

    @classmethod
    def _start(cls, prior: Prior, kappa: Parameter = np.nan, nu: Parameter = np.nan) -> dict[str, Any]:
        J, D = prior.gaussians.means.shape[-2:]
        if not np.all(kappa > 0) or not np.all(nu > D + 1):
            raise InputError(
                f"an adaptor needs kappa above 0 and nu above {D + 1} (the number of cues plus 1). Give both, "
                "or fit them."
            )
        kappa, nu = (batch_innermost(np.minimum(value, _CERTAIN)[..., None] * np.ones(J)) for value in (kappa, nu))
        return {"means": prior.gaussians.means, "covariances": prior.gaussians.covariances, "kappa": kappa, "nu": nu}

    def gaussians(self, voice: Voice = STRANGER) -> tuple[Array, Array]:
        return self.means, self.covariances

    def _learn(self, x: Array, weights: Array, voice: Voice) -> Self:
        if x.shape[-2] == 1:
            n = weights[..., 0]
            centre = x
            scatter = np.zeros(())
        else:
            n = weights.sum(axis=-1)
            centre = weights @ x / np.maximum(n, 1e-300)[..., None]
            deviations = x[..., None, :, :] - centre[..., None, :]
            scatter = np.swapaxes(deviations * weights[..., None], -1, -2) @ deviations
        kappa = self.kappa + n
        nu = self.nu + n
        shift = centre - self.means
        means, share = moved_means(self.means, self.kappa, n, centre)
        spare = nu - len(self.cues) - 1
        scatter = scatter + (self.kappa * share)[..., None, None] * shift[..., :, None] * shift[..., None, :]
        covariances = (scatter + self.covariances * (spare - n)[..., None, None]) / spare[..., None, None]
        return replace(self, means=means, covariances=covariances, kappa=kappa, nu=nu)

    def _faded(self, origin: Self, left: Array) -> Self:
        """Beliefs are sums over the prior's tokens and those heard, so this is a blend of the two states' sums."""
        left = left[..., None]
        lost = 1 - left
        kappa = lost * origin.kappa + left * self.kappa
        nu = lost * origin.nu + left * self.nu
        share = left * self.kappa / kappa
        shift = self.means - origin.means
        least = len(self.cues) + 1
        scatter = (lost * origin.kappa * share)[..., None, None] * shift[..., :, None] * shift[..., None, :]
        for weight, state in ((lost, origin), (left, self)):
            scatter = scatter + (weight * (state.nu - least))[..., None, None] * state.covariances
        covariances = scatter / (nu - least)[..., None, None]
        return replace(self, means=origin.means + share[..., None] * shift, covariances=covariances, kappa=kappa, nu=nu)

    def _predictive(self, covariances: Array) -> tuple[Array, Array]:
        """The Student t's df (..., J, 1) and scale."""
        df = (self.nu - len(self.cues) + 1)[..., None]
        return df, covariances * ((1 + 1 / self.kappa[..., None]) * (1 - 2 / df))[..., None]

    def _log_likelihood(self, x: Array, voice: Voice) -> Array:
        D = len(self.cues)
        df, scale = self._predictive(self.perception.spread(self.covariances))
        squared, half_log_det = distances(x, self.means, scale)
        squared *= 1 / df
        # log is over twice as quick as log1p, and loses digits only where df is vast.
        if df.max() < _MODERATE_DF:
            squared += 1
            scores = np.log(squared, out=squared)
        else:
            scores = np.log1p(squared, out=squared)
        scores *= -(df + D) / 2
        scores += _log_gamma_ratio(df / 2, D) - half_log_det
        return scores

    def _draw(self, j: int, n: int, rng: np.random.Generator, voice: Voice) -> Array:
        df, scale = self._predictive(replace(self.perception, noise=None).spread(self.covariances))
        own = batch_mean(df, 2)[j, 0]
        z = rng.multivariate_normal(np.zeros(len(self.cues)), batch_mean(scale, 3)[j], n, method="cholesky")
        return batch_mean(self.means, 2)[j] + z / np.sqrt(rng.chisquare(own, n) / own)[:, None]


def _log_gamma_ratio(a: Array, D: int) -> Array:
    """log [Γ(a + D/2) / (Γ(a) · a^(D/2))] for a > 1. A difference of log-gammas loses every digit at large a."""
    logs: Array = np.zeros(())
    for k in range(D // 2):
        logs = logs + np.log1p((k + D % 2 / 2) / a)
    if D % 2 == 0:
        return logs
    # Stirling's series for Γ(b + ½)/Γ(b) is good to 1e-12 from b = 9, and the recurrence brings it down to a.
    b = a
    if steps := np.count_nonzero(np.fmin.reduce(a, axis=None) + np.arange(8) < 9):
        b = a + steps
        ratio = np.sqrt(b / a)
        for k in range(steps):
            ratio *= (a + k) / (a + (k + 0.5))
        logs = logs + np.log(ratio)
    inverse = 1 / b
    u = inverse * inverse
    return logs + inverse * (-1 / 8 + u * (1 / 192 + u * (-1 / 640 + u * (17 / 14336 - u * (31 / 18432)))))
