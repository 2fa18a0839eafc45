"""What a trial's score is about: which category, and which way round."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from accentadapt.arrays import Floats
from accentadapt.design.continuum import Continuum


@dataclass(frozen=True)
class Outcome:
    """With two categories, or none intended, a score is about the first category. Otherwise it is about the right one.

    Attributes
    ----------
    labelled
        Whether there is a right answer, so that one condition can be better than another.
    crossed
        Whether both of two categories are tested. Doing better is then an interaction with the category.
    unit
        What the sampling unit is called: "pair" or "item".
    continuum
        What the responses are a curve along, if they are.
    """

    categories: tuple[str, ...]
    labelled: bool
    crossed: bool
    unit: str
    continuum: Continuum | None = None

    @classmethod
    def of(cls, answered: pd.DataFrame, categories: tuple[str, ...], continuum: Continuum | None = None) -> Self:
        labelled = not categories or (continuum is None and bool((answered["category"] != "").all()))
        crossed = labelled and len(categories) == answered["category"].nunique() == 2
        return cls(categories, labelled, crossed, "pair" if (answered["pair"] != "").any() else "item", continuum)

    @property
    def about_intended(self) -> bool:
        return self.labelled and not self.crossed

    @property
    def measure(self) -> str:
        """What an effect is a difference in, as tables name it."""
        return "accuracy" if self.labelled else f"p_{self.categories[0]}"

    def oriented(self, trials: pd.DataFrame) -> pd.DataFrame:
        """Add the `target`, which is the category that a trial asks about, and whether its score is `mirrored`."""
        position = pd.Index(self.categories).get_indexer
        about = np.zeros(len(trials), dtype=int)
        if self.about_intended and self.categories:
            about = position(trials["category"])
        asked = position(trials["rated_as"]) if "rated_as" in trials else about
        return trials.assign(target=asked, mirrored=asked != about)

    def predicted(self, trials: pd.DataFrame, by_cell: Floats) -> Floats:
        """Each oriented trial's prediction (..., trials), from those for its `cell` (..., outcomes, cells)."""
        values = by_cell[..., trials["target"].to_numpy(), trials["cell"].to_numpy()]
        return np.where(trials["mirrored"], 1 - values, values)

    def category_sign(self, trials: pd.DataFrame) -> Floats:
        """What turns a higher score into a better one: −1 for the second of two crossed categories, and else 1."""
        if not self.crossed:
            return np.ones(len(trials))
        return np.where(trials["category"] == self.categories[0], 1.0, -1.0)
