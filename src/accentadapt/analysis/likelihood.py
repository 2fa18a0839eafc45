"""The probability of the responses, for a batch of listeners.

Three steps lead there. Standard normal variables z give the listeners' parameters. The listeners go down the
schedule, just as they do for `predict`. Then the task says how likely each response is, given its prediction.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from accentadapt.analysis.experiment import Experiment
from accentadapt.analysis.responses import Responses
from accentadapt.arrays import Floats, Integers, Mask, group_sums
from accentadapt.design.recipes import Recipe
from accentadapt.kinds.base import Free
from accentadapt.kinds.forecast import Run
from accentadapt.listener import Listener
from accentadapt.stats.widening import Influences, Widening
from accentadapt.tasks.tally import Tally

# A batch is kept small enough for its arrays to have about this many numbers.
_MOST_NUMBERS = 400_000
# Where the order of trials is random and matters, predictions are averaged over this many orders.
_ORDERS = 8


@dataclass(frozen=True, eq=False)
class Likelihood:
    """Each z (..., size) has the `free` parameters of the listener, and then those of the task's link.

    Only the responses that are `included` count.
    """

    responses: Responses
    free: Free
    run: Run
    included: Mask

    @classmethod
    def of(cls, experiment: Experiment, recipe: Recipe, responses: Responses) -> Self:
        free = experiment.kind.free(recipe)
        forecast = experiment.forecast(responses.schedule)
        orders = forecast.orders_for(free.listener(np.zeros(free.size)), most=_ORDERS)
        return cls(responses, free, forecast.run(orders), np.ones(len(responses.trials), dtype=bool))

    @property
    def size(self) -> int:
        return self.free.size + self.responses.task.link_size

    def __call__(self, z: Floats) -> Floats:
        """The log-likelihood of each row of z."""
        return self._log_likelihood(z, self._tally_of_all).sum(axis=1)

    def by_participant(self, z: Floats) -> Floats:
        """The same, (rows of z, participants)."""
        return self._log_likelihood(z, self._tally(self._participant))

    def by_response(self, z: Floats) -> Iterator[Floats]:
        """The same, (rows of z, responses), with each response taken by itself. They come a few rows at a time."""
        task = self.responses.task
        tally = self._tally(np.arange(len(self.included)))
        rows = max(10 * _MOST_NUMBERS // len(self.included), 1)
        for start in range(0, len(z), rows):
            for by_cell, link in self._predictions(z[start : start + rows]):
                yield task.log_likelihood(tally, tally.predicted(by_cell), task.apart(link))

    def widening(self, z: Floats) -> Widening:
        """What makes these posterior draws allow for participants and items that differ."""
        apart = (z - z.mean(axis=0)) / len(z)
        of_responses = np.zeros((len(self.included), self.size))
        start = 0
        for some in self.by_response(z):
            of_responses += some.T @ apart[start : start + len(some)]
            start += len(some)
        trials = self.responses.trials
        people = self._participant.max() + 1
        of_participants = group_sums(self._participant, of_responses, people)
        if self.responses.task.by_participant:
            of_participants = self.by_participant(z).T @ apart
        group = np.zeros(people, dtype=int)
        group[self._participant] = pd.factorize(trials["condition"])[0]
        # An endless experiment would have a continuum's same steps.
        unit = None if self.responses.outcome.continuum else self.responses.clusters[1]
        return Widening.of(z, Influences(of_participants, of_responses), group, self._participant, unit)

    def without(self, participants: Integers) -> Self:
        return replace(self, included=~np.isin(self._participant, participants))

    def named(self, z: Floats) -> dict[str, Floats]:
        """Each parameter's values."""
        return self.free.named(z[..., : self.free.size]) | self.responses.task.link_parameters(z[..., self.free.size :])

    def listener(self, z: Floats) -> Listener:
        """The batch of listeners with these parameters, before exposure."""
        return self.free.listener(z[..., : self.free.size])

    def expected(self, z: Floats) -> Floats:
        """(rows of z, responses): the mean score that each expects."""
        responses = self.responses
        parts = [
            responses.task.expected(responses.outcome.predicted(responses.trials, by_cell), link)
            for by_cell, link in self._predictions(z)
        ]
        return np.concatenate(parts)

    def _log_likelihood(self, z: Floats, tally: Tally) -> Floats:
        task = self.responses.task
        parts = [task.log_likelihood(tally, tally.predicted(by_cell), link) for by_cell, link in self._predictions(z)]
        return np.concatenate(parts)

    def _predictions(self, z: Floats) -> Iterator[tuple[Floats, dict[str, Floats]]]:
        """A batch at a time: the predictions (members, outcomes, cells), and the link's parameters (members, 1)."""
        for start in range(0, len(z), self._batch):
            batch = z[start : start + self._batch]
            by_cell = self._by_cell(batch) if self.free.size else self._fixed_predictions
            link = self.responses.task.link_parameters(batch[:, None, self.free.size :])
            yield np.broadcast_to(by_cell, (len(batch), *by_cell.shape[1:])), link

    def _by_cell(self, z: Floats) -> Floats:
        return self.responses.cells.mean(self.run(self.listener(z)))

    @cached_property
    def _fixed_predictions(self) -> Floats:
        return self._by_cell(np.zeros((1, self.size))).mean(axis=0, keepdims=True)

    @cached_property
    def _batch(self) -> int:
        return max(_MOST_NUMBERS // (self.run.widest_step * self.free.cost), 1)

    @property
    def _participant(self) -> Integers:
        return self.responses.clusters[0]

    def _tally(self, group: Integers) -> Tally:
        return self.responses.task.tally(self.responses.trials, self.responses.outcome, group, self.included)

    @cached_property
    def _tally_of_all(self) -> Tally:
        """With everyone in one group where the task allows, which is much quicker."""
        return self._tally(self._participant * self.responses.task.by_participant)
