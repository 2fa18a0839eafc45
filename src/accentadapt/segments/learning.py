"""Learning the hierarchy's parameters by marginal likelihood."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from accentadapt.arrays import Array
from accentadapt.errors import ConvergenceError, InputError
from accentadapt.segments.hierarchy import log_evidence, log_evidences
from accentadapt.segments.tree import Parameters, Tree

NAMES = ("prior_mean", "overall_variance", "accent_variance", "talker_variance")
# A weak prior decides what the data cannot: each log variance is N(0, 1.5²), so 95% lie from 0.05 to 19.
_VARIANCE_SD = 1.5
_MEAN_SD = 10.0
_DIFFERENCE = 1e-5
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

    steps = _DIFFERENCE * np.eye(len(free))
    at_root = np.isin(free, NAMES[:2])

    def evaluate(x: Array) -> Array:
        """The evidence, and with each of the top level's parameters nudged, which takes no further pass."""
        return log_evidences(tree, [at(x), *(at(x + step) for step in steps[at_root])])

    def total(evidence: Array, x: Array) -> float:
        return evidence[0].sum() - precision @ (x - centre) ** 2 / 2

    def slopes(evidence: Array, x: Array) -> tuple[Array, Array]:
        nudged = np.vstack([evidence[1:], *(log_evidence(tree, at(x + step)) for step in steps[~at_root])])
        scores = (nudged - evidence[0]) / _DIFFERENCE
        return scores.sum(axis=1) - precision * (x - centre), scores

    x = np.array([getattr(start, name) if mean else np.log(getattr(start, name)) for name, mean in zip(free, is_mean)])
    evidence = evaluate(x)
    gradient, scores = slopes(evidence, x)
    curvature = np.atleast_2d(np.cov(scores, bias=True)) * scores.shape[1] + np.diag(precision)
    for _ in range(200):
        step = np.linalg.solve(curvature, gradient)
        if gradient @ step < tolerance:
            return at(np.clip(x + step, low, high))
        step = np.clip(x + step / max(np.abs(step).max(), 1), low, high) - x
        while total(trial := evaluate(x + step), x + step) < total(evidence, x):
            step /= 3
            if np.abs(step).max() < 1e-4:
                return at(x)
        if np.abs(step).max() < 1e-4:
            return at(x + step)
        x = x + step
        evidence = trial
        previous = gradient
        gradient = slopes(evidence, x)[0]
        if (change := previous - gradient) @ step > 0:
            pushed = curvature @ step
            curvature += np.outer(change, change) / (change @ step) - np.outer(pushed, pushed) / (pushed @ step)
    raise ConvergenceError(f"learning {', '.join(free)} did not converge. Give some of them in the study file.")
