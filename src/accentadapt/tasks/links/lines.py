"""Ratings are linear in p, and the log odds of a keyword in log p. Neither line has a natural slope."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import logit

from accentadapt.arrays import Floats
from accentadapt.design.schedule import Cells
from accentadapt.design.spec import Variation
from accentadapt.stats.clustered import clustered_slope
from accentadapt.tasks.links.base import Expectation, Link, Slope


@dataclass(frozen=True)
class RatingLine(Link):
    """The `published` slope serves where the responses do not show one."""

    published: float

    def slope(self, listener: Expectation, trials: pd.DataFrame) -> Slope:
        """Between recordings. Their mean gain is a control, so the slope is the same whatever share people show."""
        recordings = Cells.of(trials, ["recording"])
        controls = [np.ones(len(trials)), listener.gain, *self._controls(trials)]
        found = clustered_slope(
            y=self._mean_scores(trials, recordings),
            x=recordings.mean(listener.unexposed),
            controls=recordings.mean(np.array(controls)).T,
            cluster=pd.factorize(recordings.table["unit"])[0],
        )
        if found.estimate > 0 and found.p < 0.05:
            return Slope(found.estimate, found.se, found.df, "between these recordings")
        return Slope(self.published, source="in published data, as these recordings show no clear one")

    def _mean_scores(self, trials: pd.DataFrame, recordings: Cells) -> Floats:
        return recordings.mean(trials["y"].to_numpy())

    def _controls(self, trials: pd.DataFrame) -> list[Floats]:
        return []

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
    def _mean_scores(self, trials: pd.DataFrame, recordings: Cells) -> Floats:
        right, total = recordings.mean(trials[["y", "trials"]].to_numpy(float).T) * recordings.sizes
        return logit((right + 0.5) / (total + 1))

    def _controls(self, trials: pd.DataFrame) -> list[Floats]:
        """A sentence with more errors is harder whatever the listener expects."""
        return [trials["errors"].to_numpy(float)]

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
