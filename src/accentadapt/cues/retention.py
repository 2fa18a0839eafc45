"""How much a token counts: less the longer ago it was heard, and less the stranger it was."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from accentadapt.arrays import Floats
from accentadapt.cues.gaussians import Gaussians, distances
from accentadapt.cues.options import Parameter
from accentadapt.errors import InputError


@dataclass(frozen=True, eq=False)
class Retention:
    """Evidence from k trials ago counts exp(−k / `memory`). A token d SDs from its category counts 1/(1 + (d/t)²).

    t is the `tolerance`, and d is under the `prior`, so learning levels off when a shift is large, as people's does
    (Kleinschmidt & Jaeger 2016).
    """

    prior: Gaussians
    memory: Floats | None
    tolerance: Floats | None

    @classmethod
    def start(
        cls, prior: Gaussians, memory: Parameter | None = None, tolerance: Parameter | None = None
    ) -> Self | None:
        """None if every token counts in full."""
        given = [None if value is None else np.asarray(value, float) for value in (memory, tolerance)]
        if not all(value is None or (value > 0).all() for value in given):
            raise InputError("memory and tolerance must be above 0.")
        return None if memory is None and tolerance is None else cls(prior, *given)

    def tolerated(self, x: Floats) -> Floats:
        """(..., J, n): how much each of the tokens (..., n, D) would count toward each category."""
        if self.tolerance is None:
            return np.ones((1, x.shape[-2]))
        squared, _ = distances(x, self.prior.means, self.prior.covariances)
        return 1 / (1 + squared / self.tolerance[..., None, None] ** 2)

    def left_after(self, trials: int) -> Floats:
        """(...): the share of any evidence that is left after so many more trials."""
        return np.ones(()) if self.memory is None else np.exp(-trials / self.memory)

    def left_of(self, tokens: int) -> Floats:
        """(..., 1, n): the share that is left of each token in a run, on the trial after it."""
        if self.memory is None:
            return np.ones((1, tokens))
        return np.exp(-np.arange(tokens, 0, -1) / self.memory[..., None, None])
