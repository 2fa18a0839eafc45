"""What listeners predict of the curves along a continuum."""

import numpy as np
import pandas as pd

from accentadapt.analysis.boundaries import boundary_line, listener_boundaries
from accentadapt.analysis.curves import NO_EFFECT, PredictedCurves
from accentadapt.analysis.experiment import Experiment
from accentadapt.design.continuum import MEASURES, Continuum, Measure
from accentadapt.design.effects import Effect, every_effect
from accentadapt.errors import quoted
from accentadapt.phrases import with_interval


class CurvePredictions:
    def __init__(self, experiment: Experiment, continuum: Continuum, resamples: int) -> None:
        self._experiment = experiment
        self._continuum = continuum
        self._schedule = experiment.schedule
        self._effects = every_effect(self._schedule)
        self._curves = {
            recipe.name: PredictedCurves.planned(experiment, self._schedule, recipe, resamples)
            for recipe in experiment.recipes
        }
        tables = [listener_boundaries(name, curves, self._schedule) for name, curves in self._curves.items()]
        self.boundaries = pd.concat(tables, ignore_index=True)

    def effects(self, listener: str, like: list[Effect]) -> pd.DataFrame:
        """Rows for effects.csv."""
        curves = self._curves[listener]
        rows = []
        for effect in [] if curves.is_sheer else like:
            for measure in MEASURES:
                difference, low, high = curves.difference(effect, measure)
                values = {"measure": measure, "difference": difference, "low": low, "high": high}
                rows.append({"listener": listener, **effect.columns, **values})
        return pd.DataFrame(rows)

    def answer(self) -> list[str]:
        name, curves = next(iter(self._curves.items()))
        own = self.boundaries[self.boundaries["source"] == name]
        lines = [self._effect_line(effect, curves) for effect in self._headline(curves) if not curves.is_sheer]
        return [*lines, boundary_line("the predicted", own, self._continuum, self._schedule)]

    def _headline(self, curves: PredictedCurves) -> list[Effect]:
        """The planned effect, or else the strongest of its sort; and a change, if that is not one."""
        planned = self._experiment.named_effect(self._schedule)
        chosen = [planned] if planned else []
        for is_change in (False, True):
            of_sort = [effect for effect in self._effects if (effect.versus_phase is not None) == is_change]
            alike = [
                own for own in of_sort if (own.phases, not own.versus) == (of_sort[0].phases, not of_sort[0].versus)
            ]
            if alike and not (planned and (planned.versus_phase is not None) == is_change):
                chosen.append(max(alike, key=lambda effect: curves.strength(effect, curves.stronger(effect))))
        return chosen

    def _effect_line(self, effect: Effect, curves: PredictedCurves) -> str:
        stronger = curves.stronger(effect)
        opening = f"The predicted effect of {effect.described(self._schedule)} is"
        if curves.strength(effect, stronger) < NO_EFFECT:
            return f"{opening} none: the curve neither shifts nor changes its slope."
        if curves.is_at_ceiling:
            return f"{opening} {self._in_words(effect, 'shift', curves)}."
        (weaker,) = set(MEASURES) - {stronger}
        return (
            f"{opening} mainly {self._in_words(effect, stronger, curves)}. "
            f"There is also {self._in_words(effect, weaker, curves)}."
        )

    def _in_words(self, effect: Effect, measure: Measure, curves: PredictedCurves) -> str:
        continuum = self._continuum
        difference, low, high = curves.difference(effect, measure)
        if np.isclose(low, high, atol=0):
            # A listener that is stated has no sample to be unsure of.
            low = high = np.nan
        if measure == "slope":
            return f"a difference in slope, of {with_interval(difference, low, high, continuum.scale(measure))}"
        unit = f"log odds of {quoted(continuum.high)} at the mean step, {continuum.with_unit(continuum.centre)}"
        return f"a shift, of {with_interval(difference, low, high, unit)}"
