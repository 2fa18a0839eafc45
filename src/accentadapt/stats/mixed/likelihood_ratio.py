"""Comparing fitted models by their likelihoods."""

import warnings
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from accentadapt.errors import InputError, listing, quoted
from accentadapt.stats.formula.matrices import Matrices
from accentadapt.stats.mixed.fitting import is_logistic
from accentadapt.stats.mixed.hypotheses import is_nested
from accentadapt.stats.mixed.model import MixedModel


def anova(*models: MixedModel) -> pd.DataFrame:
    """Likelihood-ratio tests of each model against the next smaller one, as R's anova(m1, m2).

    REML fits are refitted by maximum likelihood first, since their likelihoods cannot be compared.

    Parameters
    ----------
    *models
        Two or more models from `lmer`, or from `glmer`, of the same responses.

    Returns
    -------
    One row for each model, smallest first: `parameters`, `aic`, `bic`, `log_likelihood`, `deviance`, and the test's
    `chisq`, `df` and `p`. A model that does not contain the one above it has no `p`.
    """
    if len(models) < 2 or not all(isinstance(model, MixedModel) for model in models):
        raise InputError("anova compares two or more fitted models. For one model's F table, use model.anova().")
    if len({is_logistic(model.method) for model in models}) > 1:
        raise InputError("a linear and a logistic model cannot be compared.")
    if len({model.n for model in models}) > 1:
        sizes = listing((f"{model.n:,}" for model in models), quote=False)
        raise InputError(
            f"the models were fitted to {sizes} rows. Remove rows with missing values, and fit them again."
        )
    if not all(_same_responses(model.matrices, models[0].matrices) for model in models):
        raise InputError("the models have different responses or weights, so their likelihoods cannot be compared.")

    fits = sorted((model.by_maximum_likelihood() for model in models), key=lambda model: model.n_parameters)
    if not all(fit.by_quadrature for fit in fits):
        # The error of one approximation would otherwise count as a difference between the models.
        fits = [fit.by_laplace() for fit in fits]
    table = pd.DataFrame(
        [(fit.n_parameters, fit.aic, fit.bic, fit.log_likelihood, -2 * fit.log_likelihood) for fit in fits],
        index=pd.Index([fit.formula for fit in fits], name="formula"),
        columns=["parameters", "aic", "bic", "log_likelihood", "deviance"],
    )
    table["chisq"] = (-table["deviance"].diff()).clip(lower=0)
    table["df"] = table["parameters"].diff()
    testable = [False]
    for smaller, larger in pairwise(fits):
        nested = is_nested(smaller.matrices, larger.matrices)
        nested &= smaller.method == larger.method or smaller.method == "logistic"
        if not nested:
            message = f"{quoted(larger.formula)} does not contain {quoted(smaller.formula)}. Compare their AIC or BIC."
            warnings.warn(message, stacklevel=2)
        testable.append(nested and larger.n_parameters > smaller.n_parameters)
    table["p"] = np.where(testable, chdtrc(table["df"], table["chisq"]), np.nan)
    return table


def _same_responses(first: Matrices, second: Matrices) -> bool:
    def columns(matrices: Matrices) -> list[np.ndarray]:
        ones = np.ones(len(matrices.y))
        return [ones if column is None else column for column in (matrices.y, matrices.trials, matrices.weights)]

    return np.allclose(columns(first), columns(second), rtol=1e-10, atol=0)
