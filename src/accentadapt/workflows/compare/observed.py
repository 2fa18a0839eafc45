"""Each effect in the participants' responses, and what a listener predicts of it."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from accentadapt.analysis.effects import EffectModel, EffectTest
from accentadapt.analysis.experiment import Experiment
from accentadapt.arrays import Floats, Mask
from accentadapt.design.effects import Effect, Imbalance
from accentadapt.design.recipes import Recipe
from accentadapt.workflows.compare.fitter import Fitter

_COLUMNS = [
    *["listener", "condition", "versus", "phase", "versus_phase", "measure"],
    *["observed", "se", "df", "statistic", "p", "low", "high", "singular", "predicted"],
    *["difference", "difference_se", "same_items"],
]


@dataclass(frozen=True, eq=False)
class _Observed:
    """The effect is the sum of `weights` times the values of the responses that are `used`."""

    effect: Effect
    test: EffectTest
    singular: bool | None
    imbalance: Imbalance
    used: Mask
    weights: Floats


class ObservedEffects:
    def __init__(self, experiment: Experiment, fitter: Fitter, effects: list[Effect]) -> None:
        self._responses = fitter.responses
        self._observed = [self._test(fitter, effect) for effect in effects]
        self._unexposed = None
        if any(observed.imbalance.in_shares for observed in self._observed):
            self._unexposed = experiment.forecast(self._responses.schedule.without_exposure())

    def _test(self, fitter: Fitter, effect: Effect) -> _Observed:
        responses = self._responses
        model = EffectModel(responses.task, responses.outcome, effect, responses.source.participant_slopes)
        used = responses.for_effect(effect)
        rows = responses.trials[used]
        matrices = model.matrices(rows)
        fit = fitter.fit(effect.described(responses.schedule), lambda: matrices)
        imbalance = effect.imbalance(responses.schedule)
        if not imbalance.in_items and responses.shared_stimuli(effect).empty:
            imbalance = Imbalance(in_items=True, in_shares=True)
        contrasted = matrices
        if not imbalance.in_shares:
            # The responses may be spread less evenly than the plan, so each stimulus is set against itself.
            of_stimulus = pd.DataFrame(matrices.X).groupby(rows["stimulus"].to_numpy()).transform("mean").to_numpy()
            contrasted = replace(matrices, X=matrices.X - of_stimulus)
        return _Observed(
            effect=effect,
            test=model.test(fit, rows["participant"].nunique()) if fit else EffectTest(),
            singular=fit.singular if fit else None,
            imbalance=imbalance,
            used=used,
            weights=model.weights(contrasted),
        )

    def beside(self, recipe: Recipe, predictions: Floats, slope: float) -> pd.DataFrame:
        """The rows of observed_effects.csv. The link's `slope` puts a prediction on the responses' scale."""
        predicted = self._responses.predicted(predictions)
        gain = predicted
        if self._unexposed is not None:
            gain = predicted - self._responses.predicted(self._unexposed.expected(recipe))
        rows = []
        for observed in self._observed:
            # Where tests differ, one being easier is no effect of exposure.
            values = gain if observed.imbalance.in_shares else predicted
            difference = observed.weights @ values[observed.used]
            rows.append(
                {
                    "listener": recipe.name,
                    **observed.effect.columns,
                    "measure": self._responses.outcome.measure,
                    "observed": observed.test.estimate,
                    **observed.test._asdict(),
                    "singular": np.nan if observed.singular is None else observed.singular,
                    "predicted": slope * difference,
                    "difference": 2 * observed.test.estimate,
                    "difference_se": 2 * observed.test.se,
                    "same_items": not observed.imbalance.in_items,
                }
            )
        return pd.DataFrame(rows, columns=_COLUMNS)
