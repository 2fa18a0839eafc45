"""Posterior draws from a likelihood that is evaluated for many parameter values at once.

Parameters are standard normal under the prior. A posterior of few parameters can often be matched so closely by a
mixture that its draws need only be weighted. Others have funnels and minor modes that such draws never
find, so a population is first tempered from the prior to the posterior. emcee's chains then start from it, with local
moves as well. ArviZ judges either sort.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from accentadapt.arrays import Array, group_means
from accentadapt.errors import ConvergenceError
from accentadapt.stats.importance import Search, round_size
from accentadapt.stats.mixture import Mixture

LogLikelihood = Callable[[Array], Array]
# Told how many more evaluations are likely to be needed.
Expect = Callable[[float], object]
R_HAT = 1.05
# No draw lies more prior SDs out than this, since parameters overflow there.
FURTHEST = 12
_MOST_MATCHED = 10
_MOST_POOR_ROUNDS = 5
# With a poorer match than these, chains passed every check while missing half of a funnel's spread.
_GOOD_MATCH = 0.75
_WORST_MATCH = 0.65
_MATCHED_CHAINS = 4
_ROUGH_DRAWS = 1000
_MEMORIES = np.array([0, 0.7, 0.93, 0.99])
# R-hat falls below its limit only once a chain is a few dozen autocorrelation times long.
_TIMES = 60
_COMPONENTS = 12
_ATTEMPTS = 24
_MOST_STEPS = 1000
_JUDGED_STEPS = 60


class Draws(NamedTuple):
    """`z` is (chains, steps, parameters). `ess` is each parameter's bulk effective sample size."""

    z: Array
    ess: Array

    def thinned(self, most: int) -> Array:
        flat = self.z.reshape(-1, self.z.shape[-1])
        return flat[np.random.default_rng(0).permutation(len(flat))[:most]]


class _Walkers:
    """A population under prior × likelihood^power, and the proposal that it has learned."""

    def __init__(self, log_likelihood: LogLikelihood, size: int, count: int, rng: np.random.Generator) -> None:
        self._log_likelihood = log_likelihood
        self.rng = rng
        self.power = 0.0
        self.z = rng.normal(size=(count, size))
        self.values = log_likelihood(self.z)
        self.mixture = Mixture.standard(size)
        self._chances = np.full(len(_MEMORIES), 1 / len(_MEMORIES))
        self.time = 3.0  # steps for each effective draw, as far as the walkers' jumps tell

    def keep(self, chosen: Array) -> None:
        self.z = self.z[chosen]
        self.values = self.values[chosen]

    def temper(self) -> None:
        """Raise the power as far as leaves a good share of the walkers useful, and resample them."""
        gaps = self.values - self.values.max()
        n = len(self.z)
        for rise in (1 - self.power) * 0.85 ** np.arange(200):
            weights = np.exp(rise * gaps)
            if weights.sum() ** 2 / (weights @ weights) > 0.4 * n:
                break
        self.power += rise
        self.keep(np.searchsorted(np.cumsum(weights)[:-1] / weights.sum(), (self.rng.random() + np.arange(n)) / n))

    def learn(self, z: Array, distinct: float) -> None:
        z = z.reshape(-1, z.shape[-1])
        size = z.shape[1]
        # Long tails hold few draws but take the longest to cross, so they get more than their share of the fit.
        reach = 1 + np.max(((z - z.mean(axis=0)) / (z.std(axis=0) + 1e-300)) ** 2, axis=1)
        z = z[np.argsort(self.rng.exponential(size=len(z)) / reach)[: 500 * size + 3000]]
        components = np.clip(
            min(distinct, len(z)) // (20 * size + 40), 1, min(len(self.mixture.means) + 3, _COMPONENTS)
        )
        self.mixture = self.mixture.refitted(z, int(components), self.rng)

    def walk(self, steps: int, thin: int = 1) -> Array:
        """Every `thin`th of so many Metropolis-Hastings steps, (steps, walkers, parameters)."""
        from emcee import EnsembleSampler, State
        from emcee.moves import MHMove

        kind = np.zeros(0, int)
        n, size = self.z.shape

        def propose(z: Array, random: Any) -> tuple[Array, Array]:
            nonlocal kind
            kind = np.searchsorted(np.cumsum(self._chances)[:-1], random.random(n))
            return self.mixture.propose(z, _MEMORIES[kind], random)

        def log_posterior(z: Array) -> Array:
            return self.power * self._log_likelihood(z) - np.sum(z * z, axis=1) / 2

        random = np.random.RandomState(self.rng.integers(2**32)).get_state()
        start = State(self.z, self.power * self.values - np.sum(self.z**2, axis=1) / 2, random_state=random)
        sampler = EnsembleSampler(n, size, log_posterior, vectorize=True, moves=MHMove(propose))
        chain = []
        jumps = np.zeros((len(_MEMORIES), size))
        for step, state in enumerate(
            sampler.sample(start, iterations=steps, store=False, skip_initial_state_check=True)
        ):
            jumps += group_means(kind, (state.coords - self.z) ** 2, len(jumps)) / steps
            self.z = state.coords.copy()
            chain += [self.z] * (step % thin == 0)
        self.values = (state.log_prob + np.sum(self.z**2, axis=1) / 2) / self.power
        # Kinds of move are used by how far they carry the slowest parameter.
        gains = (jumps / (self.z.var(axis=0) + 1e-300)).min(axis=1) + 1e-9
        self._chances = 0.05 + (1 - 0.05 * len(gains)) * gains / gains.sum()
        self.time = max(4 / (self._chances @ gains) - 1, 1)
        return np.array(chain)


def sample(
    log_likelihood: LogLikelihood,
    size: int,
    seed: int,
    ess: int = 1000,
    chains: int = 256,
    expect: Expect = lambda evaluations: None,
    near: Array | None = None,
) -> Draws:
    """Draws with at least `ess` effective ones for every parameter, or a ConvergenceError.

    Draws from a posterior that is `near` this one may save time.
    """
    guarded = partial(_guarded, log_likelihood)
    rng = np.random.default_rng(seed)
    expect(likely_evaluations(size, ess))
    matched = _matched(Search(guarded, size, rng, near), ess, rng) if size <= _MOST_MATCHED else None
    return matched or _walked(guarded, size, rng, ess, chains, expect)


def rough_sample(log_likelihood: LogLikelihood, size: int, seed: int, near: Array | None = None) -> Array:
    """Points from about where the posterior is, with no promise of more."""
    rng = np.random.default_rng(seed)
    search = Search(partial(_guarded, log_likelihood), size, rng, near)
    search.draw(search.round_size)
    search.learn()
    search.temper()
    return search.mixture.draw(_ROUGH_DRAWS, rng)


def bulk_sample(log_likelihood: LogLikelihood, size: int, seed: int, ess: int) -> Array | None:
    """Draws that are worth `ess`, but may lack the far tails. They serve for a mean, not for an interval."""
    search = Search(partial(_guarded, log_likelihood), size, np.random.default_rng(seed))
    search.temper()
    for _ in range(_ATTEMPTS if search.power == 1 else 0):
        search.draw(2 * search.round_size)
        draws, worth = search.resampled(ess)
        if worth > ess:
            return draws
        search.learn()
    return None


def likely_evaluations(size: int, ess: int) -> float:
    """Before anything is known of the posterior."""
    return (4 + 2 * size) * round_size(size) + 1.6 * ess if size <= _MOST_MATCHED else 20_000 * size


def _guarded(log_likelihood: LogLikelihood, z: Array) -> Array:
    with np.errstate(all="ignore"):
        values = log_likelihood(np.clip(z, -FURTHEST, FURTHEST))
    return np.where(np.isfinite(values) & (np.abs(z).max(axis=1) < FURTHEST), values, -1e300)


def _matched(search: Search, ess: int, rng: np.random.Generator) -> Draws | None:
    """None unless a mixture soon matches the posterior."""
    search.temper()
    if search.power < 1:
        return None
    stretches: list[Array] = []
    poor_rounds = 0
    count = 2 * search.round_size
    for _ in range(_ATTEMPTS):
        latest = search.draw(count)
        if latest.efficiency < (_WORST_MATCH if stretches else _GOOD_MATCH):
            # It has found something that the mixture lacks, and so do any earlier stretches.
            poor_rounds += 1
            if poor_rounds == _MOST_POOR_ROUNDS:
                break
            stretches = []
            count = 2 * search.round_size
        else:
            stretches.append(latest.chains(_MATCHED_CHAINS, rng))
            z = np.concatenate(stretches)
            missing = int(1.3 * ess / latest.efficiency) - len(z) * _MATCHED_CHAINS
            if missing < ess / 5 and (draws := _judged(z, ess)):
                return draws
            count = max(missing, ess // 4, search.round_size)
        search.learn()
    return None


def _judged(z: Array, ess: int) -> Draws | None:
    """Chains (steps, chains, parameters), if they agree and are long enough."""
    from arviz_stats.base import array_stats

    r_hat, found = (judge(z, chain_axis=1, draw_axis=0) for judge in (array_stats.rhat, array_stats.ess))
    return Draws(z.swapaxes(0, 1), found) if r_hat.max() < R_HAT and found.min() >= ess else None


def _walked(
    log_likelihood: LogLikelihood, size: int, rng: np.random.Generator, ess: int, chains: int, expect: Expect
) -> Draws:
    from arviz_stats.base import array_stats

    walkers = _Walkers(log_likelihood, size, max(3 * size * chains // 4, 2 * chains, 60 * size), rng)

    def stretch() -> int:
        return int(min(max(_TIMES * walkers.time, 2 * ess * walkers.time / chains, 50), _MOST_STEPS))

    for _ in range(200):
        walkers.temper()
        walkers.learn(walkers.z, len(walkers.z))
        z = walkers.walk(int(np.clip(walkers.time / 1.5, 2, 40)))
        # Moves get slower as the power rises, and the chains usually take two stretches.
        stages = 3 - 2 * np.log(walkers.power)
        expect(stages * len(walkers.z) * max(walkers.time, size) + 2 * chains * max(stretch(), _TIMES * size))
        if walkers.power > 1 - 1e-9:
            break
    else:
        raise _not_converged()
    for _ in range(2):
        walkers.learn(z, 2 * len(walkers.z))
        z = walkers.walk(int(np.clip(walkers.time, 3, 60)))
    walkers.learn(z, 2 * len(walkers.z))
    walkers.keep(walkers.rng.permutation(len(walkers.z))[:chains])
    steps = stretch()
    kept = max(_JUDGED_STEPS, 4 * ess // chains)
    stretches: list[Array] = []
    for _ in range(_ATTEMPTS):
        # Chains that fall short go on with a better proposal. The earliest stretches, with the worst, are dropped.
        expect(chains * steps * (1.5 if stretches else 2))
        stretches.append(walkers.walk(steps, max(steps // kept, 1)))
        z = np.concatenate(stretches[(len(stretches) + 1) // 3 :])
        z = z[:: max(len(z) // kept, 1)]
        # This R-hat is much quicker than the full one, and rules out most stretches that are too short.
        agree = array_stats.rhat(z, chain_axis=1, draw_axis=0, method="split").max() < R_HAT
        if agree and not _drifting(z) and (draws := _judged(z, ess)):
            return draws
        walkers.learn(z, z.shape[0] * z.shape[1])
    raise _not_converged()


def _drifting(z: Array) -> bool:
    """Whether the chains together are still moving or spreading, which R-hat is slow to see when they are many."""
    standard = (z - z.mean(axis=(0, 1))) / z.std(axis=(0, 1))
    early, _, late = (part.mean(axis=0) for part in np.array_split(np.dstack([standard, np.abs(standard)]), 3))
    change = late - early
    return bool(np.any(np.abs(change.mean(axis=0)) > 3.2 * change.std(axis=0) / np.sqrt(len(change))))


def _not_converged() -> ConvergenceError:
    return ConvergenceError(
        "the fit did not converge: its chains still disagree. The responses may not determine all of these parameters. "
        "Free fewer of them (covariances first), add a lapse rate, or add conditions that differ more."
    )
