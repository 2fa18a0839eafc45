"""How exposure moves a listener's phones: the ideal adaptor, over their means."""

from typing import NamedTuple, Self

import numpy as np

from accentadapt.arrays import Array, Floats, Integers, group_means
from accentadapt.beliefs import moved_means


class Beliefs(NamedTuple):
    """
    Attributes
    ----------
    prior, classes
        Each state's mean before any exposure (states, axes), and the number of its class, such as the vowels.
    counts, sums
        Of the tokens that have been heard of each.
    """

    prior: Array
    classes: Integers
    counts: Floats
    sums: Floats

    @classmethod
    def at_first(cls, prior: Array, classes: Integers) -> Self:
        return cls(prior, classes, np.zeros(len(prior)), np.zeros(prior.shape))

    def after(self, states: Integers, tokens: Array) -> Self:
        sums = self.sums.copy()
        np.add.at(sums, states, tokens.astype(float))
        return self._replace(counts=self.counts + np.bincount(states, minlength=len(sums)), sums=sums)

    def means(self, kappa: float) -> Floats:
        """Phones move within their class, and keep their distance from its centre.

        A shift that all vowels share comes from the voice or the room. And new tokens lie nearer the centre than those
        that the axes were fitted to, whoever says them: following them inward would blur every contrast.
        """
        shifts = (self.sums - self.counts[:, None] * self.prior) / np.maximum(self.counts, 1)[:, None]
        heard = self.prior + shifts - self._centres(shifts)
        moved = moved_means(self.prior, max(kappa, 1e-9), self.counts, heard)[0]
        centres = self._centres(self.prior)
        directions = (moved - centres) / np.maximum(np.linalg.norm(moved - centres, axis=1, keepdims=True), 1e-9)
        return centres + directions * np.linalg.norm(self.prior - centres, axis=1, keepdims=True)

    def _centres(self, means: Array) -> Floats:
        return group_means(self.classes, means, self.classes.max() + 1)[self.classes]
