"""Running a listener down a schedule. Every workflow gets its predictions here."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from accentadapt.arrays import Floats, Integers, Mask
from accentadapt.design.recipes import Recipe
from accentadapt.design.schedule import EXPOSURE, TEST, Schedule
from accentadapt.errors import about, quoted
from accentadapt.kinds.base import Kind, Plausible
from accentadapt.listener import Listener
from accentadapt.progress import counted_off, in_threads
from accentadapt.trials import Trials

# Where the order is random, a prediction is the mean over this many orders.
ORDERS = 32
# How far a resampled listener departs from the listener itself is measured on just this many.
_ORDERS_FOR_RESAMPLES = 2


@dataclass(frozen=True, eq=False)
class Run:
    """The distinct lists among some orders of a schedule, ready for any listener.

    `columns` (orders, answered trials) says where each trial is among the answers to those lists. It is −1 for a
    trial that cannot be predicted.
    """

    kind: Kind
    trials: Trials
    columns: Integers

    def __call__(self, listener: Listener) -> Floats:
        """(members, outcomes, answered trials), averaged over the orders."""
        by_order = self.by_order(listener)
        return by_order[..., 0, :] if len(self.columns) == 1 else by_order.mean(axis=-2)

    @cached_property
    def size(self) -> int:
        """How many predictions a listener makes."""
        return int(self.columns.max()) + 1

    @property
    def is_trial_by_trial(self) -> bool:
        return bool((self.trials.answered & self.trials.heard).any())

    @property
    def widest_step(self) -> int:
        """About how many trials are predicted at once, which is what takes memory."""
        trials = self.trials
        if self.is_trial_by_trial:
            return len(trials.lists)
        return max(int(trials.answered[rows].sum()) for rows in trials.lists) * min(
            len(trials.lists), len(self.columns)
        )

    def by_order(self, listener: Listener) -> Floats:
        answers = self.kind.run(listener, self.trials)
        if np.array_equal(self.columns, [np.arange(answers.shape[-1])]):
            return answers[..., None, :]
        predicted = np.take(answers, self.columns, axis=-1)
        return np.where(self.columns < 0, np.nan, predicted) if self.columns.min() < 0 else predicted


class Forecast:
    """Predictions for the `answered` trials of one schedule."""

    def __init__(self, kind: Kind, schedule: Schedule, seed: int) -> None:
        self.kind = kind
        self.schedule = schedule
        self.seed = seed
        trials = schedule.trials
        answered = (trials["role"] != EXPOSURE).to_numpy()
        heard = (trials["role"] != TEST).to_numpy()
        self._trials = Trials(*kind.presented(trials), answered, heard, lists=[], names=[])
        self._scored = trials["scored"].to_numpy()
        self._place = np.cumsum(answered) - 1
        # Trials with the same code are the same to a listener.
        told = ["stimulus", "label", "role", "block", *(name for name in trials if name.startswith("prior_"))]
        self._content = trials.groupby(told, sort=False, dropna=False).ngroup().to_numpy()
        self._is_shuffled = schedule.is_shuffled

        firsts = trials.iloc[[rows[0] for rows in schedule.lists]]
        whose, column = ("for participant", "list_name") if schedule.own_trials else ("in the condition", "condition")
        self._names = [f"{whose} {quoted(name)}" for name in firsts[column]]
        self._runs: dict[int, Run] = {}

    def run(self, orders: int = 1, played: Mask | None = None) -> Run:
        """With each list in this many orders. Trials that are not `played` are left out, and get no prediction."""
        if played is not None:
            return self._planned(orders, self._scored & played)
        if orders not in self._runs:
            self._runs[orders] = self._planned(orders, self._scored)
        return self._runs[orders]

    def orders_for(self, listener: Listener, most: int = ORDERS) -> int:
        """One order is enough for a listener to whom the order makes no difference."""
        if not self._is_shuffled:
            return 1
        first, second = np.moveaxis(self.run(2).by_order(listener), -2, 0)
        return 1 if np.allclose(first, second, rtol=1e-9, atol=1e-12, equal_nan=True) else most

    def of(self, listener: Listener) -> Floats:
        """(outcomes, answered trials). A batch, such as a fitted listener's draws, is averaged."""
        return self.run(self.orders_for(listener))(listener).mean(axis=0)

    def expected(self, recipe: Recipe) -> Floats:
        """The same, for one of the study's listeners."""
        listener = self.kind.listener(recipe)
        with about(f"listeners.{recipe.name}"):
            return self.of(listener)

    def of_participants(self, recipe: Recipe) -> Floats:
        """(people, outcomes, answered trials), for a listener that `has_participants`."""
        listener = self.kind.listener(recipe)
        return self.run(self.orders_for(listener, most=_ORDERS_FOR_RESAMPLES))(listener)

    def plausible(self, recipe: Recipe, count: int, seed: int) -> Iterator[Floats]:
        """The predictions of `count` plausible listeners, some at a time: (listeners, outcomes, answered trials)."""
        if not self.kind.varies(recipe):
            expected = self.expected(recipe)
            yield np.broadcast_to(expected, (count, *expected.shape))
            return
        itself = self.kind.listener(recipe)
        with about(f"listeners.{recipe.name}"):
            orders = self.orders_for(itself, most=_ORDERS_FOR_RESAMPLES)
            run = self.run(orders)
            # These few orders are a little off the mean of all orders, by about as much for every listener.
            correction = 0 if orders == 1 else self.of(itself) - run(itself).mean(axis=0)
            size = sum(map(len, run.trials.lists))

            def predict(plausible: Plausible) -> Floats:
                predicted = run(plausible.listener)
                if orders > 1:
                    predicted = predicted + correction
                return np.broadcast_to(predicted, (plausible.draws, *predicted.shape[1:]))

            # A user's own listener may not be safe in threads.
            each = in_threads if recipe.own is None else map
            yield from counted_off(each(predict, self.kind.plausible(recipe, count, seed, size)), count, len)

    def _planned(self, orders: int, played: Mask) -> Run:
        is_answered = self._trials.answered
        columns = np.full((orders, self._place[-1] + 1), -1)
        lists = []
        names = []
        first_column: dict[bytes, int] = {}
        total = 0
        for order in range(orders):
            for rows, name in zip(self.schedule.lists, self._names):
                if self._is_shuffled:
                    rows = self.schedule.shuffle(rows, [self.seed, order])
                rows = rows[played[rows]]
                answered = rows[is_answered[rows]]
                # Equal lists are computed once.
                key = self._content[rows].tobytes()
                if key not in first_column:
                    first_column[key] = total
                    total += len(answered)
                    lists.append(rows)
                    names.append(name)
                columns[order, self._place[answered]] = first_column[key] + np.arange(len(answered))
        return Run(self.kind, replace(self._trials, lists=lists, names=names), columns)
