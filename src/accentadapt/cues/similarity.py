"""Stored tokens, and how similar new tokens are to them."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from accentadapt.arrays import Floats

_IN_CACHE = 50_000
_MANY = 2000
_NEGLIGIBLE = -80.0
_MOST_REMEMBERED = 500_000
# The log of a weight of 0. Unlike −∞, it can be taken from itself.
_NEVER = -1e300


class Similarity(NamedTuple):
    """exp(−d^`exponent`), where d is a `minkowski` distance in units of each cue's `width` (..., D)."""

    width: Floats
    exponent: float
    minkowski: float

    def negative_log(self, x: Floats, stored: Floats) -> Floats:
        """(..., n, m), for tokens (..., n, D) and stored ones (..., D, m)."""
        gaps = np.subtract(np.swapaxes(x, -1, -2)[..., None], stored[..., None, :], order="C")
        if self.minkowski == 2:
            gaps *= gaps
        else:
            gaps = np.abs(gaps) ** self.minkowski
        # A batch's members differ in their widths, but share the gaps.
        summed = (self.width**-self.minkowski)[..., None, :] @ gaps.reshape(*gaps.shape[:-2], -1)
        summed **= self.exponent / self.minkowski
        return summed.reshape(*summed.shape[:-2], *gaps.shape[-2:])


@dataclass(frozen=True, eq=False)
class Exemplars:
    """One category's tokens: their `values` (..., m, D), and the `weights` (..., m) with which they belong to it."""

    values: Floats
    weights: Floats

    @cached_property
    def worth(self) -> Floats:
        return self.weights.sum(axis=-1)

    @property
    def shares(self) -> Floats:
        return self.weights / self.worth[..., None]

    def that_count(self) -> "Exemplars":
        """Those that have any weight, in any member of a batch."""
        kept = np.flatnonzero(self.weights.any(axis=tuple(range(self.weights.ndim - 1))))
        return Exemplars(self.values.take(kept, axis=-2), self.weights.take(kept, axis=-1))

    def joined(self, other: "Exemplars") -> "Exemplars":
        weights = appended(self.weights[..., None, :], other.weights[..., None, :], -1)[..., 0, :]
        return Exemplars(appended(self.values, other.values, -2), weights)

    def blended(self, values: Floats, share: Floats) -> "Exemplars":
        """With more tokens, which take that `share` (...) of the weight. The whole stays the same."""
        theirs = (share * self.worth)[..., None] * np.full(len(values), 1 / len(values))
        return Exemplars(self.values, self.weights * (1 - share[..., None])).joined(Exemplars(values, theirs))

    def gaussian(self) -> tuple[Floats, Floats]:
        """The mean (..., D) and the covariance (..., D, D)."""
        mean = self.shares[..., None, :] @ self.values
        deviations = self.values - mean
        return mean[..., 0, :], np.swapaxes(deviations * self.shares[..., None], -1, -2) @ deviations

    def log_similarity(self, x: Floats, similarity: Similarity) -> Floats:
        """(..., n): the log of each token's similarities to these, weighted and summed."""
        batch = np.broadcast_shapes(x.shape[:-2], self.weights.shape[:-1], similarity.width.shape[:-1])
        step = max(_IN_CACHE // (int(np.prod(batch)) * self.weights.shape[-1]), 1)
        # exp is most of the work, and four times as quick to seven digits. Over many tokens, its errors average out.
        precision = np.float32 if self.weights.shape[-1] > _MANY else np.float64
        parts = []
        for start in range(0, x.shape[-2], step):
            logs = self._log_weights - similarity.negative_log(x[..., start : start + step, :], self._by_cue)
            # Taking off the largest keeps a far token's similarities from all being 0.
            top = logs.max(axis=-1, keepdims=True)
            logs -= top
            similarities = np.exp(np.maximum(logs, _NEGLIGIBLE, out=logs), dtype=precision)
            parts.append(np.log(similarities.sum(axis=-1), dtype=float) + top[..., 0])
        return np.concatenate(parts, axis=-1)

    @cached_property
    def _by_cue(self) -> Floats:
        return np.ascontiguousarray(np.swapaxes(self.values, -1, -2))

    @cached_property
    def _log_weights(self) -> Floats:
        return np.log(self.weights, out=np.full(self.weights.shape, _NEVER), where=self.weights > 0)[..., None, :]


@dataclass(frozen=True, eq=False)
class LastingExemplars(Exemplars):
    """A prior's tokens. Every condition sets the same test against them, so their answers are kept."""

    _answers: dict[tuple[object, ...], Floats] = field(default_factory=dict, repr=False)

    def log_similarity(self, x: Floats, similarity: Similarity) -> Floats:
        question = (x.shape, x.tobytes(), similarity.width.shape, similarity.width.tobytes(), *similarity[1:])
        answer = self._answers.get(question)
        if answer is None:
            answer = super().log_similarity(x, similarity)
            if len(self._answers) * (answer.size + x.size + 100) < _MOST_REMEMBERED:
                self._answers[question] = answer
        return answer


def appended(old: Floats, new: Floats, axis: int) -> Floats:
    """Two matrices as one, for each member of a batch that either may have."""
    batch = np.broadcast_shapes(old.shape[:-2], new.shape[:-2])
    return np.concatenate([np.broadcast_to(part, (*batch, *part.shape[-2:])) for part in (old, new)], axis=axis)
