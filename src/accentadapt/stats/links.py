"""How probable a few fitted parameters can make each response, given a model's predictions.

None has random effects. Those would take up the very differences between groups and between items that the models are
to explain. No slope may be negative, so that a model gains nothing by predicting the opposite of what people do.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit, softmax

from accentadapt.arrays import Floats, Integers

# Keeps the log finite where a prediction or a residual variance is 0.
_LEAST = 1e-9
_LAPSE_LIMITS = (1e-6, 1.0)
_STARTING_LAPSE = 0.05
# One start takes the model at its word, and one takes it as far too sure.
_STARTING_SLOPES = (1.0, 0.1)


@dataclass(frozen=True, eq=False)
class Explained:
    """Each response's log probability, and how many parameters were fitted to get it."""

    log_p: Floats
    parameters: int

    @property
    def bic(self) -> float:
        return float(self.parameters * np.log(len(self.log_p)) - 2 * self.log_p.sum())


def normal_line(y: Floats, x: Floats) -> Explained:
    centred = x - x.mean()
    slope = max(centred @ y, 0) / (centred @ centred) if np.ptp(x) > _LEAST else 0
    return Explained(_normal_log_p(y - y.mean() - slope * centred), 3)


def normal_cells(y: Floats, cell: Integers) -> Explained:
    means = np.bincount(cell, y) / np.bincount(cell)
    return Explained(_normal_log_p(y - means[cell]), len(means) + 1)


def _normal_log_p(residuals: Floats) -> Floats:
    variance = max(float(np.mean(residuals**2)), _LEAST)
    return -(residuals**2 / variance + np.log(2 * np.pi * variance)) / 2


def logistic(right: Floats, total: Floats, free: Floats, rising: Floats | None = None) -> Explained:
    """Log odds that are linear in the columns of `free`, and that do not fall with `rising`."""
    columns = free
    limits: list[tuple[float | None, None]] = [(None, None)] * free.shape[1]
    if rising is not None:
        columns = np.column_stack([free, (rising - rising.mean()) / max(float(rising.std()), _LEAST)])
        limits.append((0, None))

    def log_p(coefficients: Floats) -> Floats:
        log_odds = columns @ coefficients
        return right * log_odds + total * log_expit(-log_odds)

    def cost(coefficients: Floats) -> tuple[float, Floats]:
        return -log_p(coefficients).sum(), (total * expit(columns @ coefficients) - right) @ columns

    best = minimize(cost, np.zeros(len(limits)), jac=True, method="L-BFGS-B", bounds=limits)
    return Explained(log_p(best.x), len(limits))


def choice_link(chosen: Integers, cell: Integers, p: Floats) -> Explained:
    """P = λ/J + (1 − λ) softmax(a + b log p), for a model's p (J categories, cells).

    At a = 0, b = 1 and λ = 0 this is the model itself. `chosen` and `cell` have a value for each response.
    """
    categories = len(p)
    counts = _counts(chosen, cell, *p.shape)
    log_p = np.log(np.maximum(p, _LEAST))

    def probabilities(parameters: Floats) -> tuple[Floats, Floats]:
        """Of each response: when attending, and on the whole."""
        lapse, slope, biases = parameters[0], parameters[1], parameters[2:]
        attending = softmax(biases[:, None] + slope * log_p, axis=0)
        return attending, lapse / categories + (1 - lapse) * attending

    def cost(parameters: Floats) -> tuple[float, Floats]:
        attending, whole = probabilities(parameters)
        ratio = counts / whole
        attended = (1 - parameters[0]) * attending * ratio
        by_utility = attended - attending * attended.sum(axis=0)
        by_lapse = np.sum(ratio * (1 / categories - attending))
        gradient = np.array([by_lapse, np.sum(by_utility * log_p), *by_utility.sum(axis=1)])
        return -np.sum(counts * np.log(whole)), -gradient

    limits = [_LAPSE_LIMITS, (0, None), *[(None, None)] * categories]
    fits = [
        minimize(cost, [_STARTING_LAPSE, slope, *np.zeros(categories)], jac=True, method="L-BFGS-B", bounds=limits)
        for slope in _STARTING_SLOPES
    ]
    _, whole = probabilities(min(fits, key=lambda fit: fit.fun).x)
    # Adding the same to every bias changes nothing, so one of them is not a parameter.
    return Explained(np.log(whole[chosen, cell]), categories + 1)


def choice_cells(chosen: Integers, cell: Integers, categories: int) -> Explained:
    counts = _counts(chosen, cell, categories, cell.max() + 1)
    shares = counts / counts.sum(axis=0)
    return Explained(np.log(shares[chosen, cell]), counts.size - counts.shape[1])


def _counts(chosen: Integers, cell: Integers, categories: int, cells: int) -> Floats:
    counts = np.zeros((categories, cells))
    np.add.at(counts, (chosen, cell), 1)
    return counts
