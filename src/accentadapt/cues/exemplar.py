"""The exemplar listener (Nosofsky 1986; Johnson 1997)."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self, Unpack

import numpy as np
import pandas as pd

from accentadapt.arrays import Array, batch_mean
from accentadapt.cues.base import CueListener
from accentadapt.cues.options import Options, Parameter
from accentadapt.cues.prior import Prior
from accentadapt.cues.stream import STRANGER, Voice
from accentadapt.cues.tokens import Tokens
from accentadapt.errors import InputError
from accentadapt.options import checked_options


@dataclass(frozen=True, kw_only=True, eq=False)
class ExemplarListener(CueListener):
    """A category's likelihood is the mean similarity to its stored tokens, exp(−(sensitivity · d)^exponent).

    d is a `minkowski` distance, in SDs within the prior's categories. Exposure adds tokens to `stored` (..., m, D),
    each belonging to the categories by `weights` (..., J, m).
    """

    stored: Array = field(repr=False)
    weights: Array = field(repr=False)
    units: Array
    sensitivity: Array
    exponent: float
    minkowski: float

    @classmethod
    @checked_options
    def from_tokens(
        cls,
        tokens: pd.DataFrame | Tokens,
        cues: Sequence[str],
        *,
        sensitivity: Parameter = 1.0,
        exponent: float = 1.0,
        minkowski: float = 2.0,
        **options: Unpack[Options],
    ) -> Self:
        """A listener who has stored these tokens.

        Parameters
        ----------
        tokens
            A row for each token, with its `category`, the cues, and maybe its `talker`.
        cues
            The columns that the listener uses.
        sensitivity
            How fast similarity falls with distance, which is in SDs within the categories.
        exponent
            1 makes similarity fall exponentially, and 2 like a Gaussian.
        minkowski
            1 adds the distances along the cues, and 2 takes the straight line.
        """
        similarity = {"sensitivity": sensitivity, "exponent": exponent, "minkowski": minkowski}
        return cls.from_prior(Prior.of(Tokens.of(tokens, cues)), **similarity, **options)

    @classmethod
    def _start(
        cls, prior: Prior, sensitivity: Parameter = 1.0, exponent: float = 1.0, minkowski: float = 2.0
    ) -> dict[str, Any]:
        if not np.all(sensitivity > 0) or not exponent > 0 or not minkowski >= 1:
            raise InputError("sensitivity and exponent must be above 0, and minkowski 1 or more.")
        tokens = prior.require_tokens("an exemplar listener")
        categories = prior.gaussians.categories
        stored = tokens.values
        weights = 1.0 * (tokens.category.among(categories) == np.arange(len(categories))[:, None])
        if prior.familiar is not None:
            # Familiar tokens take their share of each category's weight, which stays the same in all.
            theirs = prior.familiar.category.among(categories) == np.arange(len(categories))[:, None]
            share = np.asarray(prior.familiarity)[..., None, None] * theirs.any(axis=1, keepdims=True)
            each = weights.sum(axis=1, keepdims=True) / np.maximum(theirs.sum(axis=1, keepdims=True), 1)
            stored = np.concatenate([stored, prior.familiar.values])
            weights = _append(weights * (1 - share), theirs * each * share, -1)
        units = np.sqrt(np.diagonal(prior.gaussians.within, axis1=-2, axis2=-1))
        similarity = {"sensitivity": np.asarray(sensitivity, float), "exponent": exponent, "minkowski": minkowski}
        return {"stored": stored, "weights": weights, "units": units, **similarity}

    def _learn(self, x: Array, weights: Array, voice: Voice) -> Self:
        return replace(self, stored=_append(self.stored, x, -2), weights=_append(self.weights, weights, -1))

    def _faded(self, origin: Self, left: Array) -> Self:
        was_heard = np.arange(self.weights.shape[-1]) >= origin.weights.shape[-1]
        return replace(self, weights=self.weights * np.where(was_heard, left[..., None, None], 1))

    def _cost(self) -> int:
        return self.stored.shape[-2]

    def gaussians(self, voice: Voice = STRANGER) -> tuple[Array, Array]:
        shares = self.weights / self.weights.sum(axis=-1, keepdims=True)
        means = shares @ self.stored
        deviations = self.stored[..., None, :, :] - means[..., None, :]
        return means, np.swapaxes(deviations * shares[..., None], -1, -2) @ deviations

    def _log_likelihood(self, x: Array, voice: Voice) -> Array:
        widening = self.perception.widening
        noise = self.perception.noise
        width = self.units / self.sensitivity[..., None] * (1 if widening is None else widening[..., None])
        if noise is not None:
            # Exact for a Gaussian similarity, whose variance is width²/2, and used for the others too.
            width = np.sqrt(width**2 + 2 * np.diagonal(noise, axis1=-2, axis2=-1))
        scores = []
        for j in range(len(self.categories)):
            stored, shares = self._members(j)
            if widening is not None:
                centre = shares[..., None, :] @ stored
                stored = centre + (stored - centre) * widening[..., None, None]
            ours, theirs = (values / width[..., None, :] for values in (x, stored))
            gaps = (ours[..., :, None, d] - theirs[..., None, :, d] for d in range(len(self.cues)))
            total = sum(gap * gap if self.minkowski == 2 else np.abs(gap) ** self.minkowski for gap in gaps)
            with np.errstate(divide="ignore"):
                log_similarity = np.log(shares)[..., None, :] - total ** (self.exponent / self.minkowski)
            top = log_similarity.max(axis=-1, keepdims=True)
            scores.append(np.log(np.exp(log_similarity - top).sum(axis=-1)) + top[..., 0])
        return np.stack(np.broadcast_arrays(*scores), axis=-2)

    def _members(self, j: int) -> tuple[Array, Array]:
        weights = self.weights[..., j, :]
        members = np.flatnonzero(batch_mean(weights, 1))
        return self.stored[..., members, :], weights[..., members] / weights.sum(axis=-1, keepdims=True)

    def _draw(self, j: int, n: int, rng: np.random.Generator, voice: Voice) -> Array:
        stored, shares = self._members(j)
        return rng.choice(batch_mean(stored, 2), n, p=batch_mean(shares, 1))


def _append(old: Array, new: Array, axis: int) -> Array:
    batch = np.broadcast_shapes(old.shape[:-2], new.shape[:-2])
    return np.concatenate([np.broadcast_to(part, (*batch, *part.shape[-2:])) for part in (old, new)], axis=axis)
