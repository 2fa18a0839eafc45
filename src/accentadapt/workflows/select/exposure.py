"""Choosing exposure items or training talkers. They act together, so sets are searched by swapping."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
import pandas as pd

from accentadapt.analysis.experiment import Experiment
from accentadapt.arrays import Floats, Integers, Mask
from accentadapt.design import spec
from accentadapt.design.blocks import planned_schedule
from accentadapt.design.schedule import EXPOSURE
from accentadapt.errors import InputError, quoted
from accentadapt.listener import Listener
from accentadapt.progress import counted_off, in_threads
from accentadapt.workflows.select.gains import (
    CHECK_DRAWS,
    RANDOM_SELECTIONS,
    SEARCH_DRAWS,
    Choice,
    Gains,
    Goal,
    Selection,
)
from accentadapt.workflows.select.rewrite import with_exposure
from accentadapt.workflows.select.units import Units

Score = Callable[[Integers], float]
Scores = Callable[[Sequence[Integers]], Iterator[float | InputError]]

_MANY_STIMULI = 500
_STARTS = 20
_ROUNDS = 3
_SWAPS = 60


def choose_exposure(experiment: Experiment, goal: Goal, name: str, settings: spec.Select) -> Choice:
    """For the condition `name`."""
    rng = np.random.default_rng(experiment.seed)
    kind = experiment.kind
    schedule = experiment.schedule
    opened = None
    if not schedule.own_trials:
        opened = _opened(experiment, name, settings)
        conditions = {**experiment.spec.conditions, name: opened}
        schedule = planned_schedule(conditions, experiment.spec.test, kind)
        kind.check(schedule)
    elif settings.candidates is not None:
        raise InputError("select.candidates needs [conditions]. A table of trials offers only its own exposure.")
    gains = Gains(experiment, schedule, goal)

    trials = gains.schedule.trials
    is_exposure = ((trials["role"] == EXPOSURE) & (trials["condition"] == name)).to_numpy()
    pool = np.flatnonzero(is_exposure & _is_allowed(gains, is_exposure, settings))
    if not len(pool):
        raise InputError(f"{quoted(name)} has nothing to choose from. Give [select] candidates, as a where.")
    if settings.choose == "talkers":
        units = Units.of_talkers(trials.iloc[pool])
        heard = experiment.schedule.heard
        k = settings.k or heard.loc[heard["condition"] == name, "talker"].nunique()
    else:
        units = Units.of(trials.iloc[pool], kind.noun, ["label"])
        k = settings.k or max(len(units) // 2, 1)
    if opened is not None:
        units.require_names_in(kind.rows)

    # The other condition is the same for every selection, so each listener goes through it once.
    is_trained = (trials["condition"] == name).to_numpy()
    trained_answers = (gains.schedule.answered["condition"] == name).to_numpy()
    other_condition = gains.forecast.run(gains.orders, played=~is_trained) if goal.effect.versus else None
    untrained: dict[int, Floats] = {}

    def gain(some: Integers, listeners: list[list[Listener]], stimuli: Mask) -> Floats:
        is_chosen = np.zeros(len(units), dtype=bool)
        is_chosen[some] = True
        played = is_trained & ~is_exposure
        played[pool] = is_chosen[units.of_trials]
        trained = gains.forecast.run(gains.orders, played)

        def predictions(listener: Listener) -> Floats:
            if other_condition is None:
                return trained(listener)
            if id(listener) not in untrained:
                untrained[id(listener)] = other_condition(listener)
            return np.where(trained_answers, trained(listener), untrained[id(listener)])

        return gains.overall(listeners, predictions, stimuli)

    # The search sees half of the test, and its result is judged on the other half.
    seen, unseen = _halves(gains.stimuli, rng)
    searching = gains.listeners(SEARCH_DRAWS, 2 * experiment.seed)
    checking = gains.listeners(CHECK_DRAWS // 4, 2 * experiment.seed + 1)
    # Threads gain nothing on small arrays, and a user's own listener may not be safe in them.
    is_large = len(gains.stimuli) > _MANY_STIMULI and all(recipe.own is None for recipe in goal.recipes)
    on_seen = partial(_scored, lambda some: gain(some, searching, seen).mean(), is_large=is_large)
    on_unseen = partial(_scored, lambda some: gain(some, checking, unseen).mean(), is_large=is_large)
    chosen = _swap_search(on_seen, units, k, rng)
    others = _random_selections(on_unseen, units, k, RANDOM_SELECTIONS, rng)
    random = np.array([score for score, _ in others])
    selected = gain(chosen, checking, unseen)
    without_each = on_unseen([np.delete(chosen, place) for place in range(k)])
    added = selected.mean() - np.array([np.nan if isinstance(own, InputError) else own for own in without_each])

    # A curve needs all its steps, so only the listeners are new.
    method, is_unseen = gains.redrawn if gains.continuum else ("the other half of the test items", True)
    evidence = Selection(gains.overall_measure, method, is_unseen, selected, random, is_of_exposure=True)
    kept = trials.iloc[pool[np.isin(units.of_trials, chosen)]]
    return Choice(units, chosen, added, evidence, with_exposure(gains, name, opened, units, chosen, kept))


def _opened(experiment: Experiment, name: str, settings: spec.Select) -> spec.Condition:
    """The condition with every candidate in its exposure."""
    versions = {}
    for list_name, version in experiment.spec.conditions.get(name, spec.Condition()).versions().items():
        blocks = list(version.blocks)
        heard = [place for place, block in enumerate(blocks) if block.where] or [len(blocks) - 1]
        if settings.candidates is not None and len(heard) > 1:
            raise InputError(f"select.candidates cannot stand for the several blocks of {quoted(name)}. Leave it out.")
        for place in heard:
            where = settings.candidates or blocks[place].where
            if where and settings.choose == "talkers" and settings.candidates is None:
                where = [{column: values for column, values in own.items() if column != "talker"} for own in where]
            blocks[place] = blocks[place].model_copy(update={"where": where})
        versions[list_name] = version.model_copy(update={"blocks": blocks})
    return spec.Condition(lists=versions)


def _is_allowed(gains: Gains, is_exposure: Mask, settings: spec.Select) -> Mask:
    kind = gains.experiment.kind
    trials = gains.schedule.trials
    if settings.candidates is not None:
        offered = kind.rows_of(trials["stimulus"][is_exposure].unique())
        if np.isin(offered, kind.rows_of(gains.stimuli["stimulus"].to_numpy())).any():
            raise InputError("select.candidates includes test rows. Narrow it to rows that are not tested.")
    if settings.choose != "talkers" or settings.candidates is not None:
        return np.ones(len(trials), dtype=bool)
    # Training on a test talker, or again on the prior, is another experiment.
    offered = kind.rows_of(trials["stimulus"][is_exposure].unique())
    in_prior = kind.rows.iloc[offered[kind.prior_rows[offered]]].get("talker", [])
    return ~trials["talker"].isin({*gains.stimuli["talker"], *in_prior} - {""}).to_numpy()


def _halves(stimuli: pd.DataFrame, rng: np.random.Generator) -> tuple[Mask, Mask]:
    tested = Units.of(stimuli, "item", ["category"])
    if len(tested) < 2:
        raise InputError("select needs at least two test items: one to search with, and one to check on.")
    first = np.isin(tested.of_trials, tested.random(len(tested) // 2, rng))
    scored = stimuli["scored"].to_numpy()
    return first & scored, ~first & scored


def _scored(score: Score, selections: Sequence[Integers], is_large: bool) -> Iterator[float | InputError]:
    """A listener may be unable to learn from a selection, as an observer is from too few tokens."""

    def attempt(some: Integers) -> float | InputError:
        try:
            return score(some)
        except InputError as error:
            return error

    return counted_off((in_threads if is_large else map)(attempt, selections), len(selections))


def _random_selections(
    scores: Scores, units: Units, k: int, count: int, rng: np.random.Generator
) -> list[tuple[float, Integers]]:
    """Those that a listener can learn from."""
    selections = [units.random(k, rng) for _ in range(count)]
    found = list(scores(selections))
    usable = [(value, some) for value, some in zip(found, selections) if not isinstance(value, InputError)]
    if not usable:
        raise InputError(f"no selection of {k} can be learned from: {found[0]}")
    return usable


def _swap_search(scores: Scores, units: Units, k: int, rng: np.random.Generator) -> Integers:
    """From the best of some random selections, swap one unit at a time while that helps."""
    best, chosen = max(_random_selections(scores, units, k, _STARTS, rng), key=lambda found: found[0])
    # A large selection gets fewer tries for each of its places.
    tries = max(min(_SWAPS, 20 * _SWAPS // k), 3)
    for _ in range(_ROUNDS):
        before = best
        for place in counted_off(range(k), k):
            alike = np.flatnonzero(units.stratum == units.stratum[chosen[place]])
            others = rng.permutation(np.setdiff1d(alike, chosen))[:tries]
            swaps = [np.where(np.arange(k) == place, other, chosen) for other in others]
            for value, swapped in zip(list(scores(swaps)), swaps):
                if not isinstance(value, InputError) and value > best:
                    best = value
                    chosen = swapped
        if best == before:
            break
    return chosen
