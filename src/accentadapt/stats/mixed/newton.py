"""Newton's method for deviances, which are not convex and are often flat in some directions."""

from collections.abc import Callable
from typing import Protocol, Self, TypeVar

import numpy as np

from accentadapt.arrays import Array
from accentadapt.errors import ConvergenceError
from accentadapt.stats.mixed.small import eigen

_SHORTER = 0.4 ** np.arange(14)


class Point(Protocol):
    deviance: float

    def scales(self) -> Array: ...

    def moved(self, step: Array) -> Self: ...


P = TypeVar("P", bound=Point)


def minimize(point: P, slopes: Callable[[P], tuple[Array, Array]], tolerance: float, most: int) -> tuple[P, bool]:
    """The last point, and whether a full step from it would gain less than `tolerance`."""
    for _ in range(most):
        gradient, hessian = slopes(point)
        scales = point.scales()
        values, vectors = eigen(hessian * scales * scales[:, None])
        along = vectors.T @ (gradient * scales)
        # Downhill on every axis, and by at most one scale. A flat axis waits until the others have settled.
        step = -along / np.maximum(np.abs(values), np.linalg.norm(along) + 1e-9 * np.abs(values).max() + 1e-12)
        gain = -step @ along
        if gain < 1e-3 and values[0] < -1e-2:
            step[0] = np.copysign(0.3, step[0])  # off a saddle, such as a variance wrongly at zero
        elif gain < tolerance:
            return point, True
        step = vectors @ step * scales
        for shrink in _SHORTER:
            try:
                if (trial := point.moved(step * shrink)).deviance < point.deviance:
                    break
            except np.linalg.LinAlgError:
                continue
        else:
            return point, bool(gain < 1e-4)  # what is left is rounding error
        point = trial
    return point, False


def not_converged() -> ConvergenceError:
    return ConvergenceError("the mixed model did not converge. Simplify its random effects, or collect more data.")


def covariance(hessian: Array, scales: Array, flat: float = 1e-4) -> Array:
    """Twice the inverse of a deviance's Hessian, leaving out directions that the data do not determine."""
    values, vectors = eigen(hessian * scales * scales[:, None])
    kept = values > max(1e-11 * values[-1], flat)
    scaled = vectors[:, kept] * scales[:, None]
    return 2 * (scaled / values[kept]) @ scaled.T
