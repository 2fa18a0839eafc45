"""Finding a posterior with few evaluations of its likelihood, by adaptive importance sampling (Cornuet et al. 2012).

Each round draws from a mixture, and fits the next mixture to the recent rounds' weighted draws. The likelihood's power
rises from 0 to 1 as fast as those draws allow. A round is one large batch, which suits a likelihood that must go
through an experiment trial by trial.
"""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, softmax

from accentadapt.arrays import Floats
from accentadapt.stats.mixture import Mixture

_REMEMBERED_ROUNDS = 8
_MOST_ROUNDS = 60
_MOST_COMPONENTS = 16
# The power rises only as far as leaves the draws worth this share of a round.
_USEFUL_SHARE = 0.25
# A tenth of each round is spread more widely, to find any tails that the mixture lacks.
_TAILS = {"share": 0.1, "width": 1.8}


class Round(NamedTuple):
    """Draws `z` from a `proposal`, and the log-likelihood's `values` there."""

    proposal: Mixture
    z: Floats
    values: Floats

    @property
    def log_weights(self) -> Floats:
        return self.values + _log_prior(self.z) - self.proposal.log_density(self.z)

    @property
    def efficiency(self) -> float:
        """What each draw is worth, as a share of one from the posterior itself."""
        return _effective_size(softmax(self.log_weights)) / len(self.z)

    def chains(self, count: int, rng: np.random.Generator) -> Floats:
        """(steps, chains, parameters): the draws in turn, each repeated by its weight (Andral et al. 2024).

        Repeats stand together, as they do in any chain that refuses a move, so the usual diagnostics see them.
        """
        length = len(self.z) // count * count
        marks = (rng.random() + np.arange(length)) / length
        drawn = np.searchsorted(np.cumsum(softmax(self.log_weights))[:-1], marks)
        return self.z[drawn.reshape(count, -1).T]


class Search:
    """Its mixture is close to prior × likelihood^`power`. The `size` parameters are standard normal under the prior.

    Points that are `near` the posterior save it the way there.
    """

    def __init__(
        self,
        log_likelihood: Callable[[Floats], Floats],
        size: int,
        rng: np.random.Generator,
        near: Floats | None = None,
    ) -> None:
        self._log_likelihood = log_likelihood
        self._size = size
        self._rng = rng
        self._rounds: deque[Round] = deque(maxlen=_REMEMBERED_ROUNDS)
        self.mixture = Mixture.standard(size)
        self.power = 0.0
        self.round_size = round_size(size)
        if near is not None:
            self.mixture = self.mixture.refitted(near, 1, rng).refitted(near, 3, rng)
            self.power = 1.0

    def temper(self) -> None:
        """Go on until the power is 1. A very awkward posterior is left short of that."""
        for _ in range(_MOST_ROUNDS):
            if self.power == 1:
                return
            self.draw(self.round_size)
            self.learn()

    def draw(self, count: int) -> Round:
        proposal = self.mixture.with_tails(**_TAILS)
        z = proposal.draw(count, self._rng)
        self._rounds.append(Round(proposal, z, self._log_likelihood(z)))
        return self._rounds[-1]

    def resampled(self, count: int) -> tuple[Floats, float]:
        """Draws from the recent rounds, by their weights at the present power; and how many those are worth."""
        z, from_prior, values = self._pooled()
        weights = softmax(from_prior + self.power * values)
        return self._rng.choice(z, count, p=weights), _effective_size(weights)

    def _pooled(self) -> tuple[Floats, Floats, Floats]:
        """The rounds as one sample from all their proposals: its draws, log weights for the prior, and values."""
        z = np.concatenate([own.z for own in self._rounds])
        values = np.concatenate([own.values for own in self._rounds])
        proposed = logsumexp([own.proposal.log_density(z) + np.log(len(own.z)) for own in self._rounds], axis=0)
        return z, _log_prior(z) - proposed, values - values.max()

    def learn(self) -> None:
        z, from_prior, values = self._pooled()
        for power in [1.0, *(self.power + (1 - self.power) * 0.8 ** np.arange(1, 80))]:
            weights = softmax(from_prior + power * values)
            if _effective_size(weights) > _USEFUL_SHARE * self.round_size:
                break
        self.power = power

        # A few huge weights would pull the whole mixture onto their draws.
        weights = np.minimum(weights, np.sort(weights)[-max(self._size, round(len(z) ** (1 / 3)))])
        worth = _effective_size(weights / weights.sum())
        weights *= worth / weights.sum()
        components = min(worth // (6 * self._size + 20), len(self.mixture.means) + 3, _MOST_COMPONENTS)
        matters = weights > 1e-3
        self.mixture = self.mixture.refitted(z[matters], int(components), self._rng, weights[matters], rounds=8)


def round_size(size: int) -> int:
    """Enough draws to place a mixture over so many parameters."""
    return 50 + 25 * size + 2 * size**2


def _log_prior(z: Floats) -> Floats:
    return -np.sum(z * z, axis=1) / 2


def _effective_size(shares: Floats) -> float:
    return float(1 / (shares @ shares))
