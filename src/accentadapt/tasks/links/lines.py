"""Ratings are linear in p, and the log odds of a keyword in log p. Neither line has a natural slope."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from accentadapt.arrays import Floats
from accentadapt.design.schedule import Cells
from accentadapt.design.spec import Variation
from accentadapt.errors import AccentAdaptError
from accentadapt.stats.clustered import TTest, clustered_slope
from accentadapt.stats.mixed.model import glmer
from accentadapt.tasks.links.base import Expectation, Link, Slope


@dataclass(frozen=True)
class RatingLine(Link):
    """The `published` slope serves where the responses do not show one."""

    published: float

    def slope(self, listener: Expectation, trials: pd.DataFrame) -> Slope:
        found = self._between_recordings(listener, trials)
        if found.estimate > 0 and found.p < 0.05:
            return Slope(found.estimate, found.se, found.df, "between these recordings")
        return Slope(self.published, source="in published data, as these recordings show no clear one")

    def _between_recordings(self, listener: Expectation, trials: pd.DataFrame) -> TTest:
        """Their mean gain is a control, so the slope is the same whatever share of that people show."""
        recordings = Cells.of(trials, ["recording"])
        y, unexposed, gain = recordings.mean(np.array([trials["y"], *listener]))
        controls = np.column_stack([np.ones(len(y)), gain])
        return clustered_slope(y, unexposed, controls, pd.factorize(recordings.table["unit"])[0])

    def given_slope(self, given: Mapping[str, float]) -> Slope | None:
        return Slope(given["slope"], source="that the study sets") if "slope" in given else None

    def levels(
        self, listener: Expectation, trials: pd.DataFrame, scale: float, variation: Variation, variance: float
    ) -> Floats:
        return variation.intercept + variation.slope * listener.at(scale)

    def measured(
        self, listener: Expectation, trials: pd.DataFrame, share: float, slope: Slope, fitted: Mapping[str, float]
    ) -> dict[str, float]:
        return {"intercept": trials["y"].mean() - slope.estimate * listener.at(share).mean(), "slope": slope.estimate}


class KeywordLine(RatingLine):
    def _between_recordings(self, listener: Expectation, trials: pd.DataFrame) -> TTest:
        """In a mixed model, so that the log odds are a participant's, as an effect's are.

        A sentence with more errors is harder whatever the listener expects, so their number is a control too.
        """
        recordings = Cells.of(trials, ["recording"])
        gain = recordings.mean(listener.gain)[recordings.of_trials]
        rows = trials.assign(unexposed=listener.unexposed, gain=gain, wrong=trials["trials"] - trials["y"])
        controls = "".join(f" + {name}" for name in ("gain", "errors") if np.ptp(rows[name]) > 1e-9)
        try:
            model = glmer(f"cbind(y, wrong) ~ unexposed{controls} + (1 | participant:phase) + (1 | unit)", rows)
        except AccentAdaptError:
            return TTest()
        estimate, se = model.coefficients.loc["unexposed", ["estimate", "se"]]
        return TTest.of(estimate, se, max(rows["unit"].nunique() - len(model.estimates), 1))

    def levels(
        self, listener: Expectation, trials: pd.DataFrame, scale: float, variation: Variation, variance: float
    ) -> Floats:
        """A log p has no natural zero. Sentences differ by random effects, and the intercept is the worst test's."""
        worst = Cells.of(trials, ["condition", "phase"]).mean(listener.gain).min(axis=-1, keepdims=True)
        return variation.intercept + variation.slope * scale * (listener.gain - worst)

    def measured(
        self, listener: Expectation, trials: pd.DataFrame, share: float, slope: Slope, fitted: Mapping[str, float]
    ) -> dict[str, float]:
        return {"intercept": fitted["(Intercept)"], "slope": slope.estimate}
