"""Ranking listeners by how well they predict participants that they were not fitted to."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.special import logsumexp

from accentadapt.analysis.likelihood import Likelihood
from accentadapt.analysis.responses import Responses
from accentadapt.arrays import Array
from accentadapt.errors import quoted
from accentadapt.phrases import number
from accentadapt.stats.clustered import crossed_sum

_TRUSTED_K = 0.7
_FOLDS = 5
_SHARING_DRAWS = 20


def held_out(likelihood: Likelihood, z: Array, refit: Callable[[Likelihood], Array]) -> Array:
    """Each response's part of its participant's log probability under the posterior from the others.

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

    # How that is shared among the responses matters only to its standard error over items, so a few draws will do.
    each = np.concatenate(list(likelihood.by_response(z[:: max(len(z) // _SHARING_DRAWS, 1)]))).mean(axis=0)
    participant, _ = likelihood.responses.clusters
    return each + ((scores - np.bincount(participant, each)) / np.bincount(participant))[participant]


def ranking(scores: dict[str, Array], responses: Responses) -> pd.DataFrame:
    """Best first. Standard errors are over participants and items, and a difference's is from paired differences."""
    names = sorted(scores, key=lambda name: -scores[name].sum())
    rows = []
    for name in names:
        total = crossed_sum(scores[name], *responses.clusters)
        gap = crossed_sum(scores[name] - scores[names[0]], *responses.clusters)
        # Below 4, a difference is too small to trust whatever its SE (Sivula et al. 2020).
        is_worse = gap.p < 0.05 and gap.estimate < -4
        rows.append((name, total.estimate, total.se, gap.estimate, 0.0 if gap.estimate == 0 else gap.se, is_worse))
    return pd.DataFrame(rows, columns=["listener", "elpd", "se", "difference", "difference_se", "clearly_worse"])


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
