"""What a selection is to make large, and what a search returns."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from accentadapt.analysis.experiment import Experiment
from accentadapt.arrays import Floats, Integers, Mask
from accentadapt.design.continuum import MEASURES, Measure
from accentadapt.design.effects import Effect
from accentadapt.design.recipes import Recipe
from accentadapt.design.schedule import Cells, Schedule
from accentadapt.errors import InputError, quoted
from accentadapt.listener import Listener
from accentadapt.tasks.links.curves import CurveFitter
from accentadapt.tasks.outcome import Outcome
from accentadapt.workflows.select.units import Units

Run = Callable[[Listener], Floats]

SEARCH_DRAWS = 20
CHECK_DRAWS = 200
RANDOM_SELECTIONS = 100
# Where the order of trials is random and matters, gains are averaged over this many orders.
_ORDERS = 4


@dataclass(frozen=True, eq=False)
class Selection:
    """The selection's score on each resample of the check, and that of each random selection.

    The check is `unseen` if the search did not use it.
    """

    measure: str
    method: str
    unseen: bool
    selected: Floats
    random: Floats
    is_of_exposure: bool = False


@dataclass(frozen=True, eq=False)
class Choice:
    """The candidates, those `chosen` and the `gains` of each of those, and the study file's tables that change."""

    candidates: Units
    chosen: Integers
    gains: Floats
    evidence: Selection
    changes: Mapping[str, object]


class Goal(NamedTuple):
    """With one recipe, the `effect` is to be large. On a continuum, its `measure` is."""

    effect: Effect
    measure: Measure | None
    recipes: Sequence[Recipe]


class Gains:
    """For each test stimulus: the effect on it or, with two recipes, those listeners' disagreement.

    `stimuli` has a trial for each stimulus that all of the effect's tests share.
    """

    def __init__(self, experiment: Experiment, schedule: Schedule, goal: Goal) -> None:
        effect, self.on_curve, recipes = goal
        self.experiment = experiment
        self.effect = effect
        self.recipes = recipes
        self.schedule = schedule.only(effect.conditions)
        self.forecast = experiment.forecast(self.schedule)
        self.orders = max(self.forecast.orders_for(experiment.kind.listener(own), _ORDERS) for own in recipes)

        self._cells = Cells.of(self.schedule.answered, ["condition", "phase", "stimulus"])
        cells = self._cells.table.rename_axis("cell").reset_index()
        by_test = cells.pivot(index="stimulus", columns=["condition", "phase"], values="cell")[list(effect.signs)]
        shared = by_test.dropna().astype(int)
        if len(shared) < 2 or (len(shared) < len(by_test.dropna(how="all")) and not schedule.own_trials):
            raise InputError(
                f"select needs the same test, of at least two items, for the effect of {effect.described(schedule)}."
            )
        # (tests, stimuli)
        self._places = shared.to_numpy().T
        self._signs = np.array(list(effect.signs.values()), dtype=float)
        self._outcome = Outcome.of(
            cells.iloc[self._places[0]], experiment.kind.categories, experiment.planned_task.continuum
        )
        self.continuum = self._outcome.continuum if len(recipes) == 1 else None
        self.stimuli = cells.iloc[self._places[0]].reset_index(drop=True)
        self._target = np.zeros(len(shared), dtype=int)
        if self._outcome.labelled and self._outcome.categories:
            self._target = pd.Index(self._outcome.categories).get_indexer(self.stimuli["category"])

    @property
    def measure(self) -> str:
        if len(self.recipes) > 1:
            return f"disagreement between {quoted(self.recipes[0].name)} and {quoted(self.recipes[1].name)}"
        if self.continuum and self.on_curve == "slope":
            return f"move of p({self.continuum.high}) away from a half"
        if self.continuum:
            return f"gain in p({self.continuum.high})"
        if not self.experiment.kind.predicts_probabilities:
            return f"gain in log p for each {self.experiment.kind.noun}"
        return "gain in accuracy" if self._outcome.labelled else f"gain in p({self._outcome.categories[0]})"

    @property
    def redrawn(self) -> tuple[str, bool]:
        """What a selection is checked on if that is other plausible listeners, and whether those differ at all."""
        if any(map(self.experiment.kind.varies, self.recipes)):
            return "new draws of the listener", True
        return "the listener as given, which has no sample to redraw", False

    def listeners(self, count: int, seed: int) -> list[list[Listener]]:
        """For each recipe, plausible listeners that have `count` members in all, or else just the listener."""
        kind = self.experiment.kind
        trials = self.orders * len(self.schedule.trials)
        return [[own.listener for own in kind.plausible(recipe, count, seed, trials)] for recipe in self.recipes]

    def __call__(self, listeners: Sequence[Sequence[Listener]], run: Run | None = None) -> Floats:
        """(members, stimuli); NaN for a token with a missing cue. `run` may be of these tests after other exposure."""
        predictions = [self._predictions(own, run or self.forecast.run(self.orders)) for own in listeners]
        if len(predictions) == 2:
            return self.experiment.kind.disagreement(predictions[0], predictions[1], self._signs)
        effects = (self._signs @ predictions[0])[:, self._target, np.arange(len(self._target))]
        if self.continuum is None:
            return effects
        if self.on_curve == "shift":
            return self.continuum.sign * effects
        # A steeper curve is further from a half, on both sides of the boundary.
        return effects * np.sign(predictions[0][:, 0].mean(axis=1) - 0.5)

    def accuracy(self) -> Floats:
        """Each stimulus's, for the first listener, on average over the tests."""
        if not (self.experiment.kind.predicts_probabilities and self._outcome.labelled):
            raise InputError("select.difficulty is a range of predicted accuracy, which this study does not have.")
        listener = self.experiment.kind.listener(self.recipes[0])
        p = self._predictions([listener], self.forecast.run(self.orders)).mean(axis=(0, 2))
        return p[self._target, np.arange(len(self._target))]

    def overall(self, listeners: Sequence[Sequence[Listener]], run: Run, stimuli: Mask) -> Floats:
        """(members): the mean gain of some stimuli or, on a continuum, the effect on the curve through them all."""
        if self.continuum is None or self.on_curve is None:
            return self(listeners, run)[:, stimuli].mean(axis=1)
        p = self._predictions(listeners[0], run)[:, 0][..., self.stimuli["scored"]]
        lines = self._curve_fitter(p.reshape(len(p), -1)).lines
        self._curve_fitter.require_slopes(lines)
        return self.continuum.sign * lines[..., MEASURES.index(self.on_curve)] @ self._signs

    @property
    def overall_measure(self) -> str:
        if self.continuum is None or self.on_curve is None:
            return self.measure
        name = f"shift toward {quoted(self.continuum.high)}" if self.on_curve == "shift" else "difference in slope"
        return f"{name} in {self.continuum.scale(self.on_curve)}"

    @cached_property
    def _curve_fitter(self) -> CurveFitter:
        assert self.continuum is not None
        places = self._places[:, self.stimuli["scored"]].ravel()
        return CurveFitter(self._cells.table.assign(repeats=self._cells.sizes).iloc[places], self.continuum)

    def _predictions(self, listeners: Sequence[Listener], run: Run) -> Floats:
        """(members, outcomes, tests, stimuli)."""
        return self._cells.mean(np.concatenate([run(listener) for listener in listeners]))[..., self._places]
