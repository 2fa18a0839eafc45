"""A segment listener's free parameters. With them, its beliefs are fitted to people, and not to the transcriptions."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.special import ndtr

from accentadapt.arrays import Floats
from accentadapt.kinds.base import Free
from accentadapt.listener import Listener
from accentadapt.segments.listeners import HierarchicalListener

# The priors are uniform, since far-out values need grids that take long and mean little.
_LOG_VARIANCES = np.log([0.05, 20])
_MEAN_WITHIN = 3.0
# One member takes about as long as so many numbers for each trial.
_COST = 200
_MEANINGS = {
    "prior_mean": "it expects a typical error to have a log rate of ",
    "overall_variance": "it expects log rates to differ between types of error with a variance of ",
    "accent_variance": "it expects an error’s log rate to differ between accents with a variance of ",
    "talker_variance": "it expects an error’s log rate to differ between an accent’s talkers with a variance of ",
}


class FreeSegments(Free):
    """`listener` has the other parameters."""

    cost = _COST

    def __init__(self, listener: HierarchicalListener, free: list[str]) -> None:
        self._start = listener
        self._free = free
        self.size = len(free)

    def named(self, z: Floats, departures: Floats | None = None) -> dict[str, Floats]:
        values = {}
        for name, share in zip(self._free, np.moveaxis(ndtr(z), -1, 0)):
            if name == "prior_mean":
                values[name] = self._start.parameters.prior_mean + _MEAN_WITHIN * (2 * share - 1)
            else:
                values[name] = np.exp(np.interp(share, [0, 1], _LOG_VARIANCES))
        return values

    def listener(self, z: Floats) -> Listener:
        """These come one at a time, so it is the first z's."""
        values = {name: float(value) for name, value in self.named(z[0]).items()}
        return replace(self._start, parameters=replace(self._start.parameters, **values))

    def predictions(self, z: Floats, departures: Floats, run: Callable[[Listener], Floats]) -> Floats:
        return np.concatenate([run(self.listener(own[None])) for own in z])

    def meaning(self, name: str) -> tuple[str, str]:
        return _MEANINGS[name], ""
