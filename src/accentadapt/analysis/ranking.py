"""Ranking listeners by how well they predict participants that they were not fitted to."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.special import logsumexp, stdtrit

from accentadapt.analysis.likelihood import Likelihood
from accentadapt.arrays import Array
from accentadapt.errors import quoted
from accentadapt.phrases import number

_TRUSTED_K = 0.7
_FOLDS = 5


def held_out(likelihood: Likelihood, z: Array, refit: Callable[[Likelihood], Array]) -> Array:
    """Each participant's log probability under the posterior from the others.

    Pareto-smoothed importance sampling gives it without refitting (Vehtari, Gelman & Gabry 2017). Participants who
    sway the fit too much for that are left out of real refits, in a few folds.
    """
    from arviz_stats.base import array_stats

    log_p = likelihood.by_participant(z).T
    scores = log_p[:, 0].copy()
    varied = np.flatnonzero(np.ptp(log_p, axis=1) > 1e-6)
    if len(varied):
        with np.errstate(all="ignore"):
            weights, k = array_stats.psislw(log_p[varied])
        scores[varied] = logsumexp(weights + log_p[varied], axis=1) - logsumexp(weights, axis=1)
        swaying = varied[~(k <= _TRUSTED_K)]
        for fold in filter(len, (swaying[i::_FOLDS] for i in range(_FOLDS))):
            again = likelihood.by_participant(refit(likelihood.without(fold)))[:, fold]
            scores[fold] = logsumexp(again, axis=0) - np.log(len(again))
    return scores


def ranking(scores: dict[str, Array]) -> pd.DataFrame:
    """Best first. Standard errors are over participants, and a difference's is from the paired differences."""
    table = pd.DataFrame(scores)
    table = table[table.sum().sort_values(ascending=False, kind="stable").index]
    gaps = table.sub(table.iloc[:, 0], axis=0)
    n = len(table)
    columns = {
        "elpd": table.sum(),
        "se": table.std() * n**0.5,
        "difference": gaps.sum(),
        "difference_se": gaps.std() * n**0.5,
    }
    ranked = pd.DataFrame(columns).rename_axis("listener").reset_index()
    # Below 4, a difference is too small to trust whatever its SE (Sivula et al. 2020).
    ranked["clearly_worse"] = -ranked["difference"] > np.maximum(stdtrit(n - 1, 0.975) * ranked["difference_se"], 4)
    return ranked


def verdict(ranked: pd.DataFrame) -> list[str]:
    best = quoted(ranked["listener"][0])
    lines = []
    for row in ranked[1:7].itertuples():
        gap = f"{number(-row.difference)} in log probability, SE {number(row.difference_se)}"
        if row.clearly_worse:
            lines.append(f"{best} predicts held-out participants better than {quoted(row.listener)} (by {gap}).")
        else:
            lines.append(f"The data cannot tell {best} from {quoted(row.listener)}: the first is ahead by only {gap}.")
    return lines
