"""Where the search for the variances starts: their moment estimates (Henderson 1953), which halves its steps."""

from itertools import combinations

import numpy as np

from accentadapt.arrays import Floats, Integers
from accentadapt.stats.mixed.small import eigen
from accentadapt.stats.mixed.structure import CrossProducts, Structure


def linear_start(structure: Structure, residuals: Floats, weights: Floats) -> Floats:
    """θ from the residuals of a fit without random effects."""
    total = weights @ residuals**2 / structure.n
    covariances, noise = _moments(structure, weights * residuals, weights, total, shared=True)
    noise = max(noise, total / 10)
    return _parameters(structure, [covariance / noise for covariance in covariances], weight=1)


def balanced_solution(structure: Structure, products: CrossProducts, sums: Floats, total: float) -> Floats | None:
    """REML's θ in closed form (Anderson et al. 1986), or None unless one or two factors are balanced and crossed.

    `sums` is Z'[X, residuals], and `total` the residuals' sum of squares, from a fit without random effects.
    """
    if len(structure.factors) > 2 or not _is_balanced(structure, products, sums[:, :-1]):
        return None
    # Each block of correlated effects has a matrix of mean squares, whose eigenvalues are its variances plus the noise.
    strata = []
    for number, factor in enumerate(structure.factors):
        own = sums[factor.effects].reshape(factor.levels, factor.k, -1) * np.sqrt(factor.levels / structure.n)
        for end, width in zip(np.cumsum(factor.grouping.blocks), factor.grouping.blocks):
            block = slice(end - width, end)
            df = factor.levels - np.sum(own[:, block, :-1] ** 2) / structure.n / width
            if df < 1:
                return None
            strata.append((number, block, df, *eigen(own[:, block, -1].T @ own[:, block, -1] / df)))

    # A mean square that is below the noise is taken as more noise, and its variance as zero.
    squares = sorted((value, df) for _, _, df, values, _ in strata for value in values)
    noise_sum = total - sum(value * df for value, df in squares)
    noise_df = structure.n - structure.p - sum(df for _, df in squares)
    if noise_df < 1 or noise_sum <= 1e-9 * total:
        return None
    for value, df in squares:
        if value < noise_sum / noise_df:
            noise_sum += value * df
            noise_df += df

    roots = [np.zeros((factor.k, factor.k)) for factor in structure.factors]
    for number, block, _, values, vectors in strata:
        variances = np.maximum(values * noise_df / noise_sum - 1, 0) * structure.factors[number].levels / structure.n
        roots[number][block, block] = (vectors * np.sqrt(variances)) @ vectors.T
    return structure.parameters(roots)


def _is_balanced(structure: Structure, products: CrossProducts, ZtX: Floats) -> bool:
    """Whether all levels are alike, and the factors overlap only in what the fixed effects take out."""
    first, last = structure.factors[0], structure.factors[-1]
    rounding = 1e-9 * structure.n
    if np.abs(products.blocks - np.eye(first.k) * structure.n / first.levels).max() > rounding:
        return False
    if first is last:
        return True
    unequal = products.rest - np.eye(len(products.rest)) * structure.n / last.levels
    overlap = products.between - ZtX[first.effects] @ ZtX[last.effects].T / structure.n
    return bool(max(np.abs(unequal).max(), np.abs(overlap).max()) < rounding)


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
