"""What an F table tests, and whether one model lies within another."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.special import chdtrc, fdtrc

from accentadapt.arrays import Floats
from accentadapt.errors import InputError
from accentadapt.stats.formula.matrices import Grouping, Matrices
from accentadapt.stats.formula.syntax import Node
from accentadapt.stats.formula.terms import term_name
from accentadapt.stats.mixed.fitting import Fit
from accentadapt.stats.mixed.logistic.laplace import LogisticFit


def f_table(matrices: Matrices, fit: Fit) -> pd.DataFrame:
    """An F test for each term. A logistic model's has infinite df, and so is Wald's chi-square over its df."""
    tests = {}
    for term, hypothesis in _type_three(matrices).items():
        statistic, df = joint_test(hypothesis, fit)
        tests[term] = (len(hypothesis), df, statistic)
    table = pd.DataFrame(list(tests.values()), pd.Index(tests, name="term"), ["num_df", "den_df", "F"], dtype=float)
    table["num_df"] = table["num_df"].astype(int)
    if isinstance(fit, LogisticFit):
        table["chisq"] = table["F"] * table["num_df"]
        return table.assign(p=chdtrc(table["num_df"], table["chisq"]))
    table.insert(0, "mean_sq", table["F"] * fit.sigma**2 * matrices.mean_weight)
    table.insert(0, "sum_sq", table["mean_sq"] * table["num_df"])
    return table.assign(p=fdtrc(table["num_df"], table["den_df"], table["F"]))


def joint_test(hypothesis: Floats, fit: Fit) -> tuple[float, float]:
    """The F for several contrasts all being zero, and its denominator df."""
    # Along these directions the estimates are independent, so F is the mean of their t².
    variances, directions = np.linalg.eigh(hypothesis @ fit.covariance @ hypothesis.T)
    contrasts = directions.T @ hypothesis
    return float(np.mean((contrasts @ fit.estimates) ** 2 / variances)), _combined_df(fit.df(contrasts))


def term_hypotheses(matrices: Matrices) -> dict[str, Floats]:
    """Each term's Type III hypothesis or, where the model has none, that the term's own coefficients are zero."""
    try:
        return _type_three(matrices)
    except InputError:
        columns = matrices.predictors.fixed
        own = np.split(np.eye(len(matrices.names)), np.cumsum(columns.widths)[:-1])
        return {term_name(tuple(term)): rows for term, rows in zip(columns.terms, own)}


def _type_three(matrices: Matrices) -> dict[str, Floats]:
    """Each term's Type III hypothesis, as rows of weights on the coefficients. The coding does not change them.

    In the model with a column for every cell, a term's hypothesis is orthogonal to those of the terms that contain
    it (Goodnight 1980). That averages over the other factors with equal weights, and holds numbers at zero.
    """
    predictors = matrices.predictors
    columns = predictors.fixed
    rows = len(matrices.y)
    values = predictors.values(columns.variables, predictors.columns, rows)
    treated = columns.with_treatment_coding().matrix(values, rows)
    cells = _coordinates(columns.with_every_level().matrix(values, rows), treated)
    recoded = _coordinates(matrices.X, treated)
    if cells is None or recoded is None:
        raise InputError(
            "an F table needs the terms that each interaction is made of. Add them, or compare two models with "
            "aa.anova."
        )

    def contains(larger: Mapping[Node, bool], smaller: Mapping[Node, bool]) -> bool:
        return set(smaller) < set(larger) and all(name in columns.factors for name in set(larger) - set(smaller))

    term_of_column = np.repeat(np.arange(len(columns.terms)), columns.widths)
    hypotheses = {}
    for position, term in enumerate(columns.terms):
        if not term:
            continue
        own = term_of_column == position
        containing = np.array([contains(other, term) for other in columns.terms])[term_of_column]
        shared = np.linalg.lstsq(cells[containing].T, cells[own].T)[0].T
        hypotheses[term_name(tuple(term))] = recoded[own] - shared @ recoded[containing]
    return hypotheses


def _combined_df(dfs: Floats) -> float:
    """The denominator df of an F that averages independent t², by matching its mean (Fai & Cornelius 1996)."""
    if np.allclose(dfs, dfs[0], rtol=1e-8):
        return float(dfs.mean())
    if (dfs <= 2).any():
        return 2.0  # such a t² has no mean
    expected = np.sum(dfs / (dfs - 2))
    return float(2 * expected / (expected - len(dfs)))


def is_nested(smaller: Matrices, larger: Matrices) -> bool:
    """Whether the larger model has every fixed and random effect of the smaller."""
    fixed = np.column_stack([smaller.X, smaller.offset - larger.offset])
    if _coordinates(fixed, larger.X) is None:
        return False
    for grouping in smaller.groupings:
        effects = [other.z for other in larger.groupings if _same_groups(grouping, other)]
        if not effects or _coordinates(grouping.z, np.hstack(effects)) is None:
            return False
    return True


def _same_groups(first: Grouping, second: Grouping) -> bool:
    combinations = len(np.unique(first.codes * len(second.levels) + second.codes))
    return len(first.levels) == len(second.levels) == combinations


def _coordinates(columns: Floats, basis: Floats) -> Floats | None:
    """The matrix that turns the basis into these columns, or None if there is none."""
    sizes = np.linalg.norm(basis, axis=0)
    coordinates = np.linalg.lstsq(basis / sizes, columns)[0] / sizes[:, None]
    misses = np.linalg.norm(columns - basis @ coordinates, axis=0)
    return coordinates if (misses <= 1e-8 * np.linalg.norm(columns, axis=0)).all() else None
