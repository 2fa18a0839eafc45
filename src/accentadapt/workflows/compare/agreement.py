"""Do responses follow a listener's predictions? Each claim is tested on the sample that it is about."""

import numpy as np
import pandas as pd

from accentadapt.analysis.responses import Responses
from accentadapt.arrays import Floats, Integers
from accentadapt.stats.clustered import TTest, clustered_slope, contrast_of_means, shuffled_p

_FEW_UNITS = 12
_VALUES = ["observed", "predicted"]
# `about` is the category whose share is scored, where a trial has a score for each.
_RECORDING = ["talker", "item", "category", "about"]
ITEM = ["condition", "phase", *_RECORDING]


def side_by_side(responses: Responses, predictions: Floats) -> pd.DataFrame:
    """Each score as `observed`, beside what is `predicted` of it."""
    scores = responses.task.every_score(responses.trials, responses.outcome)
    predicted = responses.outcome.predicted(scores, responses.cells.mean(predictions))
    return scores.assign(observed=scores["y"] / scores["trials"], predicted=predicted)


def agreement(scores: pd.DataFrame) -> dict[str, float]:
    """A listener's tests in comparison.csv, from the table of `side_by_side`."""
    departures = _within_participants(scores)
    alone = _across_recordings(departures)
    beyond_category = _across_recordings(departures, "category")
    controlled = _across_recordings(departures, "condition")
    exposure = _between_conditions(scores)
    return {
        "slope": alone.estimate,
        "se": alone.se,
        "df": alone.df,
        "statistic": alone.statistic,
        "p": alone.p,
        "controlled_slope": controlled.estimate,
        "controlled_p": controlled.p,
        "beyond_category_slope": beyond_category.estimate,
        "beyond_category_p": beyond_category.p,
        "exposure_slope": exposure.estimate,
        "exposure_p": exposure.p,
    }


def _within_participants(scores: pd.DataFrame) -> pd.DataFrame:
    """Where people hear different recordings, one's bias would otherwise count once for each of theirs."""
    own_means = scores.groupby(["participant", "phase", "about"])[_VALUES].transform("mean")
    return scores.assign(**(scores[_VALUES] - own_means))


def _across_recordings(scores: pd.DataFrame, control: str | None = None) -> TTest:
    """Recordings' mean responses on their mean predictions. More participants do not make more recordings."""
    if control and scores[control].nunique() < 2:
        return TTest()
    factors = ["about", control] if control else ["about"]
    keys = list(dict.fromkeys(["unit", *_RECORDING, *factors]))
    means = scores.groupby(keys)[_VALUES].mean().reset_index()
    level = _codes(means, factors)
    controls = np.eye(level.max() + 1)[level]
    observed, predicted = means[_VALUES].to_numpy().T
    unit = _codes(means, ["unit"])
    test = clustered_slope(observed, predicted, controls, unit)
    shape = (unit.max() + 1, level.max() + 1)
    place = unit * shape[1] + level
    if shape[0] > _FEW_UNITS or not np.array_equal(np.sort(place), np.arange(shape[0] * shape[1])):
        return test
    # A few steps, mostly near 0 or 1, are too far from normal for t, which errs 10% of the time with six.
    order = np.argsort(place)
    by_shuffling = shuffled_p(observed[order].reshape(shape), predicted[order].reshape(shape))
    return test._replace(p=float(np.maximum(test.p, by_shuffling)))


def _between_conditions(scores: pd.DataFrame) -> TTest:
    """The conditions' differences in each recording, on the predicted ones. The sample is the participants."""
    conditions = scores["condition"].nunique()
    own = scores.groupby(["participant", *ITEM])[_VALUES].mean().reset_index()
    # It takes two participants to show how much they vary.
    own = own[own.groupby(ITEM)["participant"].transform("size") > 1]
    stimulus = ["phase", *_RECORDING]
    own = own[own.groupby(stimulus)["condition"].transform("nunique") == conditions]
    if conditions < 2 or own.empty:
        return TTest()

    predicted = own.groupby(ITEM)["predicted"].mean()
    differences = (predicted - predicted.groupby(stimulus).transform("mean")).to_numpy()
    if np.allclose(differences, 0):
        return TTest()
    cell = _codes(own, ITEM)
    weights = differences[cell] / np.sum(differences**2)
    participant = _codes(own, ["condition", "participant"])
    return contrast_of_means(own["observed"].to_numpy(), weights, cell, participant, _codes(own, ["condition"]))


def _codes(table: pd.DataFrame, columns: list[str]) -> Integers:
    return table.groupby(columns).ngroup().to_numpy()
