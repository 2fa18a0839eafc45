"""A listener gives a choice's probability itself, so its effect needs no slope.

Without exposure, people may still be less sure than it is: P = λ/2 + (1 − λ) logistic(bias + sharpness · logit p).
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from accentadapt.arrays import Floats
from accentadapt.design.spec import Variation
from accentadapt.stats.mixed.logistic.binomial import with_lapses
from accentadapt.stats.psychometric import fit_curves
from accentadapt.tasks.links.base import Expectation, Link, Slope

# No recording is simulated as surer than this, which keeps its log odds within what an analysis can estimate.
_SUREST = 0.99
_LEAST = 1e-9
# Averaging over random effects flattens log odds by the root of 1 + this times their variance (Zeger et al. 1988).
_FLATTENING = 0.346
# Study files of format 1 have log odds that are a line in p. These were its defaults.
_FORMAT_1_LINE = {"intercept": -1.41, "slope": 2.62}


class Choices(Link):
    predicts_shares = True

    def levels(
        self, listener: Expectation, trials: pd.DataFrame, scale: float, variation: Variation, variance: float
    ) -> Floats:
        """Exposure adds `scale` times the listener's gain to the share of responses."""
        unexposed = with_lapses(variation.bias + variation.sharpness * _log_odds(listener.unexposed), variation.lapse)
        gain = scale * listener.gain
        # A stimulus with no room for its gain starts further from the ceiling, in every test.
        by_stimulus = pd.DataFrame(np.atleast_2d(gain).T).groupby(trials["stimulus"].to_numpy())
        least, most = (by_stimulus.transform(extreme).to_numpy().T.reshape(gain.shape) for extreme in ("min", "max"))
        shares = np.clip(unexposed, 1 - _SUREST - least, _SUREST - most) + gain
        return logit(np.clip(shares, 1 - _SUREST, _SUREST)) * np.sqrt(1 + _FLATTENING * variance)

    def measured(
        self, listener: Expectation, trials: pd.DataFrame, share: float, slope: Slope, fitted: Mapping[str, float]
    ) -> dict[str, float]:
        return _fitted_link((trials["y"] / trials["trials"]).to_numpy(), listener.at(share))

    def migrated(self, given: Mapping[str, float]) -> dict[str, float]:
        kept = {key: value for key, value in given.items() if key not in _FORMAT_1_LINE}
        if len(kept) == len(given):
            return kept
        line = {**_FORMAT_1_LINE, **given}
        p = expit(np.linspace(-8, 8, 33))
        return _fitted_link(expit(line["intercept"] + line["slope"] * p), p) | kept


def _log_odds(p: Floats) -> Floats:
    return logit(np.clip(p, _LEAST, 1 - _LEAST))


def _fitted_link(shares: Floats, p: Floats) -> dict[str, float]:
    found = fit_curves(shares, _log_odds(p), np.zeros(len(p), dtype=int), np.ones(len(p)))
    bias, sharpness = found.lines[0]
    return {"bias": bias, "sharpness": sharpness, "lapse": float(found.lapse)}
