"""Choosing test items. Each has a gain of its own, so the best are simply the largest."""

from dataclasses import replace

import numpy as np
import pandas as pd

from accentadapt.arrays import Floats, Integers, Mask, group_means, group_sums
from accentadapt.design import spec
from accentadapt.design.continuum import FEWEST_STEPS
from accentadapt.design.schedule import EXPOSURE, Schedule
from accentadapt.errors import InputError
from accentadapt.progress import counted_off
from accentadapt.workflows.select.gains import CHECK_DRAWS, RANDOM_SELECTIONS, SEARCH_DRAWS, Choice, Gains, Selection
from accentadapt.workflows.select.rewrite import with_test
from accentadapt.workflows.select.units import Units


def choose_test(gains: Gains, settings: spec.Select) -> Choice:
    experiment = gains.experiment
    if settings.candidates is not None:
        raise InputError("select.candidates is for exposure and talkers. To limit the test items, narrow [test].")
    units = _units(gains)
    # Lists stay counterbalanced only if each set of items keeps as many as the others.
    sets = _sets(gains).max() + 1
    in_range = _in_range(gains, units, settings.difficulty)
    k = settings.k or max(min(len(units) // 2, int(in_range.sum())) // sets, 1) * sets
    if gains.continuum and not settings.k:
        k = max(k, FEWEST_STEPS)
    if gains.continuum and k < FEWEST_STEPS:
        raise InputError(f"select.k: a curve takes at least {FEWEST_STEPS} steps, not {k}.")
    if k % sets:
        raise InputError(
            f"select.k: the test items are in {sets} counterbalanced sets, so choose a multiple of {sets}."
        )

    search = _resampled_gains(gains, 2 * experiment.seed)
    check = _resampled_gains(gains, 2 * experiment.seed + 1)
    scored = gains.stimuli["scored"].to_numpy()
    # A pair with a missing cue could not be judged as a whole.
    is_whole = np.bincount(units.of_trials, ~scored) == 0
    mean_gain = group_means(units.of_trials[scored], search.T[scored], len(units)).mean(axis=1)
    chosen = units.best(np.where(is_whole & in_range, mean_gain, -np.inf), k)
    if not in_range[chosen].all():
        raise InputError(
            f"select.difficulty: {in_range.sum()} of the {len(units)} test {units.noun}s are in that range, "
            f"which is too few for a balanced choice of {k}. Widen it, or lower k."
        )

    sums = group_sums(units.of_trials, np.nan_to_num(check.T), len(units))
    sizes = np.bincount(units.of_trials, scored)
    rng = np.random.default_rng(experiment.seed)
    typical = sums.mean(axis=1)
    others = (units.best(rng.random(len(units)) - ~is_whole, k) for _ in range(10 * RANDOM_SELECTIONS))
    random = np.array([typical[some].sum() / sizes[some].sum() for some in others])
    selected = sums[chosen].sum(axis=0) / sizes[chosen].sum()

    if experiment.kind.uncertain_in == "exposure":
        method = f"resamples of the exposure’s {experiment.kind.noun}s"
        unseen = True
    else:
        method, unseen = gains.redrawn
    evidence = Selection(gains.measure, method, unseen, selected, random)
    return Choice(units, chosen, typical[chosen] / sizes[chosen], evidence, with_test(gains, units, chosen))


def _in_range(gains: Gains, units: Units, difficulty: tuple[float, float] | None) -> Mask:
    if difficulty is None:
        return np.ones(len(units), dtype=bool)
    accuracy = group_means(units.of_trials, gains.accuracy()[:, None], len(units))[:, 0]
    return (accuracy >= min(difficulty)) & (accuracy <= max(difficulty))


def _sets(gains: Gains) -> Integers:
    """For each stimulus, a number that it shares with those in the same counterbalanced lists and phases."""
    if not gains.schedule.is_counterbalanced:
        return np.zeros(len(gains.stimuli), dtype=int)
    answered = gains.schedule.answered
    played_in = answered.groupby(["list", "phase"]).ngroup().groupby(answered["stimulus"]).agg(frozenset)
    return pd.factorize(played_in.loc[gains.stimuli["stimulus"]])[0]


def _units(gains: Gains) -> Units:
    """They stay balanced in their sets and categories."""
    kind = gains.experiment.kind
    stimuli = gains.stimuli.assign(set=_sets(gains), side=False)
    if gains.continuum and gains.on_curve == "slope":
        # On one side alone, a change of slope would look like a shift.
        stimuli["side"] = gains.continuum.centred(stimuli) > 0
    units = Units.of(stimuli, kind.noun, ["set", "category", "side"])
    if not gains.schedule.own_trials:
        units.require_names_in(kind.rows)
    return units


def _resampled_gains(gains: Gains, seed: int) -> Floats:
    """(resamples, stimuli), over whatever the kind of study is unsure of."""
    experiment = gains.experiment
    if experiment.kind.uncertain_in == "listener":
        return gains(gains.listeners(CHECK_DRAWS, seed))
    listeners = gains.listeners(1, seed)
    rng = np.random.default_rng([seed, 3])
    schedules = (_with_resampled_exposure(gains.schedule, rng) for _ in counted_off(range(SEARCH_DRAWS), SEARCH_DRAWS))
    return np.vstack([gains(listeners, experiment.forecast(own).run(gains.orders)) for own in schedules])


def _with_resampled_exposure(schedule: Schedule, rng: np.random.Generator) -> Schedule:
    trials = schedule.trials
    rows = np.arange(len(trials))
    for own in trials[trials["role"] == EXPOSURE].groupby(["list", "block", "phase"]).groups.values():
        rows[own] = np.sort(rng.choice(own, len(own)))
    return replace(schedule, trials=trials.iloc[rows].reset_index(drop=True))
