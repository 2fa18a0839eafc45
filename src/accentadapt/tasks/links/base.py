"""What every link does."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import ClassVar, NamedTuple

import numpy as np
import pandas as pd

from accentadapt.arrays import Floats
from accentadapt.design.spec import Variation


class Expectation(NamedTuple):
    """What a listener predicts for each stimulus if it is `unexposed`, and each trial's `gain` over that.

    An effect scale multiplies the gain. At 0, no condition or phase differs from another.
    """

    unexposed: Floats
    gain: Floats

    def at(self, scale: float) -> Floats:
        return self.unexposed + scale * self.gain


class Slope(NamedTuple):
    """What one unit of prediction is worth in a score, and where that comes from. One with no `source` is exact."""

    estimate: float = 1.0
    se: float = 0.0
    df: float = np.inf
    source: str = ""


class Link(ABC):
    """Its methods take a `listener`'s expectations (..., trials) for some oriented `trials`."""

    # Whether gains are in shares of responses, though the analysis is in log odds.
    predicts_shares: ClassVar[bool] = False

    def gains(self, listener: Expectation, trials: pd.DataFrame) -> Floats:
        """The listener's own effect is the effect in these."""
        return listener.gain

    def slope(self, listener: Expectation, trials: pd.DataFrame) -> Slope:
        """From scored trials. It must owe nothing to the effect of exposure, or a share of that would be circular."""
        return Slope()

    def given_slope(self, given: Mapping[str, float]) -> Slope | None:
        """The slope that a study's own `Variation` sets, if any."""
        return None

    @abstractmethod
    def levels(
        self, listener: Expectation, trials: pd.DataFrame, scale: float, variation: Variation, variance: float
    ) -> Floats:
        """The mean response on the scale of the analysis, before participants and items add their `variance`."""

    def lapses(self, listener: Expectation, trials: pd.DataFrame) -> Floats | None:
        """(...): each listener's lapse rate, if its `levels` leave that out."""
        return None

    def ease(self, listener: Expectation, trials: pd.DataFrame) -> Floats:
        """What participants are more or less sensitive to, where there are not two categories. Its SD is 1."""
        return (listener.unexposed - listener.unexposed.mean()) / (listener.unexposed.std() or 1)

    def at_its_word(self, listener: Expectation, trials: pd.DataFrame) -> dict[str, float]:
        """The `Variation` that follows from the listener, where there is no pilot."""
        return {}

    @abstractmethod
    def measured(
        self, listener: Expectation, trials: pd.DataFrame, share: float, slope: Slope, fitted: Mapping[str, float]
    ) -> dict[str, float]:
        """The `Variation` of a pilot that shows this `share`. `fitted` has its analysis's coefficients and lapse."""

    def migrated(self, given: Mapping[str, float]) -> dict[str, float]:
        """A study's own `Variation`, in the keys that this link has."""
        return dict(given)
