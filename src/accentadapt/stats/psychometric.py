"""Psychometric curves through probabilities, with no random effects, for many sets of probabilities at once."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import expit, logit

from accentadapt.arrays import Floats, Integers
from accentadapt.stats.mixed.logistic.binomial import with_lapses

CEILING = 0.8
# The share of a curve's steps that count as each end of it.
_END = 0.1
_MOST_LAPSES = 0.98
# Keeps a sheer step's slope finite, and is too small to move any other curve.
_RIDGE = 1e-10
_LEAST = 1e-12
_ITERATIONS = 200
_TOLERANCE = 1e-14


class Curves(NamedTuple):
    """P = λ/2 + (1 − λ) logistic(a + b x). `lines` is (..., curves, 2) for a and b, and all share a `lapse` (...)."""

    lines: Floats
    lapse: Floats


def is_at_ceiling(successes: Floats, trials: Floats, x: Floats, curve: Integers) -> bool:
    """Whether some curve is near 0, or near 1, at both its ends. Its few other responses could as well be lapses.

    Its log odds would then have no upper limit, and a test of them hardly any power. So lapses are left out.
    """
    for number in np.unique(curve):
        own = np.flatnonzero(curve == number)
        low, high = np.quantile(np.unique(x[own]), [_END, 1 - _END])
        shares = [successes[end].sum() / trials[end].sum() for end in (own[x[own] <= low], own[x[own] >= high])]
        if min(shares) > CEILING or max(shares) < 1 - CEILING:
            return True
    return False


def fit_curves(p: Floats, x: Floats, curve: Integers, weights: Floats, has_lapses: bool = True) -> Curves:
    """The curves that an endless number of responses with these probabilities (..., points) would give.

    Each point has its `x`, the number of its `curve`, and a weight for how often it is played.
    """
    size = np.sqrt(np.average(x**2, weights=weights)) or 1.0
    problem = _Problem(x / size, curve, weights / weights.sum(), _MOST_LAPSES * has_lapses)
    flat = np.clip(p.reshape(-1, len(x)), 0, 1)
    fit = problem.start(flat)
    cost = problem.cost(flat, fit)
    # Levenberg and Marquardt's method, for each set by itself.
    damping = np.full(len(flat), 1e-3)
    active = np.arange(len(flat))
    for _ in range(_ITERATIONS):
        tried = problem.stepped(flat[active], Curves(fit.lines[active], fit.lapse[active]), damping[active])
        gain = cost[active] - problem.cost(flat[active], tried)
        is_better = gain > 0
        better = active[is_better]
        fit.lines[better] = tried.lines[is_better]
        fit.lapse[better] = tried.lapse[is_better]
        cost[better] -= gain[is_better]
        damping[active] *= np.where(is_better, 0.1, 10)
        active = active[np.abs(gain) > _TOLERANCE]
        if not len(active):
            break
    return Curves((fit.lines / [1, size]).reshape(*p.shape[:-1], -1, 2), fit.lapse.reshape(p.shape[:-1]))


def probabilities(curves: Curves, x: Floats) -> Floats:
    """Along a single curve. None is quite 0 or 1."""
    a, b = curves.lines[0]
    return np.clip(with_lapses(a + b * x, curves.lapse), _LEAST, 1 - _LEAST)


class _Problem:
    def __init__(self, x: Floats, curve: Integers, weights: Floats, most_lapses: float) -> None:
        self._most_lapses = most_lapses
        self._x = x
        self._curve = curve
        self._weights = weights
        places = 3 * curve[:, None] + np.arange(3)
        powers = weights[:, None] * x[:, None] ** np.arange(3)
        self._powers = sparse.csc_array((powers.ravel(), places.ravel(), 3 * np.arange(len(x) + 1)))

    def _moments(self, values: Floats) -> Floats:
        """(sets, curves, 3): the weighted sums of the values times 1, x and x²."""
        return (self._powers @ values.T).T.reshape(len(values), -1, 3)

    def _inverse(self, values: Floats, damping: Floats | float = 0.0) -> Floats:
        """(sets, curves, 2, 2), for least squares with these values as further weights."""
        products = self._moments(values)[..., [[0, 1], [1, 2]]]
        return np.linalg.inv(products * (1 + np.multiply.outer(damping, np.eye(2)[None])) + _RIDGE * np.eye(2))

    def _log_odds(self, fit: Curves) -> Floats:
        return fit.lines[:, self._curve, 0] + fit.lines[:, self._curve, 1] * self._x

    def start(self, p: Floats) -> Curves:
        """Half the lapses that the most extreme point allows, and lines through the log odds that those leave."""
        lapse = np.minimum(np.minimum(p, 1 - p).min(axis=1), min(0.02, self._most_lapses))
        attending = np.clip((p - lapse[:, None] / 2) / (1 - lapse[:, None]), 1e-3, 1 - 1e-3)
        precision = attending * (1 - attending)
        sums = self._moments(precision * logit(attending))[..., :2, None]
        return Curves((self._inverse(precision) @ sums)[..., 0], lapse)

    def _fitted(self, fit: Curves) -> Floats:
        return np.clip(with_lapses(self._log_odds(fit), fit.lapse[:, None]), _LEAST, 1 - _LEAST)

    def cost(self, p: Floats, fit: Curves) -> Floats:
        fitted = self._fitted(fit)
        log_likelihood = (p * np.log(fitted) + (1 - p) * np.log1p(-fitted)) @ self._weights
        return _RIDGE * np.sum(fit.lines**2, axis=(1, 2)) / 2 - log_likelihood

    def stepped(self, p: Floats, fit: Curves, damping: Floats) -> Curves:
        """One step of Fisher scoring. The lines are solved for first, which leaves one equation for the lapse."""
        attending = expit(self._log_odds(fit))
        fitted = self._fitted(fit)
        variance = fitted * (1 - fitted)
        by_line = (1 - fit.lapse[:, None]) * attending * (1 - attending)
        by_lapse = 0.5 - attending
        residuals = (p - fitted) / variance

        inverse = self._inverse(by_line**2 / variance, damping)
        scores = self._moments(residuals * by_line)[..., :2] - _RIDGE * fit.lines
        shared = self._moments(by_line * by_lapse / variance)[..., :2]
        alone = (inverse @ scores[..., None])[..., 0]
        per_lapse = (inverse @ shared[..., None])[..., 0]

        score = (residuals * by_lapse) @ self._weights - np.sum(shared * alone, axis=(1, 2))
        information = (1 + damping) * ((by_lapse**2 / variance) @ self._weights) + _RIDGE
        information -= np.sum(shared * per_lapse, axis=(1, 2))
        lapse = np.clip(fit.lapse + score / np.maximum(information, _RIDGE), fit.lapse / 100, self._most_lapses)
        return Curves(fit.lines + alone - (lapse - fit.lapse)[:, None, None] * per_lapse, lapse)
