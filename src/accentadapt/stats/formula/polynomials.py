"""Orthogonal polynomials, for poly() and for ordered factors."""

from dataclasses import dataclass

import numpy as np

from accentadapt.arrays import Floats
from accentadapt.errors import InputError


@dataclass(frozen=True, eq=False)
class Polynomials:
    """Polynomials of degree 0, 1, ... that are orthonormal over some values, and can be evaluated at others.

    Each is x times the one before, less its projections on all earlier ones (the Arnoldi process, which stays
    accurate where powers of x, such as years cubed, would not).
    """

    centre: float
    constant: float
    # Column d has the projections that degree d + 1 sheds, and below them its length.
    steps: Floats

    @classmethod
    def over(cls, x: Floats, degree: int) -> "Polynomials":
        if degree >= len(np.unique(x)):
            raise InputError(f"a polynomial of degree {degree} needs more than {degree} different values.")
        centre = float(x.mean())
        constant = len(x) ** -0.5
        columns = np.full((len(x), degree + 1), constant)
        steps = np.zeros((degree + 1, degree))
        for d in range(degree):
            earlier = columns[:, : d + 1]
            raised = (x - centre) * columns[:, d]
            steps[: d + 1, d] = raised @ earlier
            remainder = raised - earlier @ steps[: d + 1, d]
            steps[d + 1, d] = np.linalg.norm(remainder)
            columns[:, d + 1] = remainder / steps[d + 1, d]
        return cls(centre, constant, steps)

    def at(self, x: Floats) -> Floats:
        """(len(x), degree): the polynomials of degree 1 and higher."""
        columns = np.full((len(x), len(self.steps)), self.constant)
        for d, step in enumerate(self.steps.T):
            raised = (x - self.centre) * columns[:, d]
            columns[:, d + 1] = (raised - columns[:, : d + 1] @ step[: d + 1]) / step[d + 1]
        return columns[:, 1:]
