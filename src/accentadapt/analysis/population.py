"""Simulated participants. They follow a listener, and they and the items each depart from it in their own ways."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from accentadapt.analysis.experiment import Experiment
from accentadapt.arrays import Floats, Integers
from accentadapt.design.schedule import Cells, Schedule
from accentadapt.design.spec import Variation
from accentadapt.tasks import Task
from accentadapt.tasks.outcome import Outcome


class Expectation(NamedTuple):
    """What a listener predicts for each stimulus if it is `unexposed`, and each trial's `gain` over that.

    An effect scale multiplies the gain. At 0, no condition or phase differs from another.
    """

    unexposed: Floats
    gain: Floats


class Expectations:
    """The first listener's expectations (..., outcomes, answered trials) for one schedule."""

    def __init__(self, experiment: Experiment, schedule: Schedule) -> None:
        self._recipe = experiment.recipes[0]
        self._forecast = experiment.forecast(schedule.then(schedule.without_exposure()))
        self._stimuli = Cells.of(schedule.answered, ["stimulus"])

    def expected(self) -> Expectation:
        return self._split(self._forecast.expected(self._recipe))

    def plausible(self, count: int, seed: int) -> Iterator[Expectation]:
        """Those of `count` plausible listeners, some at a time. If all would be the same, there is just one."""
        count = count if self._forecast.kind.varies(self._recipe) else 1
        return map(self._split, self._forecast.plausible(self._recipe, count, seed))

    def _split(self, predictions: Floats) -> Expectation:
        exposed, unexposed = np.split(predictions, 2, axis=-1)
        # Even without exposure, a listener may drift during the test. That too is left to the gain.
        unexposed = self._stimuli.mean(unexposed)[..., self._stimuli.of_trials]
        return Expectation(unexposed, exposed - unexposed)


@dataclass(frozen=True, eq=False)
class Population:
    """For some trials, each with its `unit`, `test` and `phase` as numbers from 0, and its `category` as ±1.

    `category` is None unless two are crossed.
    """

    task: Task
    variation: Variation
    unit: Integers
    test: Integers
    phase: Integers
    category: Floats | None

    @classmethod
    def of(cls, task: Task, variation: Variation, outcome: Outcome, trials: pd.DataFrame) -> Self:
        return cls(
            task=task,
            variation=variation,
            unit=pd.factorize(trials["unit"])[0],
            test=trials.groupby(["condition", "phase"]).ngroup().to_numpy(),
            phase=pd.factorize(trials["phase"])[0],
            category=outcome.category_sign(trials) if outcome.crossed else None,
        )

    def means(
        self, listener: Expectation, scales: Sequence[float], rows: Integers, person: Integers, rng: np.random.Generator
    ) -> Floats:
        """(scales, rows): the mean response of each `person` to each of these `rows` of the trials.

        They are on the scale of the analysis. Participants and items' effects are new, and shared by the scales.
        """
        variation = self.variation
        unexposed, gain = self.task.levels(listener.unexposed, listener.gain, self.test)
        at_no_effect = variation.intercept + variation.slope * unexposed + self._item_effects(rng)
        at_no_effect = at_no_effect[rows] + self._participant_effects(listener, rows, person, rng)
        return at_no_effect + np.outer(scales, variation.slope * gain[rows])

    def _item_effects(self, rng: np.random.Generator) -> Floats:
        variation = self.variation
        intercept, category_slope = rng.normal(size=(2, self.unit.max() + 1))[:, self.unit]
        # An item may gain more in one test than in another.
        by_test = _departures(self.unit, self.test, rng)
        if self.category is None:
            return variation.item_sd * intercept + variation.item_effect_sd * by_test
        toward_intended = variation.item_category_sd * category_slope + variation.item_effect_sd * by_test
        bias = variation.item_sd * intercept + variation.item_condition_sd * _departures(self.unit, self.test, rng)
        return bias + toward_intended * self.category

    def _participant_effects(
        self, listener: Expectation, rows: Integers, person: Integers, rng: np.random.Generator
    ) -> Floats:
        variation = self.variation
        intercept, sensitivity = rng.normal(size=(2, person.max() + 1))[:, person]
        # A participant may change more than another from one phase to the next.
        change = variation.change_sd * _departures(person, self.phase[rows], rng)
        if self.category is not None:
            toward_intended = variation.sensitivity_sd * sensitivity + change
            return variation.participant_sd * intercept + toward_intended * self.category[rows]
        # With no categories to be more or less sensitive to, there is how easy the item is.
        ease = (listener.unexposed - listener.unexposed.mean()) / (listener.unexposed.std() or 1)
        return variation.participant_sd * intercept + variation.sensitivity_sd * sensitivity * ease[rows] + change


def _departures(owner: Integers, cell: Integers, rng: np.random.Generator) -> Floats:
    """A random departure for each owner in each cell. With two cells, it is a standard normal slope on ±1."""
    draws = rng.normal(0, np.sqrt(2), (owner.max() + 1, cell.max() + 1))
    return (draws - draws.mean(axis=1, keepdims=True))[owner, cell]
