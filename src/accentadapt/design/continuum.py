"""A test whose stimuli are steps along one dimension."""

from dataclasses import dataclass
from math import floor, log10
from typing import Literal, TypeAlias

import pandas as pd

from accentadapt.arrays import Floats
from accentadapt.errors import quoted
from accentadapt.phrases import number

Measure: TypeAlias = Literal["shift", "slope"]
MEASURES: tuple[Measure, ...] = ("shift", "slope")
# A curve has a position, a slope and a lapse rate.
FEWEST_STEPS = 3


@dataclass(frozen=True)
class Continuum:
    """Each of its stimuli has a `step`, which is its value in the user's column `name`.

    Attributes
    ----------
    unit
        Of the steps, or "" if the study gives none.
    high
        The category at the high end. Curves and their effects are about it.
    sign
        Scores are about the first category, so this is 1 if that is the `high` one, and otherwise −1.
    centre, spread
        The mean step of the test trials, and their SD.
    """

    name: str
    unit: str
    high: str
    sign: int
    centre: float
    spread: float

    def centred(self, trials: pd.DataFrame) -> Floats:
        return trials["step"].to_numpy(float) - self.centre

    def scale(self, measure: Measure) -> str:
        return "log odds" if measure == "shift" else f"log odds per {self.unit or f'unit of {self.name}'}"

    def in_words(self, measure: Measure) -> str:
        """What an effect is a difference in."""
        return f"the tendency to hear {quoted(self.high)}" if measure == "shift" else "the slope of the curve"

    def rounded(self, step: float) -> str:
        """To a hundredth of the steps' SD, or a little finer."""
        return number(step, max(2 - floor(log10(self.spread)), 0))

    def with_unit(self, step: float) -> str:
        return f"{self.rounded(step)} {self.unit}".strip()
