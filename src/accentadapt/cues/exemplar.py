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
from accentadapt.cues.similarity import Exemplars, LastingExemplars, Similarity, appended
from accentadapt.cues.stream import STRANGER, Voice
from accentadapt.cues.tokens import Tokens
from accentadapt.errors import InputError
from accentadapt.options import checked_options


@dataclass(frozen=True, kw_only=True, eq=False)
class ExemplarListener(CueListener):
    """Remembers every token that it has heard, and judges a new one by how similar it is to each category's.

    A category's likelihood is the mean similarity to its tokens, exp(−(sensitivity · d)^exponent). d is a `minkowski`
    distance, in SDs within the prior's categories.
    """

    # Each category's `earlier` tokens never change. Exposure adds tokens to `heard` (..., m, D), each belonging to the
    # categories by `weights` (..., J, m).
    earlier: tuple[LastingExemplars, ...] = field(repr=False)
    heard: Array = field(repr=False)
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
        label = tokens.category.among(categories)
        counts = np.ones(len(tokens)) if prior.counts is None else prior.counts
        earlier = []
        for j, category in enumerate(categories):
            rows = np.flatnonzero(label == j)
            own = Exemplars(tokens.values.take(rows, axis=0), counts.take(rows, axis=-1))
            if prior.familiar is not None and category in prior.familiar.category.present():
                theirs = prior.familiar.values[prior.familiar.category.among([category]) == 0]
                own = own.blended(theirs, np.asarray(prior.familiarity))
            own = own.that_count()
            earlier.append(LastingExemplars(own.values, own.weights))
        return {
            "earlier": tuple(earlier),
            "heard": np.empty((0, len(tokens.cues))),
            "weights": np.empty((len(categories), 0)),
            "units": np.sqrt(np.diagonal(prior.gaussians.within, axis1=-2, axis2=-1)),
            "sensitivity": np.asarray(sensitivity, float),
            "exponent": exponent,
            "minkowski": minkowski,
        }

    def _learn(self, x: Array, weights: Array, voice: Voice) -> Self:
        return replace(self, heard=appended(self.heard, x, -2), weights=appended(self.weights, weights, -1))

    def _faded(self, origin: Self, left: Array) -> Self:
        return replace(self, weights=self.weights * left[..., None, None])

    def gaussians(self, voice: Voice = STRANGER) -> tuple[Array, Array]:
        means, covariances = zip(*(self._members(j).gaussian() for j in range(len(self.categories))))
        return np.stack(np.broadcast_arrays(*means), axis=-2), np.stack(np.broadcast_arrays(*covariances), axis=-3)

    def _log_likelihood(self, x: Array, voice: Voice) -> Array:
        widening = self.perception.widening
        noise = self.perception.noise
        width = self.units / self.sensitivity[..., None] * (1 if widening is None else widening[..., None])
        if noise is not None:
            # Exact for a Gaussian similarity, whose variance is width²/2, and used for the others too.
            width = np.sqrt(width**2 + 2 * np.diagonal(noise, axis1=-2, axis2=-1))
        similarity = Similarity(
            width if widening is None else width / widening[..., None], self.exponent, self.minkowski
        )
        scores = []
        for j, earlier in enumerate(self.earlier):
            token = x
            if widening is not None:
                # To spread a category's tokens from its centre is to draw the new token toward that centre.
                centre = self._members(j).gaussian()[0][..., None, :]
                token = centre + (x - centre) / widening[..., None, None]
            heard = self._heard_as(j)
            summed = earlier.log_similarity(token, similarity)
            if heard.weights.size:
                summed = np.logaddexp(summed, heard.log_similarity(token, similarity))
            scores.append(summed - np.log(earlier.worth + heard.worth)[..., None])
        return np.stack(np.broadcast_arrays(*scores), axis=-2)

    def _heard_as(self, j: int) -> Exemplars:
        return Exemplars(self.heard, self.weights[..., j, :]).that_count()

    def _members(self, j: int) -> Exemplars:
        return self.earlier[j].joined(self._heard_as(j))

    def _draw(self, j: int, n: int, rng: np.random.Generator, voice: Voice) -> Array:
        members = self._members(j)
        return rng.choice(batch_mean(members.values, 2), n, p=batch_mean(members.shares, 1))
