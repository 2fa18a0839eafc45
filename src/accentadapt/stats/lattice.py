"""Sums that stand for an average over participants, whose departures from the typical one are standard normal."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Self

import numpy as np
from scipy.special import log_softmax, ndtri

from accentadapt.arrays import Floats

# In SDs. In two dimensions, one participant in 5,000 is further out.
_RADIUS = 4.15
_WIDEST_STEP = 1.375
_FINER = 0.8


@dataclass(frozen=True)
class Lattice:
    """The trapezoid rule, with one of the `steps` in each dimension. With no dimensions, it has a single node.

    Its error falls exponentially once a step is under about two SDs of what one participant's responses leave unknown.
    """

    steps: tuple[float, ...]

    @classmethod
    def coarsest(cls, dimensions: int) -> Self:
        return cls((_WIDEST_STEP,) * dimensions)

    def finer(self, dimension: int) -> Self:
        steps = list(self.steps)
        steps[dimension] *= _FINER
        return type(self)(tuple(steps))

    @cached_property
    def nodes(self) -> Floats:
        """(nodes, dimensions)."""
        axes = [step * np.arange(-(_RADIUS // step), _RADIUS // step + 1) for step in self.steps]
        every = np.array(list(product(*axes)))
        return every[np.linalg.norm(every, axis=1) <= _RADIUS]

    def shifted(self, by: Floats) -> Floats:
        """(..., nodes, dimensions): the nodes, moved by shares (..., dimensions) of a step."""
        return self.nodes + (by * self.steps)[..., None, :]


def log_weights(nodes: Floats) -> Floats:
    """(..., nodes), for a lattice's (..., nodes, dimensions)."""
    return log_softmax(-np.sum(nodes**2, axis=-1) / 2, axis=-1)


def even_sample(count: int, dimensions: int) -> Floats:
    """An even `count` of well-spread departures with equal weights. Their means are exactly 0, and their SDs 1."""
    from scipy.stats import qmc

    half = ndtri(qmc.Halton(dimensions, seed=0).random(count // 2))
    both = np.concatenate([half, -half])
    return both @ np.linalg.inv(np.linalg.cholesky(both.T @ both / len(both))).T
