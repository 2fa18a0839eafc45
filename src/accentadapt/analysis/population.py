"""Simulated participants. They follow a listener, and they and the items each depart from it in their own ways."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from accentadapt.analysis.spread import Spread
from accentadapt.arrays import Floats, Integers
from accentadapt.design.spec import Variation
from accentadapt.tasks import Task
from accentadapt.tasks.links.base import Expectation
from accentadapt.tasks.outcome import Outcome


@dataclass(frozen=True, eq=False)
class Population:
    """For some trials, each with its `unit`, `test` and `phase` as numbers from 0.

    `ease` is what participants are more or less sensitive to. If two categories are `crossed`, it is theirs as ±1.
    Participants are drawn from any fitted `spread`, and `beyond_spread` is what is then left of their variation.
    """

    task: Task
    variation: Variation
    unit: Integers
    test: Integers
    phase: Integers
    crossed: bool
    ease: Floats
    spread: Spread | None
    beyond_spread: Variation

    @classmethod
    def of(
        cls,
        task: Task,
        variation: Variation,
        outcome: Outcome,
        trials: pd.DataFrame,
        listener: Expectation,
        people: Expectation | None = None,
    ) -> Self:
        """`people` are a sample of a fitted listener's participants."""
        ease = outcome.category_sign(trials) if outcome.crossed else task.link.ease(listener, trials)
        spread = None if people is None else Spread.of(people, trials, task.link, variation)
        # People differ in more ways than were fitted, but none may count twice.
        explained = spread.variances(trials, ease, outcome.crossed) if spread else {}
        left = {name: max(getattr(variation, name) ** 2 - own, 0) ** 0.5 for name, own in explained.items()}
        totals = {name: (left[name] ** 2 + own) ** 0.5 for name, own in explained.items()}
        return cls(
            task=task,
            variation=variation.model_copy(update=totals),
            unit=pd.factorize(trials["unit"])[0],
            test=trials.groupby(["condition", "phase"]).ngroup().to_numpy(),
            phase=pd.factorize(trials["phase"])[0],
            crossed=outcome.crossed,
            ease=ease,
            spread=spread,
            beyond_spread=variation.model_copy(update=left),
        )

    def levels(self, listener: Expectation, trials: pd.DataFrame, scale: float) -> Floats:
        """(..., trials): the response of a typical participant, on the scale of the analysis."""
        variation = self.variation
        spreads = [variation.participant_sd, variation.sensitivity_sd, variation.item_sd, variation.item_effect_sd]
        if self.crossed:
            spreads += [variation.item_category_sd, variation.item_condition_sd]
        if self.phase.any():
            spreads.append(variation.change_sd)
        return self.task.link.levels(listener, trials, scale, variation, float(np.sum(np.square(spreads))))

    def scores(
        self, levels: Floats, rows: Integers, person: Integers, repeats: Integers, rng: np.random.Generator
    ) -> Floats:
        """What new participants give for new items, where each `person` answers these `rows` of the trials."""
        means = levels + (self._item_effects(rng)[rows] + self._participant_effects(rows, person, rng))
        lapse = np.full(len(rows), self.variation.lapse)
        if self.spread:
            drawn = rng.integers(len(self.spread.lapses), size=person.max() + 1)[person]
            means += self.spread.departures[drawn, rows]
            lapse = np.minimum(lapse * self.spread.lapses[drawn], 1)
        return self.task.draw(means, lapse, repeats, self.variation, rng)

    def _item_effects(self, rng: np.random.Generator) -> Floats:
        variation = self.variation
        intercept, category_slope = rng.normal(size=(2, self.unit.max() + 1))[:, self.unit]
        # An item may gain more in one test than in another.
        by_test = _by_cell(self.unit, self.test, rng)
        if not self.crossed:
            return variation.item_sd * intercept + variation.item_effect_sd * by_test
        toward_intended = variation.item_category_sd * category_slope + variation.item_effect_sd * by_test
        bias = variation.item_sd * intercept + variation.item_condition_sd * _by_cell(self.unit, self.test, rng)
        return bias + toward_intended * self.ease

    def _participant_effects(self, rows: Integers, person: Integers, rng: np.random.Generator) -> Floats:
        variation = self.beyond_spread
        bias, sensitivity = rng.normal(size=(2, person.max() + 1))[:, person]
        bias *= variation.participant_sd
        sensitivity *= variation.sensitivity_sd
        # A participant may change more than another from one phase to the next.
        change = variation.change_sd * _by_cell(person, self.phase[rows], rng)
        if self.crossed:
            return bias + (sensitivity + change) * self.ease[rows]
        sensitivity += variation.sensitivity_change_sd * _by_cell(person, self.phase[rows], rng)
        return bias + change + sensitivity * self.ease[rows]


def _by_cell(owner: Integers, cell: Integers, rng: np.random.Generator) -> Floats:
    """A random departure for each owner in each cell. With two cells, it is a standard normal slope on ±1."""
    draws = rng.normal(0, np.sqrt(2), (owner.max() + 1, cell.max() + 1))
    return (draws - draws.mean(axis=1, keepdims=True))[owner, cell]
