"""What happens to cues before they are categorized: normalization, noise and relaxed criteria.

As everywhere among the listeners, a parameter may be an array whose axes lead those of the result.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from scipy.special import ndtri

from accentadapt.arrays import Array
from accentadapt.cues.options import Noise, Parameter
from accentadapt.errors import InputError, listing


@dataclass(frozen=True, eq=False)
class Perception:
    """`excess` sums how far the `heard` tokens lay from the `expected` mean, and `worth` is how many they count as.

    `noise` is a covariance.
    """

    expected: Array
    excess: Array
    normalization: Array | None
    noise: Array | None
    percepts: int
    relax: Array | None
    heard: int = 0
    worth: Array = field(default_factory=lambda: np.zeros(()))

    @classmethod
    def start(
        cls,
        cues: Sequence[str],
        expected: Array,
        normalization: Parameter | None = None,
        noise: Noise | None = None,
        percepts: int = 0,
        relax: Parameter | None = None,
    ) -> Self:
        normalization, relax = (None if value is None else np.asarray(value, float) for value in (normalization, relax))
        if any(value is not None and not (value > 0).all() for value in (normalization, relax)):
            raise InputError("normalization and relax must be above 0.")
        if percepts and noise is None:
            raise InputError("percepts averages over perceptual noise, so give noise too.")
        covariance = None if noise is None else _noise_covariance(noise, cues)
        return cls(expected, np.zeros(len(cues)), normalization, covariance, percepts, relax)

    def normalized(self, x: Array) -> Array:
        """Cues (..., n, D) as they are heard now: x − N(x̄ − μ₀)/(κ + N)."""
        if self.normalization is None:
            return x
        return x - (self.excess / (self.normalization + self.worth)[..., None])[..., None, :]

    def hear(self, x: Array) -> tuple[Self, Array]:
        """The state after these tokens, and each token as it was heard, given those before it."""
        n = x.shape[-2]
        if self.normalization is None:
            return replace(self, heard=self.heard + n), x
        after = self.excess[..., None, :] + np.cumsum(excess := x - self.expected[..., None, :], axis=-2)
        weight = (self.normalization + self.worth)[..., None] + np.arange(n)
        heard = x - (after - excess) / weight[..., None]
        return replace(self, excess=after[..., -1, :], heard=self.heard + n, worth=self.worth + n), heard

    def toward(self, after: Self, count: Array, left: Array) -> Self:
        """With the share `left` of the earlier evidence, and a `count` of the token that led to `after`."""
        excess = left[..., None] * self.excess + count[..., None] * (after.excess - self.excess)
        return replace(after, excess=excess, worth=left * self.worth + count)

    @property
    def widening(self) -> Array | None:
        """The factor on every category's SD, once exposure has begun."""
        return self.relax if self.heard else None

    def spread(self, covariances: Array) -> Array:
        """Categories' covariances (..., J, D, D) as they are perceived."""
        if self.widening is not None:
            covariances = covariances * self.widening[..., None, None, None] ** 2
        return covariances if self.noise is None else covariances + self.noise[..., None, :, :]

    def jitters(self) -> list[Array]:
        """Offsets (..., 1, D) that stand for the noise: a Latin hypercube of its quantiles."""
        assert self.noise is not None
        quantiles = ndtri((np.arange(self.percepts) + 0.5) / self.percepts)
        rng = np.random.default_rng(0)
        z = np.column_stack([rng.permutation(quantiles) for _ in range(self.noise.shape[-1])])
        variances, axes = np.linalg.eigh(self.noise)
        return [(axes * np.sqrt(np.maximum(variances, 0))[..., None, :] @ row)[..., None, :] for row in z]


def _noise_covariance(noise: Noise, cues: Sequence[str]) -> Array:
    """From one SD for all cues, an SD for each cue by name, or a covariance matrix."""
    if isinstance(noise, Mapping):
        if set(noise) - set(cues):
            raise InputError(f"noise names {listing(set(noise) - set(cues))}, but the cues are {listing(cues)}.")
        sd = np.stack(np.broadcast_arrays(*(np.asarray(noise.get(cue, 0), float) for cue in cues)), axis=-1)
    elif isinstance(noise, int | float):
        sd = np.full(len(cues), float(noise))
    else:
        matrix = np.asarray(noise if len({np.shape(row) for row in noise}) == 1 else [], float)
        if matrix.shape == (len(cues),) * 2 and np.allclose(matrix, matrix.T) and np.linalg.eigvalsh(matrix)[0] >= 0:
            return matrix
        sd = np.array([np.nan])
    if not (sd >= 0).all():
        raise InputError("noise is an SD of 0 or more, a table of SDs by cue, or a covariance matrix.")
    return sd[..., None] ** 2 * np.eye(len(cues))
