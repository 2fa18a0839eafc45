"""The evidence for one model over another, and how much of item means can be explained at all."""

from dataclasses import dataclass

import numpy as np

from accentadapt.arrays import Array, Integers
from accentadapt.stats.clustered import TTest, crossed_sum
from accentadapt.stats.links import Explained

# Kass & Raftery's (1995) labels start at these 2 ln B. A p-value must be about this small to allow so large a factor,
# by the bound of Sellke, Bayarri & Berger (2001).
_LABELS = [("very strong", 10, 0.0003), ("strong", 6, 0.003), ("positive", 2, 0.05)]
CANNOT_TELL = "the data cannot tell"


@dataclass(frozen=True)
class Evidence:
    """2 ln B is the difference in BIC. `se` and `p` are for new participants and new items."""

    two_log_b: float
    se: float
    p: float

    @property
    def bayes_factor(self) -> float:
        return float(np.exp(np.minimum(self.two_log_b / 2, 700)))

    @property
    def label(self) -> str:
        """Between two wrong models, 2 ln B grows with the number of trials by chance, so its size is not enough."""
        for name, least, largest_p in _LABELS:
            if abs(self.two_log_b) >= least and self.p < largest_p:
                return f"{name} {'for' if self.two_log_b > 0 else 'against'}"
        return CANNOT_TELL


def weigh(own: Explained, rival: Explained, participant: Integers, unit: Integers) -> Evidence:
    """A lead counts only if it is there both with and without BIC's price for parameters.

    That price assumes that all trials are independent, and is not itself a thing that the responses showed.
    """
    unpriced = crossed_sum(2 * (own.log_p - rival.log_p), participant, unit)
    priced = TTest.of(rival.bic - own.bic, unpriced.se, unpriced.df)
    p = max(priced.p, unpriced.p) if priced.estimate * unpriced.estimate > 0 else 1.0
    return Evidence(priced.estimate, unpriced.se, p)


def correlation(x: Array, y: Array) -> float:
    """Pearson's r; NaN where either is constant."""
    return float(np.corrcoef(x, y)[0, 1]) if len(x) > 2 and min(np.ptp(x), np.ptp(y)) > 1e-12 else np.nan


def noise_ceiling(cell: Array, participant: Array, group: Array, y: Array, rng: np.random.Generator) -> float:
    """The share of the variance of cell means that is not noise: split-half r, corrected by Spearman and Brown.

    Participants are split at random within their `group`, 100 times.
    """
    groups = [np.unique(participant[group == g]) for g in np.unique(group)]
    size = cell.max() + 1
    correlations = []
    for _ in range(100):
        half = np.zeros(participant.max() + 1, dtype=int)
        for members in groups:
            half[rng.permutation(members)[::2]] = 1
        place = half[participant] * size + cell
        n, sums = (np.bincount(place, values, 2 * size).reshape(2, size) for values in (None, y))
        both = n.all(axis=0)
        correlations.append(correlation(*(sums[:, both] / n[:, both])))
    r = max(float(np.mean(correlations)), 0)
    return 2 * r / (1 + r)
