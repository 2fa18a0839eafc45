"""A listener's accuracy in each test, and its spread over resampled priors and test items."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from accentadapt.arrays import Floats
from accentadapt.design.recipes import Recipe
from accentadapt.design.schedule import Cells, Schedule
from accentadapt.errors import quoted
from accentadapt.kinds.base import Scores
from accentadapt.kinds.forecast import Forecast
from accentadapt.stats.resampling import bootstrap_weights, interval

_MOST_NUMBERS = 2_000_000


class Scorer:
    """Mean accuracy, overall and by category, and mean posteriors where some test tokens are unlabelled."""

    def __init__(self, schedule: Schedule, categories: Sequence[str]) -> None:
        self._cells = Cells.of(schedule.answered, ["condition", "phase", "stimulus", "category"])
        cells = self._cells.table
        scored = cells["scored"].to_numpy()
        self._label = pd.Index(categories).get_indexer(cells["category"])
        self._unit, units = pd.factorize(cells["unit"].where(scored), sort=True)
        self.units = len(units)
        in_test = cells.groupby(["condition", "phase"]).indices
        self._tests = [in_test[test][scored[in_test[test]]] for test in schedule.tests]

        self.has_unlabelled = bool((self._label[scored] < 0).any())
        self.measures = ["accuracy", *(f"accuracy_{category}" for category in categories)]
        if self.has_unlabelled:
            self.measures += [f"p_{category}" for category in categories]

    def score(self, p: Floats, weights: Floats | None = None) -> Floats:
        """(draws, tests, measures), from p (draws, categories, trials). NaN where no token bears on a measure.

        `weights` (draws, units) says how often each unit counts.
        """
        p = self._cells.mean(p)
        weights = np.ones((1, self.units)) if weights is None else weights
        scores = []
        for cells in self._tests:
            label = self._label[cells]
            counts = weights[:, self._unit[cells]] * self._cells.sizes[cells]
            # A column for all labelled tokens, then one for each category.
            belongs = np.column_stack([label >= 0, label[:, None] == np.arange(p.shape[1])]).astype(float)
            sums = (counts * p[:, label, cells]) @ belongs
            totals = counts @ belongs
            if self.has_unlabelled:
                sums = np.hstack([sums, (p[..., cells] @ counts[..., None])[..., 0]])
                totals = np.hstack([totals, counts.sum(axis=1, keepdims=True).repeat(p.shape[1], axis=1)])
            scores.append(sums / np.where(totals > 0, totals, np.nan))
        return np.stack(scores, axis=1)


def cue_scores(recipe: Recipe, forecast: Forecast, resamples: int) -> Scores:
    categories = forecast.kind.categories
    scorer = Scorer(forecast.schedule, categories)
    predicted = forecast.expected(recipe)
    estimates = scorer.score(predicted[None])[0]

    # All tests share each draw of a listener and of the items, so their differences are paired.
    rng = np.random.default_rng(forecast.seed)
    # A continuum's steps are all that there are, and not a sample.
    is_sample = forecast.kind.continuum(forecast.schedule) is None
    replicates = []
    for p in _in_small_batches(forecast.plausible(recipe, resamples, forecast.seed)):
        weights = np.array([bootstrap_weights(scorer.units, rng) for _ in p]) if is_sample else None
        replicates.append(scorer.score(p, weights))

    if np.isfinite(estimates[:, 0]).all():
        headline = {0: "accuracy"}
    else:
        headline = {scorer.measures.index(f"p_{categories[0]}"): f"mean probability of {quoted(categories[0])}"}
    return Scores(
        predicted=predicted,
        summary=_by_talker(forecast.schedule, predicted, categories, scorer.has_unlabelled),
        measures=pd.DataFrame({"measure": scorer.measures}),
        headline=headline,
        estimates=estimates,
        replicates=np.concatenate(replicates),
        limits=lambda _, draws: interval(draws),
    )


def _in_small_batches(batches: Iterator[Floats]) -> Iterator[Floats]:
    for batch in batches:
        size = max(_MOST_NUMBERS // batch[0].size, 1)
        yield from (batch[start : start + size] for start in range(0, len(batch), size))


def _by_talker(schedule: Schedule, p: Floats, categories: Sequence[str], has_unlabelled: bool) -> pd.DataFrame:
    trials = schedule.answered
    label = pd.Index(categories).get_indexer(trials["category"])
    scores = trials[["condition", "phase", "talker"]].copy()
    if label.max() >= 0:
        scores["accuracy"] = np.where(label >= 0, p[label, np.arange(len(label))], np.nan)
    if has_unlabelled:
        scores[[f"p_{category}" for category in categories]] = p.T
    in_order = scores.iloc[np.concatenate(list(schedule.tests.values()))]
    return in_order.groupby(["condition", "phase", "talker"], sort=False).mean().reset_index()
