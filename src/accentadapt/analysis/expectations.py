"""What a listener predicts of each trial, split into what it would predict anyway and what exposure adds."""

from collections.abc import Iterator

import numpy as np

from accentadapt.analysis.experiment import Experiment
from accentadapt.arrays import Floats
from accentadapt.design.recipes import Recipe
from accentadapt.design.schedule import Cells, Schedule
from accentadapt.tasks.links.base import Expectation


class Expectations:
    """They are (..., outcomes, answered trials) for one schedule. Unless a recipe is given, they are the first's.

    Curves are analysed as a typical participant's, which is steeper than the mean of people who differ. So on a
    continuum, they are the typical participant's too.
    """

    def __init__(self, experiment: Experiment, schedule: Schedule) -> None:
        self._first = experiment.recipes[0]
        self._has_curves = experiment.planned_continuum is not None
        self._forecast = experiment.forecast(schedule.then(schedule.without_exposure()))
        self._stimuli = Cells.of(schedule.answered, ["stimulus"])

    def expected(self, recipe: Recipe | None = None) -> Expectation:
        return self._split(self._forecast.expected(self._recipe(recipe)))

    def plausible(self, count: int, seed: int, recipe: Recipe | None = None) -> Iterator[Expectation]:
        """Those of `count` plausible listeners, some at a time. If all would be the same, there is just one."""
        recipe = self._recipe(recipe)
        count = count if self._forecast.kind.varies(recipe) else 1
        return map(self._split, self._forecast.plausible(recipe, count, seed))

    def of_participants(self) -> Expectation | None:
        """A sample of people's, if the first listener was fitted with parameters that vary between them."""
        return self._split(self._forecast.of_participants(self._first)) if self._first.has_participants else None

    def _recipe(self, recipe: Recipe | None) -> Recipe:
        recipe = recipe or self._first
        return recipe.typical() if self._has_curves else recipe

    def _split(self, predictions: Floats) -> Expectation:
        exposed, unexposed = np.split(predictions, 2, axis=-1)
        # Even without exposure, a listener may drift during the test. That too is left to the gain.
        unexposed = self._stimuli.mean(unexposed)[..., self._stimuli.of_trials]
        return Expectation(unexposed, exposed - unexposed)
