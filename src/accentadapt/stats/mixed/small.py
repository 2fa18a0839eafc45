"""Factorizations straight from LAPACK. For small matrices, NumPy's checks take longer than the work."""

import numpy as np
from scipy.linalg import lapack

from accentadapt.arrays import Floats


def eigen(symmetric: Floats) -> tuple[Floats, Floats]:
    """Eigenvalues, smallest first, and their vectors as columns."""
    values, vectors, failed = lapack.dsyev(symmetric)
    if failed:
        raise np.linalg.LinAlgError
    return values, vectors


def cholesky(positive_definite: Floats) -> Floats:
    """The lower factor."""
    factor, failed = lapack.dpotrf(positive_definite, lower=True, clean=True)
    if failed:
        raise np.linalg.LinAlgError
    return factor


def triangular_inverse(lower: Floats) -> Floats:
    return lapack.dtrtri(lower, lower=True)[0] if len(lower) else lower
