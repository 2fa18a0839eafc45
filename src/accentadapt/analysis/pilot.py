"""How predictions become responses, and how participants and items vary: from a pilot, or by default."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from accentadapt.analysis.effects import EffectModel, EffectTest
from accentadapt.analysis.experiment import Experiment
from accentadapt.analysis.responses import Responses
from accentadapt.design.effects import Effect
from accentadapt.design.schedule import Test
from accentadapt.design.spec import Variation
from accentadapt.errors import AccentAdaptError, InputError, listing
from accentadapt.stats.mixed.model import MixedModel


@dataclass(frozen=True, eq=False)
class Pilot:
    """What the study's responses measured, and the test of the effect in them."""

    responses: Responses
    model: EffectModel
    variation: Variation
    observed: EffectTest

    @property
    def rows(self) -> pd.DataFrame:
        """The responses that the effect is tested on."""
        return self.responses.trials[self.responses.for_effect(self.model.effect)]

    @classmethod
    def of(cls, experiment: Experiment, effect: Effect | None) -> Self | None:
        """None if the study has no responses to the planned task, or is not to use them."""
        source = experiment.spec.responses
        if effect is None or source is None or not experiment.plan.pilot or source.task != experiment.planned_task.name:
            return None
        try:
            if source.trial_by_trial and not _has_answers(experiment, effect):
                return None
            return cls._measure(experiment, effect)
        except AccentAdaptError as error:
            raise type(error)(
                f"the pilot cannot be used: {error} To plan without it, set pilot = false in [power]."
            ) from None

    @classmethod
    def _measure(cls, experiment: Experiment, effect: Effect) -> Self:
        responses = Responses.read(experiment)
        responses.schedule.require_one_group_each()
        task = responses.task
        outcome = responses.outcome
        trials = responses.with_predictions(experiment.forecast(responses.schedule).expected(experiment.recipes[0]))
        answered = set(trials[["condition", "phase"]].itertuples(index=False, name=None))
        if missing := [test for test in effect.signs if test not in answered]:
            raise InputError(f"it has no responses in {listing(_named(test, effect) for test in missing)}.")

        # The slopes are always measured, whatever analysis is being planned.
        model = EffectModel(task, outcome, effect)
        rows = trials[responses.for_effect(effect)]
        fit = MixedModel.fit(model.matrices(rows), task.method)
        link = MixedModel.fit(task.matrices(task.link_formula(trials, outcome, True), trials, outcome), task.method)
        measured = _spreads(model, fit) | task.from_link(_link_values(link, outcome.unit), rows, outcome)

        rounded = {name: round(float(value), 6) for name, value in measured.items()}
        variation = task.defaults.model_copy(update={**rounded, "trials": _trials(rows, experiment)})
        return cls(responses, model, variation, model.test(fit, rows["participant"].nunique()))


def planned_variation(experiment: Experiment, pilot: Pilot | None) -> Variation:
    """What the study sets comes first, then what a pilot measured, and then the task's defaults."""
    known = pilot.variation if pilot else experiment.planned_task.defaults
    return known.model_copy(update=experiment.plan.variation.model_dump(exclude_unset=True))


def _has_answers(experiment: Experiment, effect: Effect) -> bool:
    """A table of trials may only say what is to be played, or be from another design than the one planned."""
    own = experiment.own_trials
    is_answered = "response" in own.table.frame and (own.table.frame["response"] != "").any()
    return bool(is_answered) and set(effect.signs) <= set(own.schedule.tests)


def _named(test: Test, effect: Effect) -> str:
    return test.condition if effect.versus_phase is None else f"{test.condition}, {test.phase}"


def _sds(model: MixedModel, group: str) -> pd.Series:
    covariance = model.covariances[group]
    return pd.Series(np.sqrt(np.diag(covariance)), covariance.index)


def _link_values(link: MixedModel, unit: str) -> dict[str, float]:
    intercept, slope = link.estimates[:2]
    spreads = {"slope_sd": _sds(link, "participant").iloc[-1], "item_sd": _sds(link, unit).iloc[0]}
    return {"intercept": intercept, "slope": slope, **spreads}


def _spreads(model: EffectModel, fit: MixedModel) -> dict[str, float]:
    """From the effect's model. In each factor's effects, the last is the slope on what is tested."""
    by_participant = _sds(fit, "participant")
    by_unit = _sds(fit, model.outcome.unit)
    spreads = {
        "intercept": fit.estimates[0],
        "participant_sd": by_participant.iloc[0],
        "item_sd": by_unit.iloc[0],
        "item_category_sd": by_unit.get("category", 0),
        "item_condition_sd": by_unit.iloc[1] if "category" in by_unit else 0,
        # A slope on the product of two codes is √2 times smaller than one on either, for the same spread in each test.
        "item_effect_sd": by_unit.iloc[-1] * np.sqrt(model.factor),
        "residual_sd": 0 if fit.method == "logistic" else fit.sigma,
    }
    if "category" in by_participant:
        spreads["sensitivity_sd"] = by_participant["category"]
    if "phase" in by_participant:
        spreads["change_sd"] = by_participant.iloc[-1]
    return spreads


def _trials(rows: pd.DataFrame, experiment: Experiment) -> int:
    """Responses, or keywords, for each time that the planned schedule plays a recording."""
    answered = rows.groupby(["participant", "phase", "recording"])["trials"].sum().mean()
    planned = experiment.schedule.answered
    planned = planned[planned["phase"].isin(rows["phase"]) & planned["condition"].isin(rows["condition"])]
    return max(round(answered / planned.groupby(["list", "phase", "recording"]).size().mean()), 1)
