"""What a selection is to make large, and what a search returns."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from accentadapt.analysis.experiment import Experiment
from accentadapt.arrays import Floats, Integers
from accentadapt.design.effects import Effect
from accentadapt.design.recipes import Recipe
from accentadapt.design.schedule import Cells, Schedule
from accentadapt.errors import InputError, quoted
from accentadapt.listener import Listener
from accentadapt.tasks.outcome import Outcome
from accentadapt.workflows.select.units import Units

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


@dataclass(frozen=True, eq=False)
class Choice:
    """The candidates, those `chosen`, their names as sampling `units`, and the study file's tables that change."""

    candidates: Units
    chosen: Integers
    evidence: Selection
    changes: Mapping[str, object]


class Gains:
    """For each test stimulus: the effect on it or, with two recipes, those listeners' disagreement.

    `stimuli` has a trial for each stimulus that all of the effect's tests share.
    """

    def __init__(self, experiment: Experiment, schedule: Schedule, effect: Effect, recipes: Sequence[Recipe]) -> None:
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
        self._outcome = Outcome.of(cells.iloc[self._places[0]], experiment.kind.categories)
        self.stimuli = cells.iloc[self._places[0]].reset_index(drop=True)
        self._target = np.zeros(len(shared), dtype=int)
        if self._outcome.labelled and self._outcome.categories:
            self._target = pd.Index(self._outcome.categories).get_indexer(self.stimuli["category"])

    @property
    def measure(self) -> str:
        if len(self.recipes) > 1:
            return f"disagreement between {quoted(self.recipes[0].name)} and {quoted(self.recipes[1].name)}"
        if not self._outcome.categories:
            return f"gain in log p a {self.experiment.kind.noun}"
        return "gain in accuracy" if self._outcome.labelled else f"gain in p({self._outcome.categories[0]})"

    @property
    def listeners_vary(self) -> bool:
        return any(map(self.experiment.kind.varies, self.recipes))

    def listeners(self, count: int, seed: int) -> list[list[Listener]]:
        """For each recipe, plausible listeners that have `count` members in all, or else just the listener."""
        kind = self.experiment.kind
        trials = self.orders * len(self.schedule.trials)
        return [[own.listener for own in kind.plausible(recipe, count, seed, trials)] for recipe in self.recipes]

    def __call__(
        self, listeners: Sequence[Sequence[Listener]], run: Callable[[Listener], Floats] | None = None
    ) -> Floats:
        """(members, stimuli); NaN for a token with a missing cue. `run` may be of these tests after other exposure."""
        run = run or self.forecast.run(self.orders)
        predictions = []
        for own in listeners:
            by_trial = np.concatenate([run(listener) for listener in own])
            predictions.append(self._cells.mean(by_trial)[..., self._places])
        if len(predictions) == 2:
            return self.experiment.kind.disagreement(predictions[0], predictions[1], self._signs)
        effects = self._signs @ predictions[0]
        return effects[:, self._target, np.arange(len(self._target))]
