"""Free parameters of a listener that comes one at a time, and so is slow."""

from abc import abstractmethod
from collections.abc import Callable
from itertools import product

import numpy as np
from numpy.polynomial.chebyshev import chebpts1, chebvander
from scipy.special import ndtr, ndtri

from accentadapt.arrays import Floats
from accentadapt.kinds.base import Free
from accentadapt.listener import Listener

# A listener is run at so many values of each free parameter, by how many of those there are.
_POINTS = {1: 12, 2: 9, 3: 7, 4: 6}


class SmoothlyFree(Free):
    """Its predictions are so smooth in the parameters that a polynomial through a few of them gives all the others.

    Each parameter's prior is uniform over a range, on some scale.
    """

    def __init__(self, free: list[str]) -> None:
        self._free = free
        self.size = len(free)
        self._at_points: Floats | None = None

    @abstractmethod
    def _value(self, name: str, share: Floats) -> Floats:
        """The parameter at this share of the way through its range."""

    @abstractmethod
    def _listener_with(self, values: dict[str, float]) -> Listener: ...

    def named(self, z: Floats, departures: Floats | None = None) -> dict[str, Floats]:
        return {name: self._value(name, share) for name, share in zip(self._free, np.moveaxis(ndtr(z), -1, 0))}

    def listener(self, z: Floats) -> Listener:
        """The first z's."""
        return self._listener_with({name: float(value) for name, value in self.named(z[0]).items()})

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
