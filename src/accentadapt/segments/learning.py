"""Learning the hierarchy's parameters by marginal likelihood."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from accentadapt.arrays import Array, single_threaded
from accentadapt.errors import ConvergenceError, InputError
from accentadapt.segments.hierarchy import log_evidence_and_scores
from accentadapt.segments.tree import Parameters, Tree

NAMES = ("prior_mean", "overall_variance", "accent_variance", "talker_variance")
# A weak prior decides what the data cannot: each log variance is N(0, 1.5²), so 95% lie from 0.05 to 19.
_VARIANCE_SD = 1.5
_MEAN_SD = 10.0
_PILOT_TYPES = 100


def learn_parameters(tree: Tree, given: Mapping[str, float]) -> Parameters:
    """The `given` parameters, and for the others their most probable values."""
    free = [name for name in NAMES if name not in given]
    start = Parameters(**{"prior_mean": 0.0, **dict.fromkeys(NAMES[1:], 1.0), **given})
    if not free:
        return start
    if not tree.counts.any():
        raise InputError(f"there are no errors outside the test rows to learn {', '.join(free)} from. Give them.")
    if "prior_mean" in free:
        rates = (tree.counts.sum(axis=0) + 0.5) / np.maximum(tree.amounts.sum(axis=0), 1e-6)
        start = replace(start, prior_mean=float(np.median(np.log(rates)) - 1))
    centre = np.array([start.prior_mean * (name == "prior_mean") for name in free])
    with single_threaded():
        # A sample of the types gets near the optimum cheaply.
        if (K := tree.counts.shape[1]) > 3 * _PILOT_TYPES:
            start = _climb(tree.types(np.arange(0, K, K // _PILOT_TYPES)), start, free, centre, tolerance=0.1)
        return _climb(tree, start, free, centre, tolerance=1e-3)


def _climb(tree: Tree, start: Parameters, free: list[str], centre: Array, tolerance: float) -> Parameters:
    """BFGS, started from the curvature that the independent types' scores give (Berndt et al. 1974)."""
    is_mean = np.array([name == "prior_mean" for name in free])
    precision = np.where(is_mean, _MEAN_SD, _VARIANCE_SD) ** -2.0
    low = np.where(is_mean, -49, np.log(0.0011))
    high = np.where(is_mean, 49, np.log(99))

    def at(x: Array) -> Parameters:
        return replace(start, **dict(zip(free, np.where(is_mean, x, np.exp(x)).tolist())))

    def evaluate(x: Array) -> tuple[float, Array, Array]:
        """The log posterior, its gradient, and each type's part in that."""
        evidence, scores = log_evidence_and_scores(tree, at(x))
        scores = scores[np.isin(NAMES, free)]
        height = evidence.sum() - precision @ (x - centre) ** 2 / 2
        return height, scores.sum(axis=1) - precision * (x - centre), scores

    x = np.array([getattr(start, name) if mean else np.log(getattr(start, name)) for name, mean in zip(free, is_mean)])
    height, gradient, scores = evaluate(x)
    is_far = _is_far(gradient, scores)
    # Far from the top, how the scores go together is the start's fault, and would lead the search astray.
    curvature = np.diag(precision) + (np.diag(np.abs(scores).sum(axis=1)) if is_far else _information(scores))
    for _ in range(200):
        step = np.linalg.solve(curvature, gradient)
        if gradient @ step < tolerance:
            return at(np.clip(x + step, low, high))
        step = np.clip(x + step / max(np.abs(step).max(), 1), low, high) - x
        while (trial := evaluate(x + step))[0] < height:
            step /= 3
            if np.abs(step).max() < 1e-4:
                return at(x)
        if np.abs(step).max() < 1e-4:
            return at(x + step)
        x = x + step
        previous = gradient
        height, gradient, scores = trial
        if is_far and not _is_far(gradient, scores):
            is_far = False
            curvature = np.diag(precision) + _information(scores)
        elif (change := previous - gradient) @ step > 0:
            pushed = curvature @ step
            curvature += np.outer(change, change) / (change @ step) - np.outer(pushed, pushed) / (pushed @ step)
    raise ConvergenceError(f"learning {', '.join(free)} did not converge. Give some of them in the study file.")


def _is_far(gradient: Array, scores: Array) -> bool:
    """Whether some slope is over 2 for each type."""
    return bool(np.abs(gradient).max() > 2 * scores.shape[1])


def _information(scores: Array) -> Array:
    return np.atleast_2d(np.cov(scores, bias=True)) * scores.shape[1]
