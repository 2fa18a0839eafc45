"""Fitting a logistic mixed model in which a share of the responses are guesses."""

from contextlib import suppress

import numpy as np

from accentadapt.arrays import Floats, group_sums
from accentadapt.errors import ConvergenceError
from accentadapt.stats.formula.matrices import Matrices
from accentadapt.stats.mixed.logistic.binomial import Counts
from accentadapt.stats.mixed.logistic.laplace import LogisticFit, fit_logistic, separation
from accentadapt.stats.mixed.logistic.quadrature import QuadratureFit, suits_quadrature
from accentadapt.stats.mixed.structure import Structure

# With lapses, a curve that is a sheer step has a finite likelihood, so its slope drifts up without failing.
_WIDEST_LOG_ODDS = 60


def fit_with_lapses(matrices: Matrices, start: Floats | None = None, refine: bool = True) -> LogisticFit:
    """By quadrature where that can be done, unless `refine` is false, and otherwise by Laplace's approximation."""
    merged, counts = _merged(matrices)
    structure = Structure(merged)
    refine = refine and suits_quadrature(structure)
    fit = fit_logistic(structure, counts, merged.offset, start, has_lapses=True, roughly=refine)
    if refine:
        with suppress(np.linalg.LinAlgError, ConvergenceError):
            refined = QuadratureFit.refining(fit)
            if refined is not None and np.isfinite(refined.covariance).all():
                return _checked(refined)
        fit = fit_logistic(structure, counts, merged.offset, fit.theta, has_lapses=True)
    return _checked(fit)


def _checked(fit: LogisticFit) -> LogisticFit:
    if fit.fixed_part.std() > _WIDEST_LOG_ODDS:
        raise separation()
    return fit


def _merged(matrices: Matrices) -> tuple[Matrices, Counts]:
    """A continuum's steps are played many times, and rows with the same predictors need computing only once."""
    counts = Counts.of(matrices.y, matrices.trials)
    columns = [matrices.X, matrices.offset, *(part for own in matrices.groupings for part in (own.codes, own.z))]
    table = np.ascontiguousarray(np.column_stack(columns))
    _, first, alike = np.unique(table.view(f"V{table[0].nbytes}").ravel(), return_index=True, return_inverse=True)
    if len(first) == len(alike) or len(first) <= matrices.X.shape[1]:
        return matrices, counts
    merged = matrices.take(first)
    # `take` numbers the levels anew. All are still there, so they keep their names.
    merged.groupings[:] = [new._replace(levels=old.levels) for new, old in zip(merged.groupings, matrices.groupings)]
    y, trials = group_sums(alike, np.column_stack([counts.y, counts.trials]), len(first)).T
    return merged, Counts(y, trials, counts.constant)
