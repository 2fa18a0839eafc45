"""Where the search for the variances starts: their moment estimates (Henderson 1953), which halves its steps."""

from itertools import combinations

import numpy as np

from accentadapt.arrays import Floats, Integers
from accentadapt.stats.mixed.small import eigen
from accentadapt.stats.mixed.structure import Structure


def linear_start(structure: Structure, residuals: Floats, weights: Floats) -> Floats:
    """θ from the residuals of a fit without random effects."""
    total = weights @ residuals**2 / structure.n
    covariances, noise = _moments(structure, weights * residuals, weights, total, shared=True)
    noise = max(noise, total / 10)
    return _parameters(structure, [covariance / noise for covariance in covariances], weight=1)


def logistic_start(structure: Structure, scores: Floats, weights: Floats) -> tuple[Floats, float]:
    """θ, and a factor for the fixed effects, from a fit without random effects.

    `scores` are that fit's successes less their expected numbers, and `weights` their variances.
    """
    covariances, _ = _moments(structure, scores, weights, 1, shared=False)
    # Averaging over random effects flattens the logistic curve, which shrinks every effect (Zeger et al. 1988).
    # The variances are shrunk again by the weights, which are too large where people differ.
    flattening = 1 + 0.346 * np.clip(sum(covariance.trace() for covariance in covariances), 0, 4)
    theta = _parameters(structure, [covariance * flattening**2 for covariance in covariances], weights.mean())
    return theta, flattening**0.5


def _moments(
    structure: Structure, scores: Floats, weights: Floats, dispersion: float, shared: bool
) -> tuple[list[Floats], float]:
    """Each factor's covariance, and the noise. A `shared` dispersion includes the factors' own variances."""
    factors = structure.factors
    sums = structure.Zt @ scores
    squares = np.array([_sum_of_squares(factor.grouping.codes, weights) for factor in factors])
    noise_in_means = weights.sum() / squares

    # How much of one factor's variance shows in another's means: all of it, for a factor nested in that one.
    leaks = np.eye(len(factors))
    for (i, first), (j, second) in combinations(enumerate(factors), 2):
        together = _sum_of_squares(first.grouping.codes * second.levels + second.grouping.codes, weights)
        leaks[i, j] = together / squares[i]
        leaks[j, i] = together / squares[j]

    covariances = []
    for factor, size, noise in zip(factors, squares, noise_in_means):
        own = sums[factor.effects].reshape(factor.levels, factor.k)
        covariances.append(own.T @ own / size - dispersion * noise * np.eye(factor.k))
    # Only each factor's first effect, as a rule its intercept, is corrected. The ridge is for factors that coincide.
    equations = leaks - shared * noise_in_means[:, None] + 1e-3 * np.eye(len(factors))
    intercepts = np.linalg.solve(equations, [covariance[0, 0] for covariance in covariances])
    for covariance, variance in zip(covariances, intercepts):
        covariance[0, 0] = np.clip(variance, 0, dispersion if shared else np.inf)
    return covariances, dispersion - shared * sum(covariance.trace() for covariance in covariances)


def _sum_of_squares(codes: Integers, weights: Floats) -> float:
    sizes = np.bincount(codes, weights)
    return float(sizes @ sizes)


def _parameters(structure: Structure, covariances: list[Floats], weight: float) -> Floats:
    """No variance starts near zero, where the deviance is flat in θ."""
    roots = []
    for factor, covariance in zip(structure.factors, covariances):
        values, vectors = eigen(covariance)
        least = (structure.resolution(factor, weight) / 2) ** 2
        roots.append((vectors * np.sqrt(np.maximum(values, least))) @ vectors.T)
    return structure.parameters(roots)
