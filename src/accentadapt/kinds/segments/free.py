"""A segment listener's free parameters. With them, its beliefs are fitted to people, and not to the transcriptions."""

from dataclasses import replace

import numpy as np

from accentadapt.arrays import Floats
from accentadapt.kinds.smooth import SmoothlyFree
from accentadapt.listener import Listener
from accentadapt.segments.listeners import HierarchicalListener

# The priors are uniform, since far-out values need grids that take long and mean little.
_LOG_VARIANCES = np.log([0.05, 20])
_MEAN_WITHIN = 3.0
_MEANINGS = {
    "prior_mean": "it expects a typical error to have a log rate of ",
    "overall_variance": "it expects log rates to differ between types of error with a variance of ",
    "accent_variance": "it expects an error’s log rate to differ between accents with a variance of ",
    "talker_variance": "it expects an error’s log rate to differ between an accent’s talkers with a variance of ",
}


class FreeSegments(SmoothlyFree):
    """`listener` has the other parameters."""

    def __init__(self, listener: HierarchicalListener, free: list[str]) -> None:
        super().__init__(free)
        self._start = listener

    def _value(self, name: str, share: Floats) -> Floats:
        if name == "prior_mean":
            return self._start.parameters.prior_mean + _MEAN_WITHIN * (2 * share - 1)
        return np.exp(np.interp(share, [0, 1], _LOG_VARIANCES))

    def _listener_with(self, values: dict[str, float]) -> Listener:
        return replace(self._start, parameters=replace(self._start.parameters, **values))

    def meaning(self, name: str) -> tuple[str, str]:
        return _MEANINGS[name], ""
