"""A segment listener's free parameters. With them, its beliefs are fitted to people, and not to the transcriptions."""

from collections.abc import Callable
from dataclasses import replace
from itertools import product

import numpy as np
from numpy.polynomial.chebyshev import chebpts1, chebvander
from scipy.special import ndtr, ndtri

from accentadapt.arrays import Floats
from accentadapt.kinds.base import Free
from accentadapt.listener import Listener
from accentadapt.segments.listeners import HierarchicalListener

# The priors are uniform, since far-out values need grids that take long and mean little.
_LOG_VARIANCES = np.log([0.05, 20])
_MEAN_WITHIN = 3.0
# A listener is run at so many values of each free parameter, by how many of those there are.
_POINTS = {1: 12, 2: 9, 3: 7, 4: 6}
_MEANINGS = {
    "prior_mean": "it expects a typical error to have a log rate of ",
    "overall_variance": "it expects log rates to differ between types of error with a variance of ",
    "accent_variance": "it expects an error’s log rate to differ between accents with a variance of ",
    "talker_variance": "it expects an error’s log rate to differ between an accent’s talkers with a variance of ",
}


class FreeSegments(Free):
    """`listener` has the other parameters.

    These listeners come one at a time, which is slow. But their predictions are so smooth in the parameters that a
    polynomial through a few of them gives all the others.
    """

    def __init__(self, listener: HierarchicalListener, free: list[str]) -> None:
        self._start = listener
        self._free = free
        self.size = len(free)
        self._at_points: Floats | None = None

    def named(self, z: Floats, departures: Floats | None = None) -> dict[str, Floats]:
        values = {}
        for name, share in zip(self._free, np.moveaxis(ndtr(z), -1, 0)):
            if name == "prior_mean":
                values[name] = self._start.parameters.prior_mean + _MEAN_WITHIN * (2 * share - 1)
            else:
                values[name] = np.exp(np.interp(share, [0, 1], _LOG_VARIANCES))
        return values

    def listener(self, z: Floats) -> Listener:
        """The first z's."""
        values = {name: float(value) for name, value in self.named(z[0]).items()}
        return replace(self._start, parameters=replace(self._start.parameters, **values))

    def predictions(self, z: Floats, departures: Floats, run: Callable[[Listener], Floats]) -> Floats:
        # Chebyshev's points, where each prior's range is −1 to 1.
        points = chebpts1(_POINTS[self.size])
        if self._at_points is None:
            grid = product(ndtri((1 + points) / 2), repeat=self.size)
            self._at_points = np.concatenate([run(self.listener(np.array([own]))) for own in grid])
        degree = len(points) - 1
        weights = np.ones((len(z), 1))
        for place in (2 * ndtr(z) - 1).T:
            of_points = chebvander(place, degree) @ np.linalg.inv(chebvander(points, degree))
            weights = (weights[:, :, None] * of_points[:, None, :]).reshape(len(z), -1)
        return np.tensordot(weights, self._at_points, axes=1)

    def meaning(self, name: str) -> tuple[str, str]:
        return _MEANINGS[name], ""
