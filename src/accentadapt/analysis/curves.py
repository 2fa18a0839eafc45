"""Listeners' psychometric curves, and the effects on them."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from accentadapt.analysis.expectations import Expectations
from accentadapt.analysis.experiment import Experiment
from accentadapt.arrays import Floats
from accentadapt.design.continuum import MEASURES, Continuum, Measure
from accentadapt.design.effects import Effect
from accentadapt.design.recipes import Recipe
from accentadapt.design.schedule import Schedule, Test
from accentadapt.errors import InputError
from accentadapt.stats.mixed.logistic.binomial import with_lapses
from accentadapt.stats.resampling import interval
from accentadapt.tasks import Task
from accentadapt.tasks.links.base import Expectation
from accentadapt.tasks.links.curves import CurveFitter

# An effect smaller than this is rounding error.
NO_EFFECT = 1e-6


@dataclass(frozen=True, eq=False)
class PredictedCurves:
    """For the category at the high end. Along each array's first axis, the listener comes before its resamples.

    Attributes
    ----------
    lines
        (listeners, tests, 2): the log odds at the mean step, and their slope.
    lapse
        (listeners), or NaN at ceiling.
    is_sheer
        Whether the lines' steepness is arbitrary, so that only the boundaries mean anything.
    """

    continuum: Continuum
    trials: pd.DataFrame
    tests: list[Test]
    lines: Floats
    lapse: Floats
    is_sheer: bool

    @classmethod
    def of(cls, continuum: Continuum, trials: pd.DataFrame, listeners: Iterable[Expectation]) -> Self:
        """Each of the `listeners` has the probability of the first category, (trials) or (listeners, trials)."""
        fitter = CurveFitter(trials, continuum)
        lines = []
        lapse = []
        for some in listeners:
            some = Expectation(*np.atleast_2d(*some))
            exposed = fitter.of_exposure(some)
            lines.append(continuum.sign * exposed.lines)
            lapse.append(exposed.lapse + (np.nan if fitter.is_at_ceiling(some.at(1)) else 0))
        return cls(
            continuum, trials, fitter.tests, np.concatenate(lines), np.concatenate(lapse), fitter.is_sheer(lines[0])
        )

    @classmethod
    def planned(cls, experiment: Experiment, schedule: Schedule, recipe: Recipe, resamples: int = 0) -> Self:
        """On all the trials of a schedule."""
        assert experiment.continuum is not None
        expectations = Expectations(experiment, schedule)
        listeners = [expectations.expected(recipe)]
        if resamples:
            listeners += expectations.plausible(resamples, experiment.seed, recipe)
        scored = schedule.answered["scored"].to_numpy()
        of_first = (Expectation(*(part[..., 0, scored] for part in some)) for some in listeners)
        return cls.of(experiment.continuum, schedule.answered[scored], of_first)

    @property
    def is_at_ceiling(self) -> bool:
        return bool(np.isnan(self.lapse[0]))

    def difference(self, effect: Effect, measure: Measure) -> Floats:
        """The whole difference, and its 95% limits over the resamples."""
        signs = np.array([effect.signs.get(test, 0) for test in self.tests])
        return with_limits(self.lines[..., MEASURES.index(measure)] @ signs)

    def strength(self, effect: Effect, measure: Measure) -> float:
        """How far the effect moves the log odds, on average over the steps where responses can show that."""
        difference = abs(self.difference(effect, measure)[0])
        if measure == "shift":
            return difference
        if self.is_at_ceiling or self.is_sheer:
            return 0.0
        level, slope = self.lines[0, [self.tests.index(test) for test in effect.signs]].mean(axis=0)
        x = self.continuum.centred(self.trials[effect.is_in(self.trials)])
        p = with_lapses(level + slope * x, 1e-9)
        return difference * np.sqrt(np.average(x**2, weights=p * (1 - p)))

    def stronger(self, effect: Effect) -> Measure:
        return "slope" if self.strength(effect, "slope") > self.strength(effect, "shift") + NO_EFFECT else "shift"


def with_limits(values: Floats) -> Floats:
    """(3, ...): the first of the values, and the 95% limits of the others."""
    return np.concatenate([values[:1], interval(values[1:] if len(values) > 1 else values)])


def as_predicted(
    experiment: Experiment, schedule: Schedule, task: Task, effect: Effect, measure: Measure | None
) -> tuple[Effect | None, Measure | None]:
    """The effect, put the way round that the first listener predicts, or None if it predicts none.

    One with a right answer is left as it is. On a continuum, the default `measure` is the more strongly predicted.
    """
    if task.continuum is None and measure is not None:
        raise InputError(
            f"measure: a {measure} is for categorization along a continuum. Remove it, or name the column with the "
            "steps as continuum in [tokens]."
        )
    outcome = experiment.outcome(schedule, task)
    if outcome.labelled:
        return effect, None
    schedule = schedule.only(effect.conditions)
    if task.continuum:
        curves = PredictedCurves.planned(experiment, schedule, experiment.recipes[0])
        measure = measure or curves.stronger(effect)
        size = np.sign(curves.difference(effect, measure)[0]) * curves.strength(effect, measure)
    else:
        gain = Expectations(experiment, schedule).expected().gain[0]
        size = sum(sign * np.nanmean(gain[schedule.tests[test]]) for test, sign in effect.signs.items())
    if abs(size) < NO_EFFECT:
        return None, measure
    return effect if size > 0 else effect.reversed(), measure
