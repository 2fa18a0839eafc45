"""A segment listener's free parameters. With them, its beliefs are fitted to people, and not to the transcriptions."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import ndtr

from accentadapt.arrays import Floats
from accentadapt.kinds.base import Free
from accentadapt.listener import Listener
from accentadapt.segments.listeners import HierarchicalListener
from accentadapt.trials import Trials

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

    def listener(self, z: Floats, departures: Floats | None = None) -> Listener:
        each = pd.DataFrame(self.named(z)).to_dict("records")
        return _Members([replace(self._start, parameters=replace(self._start.parameters, **own)) for own in each])

    def meaning(self, name: str) -> tuple[str, str]:
        return _MEANINGS[name], ""


@dataclass(frozen=True, eq=False)
class _Members:
    """A batch that is run one listener at a time."""

    listeners: list[HierarchicalListener]

    def expose(self, exposure: pd.DataFrame) -> Self:
        return replace(self, listeners=[own.expose(exposure) for own in self.listeners])

    def predict(self, test: pd.DataFrame) -> pd.DataFrame:
        each = [own.predict(test) for own in self.listeners]
        return each[0].assign(log_p=np.mean([own["log_p"] for own in each], axis=0))

    def predict_lists(self, trials: Trials) -> Floats:
        return np.concatenate([own.predict_lists(trials) for own in self.listeners])
