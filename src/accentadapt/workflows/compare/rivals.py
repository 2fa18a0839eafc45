"""Each listener against the labels of the design, against itself with the wrong exposure, and against the others."""

from dataclasses import replace

import numpy as np
import pandas as pd

from accentadapt.analysis.experiment import Experiment
from accentadapt.analysis.responses import Responses
from accentadapt.arrays import Floats
from accentadapt.design.recipes import Recipe
from accentadapt.design.schedule import Cells
from accentadapt.stats.evidence import Evidence, weigh
from accentadapt.stats.links import Explained

LABELS = "condition labels"
MISMATCHING = "mismatching exposure"
_COLUMNS = ["listener", "against", "bayes_factor", "two_log_b", "se", "p", "evidence"]


def labels_in_words(responses: Responses) -> str:
    """All that the rival called "condition labels" knows of a trial."""
    words = {"condition": "condition", "phase": "phase", "category": "intended category", "talker": "talker"}
    factors = ["condition", "phase", responses.task.test_factor]
    known = [words[factor] for factor in factors if responses.trials[factor].nunique() > 1]
    if not known:
        return "a model that predicts the same of every trial"
    listed = " and ".join(filter(None, [", ".join(known[:-1]), known[-1]]))
    return f"a model that knows only each trial's {listed}"


class Rivals:
    """Collects how well each model explains each response."""

    def __init__(self, experiment: Experiment, responses: Responses) -> None:
        self._experiment = experiment
        self._responses = responses
        self._own: dict[str, Explained] = {}
        self._over_mismatching: dict[str, Evidence] = {}

    def add(self, recipe: Recipe, predictions: Floats, exposure_slope: float, exposure_p: float) -> float:
        """The BIC of the responses on this listener's predictions. The last two are from comparison.csv."""
        free = self._experiment.kind.free(recipe).size if self._was_fitted_here(recipe) else 0
        own = self._explained(predictions, free)
        self._own[recipe.name] = own
        swapped = self._swapped(predictions)
        if swapped is not None:
            evidence = self._weigh(own, self._explained(swapped, free))
            # If one condition's predictions suit everyone better, and its group is the larger, the matching exposure
            # wins though exposure did nothing. The test between groups is not misled by that.
            agrees = exposure_slope * evidence.two_log_b > 0 and np.isfinite(exposure_p)
            self._over_mismatching[recipe.name] = replace(evidence, p=max(evidence.p, exposure_p) if agrees else 1.0)
        return own.bic

    def bayes_factors(self) -> pd.DataFrame:
        """A listener meets only the best point of each other listener's grid."""
        family = {recipe.name: recipe.family for recipe in self._experiment.recipes}
        best_of_each = pd.Series({name: own.bic for name, own in self._own.items()}).groupby(family).idxmin()
        labels = self._labels()
        # Any predictions at all may suit a few steps by chance, so against the labels even those count as a sample.
        participant, unit = (pd.factorize(self._responses.trials[name])[0] for name in ("participant", "unit"))
        rows = []
        for name, own in self._own.items():
            over = {LABELS: weigh(own, labels, participant, unit)}
            if name in self._over_mismatching:
                over[MISMATCHING] = self._over_mismatching[name]
            over |= {
                rival: self._weigh(own, self._own[rival]) for rival in best_of_each if family[rival] != family[name]
            }
            for rival, found in over.items():
                rows.append((name, rival, found.bayes_factor, found.two_log_b, found.se, found.p, found.label))
        return pd.DataFrame(rows, columns=_COLUMNS)

    def _was_fitted_here(self, recipe: Recipe) -> bool:
        """Only then does a listener pay for its parameters. One that names no responses may have been."""
        return recipe.is_fitted and recipe.parameters.get("fitted_to") in (None, self._responses.fingerprint)

    def _weigh(self, own: Explained, rival: Explained) -> Evidence:
        return weigh(own, rival, *self._responses.clusters)

    def _explained(self, predictions: Floats, free: int) -> Explained:
        responses = self._responses
        linked = responses.task.explained(responses.trials, responses.outcome, responses.cells.mean(predictions))
        return replace(linked, parameters=linked.parameters + free)

    def _labels(self) -> Explained:
        """A model that knows only which cell of the design a trial is in."""
        responses = self._responses
        cell = responses.trials.groupby(["condition", "phase", responses.task.test_factor]).ngroup().to_numpy()
        return responses.task.explained_by_cells(responses.trials, responses.outcome, cell)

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
