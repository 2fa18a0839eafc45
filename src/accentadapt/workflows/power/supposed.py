"""The effects that power is simulated for: shares of the listener's, and the pilot's own."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import ndtr, stdtrit

from accentadapt.analysis.curves import NO_EFFECT
from accentadapt.analysis.pilot import Pilot
from accentadapt.analysis.population import Population
from accentadapt.arrays import Floats, group_sums
from accentadapt.design.spec import Variation
from accentadapt.tasks.links.base import Expectation
from accentadapt.workflows.power.analyses import UsualAnalysis
from accentadapt.workflows.power.simulation import Supposed
from accentadapt.workflows.power.template import Template

LISTENER = "listener"
PILOT = "pilot"
CAUTIOUS = "cautious"
STATED = "stated"
# The true effect is above the cautious one with this confidence (Perugini, Gallucci & Costantini 2014).
SAFEGUARD = 0.8


@dataclass(frozen=True, eq=False)
class PredictedEffect:
    """The listener's effect under the usual analysis.

    Attributes
    ----------
    difference, plausible
        Its own, and that of each plausible listener. For a choice it is a share of responses.
    weights, codes
        Half a difference is the sum of `weights` times the template's rows. For the rows `codes`, that is 1.
    """

    analysis: UsualAnalysis
    difference: float
    plausible: Floats
    weights: Floats
    codes: Floats

    @classmethod
    def of(cls, analysis: UsualAnalysis, template: Template, variation: Variation, listeners: Expectation) -> Self:
        model = analysis.model
        link = model.task.link
        weights = model.weights(analysis.matrices, template.trials["repeats"].to_numpy())
        slope = link.given_slope(variation.model_dump())
        whole = 2 * weights * (slope.estimate if slope else 1)
        own, plausible = (link.gains(some, template.trials) @ whole for some in (template.expected, listeners))
        return cls(analysis, float(own), plausible, weights, model.codes(analysis.matrices))

    @property
    def is_positive(self) -> bool:
        return self.difference > NO_EFFECT * np.abs(self.weights).sum()

    def ceiling(self, gains: Floats, population: Population) -> float:
        """With endless participants, only the doubt about the listener and the items' variation are left."""
        sizes = gains @ self.weights
        model = self.analysis.model
        if not model.has_items:
            return float(np.mean(sizes > 0))
        units = population.unit.max() + 1
        by_unit = units * group_sums(population.unit, (gains * self.weights).T, units)
        # The analysis cannot tell the items' predicted differences from those that are drawn anew each time.
        drawn = model.factor * population.variation.item_effect_sd**2 / units
        se = np.sqrt(drawn + by_unit.var(axis=0) / max(units - 1, 1))
        margin = sizes - stdtrit(max(units - 1, 1), 0.975) * se
        return float(ndtr(margin / max(np.sqrt(drawn), 1e-12)).mean())


def of_listener(
    template: Template,
    population: Population,
    listeners: Expectation,
    scales: list[float],
    predicted: PredictedEffect | None,
) -> list[Supposed]:
    without_effect = population.levels(listeners, template.trials, 0)
    effects = []
    for scale in scales:
        levels = population.levels(listeners, template.trials, scale)
        ceiling = np.nan
        if predicted is not None:
            ceiling = predicted.ceiling(levels - without_effect, population) if predicted.is_positive else 0.0
            # If the tests that are compared have different items, one being easier is no effect of exposure.
            levels = levels - np.outer(without_effect @ predicted.weights, predicted.codes)
        effects.append(Supposed(LISTENER, scale, population, levels, ceiling))
    return effects


def of_stated(difference: float, template: Template, population: Population, predicted: PredictedEffect) -> Supposed:
    """Items are as hard as the listener says, and all gain this much, but for their own departures from it."""
    without_effect = population.levels(template.listeners(vary=False), template.trials, 0)
    gains = difference / 2 * predicted.codes[None]
    levels = without_effect - np.outer(without_effect @ predicted.weights, predicted.codes) + gains
    return Supposed(STATED, np.nan, population, levels, predicted.ceiling(gains, population), difference)


def of_pilot(pilot: Pilot, population: Population, predicted: PredictedEffect) -> list[Supposed]:
    """Its own effect and a cautious one, if they go the way that is planned.

    They come from the model that was fitted to the pilot, so they hold whether or not the listener is right.
    """
    test = pilot.observed.test
    fitted = predicted.analysis.matrices.X @ pilot.fit.estimates
    sizes = {PILOT: test.estimate, CAUTIOUS: test.estimate - stdtrit(test.df, SAFEGUARD) * test.se}
    effects = []
    for source, size in sizes.items():
        if size > 0:
            levels = fitted + (size - test.estimate) * predicted.codes
            scale = pilot.share.estimate * size / test.estimate
            ceiling = predicted.ceiling(size * predicted.codes[None], population)
            effects.append(Supposed(source, scale, population, levels[None], ceiling, 2 * size))
    return effects
