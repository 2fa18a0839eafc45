"""One replicate: draw a listener, draw participants who follow it, and analyse their responses."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from accentadapt.analysis.population import Expectation, Population
from accentadapt.arrays import Floats, Integers
from accentadapt.workflows.power.analyses import Analysis, Sample


class Plan(NamedTuple):
    """One size of experiment, with a share of the `exposure`, at several `scales` of the predicted effect."""

    participants: int
    units: int
    exposure: float
    scales: tuple[float, ...]


@dataclass(frozen=True, eq=False)
class Sampler:
    """Draws experiments from a template.

    Attributes
    ----------
    lists
        For each condition, each of its lists' rows of the template.
    repeats
        How many responses each row stands for.
    copies
        How many times a participant gets each row, where an analysis needs a row for every response.
    stratum
        For each unit. A smaller test takes evenly from each stratum.
    listeners
        For each share of the exposure, the plausible listeners' expectations (listeners, rows).
    """

    population: Population
    lists: list[list[Integers]]
    repeats: Integers
    copies: int
    stratum: Integers
    listeners: dict[float, Expectation]

    def draw(self, plan: Plan, rng: np.random.Generator) -> Sample:
        unexposed, gain = self.listeners[plan.exposure]
        drawn = rng.integers(len(gain))
        listener = Expectation(unexposed[drawn], gain[drawn])

        rows, person = self._participants(plan.participants, rng)
        is_tested = self._units(plan.units, rng)[self.population.unit[rows]]
        rows = np.tile(rows[is_tested], self.copies)
        person = np.tile(person[is_tested], self.copies)

        means = self.population.means(listener, plan.scales, rows, person, rng)
        scores = self.population.task.draw(means, self.repeats[rows], self.population.variation, rng)
        return Sample(rows, person, self.repeats[rows], scores)

    def _participants(self, count: int, rng: np.random.Generator) -> tuple[Integers, Integers]:
        """Everyone's rows, and whose each is. In each condition they take the lists in turn, in a random order."""
        played = [own[number] for own in self.lists for number in np.resize(rng.permutation(len(own)), count)]
        return np.concatenate(played), np.repeat(np.arange(len(played)), [len(rows) for rows in played])

    def _units(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Whether each unit is in a test of this many."""
        order = np.lexsort([rng.random(len(self.stratum)), self.stratum])
        is_tested = np.zeros(len(order), dtype=bool)
        is_tested[order[np.linspace(0, len(order) - 1, count).round().astype(int)]] = True
        return is_tested


@dataclass(frozen=True, eq=False)
class Simulation:
    sampler: Sampler
    analysis: Analysis
    plans: list[Plan]

    def __call__(self, rng: np.random.Generator) -> Floats:
        """A row of (estimate, SE, p) for each plan at each of its scales."""
        return np.array(
            [test for plan in self.plans for test in self.analysis.tests(self.sampler.draw(plan, rng), rng)]
        )
