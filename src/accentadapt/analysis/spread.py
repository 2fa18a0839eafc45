"""Participants who differ as a fitted listener's `by_participant` says, on the scale of the analysis."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from accentadapt.arrays import Floats
from accentadapt.design.spec import Variation
from accentadapt.tasks.links.base import Expectation, Link


@dataclass(frozen=True, eq=False)
class Spread:
    """A sample of people: their `departures` (people, trials) from the mean, and their `lapses` over the mean one."""

    departures: Floats
    lapses: Floats

    @classmethod
    def of(cls, people: Expectation, trials: pd.DataFrame, link: Link, variation: Variation) -> Self:
        levels = link.levels(people, trials, 1.0, variation, 0.0)
        lapses = link.lapses(people, trials)
        relative = np.ones(len(levels)) if lapses is None or not lapses.any() else lapses / lapses.mean()
        return cls(levels - levels.mean(axis=0), relative)

    def variances(self, trials: pd.DataFrame, ease: Floats, crossed: bool) -> dict[str, float]:
        """What this adds to the square of each of the participants' SDs in a `Variation`."""
        by_condition = []
        for _, own in trials.reset_index(drop=True).groupby("condition"):
            lines = np.array([self._line(ease, rows.index) for _, rows in own.groupby("phase")])
            between_people = lines.mean(axis=0).var(axis=1)
            # As an SD of change, this is of half the difference between two phases.
            between_phases = lines.var(axis=0, ddof=1).mean(axis=1) / 2 if len(lines) > 1 else np.zeros(2)
            by_condition.append([*between_people, *between_phases])
        bias, sensitivity, bias_change, sensitivity_change = np.mean(by_condition, axis=0)
        return {
            "participant_sd": bias,
            "sensitivity_sd": sensitivity,
            "change_sd": sensitivity_change if crossed else bias_change,
            "sensitivity_change_sd": sensitivity_change,
        }

    def _line(self, ease: Floats, rows: pd.Index) -> Floats:
        """(2, people): each one's bias, and sensitivity."""
        predictors = np.column_stack([np.ones(len(rows)), ease[rows]])
        return np.linalg.pinv(predictors) @ self.departures[:, rows].T
