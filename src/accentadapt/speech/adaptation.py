"""How exposure moves a listener's phones: the ideal adaptor, over their means."""

from typing import NamedTuple, Self

import numpy as np

from accentadapt.arrays import Array, Floats, Integers
from accentadapt.beliefs import moved_means


class Prior:
    """The states before any exposure: their `means` (states, axes), and their `classes`, such as the vowels."""

    def __init__(self, means: Array, classes: Integers) -> None:
        self.means = means.astype(float)
        self._classes = classes
        belongs = classes == np.arange(classes.max() + 1)[:, None]
        self._averaging = belongs / np.maximum(belongs.sum(axis=1, keepdims=True), 1)
        self.centres = self.class_means(self.means)
        self.distances = _lengths(self.means - self.centres)

    def class_means(self, values: Floats) -> Floats:
        """For each state, the mean over its class."""
        return (self._averaging @ values)[self._classes]


class Beliefs(NamedTuple):
    """For each state: the `counts` of the tokens that have been heard, and the sum of their `shifts` from the prior."""

    prior: Prior
    counts: Floats
    shifts: Floats

    @classmethod
    def at_first(cls, means: Array, classes: Integers) -> Self:
        return cls(Prior(means, classes), np.zeros(len(means)), np.zeros(means.shape))

    def after(self, states: Integers, tokens: Array) -> Self:
        shifts = self.shifts.copy()
        np.add.at(shifts, states, tokens - self.prior.means[states])
        return self._replace(counts=self.counts + np.bincount(states, minlength=len(shifts)), shifts=shifts)

    def means(self, kappa: float) -> Floats:
        """Phones move within their class, and keep their distance from its centre.

        A shift that all vowels share comes from the voice or the room. And new tokens lie nearer the centre than those
        that the axes were fitted to, whoever says them: following them inward would blur every contrast.
        """
        prior = self.prior
        shifts = self.shifts / np.maximum(self.counts, 1)[:, None]
        heard = prior.means + shifts - prior.class_means(shifts)
        outward = moved_means(prior.means, max(kappa, 1e-9), self.counts, heard)[0] - prior.centres
        return prior.centres + outward * (prior.distances / np.maximum(_lengths(outward), 1e-9))


def _lengths(rows: Floats) -> Floats:
    return np.sqrt(np.einsum("sd,sd->s", rows, rows))[:, None]
