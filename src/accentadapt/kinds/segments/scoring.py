"""The log probability of each test talker's errors, with a jackknife over their sentences."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pandas as pd

from accentadapt.arrays import Integers
from accentadapt.design.recipes import Recipe
from accentadapt.design.schedule import BOTH, EXPOSURE, Schedule
from accentadapt.errors import about, quoted
from accentadapt.kinds.base import Kind, Scores
from accentadapt.kinds.forecast import Forecast
from accentadapt.kinds.segments.pooling import Passages, pools
from accentadapt.listener import Listener
from accentadapt.stats.resampling import jackknife_limits

_MOST_FOLDS = 32
_TOTAL = ["list", "condition", "phase", "talker"]


def segment_scores(recipe: Recipe, forecast: Forecast) -> Scores:
    kind = forecast.kind
    schedule = forecast.schedule
    predicted = forecast.expected(recipe)
    sentences = _in_folds(schedule.answered.assign(log_p=predicted[0]))

    listener = kind.listener(recipe)
    any_sentence = kind.rows.iloc[kind.rows_of(sentences["stimulus"].to_numpy()[:1])]
    with about(f"listeners.{recipe.name}"):
        is_pooled = _tests_are_unbroken(schedule) and pools(listener, any_sentence)
        totals = _pooled_totals(kind, listener, schedule, sentences) if is_pooled else _summed_totals(sentences)

    # Each row has the whole total, and then the total without each fold.
    by_test = totals.groupby(level=["condition", "phase", "talker"], sort=False).mean()
    talkers = list(sentences["talker"].unique())
    every = pd.MultiIndex.from_tuples([(*test, talker) for test in schedule.tests for talker in talkers])
    by_test = by_test.reindex(every.set_names(by_test.index.names))
    values = by_test.to_numpy().T.reshape(-1, len(schedule.tests), len(talkers))
    return Scores(
        predicted=predicted,
        summary=by_test[0].dropna().rename("log_p").reset_index(),
        measures=pd.DataFrame({"talker": talkers, "measure": "log_p"}),
        headline={place: f"log p of talker {quoted(talker)}" for place, talker in enumerate(talkers)},
        estimates=values[0],
        replicates=values[1:],
        # A bootstrap would repeat sentences, and so exaggerate their errors.
        limits=jackknife_limits,
        notes=[] if is_pooled else [f"For {quoted(recipe.name)}, a talker’s log p is the sum over their sentences."],
    )


def _tests_are_unbroken(schedule: Schedule) -> bool:
    """Sentences can be taken together only if nothing is heard between them."""
    trials = schedule.trials
    stretches = trials.iloc[_starts(trials)]
    tests = stretches[stretches["role"] != EXPOSURE]
    return not ((tests["role"] == BOTH).any() or tests.duplicated(["list", "phase"]).any())


def _in_folds(answered: pd.DataFrame) -> pd.DataFrame:
    """Each list's sentences in each phase, once each, with their `fold` and their talker's number of `folds`."""
    keys = [*_TOTAL, "stimulus"]
    sentences = answered.groupby(keys, sort=False)["log_p"].mean().reset_index()
    of_talker = sentences.groupby(["condition", "phase", "talker"])["stimulus"]
    fewest = of_talker.transform("nunique").groupby(sentences["talker"]).transform("min")
    sentences["folds"] = fewest.clip(upper=_MOST_FOLDS)
    sentences["fold"] = (of_talker.rank(method="dense").astype(int) - 1) % sentences["folds"]
    return sentences


def _subsets(sentences: pd.DataFrame) -> Iterator[Integers]:
    """The positions of all of one talker's sentences, and then of those outside each fold."""
    fold = sentences["fold"].to_numpy()
    for left_out in range(-1, sentences["folds"].iloc[0]):
        yield np.flatnonzero(fold != left_out)


def _table(totals: dict[tuple[object, ...], list[float]]) -> pd.DataFrame:
    # Talkers differ in their number of folds.
    rows = [dict(enumerate(own)) for own in totals.values()]
    return pd.DataFrame(rows, pd.MultiIndex.from_tuples(list(totals), names=_TOTAL))


def _summed_totals(sentences: pd.DataFrame) -> pd.DataFrame:
    totals = {}
    for key, own in sentences.groupby(_TOTAL, sort=False):
        log_p = own["log_p"].to_numpy()
        totals[key] = [log_p[subset].sum() for subset in _subsets(own)]
    return _table(totals)


def _pooled_totals(kind: Kind, listener: Listener, schedule: Schedule, sentences: pd.DataFrame) -> pd.DataFrame:
    passages = Passages(kind.rows)
    by_test = dict(list(sentences.groupby(["list", "phase"])))
    totals: dict[tuple[object, ...], list[float]] = {}
    # Where each answer goes among the totals. A subset with no sentence is not asked about, and stays at 0.
    places = []
    lists = []
    names = []
    for rows in schedule.lists:
        played = []
        for part in _parts(schedule.trials.iloc[rows]):
            first = part.iloc[0]
            if first["role"] == EXPOSURE:
                played.append(passages.trial(kind.rows_of(part["stimulus"].to_numpy()), is_test=False))
                continue
            for key, own in by_test[first["list"], first["phase"]].groupby(_TOTAL, sort=False):
                stimuli = own["stimulus"].to_numpy()
                totals[key] = [0.0] * (own["folds"].iloc[0] + 1)
                for place, subset in enumerate(_subsets(own)):
                    if len(subset):
                        played.append(passages.trial(kind.rows_of(stimuli[subset]), is_test=True))
                        places.append((key, place))
        lists.append(played)
        names.append(f"in the condition {quoted(first['condition'])}")

    log_p = kind.run(listener, passages.trials(lists, names)).mean(axis=0)[0]
    for (key, place), value in zip(places, log_p, strict=True):
        totals[key][place] = value
    return _table(totals)


def _starts(trials: pd.DataFrame) -> Integers:
    """Where each stretch of one list, role and phase begins."""
    what = trials[["list", "role", "phase"]]
    return np.flatnonzero((what != what.shift()).any(axis=1))


def _parts(trials: pd.DataFrame) -> Iterator[pd.DataFrame]:
    return (trials.iloc[start:end] for start, end in pairwise([*_starts(trials), len(trials)]))
