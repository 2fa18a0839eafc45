"""Mean responses, and how far predictions miss them beyond what the noise in those means explains."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import sparse

from accentadapt.analysis.responses import Responses
from accentadapt.arrays import Floats, Integers, Mask
from accentadapt.design.schedule import Cells

# A continuum with more steps than this is cut into so many stretches.
_MOST_STEPS = 20
_STRETCHES = 10
_FLIPS = 2000


class Misfit(NamedTuple):
    """Over some `means`, each weighted by its responses.

    Attributes
    ----------
    rmse, noise
        The root mean square miss, and what that would be for a listener that is exactly right.
    r2, ceiling
        The share of the means' variance that is explained, and the share that is not noise.
    p
        How often a listener that is exactly right would miss by so much.
    """

    means: int = 0
    rmse: float = np.nan
    noise: float = np.nan
    r2: float = np.nan
    ceiling: float = np.nan
    p: float = np.nan


@dataclass(frozen=True, eq=False)
class Means:
    """One for each stimulus or step, in each condition and phase, that two or more participants answered.

    `table` describes them. Each of the `rows` of `Responses.scores` is in one of them, which is its `cell`.
    """

    table: pd.DataFrame
    rows: Integers
    cell: Integers
    participant: Integers
    y: Floats
    trials: Floats

    @classmethod
    def of(cls, responses: Responses, among: Mask | None = None) -> Self:
        """From all the scores, or from those that are `among` some."""
        scores = responses.scores.reset_index(drop=True)
        place = "stimulus"
        shown = [name for name in ("talker", "item", "category") if name in scores and (scores[name] != "").any()]
        if responses.outcome.continuum:
            scores["step"] = _in_stretches(scores["step"])
            place = "step"
            shown = ["step"]
        keys = ["condition", "phase", place, "about"]
        scores = scores if among is None else scores[among]
        scores = scores[scores.groupby(keys)["participant"].transform("nunique") > 1]
        cells = Cells.of(scores, keys)
        table = cells.table[["condition", "phase", *shown, *(["about"] if scores["about"].any() else [])]]
        participant = pd.factorize(scores["participant"])[0]
        y, trials = (scores[name].to_numpy(float) for name in ("y", "trials"))
        return cls(table, scores.index.to_numpy(), cells.of_trials, participant, y, trials)

    def beside(self, expected: Floats) -> pd.DataFrame:
        """The table with each mean's `responses`, its `observed` and `fitted` values, and the `se` of their gap."""
        if self.table.empty:
            return self.table.assign(responses=0, observed=0.0, fitted=0.0, se=0.0)
        counts = self._by_participant(self.trials)
        gaps = self._by_participant(self.y - self.trials * expected[self.rows])
        total = counts.sum(axis=0)
        gap = gaps.sum(axis=0) / total
        people = (counts > 0).sum(axis=0)
        variance = (gaps - counts * gap).power(2).sum(axis=0) / total**2 * people / (people - 1)
        observed = self._by_participant(self.y).sum(axis=0) / total
        return self.table.assign(
            responses=total.astype(int), observed=observed, fitted=observed - gap, se=np.sqrt(variance)
        )

    def misfit(self, expected: Floats) -> Misfit:
        if self.table.empty:
            return Misfit()
        table = self.beside(expected)
        weights = table["responses"]
        missed = np.average((table["observed"] - table["fitted"]) ** 2, weights=weights)
        noise = np.average(table["se"] ** 2, weights=weights)
        variance = np.cov(table["observed"], aweights=weights, bias=True).item() or np.nan
        p = self._p(expected, weights.to_numpy())
        return Misfit(len(table), missed**0.5, noise**0.5, 1 - missed / variance, max(1 - noise / variance, 0), p)

    def _p(self, expected: Floats, totals: Floats) -> float:
        """If the listener is right, each participant might as well have missed it the other way (Liu 1988)."""
        gaps = self._by_participant(self.y - self.trials * expected[self.rows]) / np.sqrt(totals)
        products = (gaps @ gaps.T).tocsr()
        signs = np.random.default_rng(0).choice([-1.0, 1.0], (gaps.shape[0], _FLIPS))
        flipped = np.sum(signs * (products.toarray() @ signs), axis=0)
        return float((np.sum(flipped >= products.sum() * (1 - 1e-9)) + 1) / (_FLIPS + 1))

    def _by_participant(self, values: Floats) -> sparse.csr_array:
        """(participants, means)."""
        return sparse.csr_array((values, (self.participant, self.cell)))


def _in_stretches(steps: pd.Series) -> pd.Series:
    if steps.nunique() <= _MOST_STEPS:
        return steps
    return steps.groupby(pd.qcut(steps, _STRETCHES, labels=False, duplicates="drop")).transform("mean")
