"""The likelihood of counts of successes given their log odds, with or without lapses, and its derivatives."""

from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit, gammaln

from accentadapt.arrays import Floats
from accentadapt.errors import InputError

# Keeps exp from overflowing, and a probability's square from underflowing.
_LARGEST_LOG_ODDS = 300


class Counts(NamedTuple):
    """`y` successes in `trials`. `constant` is the binomial coefficients' part of the deviance."""

    y: Floats
    trials: Floats
    constant: float

    @classmethod
    def of(cls, y: Floats, trials: Floats | None) -> Self:
        trials = np.ones(len(y)) if trials is None else trials
        if ((y < 0) | (y > trials) | (y % 1 != 0) | (trials % 1 != 0)).any():
            raise InputError("a logistic model's response is 0 or 1, or whole numbers as in cbind(right, wrong).")
        several = trials > 1
        ways = gammaln(trials[several] + 1) - gammaln(y[several] + 1) - gammaln((trials - y)[several] + 1)
        return cls(y, trials, -2 * ways.sum())


class Logistic:
    """P = logistic(η).

    Attributes
    ----------
    deviance
        −2 log-likelihood, without its constant.
    scores, curvatures
        Each row's first derivative of the log-likelihood in η, and minus its second.
    weights
        The curvatures that are expected. Without lapses they are the curvatures themselves.
    """

    def __init__(self, y: Floats, trials: Floats, eta: Floats) -> None:
        eta = np.minimum(eta, _LARGEST_LOG_ODDS)
        odds = np.exp(eta)
        total = 1 + odds
        self._p = odds / total
        # NumPy's log is vectorised, and log1p is not.
        self.deviance = -2 * (y @ eta - trials @ np.log(total))
        expected = trials * self._p
        self.scores = y - expected
        self.weights = self.curvatures = expected / total

    @property
    def weight_slopes(self) -> Floats:
        """In η."""
        return self.weights * (1 - 2 * self._p)


class ByLapse(NamedTuple):
    """Each row's derivatives in the lapse rate: of its log-likelihood, minus the second, and of its score."""

    slopes: Floats
    curvatures: Floats
    scores: Floats


class Lapsing:
    """P = λ/2 + (1 − λ) logistic(η), for arrays of any shape. Its attributes are those of `Logistic`.

    A response that looks like a lapse has a negative curvature.
    """

    def __init__(self, y: Floats, trials: Floats, eta: Floats, lapse: float) -> None:
        self._y = y
        self._trials = trials
        self._lapse = lapse
        odds = np.exp(np.clip(eta, -_LARGEST_LOG_ODDS, _LARGEST_LOG_ODDS))
        self._against = 1 / (1 + odds)
        self._for = odds * self._against
        self._p = lapse / 2 + (1 - lapse) * self._for
        self._q = lapse / 2 + (1 - lapse) * self._against
        self.log_likelihoods = y * np.log(self._p) + (trials - y) * np.log(self._q)

    @property
    def deviance(self) -> float:
        return -2 * float(self.log_likelihoods.sum())

    @cached_property
    def scores(self) -> Floats:
        return self._by_p[0] * self._steepness

    @cached_property
    def curvatures(self) -> Floats:
        return self._by_p[1] * self._steepness**2 - self.scores * self._bend

    @cached_property
    def weights(self) -> Floats:
        return self._trials * self._steepness**2 / (self._p * self._q)

    @property
    def weight_slopes(self) -> Floats:
        return self.weights * (2 * self._bend - self._steepness * self._skew)

    @property
    def weights_by_lapse(self) -> Floats:
        return -self.weights * (2 / (1 - self._lapse) + self._bend / 2 * self._skew)

    @cached_property
    def by_lapse(self) -> ByLapse:
        first, second = self._by_p
        p_slope = self._bend / 2
        through_p = second * p_slope
        scores = -through_p * self._steepness - self.scores / (1 - self._lapse)
        return ByLapse(first * p_slope, through_p * p_slope, scores)

    @cached_property
    def _by_p(self) -> tuple[Floats, Floats]:
        """The log-likelihood's first derivative in P, and minus its second."""
        successes = self._y / self._p
        failures = (self._trials - self._y) / self._q
        return successes - failures, successes / self._p + failures / self._q

    @cached_property
    def _steepness(self) -> Floats:
        return (1 - self._lapse) * self._for * self._against

    @cached_property
    def _bend(self) -> Floats:
        return self._against - self._for

    @property
    def _skew(self) -> Floats:
        return 1 / self._p - 1 / self._q


def lapse_rate(root: float) -> float:
    """From the root of its odds. That has no bounds, so a rate of 0 is an ordinary minimum."""
    return root**2 / (1 + root**2)


def lapse_rate_slopes(root: float) -> tuple[float, float]:
    """The first and second derivatives of `lapse_rate`."""
    return 2 * root / (1 + root**2) ** 2, (2 - 6 * root**2) / (1 + root**2) ** 3


def with_lapses(eta: Floats, lapse: Floats | float) -> Floats:
    """The probability of a success."""
    return lapse / 2 + (1 - lapse) * expit(eta)
