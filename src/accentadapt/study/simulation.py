"""Simulating whole experiments from a listener's predictions, and analysing each as `compare` would."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from accentadapt.arrays import Array
from accentadapt.errors import AccentAdaptError
from accentadapt.stats.formula.matrices import Matrices
from accentadapt.stats.mixed.model import Method, MixedModel
from accentadapt.study.analysis import Analysis, Predictions
from accentadapt.study.design import FINAL
from accentadapt.study.spec import Variation


class Plan(NamedTuple):
    """One size of experiment, at several shares of the predicted difference. `exposure` indexes the predictions."""

    participants: int
    units: int
    exposure: int
    scales: tuple[float, ...]


class Template:
    """The trials of one participant in each of two conditions, which every simulated experiment repeats."""

    def __init__(self, analysis: Analysis, contrast: tuple[str, str]) -> None:
        stimuli = analysis.stimuli[analysis.stimuli["scored"]]
        trials = analysis.oriented(stimuli.assign(participant=stimuli["condition"], phase=FINAL, y=0.0, trials=1))
        self.analysis, self.contrast = analysis, contrast
        self.trials, self.matrices = analysis.effect_matrices(trials, contrast)
        self._effect = np.linalg.pinv(self.matrices.X)[-1]

    def predicted(self, predictions: Predictions, swapped: Predictions) -> Array:
        """(2, trials): what each trial's own condition predicts, and what the second condition would."""
        both = np.stack([self.analysis.predicted(self.trials, found) for found in (predictions, swapped)])
        # If the conditions' tests differ, one being easier is no effect of exposure.
        return both - self.effects(both[1]) * self.matrices.X[:, -1]

    def effects(self, differences: Array) -> Array:
        """The analysis model's effect, for differences (..., trials) from the second condition."""
        return differences @ self._effect


@dataclass(frozen=True, eq=False)
class Simulation:
    """A replicate: each plan's experiment at each of its scales, as rows of (estimate, SE, p).

    `predicted` has an array (listeners, 2, trials) for each amount of exposure, as from `Template.predicted`.
    """

    matrices: Matrices
    method: Method
    first: Array
    category: Array | None
    unit: Array
    stratum: Array
    relative: bool
    variation: Variation
    predicted: list[Array]
    plans: list[Plan]

    @classmethod
    def of(cls, template: Template, variation: Variation, predicted: list[Array], plans: list[Plan]) -> "Simulation":
        analysis, trials = template.analysis, template.trials
        first = (trials["condition"] == template.contrast[0]).to_numpy()
        category = np.where(trials["category"] == analysis.categories[0], 1.0, -1.0) if analysis.crossed else None
        unit, stratum = np.unique(trials["unit"], return_inverse=True)[1], np.zeros(trials["unit"].nunique())
        if category is not None and analysis.unit == "item":
            stratum[unit] = category
        # A log p has no natural zero, so sentences differ by their random effects and only its change matters.
        relative = analysis.task == "transcription"
        return cls(
            template.matrices, analysis.method, first, category, unit, stratum, relative, variation, predicted, plans
        )

    def __call__(self, rng: np.random.Generator) -> Array:
        results = []
        for plan in self.plans:
            matrices, responses = self.experiment(plan, rng)
            df = None if self.method == "REML" else max(2 * plan.participants - 2, 1)
            model = None
            for y in responses:
                try:
                    model = MixedModel.fit(replace(matrices, y=y), self.method, model)
                    results.append(model.test(np.eye(len(matrices.names))[-1:], df)[0, [0, 1, 4]])
                except AccentAdaptError:
                    results.append(np.full(3, np.nan))
        return np.array(results)

    def experiment(self, plan: Plan, rng: np.random.Generator) -> tuple[Matrices, list[Array]]:
        """New participants and item effects, and their responses at each scale. The scales share all their noise."""
        v, listeners = self.variation, self.predicted[plan.exposure]
        own, second = listeners[rng.integers(len(listeners))]
        kept = np.flatnonzero(np.isin(self.unit, self._units(plan.units, rng)))
        rows = np.tile(kept, plan.participants)
        person = 2 * np.repeat(np.arange(plan.participants), len(kept)) + self.first[rows]

        condition, category = 2.0 * self.first - 1, 0.0 if self.category is None else self.category
        # What participants are more or less sensitive to: the category, or else how easy the item is.
        ease = self.category if self.category is not None else (second - second.mean()) / (second.std() or 1)
        tested = condition if self.category is None else condition * category
        by_item = rng.normal(size=(4, len(self.stratum)))[:, self.unit]
        item = v.item_sd * by_item[0] + v.item_effect_sd * by_item[1] * tested
        if self.category is not None:
            item += v.item_category_sd * by_item[2] * category + v.item_condition_sd * by_item[3] * condition
        by_person = rng.normal(size=(2, 2 * plan.participants))[:, person]
        base = (v.intercept + item + (0 if self.relative else v.slope * second))[rows]
        base += v.participant_sd * by_person[0] + v.sensitivity_sd * by_person[1] * ease[rows]
        means = [base + scale * v.slope * (own - second)[rows] for scale in plan.scales]

        matrices = self.matrices.take(rows, {"participant": person})
        if self.method == "REML":
            noise = rng.normal(0, v.residual_sd / np.sqrt(v.trials), len(rows))
            return matrices, [mean + noise for mean in means]
        chance = rng.random((v.trials, len(rows)))
        return replace(matrices, trials=np.full(len(rows), float(v.trials))), [
            (chance < expit(mean)).sum(axis=0, dtype=float) for mean in means
        ]

    def _units(self, count: int, rng: np.random.Generator) -> Array:
        """A random choice of units, evenly spread over the strata."""
        order = np.lexsort([rng.random(len(self.stratum)), self.stratum])
        return order[np.linspace(0, len(order) - 1, count).round().astype(int)]
