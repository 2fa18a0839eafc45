"""Does the predicted effect survive halving the prior's tokens and the test items?"""

import numpy as np
import pandas as pd

from accentadapt.analysis.experiment import Experiment
from accentadapt.arrays import Floats, Mask
from accentadapt.design.effects import Effect
from accentadapt.errors import InputError
from accentadapt.kinds.forecast import Forecast
from accentadapt.tasks.outcome import Outcome

_COLUMNS = ["training_fold", "test_fold", "condition", "versus", "difference", "phase", "versus_phase"]
_TEST_FOLDS = 10


def fold_effects(
    experiment: Experiment,
    forecast: Forecast,
    outcome: Outcome,
    effects: list[Effect],
    items: int | None,
    notes: list[str],
) -> pd.DataFrame:
    """The first listener's first effect on accuracy, for each half of the prior, on random sets of `items`.

    By default those are half of the test's units. The exposure stays whole.
    """
    table = pd.DataFrame(columns=_COLUMNS)
    if not (effects and outcome.labelled):
        return table
    effect = effects[0]
    schedule = forecast.schedule
    rng = np.random.default_rng(experiment.seed)
    try:
        halves = experiment.kind.halved(experiment.recipes[0], rng)
        predictions = [forecast.of(listener) for listener in halves]
        if halves and effect.imbalance(schedule).in_shares:
            unexposed = experiment.forecast(schedule.without_exposure())
            predictions = [own - unexposed.of(listener) for own, listener in zip(predictions, halves)]
    except InputError as error:
        notes.append(f"No result for the folds: with half of the prior: {error}")
        return table

    trials = schedule.answered
    unit, units = pd.factorize(trials["unit"].where(trials["scored"]), sort=True)
    size = items or max(len(units) // 2, 1)
    folds = [(rng.permutation(len(units)) < size)[unit] & (unit >= 0) for _ in range(_TEST_FOLDS)]
    intended = pd.Index(outcome.categories).get_indexer(trials["category"])

    def difference(accuracy: Floats, in_fold: Mask) -> float:
        in_tests = (accuracy[schedule.tests[test]][in_fold[schedule.tests[test]]] for test in effect.signs)
        return sum(sign * pd.Series(own).mean() for sign, own in zip(effect.signs.values(), in_tests))

    rows = []
    for training_fold, p in enumerate(predictions, start=1):
        accuracy = p[intended, np.arange(len(trials))]
        for test_fold, in_fold in enumerate(folds, start=1):
            numbers = {"training_fold": training_fold, "test_fold": test_fold}
            rows.append({**numbers, **effect.columns, "difference": difference(accuracy, in_fold)})
    return pd.DataFrame(rows, columns=_COLUMNS)
