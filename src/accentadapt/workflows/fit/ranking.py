"""Ranking listeners by how well they predict participants that they were not fitted to."""

from collections.abc import Mapping

import pandas as pd

from accentadapt.analysis.responses import Responses
from accentadapt.arrays import Floats
from accentadapt.stats.clustered import TTest, crossed_sum


def is_clear(gap: TTest) -> bool:
    # Below 4, a difference is too small to trust whatever its SE (Sivula et al. 2020).
    return bool(gap.p < 0.05 and abs(gap.estimate) > 4)


def ranking(scores: Mapping[str, Floats], responses: Responses) -> pd.DataFrame:
    """Best first. Standard errors are over participants and items, and a difference's is from paired differences."""
    names = sorted(scores, key=lambda name: -scores[name].sum())
    rows = []
    for name in names:
        total = crossed_sum(scores[name], *responses.clusters)
        gap = crossed_sum(scores[name] - scores[names[0]], *responses.clusters)
        rows.append((name, total.estimate, total.se, gap.estimate, 0.0 if gap.estimate == 0 else gap.se, is_clear(gap)))
    return pd.DataFrame(rows, columns=["listener", "elpd", "se", "difference", "difference_se", "clearly_worse"])
