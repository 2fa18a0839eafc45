"""Drawing experiments in which people show some effect, analysing them, and counting the significant ones."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from accentadapt.analysis.population import Population
from accentadapt.analysis.runner import Runner, batch_size
from accentadapt.arrays import Floats, Integers, Mask
from accentadapt.files.results.checkpoint import Checkpoints
from accentadapt.workflows.power.analyses import Analysis, Sample


@dataclass(frozen=True, eq=False)
class Supposed:
    """An effect that people are supposed to show.

    Attributes
    ----------
    source, scale
        Whose effect it is, and its share of the listener's.
    levels
        (listeners, rows of the template): the typical response, for each plausible listener.
    ceiling
        The power that endless participants would give, where that can be worked out.
    difference
        Its whole size on the scale of the analysis, where it is the pilot's or is stated.
    """

    source: str
    scale: float
    population: Population
    levels: Floats
    ceiling: float = np.nan
    difference: float = np.nan


class Plan(NamedTuple):
    """One size of experiment, with a share of the `exposure`. Its `effects` have the same participants and items."""

    participants: int
    units: int
    effects: Sequence[Supposed]
    exposure: float = 1.0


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
    """

    lists: list[list[Integers]]
    repeats: Integers
    copies: int
    stratum: Integers

    def draw(self, plan: Plan, rng: np.random.Generator) -> Sample:
        population = plan.effects[0].population
        listener = rng.integers(len(plan.effects[0].levels))
        rows, person = self._participants(plan.participants, rng)
        is_tested = self._units(plan.units, rng)[population.unit[rows]]
        rows = np.tile(rows[is_tested], self.copies)
        person = np.tile(person[is_tested], self.copies)

        levels = np.array([effect.levels[listener, rows] for effect in plan.effects])
        scores = population.scores(levels, rows, person, self.repeats[rows], rng)
        return Sample(rows, person, self.repeats[rows], scores)

    def _participants(self, count: int, rng: np.random.Generator) -> tuple[Integers, Integers]:
        """Everyone's rows, and whose each is. In each condition they take the lists in turn, in a random order."""
        played = [own[number] for own in self.lists for number in np.resize(rng.permutation(len(own)), count)]
        return np.concatenate(played), np.repeat(np.arange(len(played)), [len(rows) for rows in played])

    def _units(self, count: int, rng: np.random.Generator) -> Mask:
        """Whether each unit is in a test of this many."""
        order = np.lexsort([rng.random(len(self.stratum)), self.stratum])
        is_tested = np.zeros(len(order), dtype=bool)
        is_tested[order[np.linspace(0, len(order) - 1, count).round().astype(int)]] = True
        return is_tested


@dataclass(frozen=True, eq=False)
class _Replicate:
    sampler: Sampler
    analysis: Analysis
    plans: Sequence[Plan]
    stream: int

    def __call__(self, rng: np.random.Generator) -> Floats:
        """A row of (estimate, SE, p) for each plan with each of its effects."""
        rng = np.random.default_rng([self.stream, int(rng.integers(2**63))])
        return np.array(
            [test for plan in self.plans for test in self.analysis.tests(self.sampler.draw(plan, rng), rng)]
        )


@dataclass(eq=False)
class Simulator:
    """Each run has random numbers of its own. `finished` has how many replicates each one had."""

    sampler: Sampler
    analysis: Analysis
    seed: int
    runner: Runner
    checkpoints: Checkpoints | None
    finished: list[int] = field(default_factory=list)

    def run(self, plans: Sequence[Plan], count: int) -> pd.DataFrame:
        """A row for each plan with each of its effects, with how many were significant the `right` and `wrong` way."""
        rows = [
            (effect.source, plan.participants, effect.scale, plan.units, plan.exposure)
            for plan in plans
            for effect in plan.effects
        ]
        right, wrong, failed = np.zeros((3, len(rows)), dtype=int)
        replicate = _Replicate(self.sampler, self.analysis, plans, stream=len(self.finished))
        runner = replace(self.runner, progress=self._progress)
        # As a rule there are two conditions, and two trials for each unit.
        trials = 4 * sum(plan.participants * plan.units * len(plan.effects) for plan in plans)
        for batch in runner.batches(replicate, count, self.seed, self.checkpoints, batch_size(trials, most=5)):
            estimate, _, p = np.moveaxis(batch, -1, 0)
            right += ((p < 0.05) & (estimate > 0)).sum(axis=0)
            wrong += ((p < 0.05) & (estimate < 0)).sum(axis=0)
            failed += np.isnan(p).sum(axis=0)
        self.finished.append(count)
        table = pd.DataFrame(rows, columns=["source", "participants", "effect_scale", "test_items", "exposure"])
        return table.assign(right=right, wrong=wrong, failed=failed, simulations=count)

    def _progress(self, done: int, total: int) -> None:
        if self.runner.progress:
            self.runner.progress(sum(self.finished) + done, sum(self.finished) + total)


def as_shares(counts: pd.DataFrame) -> pd.DataFrame:
    """Rows from `Simulator.run` as users get them. Those for the same experiment are pooled."""
    totals = ["right", "wrong", "failed", "simulations"]
    keys = [name for name in counts if name not in totals]
    pooled = counts.groupby(keys, sort=False, dropna=False)[totals].sum().reset_index()
    low, high = wilson(pooled["right"].to_numpy(), pooled["simulations"].to_numpy())
    return pooled[keys].assign(
        power=pooled["right"] / pooled["simulations"],
        low=low,
        high=high,
        wrong_sign=pooled["wrong"] / pooled["simulations"],
        failed=pooled["failed"],
        simulations=pooled["simulations"],
    )


def wilson(hits: Floats, n: Floats | int) -> tuple[Floats, Floats]:
    """95% limits of a Monte Carlo proportion."""
    z = ndtri(0.975)
    centre = (hits + z**2 / 2) / (n + z**2)
    margin = z * np.sqrt(hits * (n - hits) / n + z**2 / 4) / (n + z**2)
    return np.where(hits > 0, centre - margin, 0), np.where(hits < n, centre + margin, 1)
