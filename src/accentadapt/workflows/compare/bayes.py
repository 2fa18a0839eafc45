"""Each listener against the labels of the design, against itself with the wrong exposure, and against the others."""

import numpy as np
import pandas as pd

from accentadapt.analysis.experiment import Experiment
from accentadapt.arrays import Floats
from accentadapt.design.recipes import Recipe
from accentadapt.design.schedule import Cells
from accentadapt.errors import quoted
from accentadapt.stats.evidence import bayes_factor
from accentadapt.workflows.compare.fitter import Fitter

LABELS = "condition labels"
MISMATCHING = "mismatching exposure"


class Rivals:
    """Collects the BIC of each model."""

    def __init__(self, experiment: Experiment, fitter: Fitter) -> None:
        self._experiment = experiment
        self._fitter = fitter
        self._responses = fitter.responses
        self._own: dict[str, float] = {}
        self._mismatching: dict[str, float] = {}

    def add(self, recipe: Recipe, predictions: Floats) -> float:
        """The BIC of the responses on this listener's predictions."""
        name = recipe.name
        # A listener that was fitted to these responses pays for its parameters too.
        free = self._experiment.kind.free(recipe).size if recipe.is_fitted else 0
        penalty = free * np.log(len(self._responses.trials))
        self._own[name] = penalty + self._bic(f"the Bayes factors of {quoted(name)}", predictions)
        swapped = self._swapped(predictions)
        if swapped is not None:
            self._mismatching[name] = penalty + self._bic(f"mismatching {quoted(name)}", swapped)
        return self._own[name]

    def bayes_factors(self) -> pd.DataFrame:
        """A listener meets only the best point of each other listener's grid."""
        family = {recipe.name: recipe.family for recipe in self._experiment.recipes}
        best_of_each = pd.Series(self._own).dropna().groupby(family).idxmin()
        labels = self._labels_bic()
        rows = []
        for name, own in self._own.items():
            rivals = {LABELS: labels}
            if name in self._mismatching:
                rivals[MISMATCHING] = self._mismatching[name]
            rivals |= {rival: self._own[rival] for rival in best_of_each if family[rival] != family[name]}
            rows += [(name, rival, *bayes_factor(own, theirs)) for rival, theirs in rivals.items()]
        return pd.DataFrame(rows, columns=["listener", "against", "bayes_factor", "two_log_b", "evidence"])

    def _bic(self, what: str, predictions: Floats) -> float:
        return self._fitter.bic(what, self._responses.task.predictor, self._responses.with_predictions(predictions))

    def _labels_bic(self) -> float:
        """A model that knows only which cell of the design a trial is in."""
        trials = self._responses.trials
        cells = trials.groupby(["condition", "phase", self._responses.task.test_factor])
        fixed = "factor(cell)" if cells.ngroups > 1 else "1"
        return self._fitter.bic(f"the {LABELS}", fixed, trials.assign(cell=cells.ngroup()))

    def _swapped(self, predictions: Floats) -> Floats | None:
        """What the other conditions predict for each trial's stimulus, on average, if all have the same tests."""
        schedule = self._responses.schedule
        count = len(schedule.conditions)
        in_condition = Cells.of(schedule.answered, ["condition", "phase", "stimulus"])
        across_conditions = Cells.of(in_condition.table, ["phase", "stimulus"])
        if count < 2 or (across_conditions.sizes < count).any():
            return None
        own = in_condition.mean(predictions)
        total = count * across_conditions.mean(own)[..., across_conditions.of_trials]
        return ((total - own) / (count - 1))[..., in_condition.of_trials]
