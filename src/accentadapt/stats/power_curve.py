"""One rising curve through the power that was simulated at each size, and how sure the simulations leave it.

    power = Φ(δ / √(1/n + c) − k)

More participants shrink the 1/n. They do nothing to c, which stands for the items, so power can level off below 1.
For a z test k is 1.96. The three are given a posterior, from the binomial counts and priors too wide to matter.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import log_ndtr, ndtr, ndtri, softmax

from accentadapt.arrays import Floats

# Each c is tried, as a multiple of 1/n at the smallest size.
_FLOORS = np.append(0, np.geomspace(1e-3, 3, 60))
# For δ and k. δ is scaled to be the z that is expected at the smallest size.
_PRIOR_MEANS = np.array([0.0, 2.0])
_PRIOR_PRECISION = np.diag([1 / 10**2, 1 / 0.4**2])
_PROPOSALS = 20_000
_DRAWS = 4001
_ITERATIONS = 30


@dataclass(frozen=True, eq=False)
class PowerCurve:
    """Draws from the posterior of `delta`, `floor` and `k`. Sizes count in multiples of the `smallest`."""

    smallest: float
    delta: Floats
    floor: Floats
    k: Floats

    @classmethod
    def through(cls, sizes: Floats, hits: Floats, simulations: Floats) -> Self:
        smallest = sizes.min()
        growth = _growth(sizes / smallest, _FLOORS[:, None])
        design = np.stack([growth, -np.ones_like(growth)], axis=-1)
        misses = simulations - hits
        modes, precisions = _probit_fits(design, hits, misses)
        # The curve is the same each time that it is read from the same counts.
        rng = np.random.default_rng(0)
        drawn = rng.integers(len(_FLOORS), size=_PROPOSALS)
        spreads = np.linalg.cholesky(np.linalg.inv(precisions))[drawn]
        steps = rng.normal(size=(_PROPOSALS, 2))
        proposed = modes[drawn] + (spreads @ steps[..., None])[..., 0]
        # Where nearly all or none were significant the posterior is far from normal, so the proposals are weighed.
        log_proposal = -np.sum(steps**2, axis=1) / 2 - np.log(spreads.diagonal(axis1=1, axis2=2)).sum(axis=1)
        weights = softmax(_log_posterior(design[drawn], proposed, hits, misses) - log_proposal)
        kept = np.searchsorted(np.cumsum(weights), (np.arange(_DRAWS) + 0.5) / _DRAWS)
        delta, k = proposed[kept].T
        return cls(smallest, np.maximum(delta, 0), _FLOORS[drawn[kept]], k)

    def at(self, sizes: Floats) -> Floats:
        """(3, sizes): the power, and its 95% limits."""
        return _summary(ndtr(self.delta * _growth(sizes[:, None] / self.smallest, self.floor) - self.k))

    def needed(self, target: float) -> Floats:
        """The size at which `at` reaches the target, and its 95% limits. Where it never does, that is infinite."""
        wanted = np.maximum(ndtri(target) + self.k, 1e-9)
        share = (self.delta / wanted) ** 2 * (1 + self.floor) - self.floor
        return _summary(np.divide(self.smallest, share, out=np.full(_DRAWS, np.inf), where=share > 0))


def _growth(sizes: Floats, floor: Floats) -> Floats:
    return np.sqrt((1 + floor) / (1 / sizes + floor))


def _summary(draws: Floats) -> Floats:
    return np.quantile(draws, [0.5, 0.025, 0.975], axis=-1, method="nearest")


def _probit_fits(design: Floats, hits: Floats, misses: Floats) -> tuple[Floats, Floats]:
    """For each design (fits, sizes, 2): the posterior's mode, and its curvature."""
    modes = np.zeros((len(design), 2))
    for _ in range(_ITERATIONS):
        z = (design @ modes[..., None])[..., 0]
        log_density = -(z**2 + np.log(2 * np.pi)) / 2
        up = np.exp(log_density - log_ndtr(z))
        down = np.exp(log_density - log_ndtr(-z))
        curvatures = hits * up * (up + z) + misses * down * (down - z)
        precisions = design.swapaxes(1, 2) @ (curvatures[..., None] * design) + _PRIOR_PRECISION
        pull = (modes - _PRIOR_MEANS) @ _PRIOR_PRECISION
        scores = np.sum((hits * up - misses * down)[..., None] * design, axis=1) - pull
        modes = modes + np.linalg.solve(precisions, scores[..., None])[..., 0]
    return modes, precisions


def _log_posterior(design: Floats, parameters: Floats, hits: Floats, misses: Floats) -> Floats:
    z = (design @ parameters[..., None])[..., 0]
    apart = parameters - _PRIOR_MEANS
    return log_ndtr(z) @ hits + log_ndtr(-z) @ misses - np.sum(apart @ _PRIOR_PRECISION * apart, axis=1) / 2
