"""The probability of the responses, for a batch of listeners.

Three steps lead there. Standard normal variables z give the listeners' parameters. The listeners go down the
schedule, just as they do for `predict`. Then the task says how likely each response is, given its prediction.

Where parameters vary between participants, each z stands for a listener at every node of a lattice. A participant's
probability is the mean over those.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil
from typing import Self

import numpy as np
from scipy import sparse
from scipy.special import softmax

from accentadapt.analysis.experiment import Experiment
from accentadapt.analysis.responses import Responses
from accentadapt.arrays import Floats, Integers, Mask
from accentadapt.design.recipes import Recipe
from accentadapt.kinds.base import Free
from accentadapt.kinds.forecast import Run
from accentadapt.listener import Listener
from accentadapt.stats.lattice import Lattice, log_weights
from accentadapt.tasks.tally import Tally

# A batch's arrays have about this many numbers. Trial by trial there are fewer, to stay in the processor's cache.
_NUMBERS = 150_000
_NUMBERS_BY_TRIAL = 16_000
# And no result for the nodes of several z has many more than this.
_MOST_KEPT = 4_000_000
_MOST_PIECES = 16
# Where the order of trials is random and matters, predictions are averaged over this many orders.
_ORDERS = 8

Link = dict[str, Floats]


@dataclass(frozen=True, eq=False)
class Likelihood:
    """Each row of z has the `free` parameters of the listener, and then those of the task's link.

    Only the responses that are `included` count. A listener that is `unmoving` gives a stimulus the mean of its
    predictions for it, in every condition, phase and trial.
    """

    responses: Responses
    free: Free
    run: Run
    included: Mask
    lattice: Lattice
    unmoving: bool = False

    @classmethod
    def of(cls, experiment: Experiment, recipe: Recipe, responses: Responses) -> Self:
        kind = experiment.kind
        free = kind.free(recipe) if recipe.is_to_be_fitted else Free(kind.listener(recipe))
        forecast = experiment.forecast(responses.schedule)
        orders = forecast.orders_for(free.listener(np.zeros((1, free.size))), most=_ORDERS)
        everyone = np.ones(len(responses.trials), dtype=bool)
        return cls(responses, free, forecast.run(orders), everyone, Lattice.coarsest(len(free.varying)))

    @property
    def size(self) -> int:
        return self.free.size + self.responses.task.link_size

    def without(self, left_out: Mask) -> Self:
        return replace(self, included=self.included & ~left_out)

    def named(self, z: Floats) -> dict[str, Floats]:
        """Each parameter's values."""
        return self.free.named(z[..., : self.free.size]) | self.responses.task.link_parameters(z[..., self.free.size :])

    def listener(self, z: Floats) -> Listener:
        """The batch of typical participants with these parameters, before exposure."""
        return self.free.listener(z[..., : self.free.size])

    # What is asked of it

    def __call__(self, z: Floats) -> Floats:
        """The log-likelihood of each row of z."""
        if self.free.varying or self.responses.task.by_participant:
            return self.by_participant(z).sum(axis=1)
        return self._by_node(z, self.lattice.nodes, self._scoring(self._tally_of_all))[:, 0, 0]

    def by_participant(self, z: Floats, nodes: Floats | None = None) -> Floats:
        """The same, (rows of z, participants). Other `nodes` may stand in for the lattice's."""
        nodes = self.lattice.nodes if nodes is None else nodes
        weights = np.exp(log_weights(nodes))
        parts = []
        for some in np.array_split(z, min(ceil(len(z) * len(nodes) / self._batch), len(z))):
            each = self._by_node(some, nodes, self._scoring(self._tally_by_participant))
            top = each.max(axis=1)
            each -= top[:, None]
            # Arithmetic is slow near underflow, where nothing matters.
            np.maximum(each, -60, out=each)
            mean = np.einsum("n,znp->zp", weights.astype(each.dtype), np.exp(each, out=each))
            parts.append(top + np.log(mean, dtype=float))
        return np.concatenate(parts)

    def joint(self, z: Floats, nodes: Floats) -> Floats:
        """(rows of z, nodes, participants): the log probability that a person is at a node and responds as they did."""
        joint = self._by_node(z, nodes, self._scoring(self._tally_by_participant))
        joint += log_weights(nodes)[..., None]
        return joint

    def by_response(self, z: Floats) -> Floats:
        """(responses, 1 + size): each one's log probability summed over the rows of z, alone and then times z."""
        sums = np.zeros((len(self.included), 1 + self.size))
        nodes = self.lattice.nodes
        for some in self._few_at_a_time(z, len(self.included)):
            each = self._by_node(some, nodes, self._scoring(self._tally_by_response, apart=True))
            if self.free.varying:
                each *= softmax(self.joint(some, nodes), axis=1)[..., self._participant]
            sums += each.sum(axis=1).T @ np.column_stack([np.ones(len(some)), some])
        return sums

    def expected(self, z: Floats) -> Floats:
        """(rows of z, scores): the mean that is expected of new participants, for `Responses.scores`."""
        responses = self.responses

        def mean_score(by_cell: Floats, link: Link) -> Floats:
            return responses.task.expected(responses.outcome.predicted(responses.scores, by_cell), link)

        nodes = self.lattice.nodes
        parts = self._few_at_a_time(z, len(responses.scores))
        return np.concatenate([np.exp(log_weights(nodes)) @ self._by_node(some, nodes, mean_score) for some in parts])

    # How the work is divided

    @property
    def work(self) -> int:
        """About how many numbers are computed for one row of z."""
        return len(self.lattice.nodes) * self.free.cost * self.run.size

    def pieces(self, z: Floats) -> list[Floats]:
        """Parts that are worth a core each. They do not depend on how many cores there are, so nor does any digit."""
        batches = len(z) * len(self.lattice.nodes) / self._batch
        count = 1 if batches < 0.2 or not self.free.size else 2 * ceil(batches / 2)
        return np.array_split(z, min(count, _MOST_PIECES, len(z)))

    def _few_at_a_time(self, z: Floats, width: int) -> list[Floats]:
        return np.array_split(z, min(ceil(len(z) * len(self.lattice.nodes) * width / _MOST_KEPT), len(z)))

    @cached_property
    def _batch(self) -> int:
        numbers = _NUMBERS_BY_TRIAL if self.run.is_trial_by_trial else _NUMBERS
        # Going trial by trial costs nearly as much for a small batch as for a large one.
        fits_in_memory = _MOST_KEPT * (4 if self.run.is_trial_by_trial else 1) // self.run.size
        return max(min(numbers // (self.run.widest_step * self.free.cost), fits_in_memory), 1)

    # The three steps

    def _by_node(self, z: Floats, nodes: Floats, use: Callable[[Floats, Link], Floats]) -> Floats:
        """(rows of z, nodes, ...): what `use` makes of predictions (members, outcomes, cells) and a link (members, 1).

        The `nodes` are (nodes, varying), or have a first axis for the rows of z.
        """
        count = nodes.shape[-2]
        members = np.repeat(z, count, axis=0)
        departures = np.broadcast_to(nodes, (len(z), *nodes.shape[-2:])).reshape(len(members), nodes.shape[-1])
        task = self.responses.task
        parts = []
        for batch in np.array_split(np.arange(len(members)), ceil(len(members) / self._batch)):
            own, of_link = np.split(members[batch], [self.free.size], axis=1)
            by_cell = self.free.predictions(own, departures[batch], self._by_cell) if own.size else self._fixed
            link = task.link_parameters(of_link[:, None])
            by_cell = task.linked(by_cell, self.responses.cells.table, link)
            if self.unmoving:
                by_cell = self._averaged(by_cell)
            parts.append(use(np.broadcast_to(by_cell, (len(batch), *by_cell.shape[1:])), link))
        return (parts[0] if len(parts) == 1 else np.concatenate(parts)).reshape(len(z), count, -1)

    def _by_cell(self, listener: Listener) -> Floats:
        return self.responses.cells.mean(self.run(listener))

    @cached_property
    def _fixed(self) -> Floats:
        """The predictions of a listener with nothing free. If it is a fit's draws, they are averaged."""
        return self._by_cell(self.listener(np.zeros((1, self.size)))).mean(axis=0, keepdims=True)

    def _averaged(self, by_cell: Floats) -> Floats:
        """Over the responses to each sound."""
        trials = self.responses.trials
        sound = self.responses.sounds
        shape = (len(sound), sound.max() + 1)
        weights = sparse.csc_array((trials["trials"], (trials["cell"], sound[trials["cell"]])), shape, dtype=float)
        means = by_cell.reshape(-1, len(sound)) @ weights / np.maximum(weights.sum(axis=0), 1)
        return means[:, sound].reshape(by_cell.shape)

    def _scoring(self, tally: Tally, apart: bool = False) -> Callable[[Floats, Link], Floats]:
        task = self.responses.task
        return lambda by_cell, link: task.log_likelihood(
            tally, tally.predicted(by_cell), task.apart(link) if apart else link
        )

    @property
    def _participant(self) -> Integers:
        return self.responses.clusters[0]

    def _tally(self, group: Integers) -> Tally:
        return self.responses.task.tally(self.responses.trials, self.responses.outcome, group, self.included)

    @cached_property
    def _tally_of_all(self) -> Tally:
        return self._tally(np.zeros(len(self.included), dtype=int))

    @cached_property
    def _tally_by_participant(self) -> Tally:
        tally = self._tally(self._participant)
        return tally.in_single_precision() if self.free.varying else tally

    @cached_property
    def _tally_by_response(self) -> Tally:
        return self._tally(np.arange(len(self.included)))
