"""Bayes factors from BIC, and how much of item means can be explained at all."""

import numpy as np

from accentadapt.arrays import Array

_LABELS = [(10, "very strong"), (6, "strong"), (2, "positive")]


def bayes_factor(bic: float, rival_bic: float) -> tuple[float, float, str]:
    """B = exp(ΔBIC / 2) for a model over its rival, 2 ln B, and Kass & Raftery's (1995) label."""
    gain = rival_bic - bic
    label = next((name for least, name in _LABELS if abs(gain) >= least), "")
    label = f"{label} {'for' if gain > 0 else 'against'}" if label else "not worth more than a bare mention"
    return float(np.exp(np.minimum(gain / 2, 700))), gain, "" if np.isnan(gain) else label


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
