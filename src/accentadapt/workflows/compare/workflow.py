"""Participants' effects beside the predicted ones, and their responses against the predictions."""

from dataclasses import dataclass
from itertools import chain

import numpy as np
import pandas as pd

from accentadapt.analysis.boundaries import ObservedCurves, boundary_notes, listener_boundaries
from accentadapt.analysis.curves import PredictedCurves, as_predicted
from accentadapt.analysis.effects import different_items
from accentadapt.analysis.expectations import Expectations
from accentadapt.analysis.experiment import Experiment
from accentadapt.analysis.findings import Findings
from accentadapt.analysis.observed import ObservedEffect
from accentadapt.analysis.responses import Responses
from accentadapt.design.continuum import Continuum
from accentadapt.design.effects import every_effect
from accentadapt.design.recipes import Recipe
from accentadapt.errors import AccentAdaptError, InputError
from accentadapt.stats.evidence import correlation, noise_ceiling
from accentadapt.stats.smoothing import Smooth, linearity
from accentadapt.tasks.links.base import Slope
from accentadapt.workflows.compare.agreement import ITEM, agreement, side_by_side
from accentadapt.workflows.compare.answer import compare_answer
from accentadapt.workflows.compare.folds import fold_effects
from accentadapt.workflows.compare.observed import beside, failures, observed_effects
from accentadapt.workflows.compare.rivals import LABELS, Rivals

_RATED = ["condition", "phase", "talker", "item", "category"]
_RESAMPLES = 200


@dataclass(frozen=True, eq=False)
class Comparison:
    """`observed` has each effect in observed_effects.csv, and `slope` is the one that the first listener's rest on."""

    experiment: Experiment
    responses: Responses
    observed: list[ObservedEffect]
    slope: Slope
    curves: ObservedCurves | None
    rating_by_rate: tuple[pd.DataFrame, Smooth] | None

    @property
    def formulas(self) -> list[str]:
        return list(dict.fromkeys(own.model.formula for own in self.observed))


def compare(experiment: Experiment, fold_items: int | None) -> Findings:
    responses = Responses.read(experiment)
    schedule = responses.schedule
    schedule.require_one_group_each()
    expectations = Expectations(experiment, schedule)

    effects = every_effect(schedule, experiment.named_effect(schedule), answered=responses.trials)
    measure = None
    if effects and responses.task.continuum:
        _, measure = as_predicted(experiment, schedule, responses.task, effects[0], experiment.plan.measure)
    observed = observed_effects(responses, effects, measure)
    notes = [*responses.notes, *_cautions(observed, responses), *failures(observed)]
    rivals = Rivals(experiment, responses)
    ceiling = _noise_ceiling(responses, experiment.seed)
    slopes = []
    links = []
    predicted_effects = []
    item_means = []
    for recipe in experiment.recipes:
        expected = expectations.expected(recipe)
        predictions = expected.at(1)
        listener = responses.expected(expected)
        slopes.append(responses.task.link.slope(listener, responses.trials))
        scores = side_by_side(responses, predictions)
        means = scores.groupby(ITEM, sort=False)[["observed", "predicted"]].mean().reset_index()
        tests = agreement(scores)
        links.append(
            {
                "listener": recipe.name,
                **tests,
                "link_slope": slopes[-1].estimate,
                "r_squared": correlation(means["observed"].to_numpy(), means["predicted"].to_numpy()) ** 2,
                "noise_ceiling": ceiling,
                "bic": rivals.add(recipe, predictions, tests["exposure_slope"], tests["exposure_p"]),
            }
        )
        predicted_effects.append(beside(observed, recipe.name, listener, slopes[-1]))
        item_means.append(means.assign(listener=recipe.name)[["listener", *means]])

    factors = rivals.bayes_factors()
    over_labels = factors.loc[factors["against"] == LABELS, ["listener", "bayes_factor", "evidence"]]
    tables = {
        "comparison": pd.DataFrame(links).merge(over_labels),
        "observed_effects": pd.concat(predicted_effects, ignore_index=True),
        "bayes_factors": factors,
        "item_means": pd.concat(item_means, ignore_index=True),
        "folds": fold_effects(experiment, experiment.forecast(schedule), responses.outcome, effects, fold_items, notes),
        "scores": _scores(responses),
    }
    rates = _rating_by_rate(experiment, responses)
    if rates:
        tables["rating_by_rate"] = rates[0]
    curves = None
    if continuum := responses.outcome.continuum:
        curves = _observed_curves(responses, continuum, notes)
        sources = [curves.boundaries()] if curves else []
        sources += [_listener_curves(experiment, responses, expectations, recipe) for recipe in experiment.recipes]
        tables["boundaries"] = pd.concat(sources, ignore_index=True)
        notes += boundary_notes(tables["boundaries"], schedule)
    evidence = Comparison(experiment, responses, observed, slopes[0], curves, rates)
    return Findings(
        command="compare",
        title=experiment.spec.title,
        answer=compare_answer(responses, observed, slopes[0], tables, rates[1] if rates else None),
        tables=tables,
        notes=notes,
        settings={"effect_formula": "; ".join(evidence.formulas)},
        evidence=evidence,
    )


def _observed_curves(responses: Responses, continuum: Continuum, notes: list[str]) -> ObservedCurves | None:
    try:
        return ObservedCurves.of(responses, continuum)
    except AccentAdaptError as error:
        notes.append(f"No result for the participants’ curves: {error}")
        return None


def _listener_curves(
    experiment: Experiment, responses: Responses, expectations: Expectations, recipe: Recipe
) -> pd.DataFrame:
    """On the very trials that were answered."""
    assert responses.outcome.continuum is not None
    listeners = chain([expectations.expected(recipe)], expectations.plausible(_RESAMPLES, experiment.seed, recipe))
    curves = PredictedCurves.of(responses.outcome.continuum, responses.trials, map(responses.expected, listeners))
    return listener_boundaries(recipe.name, curves, responses.schedule)


def _cautions(observed: list[ObservedEffect], responses: Responses) -> list[str]:
    effects = [own.model.effect for own in observed if own.model.has_items]
    cautions = list(dict.fromkeys(filter(None, (different_items(effect, responses.schedule) for effect in effects))))
    if len(cautions) > 2:
        cautions[1:] = ["So do other tests. The table of observed effects says which are on the same items."]
    if len(observed) > 1:
        cautions.append(f"The p-values of the {len(observed)} contrasts are not corrected for their number.")
    return cautions


def _noise_ceiling(responses: Responses, seed: int) -> float:
    trials = responses.task.every_score(responses.trials, responses.outcome)
    return noise_ceiling(
        cell=trials.groupby(ITEM, sort=False).ngroup().to_numpy(),
        participant=pd.factorize(trials["participant"])[0],
        group=pd.factorize(trials["condition"])[0],
        y=(trials["y"] / trials["trials"]).to_numpy(),
        rng=np.random.default_rng(seed),
    )


def _scores(responses: Responses) -> pd.DataFrame:
    """Each response with its score, as the models get it."""
    trials = responses.trials.rename(columns={"y": "score", "trials": "out_of"})
    place = ["participant", "condition", *(["trial"] if responses.schedule.own_trials else []), "phase"]
    typed = [name for name in ("keywords", "missed") if "missed" in trials]
    given = [*responses.task.columns, "response", "score", "out_of", *typed]
    return trials[[*place, "talker", "item", "pair", "category", *given]].reset_index(drop=True)


def _rating_by_rate(experiment: Experiment, ratings: Responses) -> tuple[pd.DataFrame, Smooth] | None:
    """Mean ratings against categorization rates, by item and condition, where the study has both."""
    source = ratings.source.of_choices()
    if source is None:
        return None
    if not experiment.spec.has_plan:
        raise InputError("responses.categorization needs the study's [conditions] and [test]. Add them, or remove it.")
    choices = Responses.read(experiment, source)
    means = {"rate": choices.trials.groupby(_RATED)["y"].mean(), "rating": ratings.trials.groupby(_RATED)["y"].mean()}
    both = pd.DataFrame(means).dropna().reset_index()
    return both, linearity(both["rate"], both["rating"])
