"""How predictions become responses, and how participants and items vary: from a pilot, or by default."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from accentadapt.analysis.curves import NO_EFFECT
from accentadapt.analysis.effects import NO_SLOPE, EffectTest, effect_model
from accentadapt.analysis.expectations import Expectations
from accentadapt.analysis.experiment import Experiment
from accentadapt.analysis.observed import ObservedEffect
from accentadapt.analysis.population import Population
from accentadapt.analysis.responses import Responses
from accentadapt.design.continuum import Measure
from accentadapt.design.effects import Effect
from accentadapt.design.schedule import Test
from accentadapt.design.spec import Variation
from accentadapt.errors import AccentAdaptError, InputError, listing
from accentadapt.stats.mixed.model import MixedModel
from accentadapt.stats.ratios import ratio_limits
from accentadapt.tasks.links.base import Expectation, Slope


class Share(NamedTuple):
    """Of the listener's effect, with 95% limits. All NaN if it predicts none."""

    estimate: float = np.nan
    low: float = np.nan
    high: float = np.nan


@dataclass(frozen=True, eq=False)
class Pilot:
    """What the study's responses measured.

    Attributes
    ----------
    spreads
        How participants and items vary around the `fit`.
    variation
        The link, and how they vary around the listener. Items vary less, by what it predicts of them.
    """

    observed: ObservedEffect
    fit: MixedModel
    slope: Slope
    share: Share
    spreads: Variation
    variation: Variation

    @classmethod
    def of(cls, experiment: Experiment, effect: Effect | None, measure: Measure | None = None) -> Self | None:
        """None if the study has no responses to the planned task, or is not to use them."""
        source = experiment.spec.responses
        if effect is None or source is None or not experiment.plan.pilot or source.task != experiment.planned_task.name:
            return None
        try:
            if source.trial_by_trial and not _has_answers(experiment, effect):
                return None
            return cls._measure(experiment, effect, measure)
        except AccentAdaptError as error:
            raise type(error)(
                f"the pilot cannot be used: {error} To plan without it, set pilot = false in [power]."
            ) from None

    @classmethod
    def _measure(cls, experiment: Experiment, effect: Effect, measure: Measure | None) -> Self:
        responses = Responses.read(experiment)
        responses.schedule.require_one_group_each()
        answered = set(responses.trials[["condition", "phase"]].itertuples(index=False, name=None))
        if missing := [test for test in effect.signs if test not in answered]:
            raise InputError(f"it has no responses in {listing(_named(test, effect) for test in missing)}.")

        # The slopes are always measured, whatever analysis is being planned.
        task = responses.task
        observed = ObservedEffect.of(responses, effect_model(task, responses.outcome, effect, measure))
        fit = observed.fit
        if isinstance(fit, AccentAdaptError):
            raise fit
        if not observed.model.can_test(fit.method):
            raise InputError(NO_SLOPE)
        listener = responses.expected(Expectations(experiment, responses.schedule).expected())
        slope = task.link.given_slope(given_variation(experiment)) or task.link.slope(listener, responses.trials)
        share = _share(observed.test, observed.conversion * observed.predicted(listener), slope)

        own = task.link.at_its_word(observed.in_rows(listener), observed.rows)
        spreads = observed.model.spreads(fit) | {"trials": _trials(observed.rows, experiment)}
        total = _updated(task.defaults, own | spreads)
        shown = float(np.clip(np.nan_to_num(share.estimate), 0, 1))
        fitted = dict(zip(fit.matrices.names, fit.estimates)) | {"lapse": fit.lapse}
        linked = _updated(total, task.link.measured(observed.in_rows(listener), observed.rows, shown, slope, fitted))
        return cls(observed, fit, slope, share, total, _around_listener(observed, listener, shown, linked))


def planned_variation(
    experiment: Experiment, measured: Variation | None, listener: Expectation, trials: pd.DataFrame
) -> Variation:
    """What the study sets comes first, then what a pilot `measured`, and then the task's defaults."""
    task = experiment.planned_task
    known = measured or _updated(task.defaults, task.link.at_its_word(listener, trials))
    return known.model_copy(update=given_variation(experiment))


def given_variation(experiment: Experiment) -> dict[str, float]:
    return experiment.planned_task.link.migrated(experiment.plan.variation.model_dump(exclude_unset=True))


def _updated(variation: Variation, values: Mapping[str, float]) -> Variation:
    """Six decimals are plenty, and are easier to read in a study file."""
    rounded = {name: value if isinstance(value, int) else round(float(value), 6) for name, value in values.items()}
    return variation.model_copy(update=rounded)


def _share(observed: EffectTest, predicted: float, slope: Slope) -> Share:
    """The slope is an estimate too, so the limits are Fieller's."""
    if not abs(predicted * slope.estimate) > NO_EFFECT * observed.se:
        return Share()
    share = observed.estimate / (predicted * slope.estimate)
    own = (observed.se / predicted) ** 2
    of_slope = (share * slope.se) ** 2
    df = (own + of_slope) ** 2 / (own**2 / observed.df + of_slope**2 / slope.df)
    estimates = np.array([observed.estimate / predicted, slope.estimate])
    return Share(share, *ratio_limits(estimates, np.diag([own, slope.se**2]), df))


def _around_listener(observed: ObservedEffect, listener: Expectation, share: float, total: Variation) -> Variation:
    """Simulated items differ as the listener says, so that part of their variation must not be drawn again."""
    model = observed.model
    if model.outcome.continuum:
        return total
    own = observed.in_rows(listener)
    levels = Population.of(model.task, total, model.outcome, observed.rows, own).levels(own, observed.rows, share)
    try:
        left = model.spreads(MixedModel.fit(replace(observed.matrices, offset=levels), model.task.method))
    except AccentAdaptError:
        return total
    of_items = {name: min(sd, getattr(total, name)) for name, sd in left.items() if name.startswith("item_")}
    return _updated(total, of_items)


def _has_answers(experiment: Experiment, effect: Effect) -> bool:
    """A table of trials may only say what is to be played, or be from another design than the one planned."""
    own = experiment.own_trials
    is_answered = "response" in own.table.frame and (own.table.frame["response"] != "").any()
    return bool(is_answered) and set(effect.signs) <= set(own.schedule.tests)


def _named(test: Test, effect: Effect) -> str:
    return test.condition if effect.versus_phase is None else f"{test.condition}, {test.phase}"


def _trials(rows: pd.DataFrame, experiment: Experiment) -> int:
    """Responses, or keywords, for each time that the planned schedule plays a recording."""
    answered = rows.groupby(["participant", "phase", "recording"])["trials"].sum().mean()
    planned = experiment.schedule.answered
    planned = planned[planned["phase"].isin(rows["phase"]) & planned["condition"].isin(rows["condition"])]
    return max(round(answered / planned.groupby(["list", "phase", "recording"]).size().mean()), 1)
