"""Participants' effects beside the predicted ones, and their responses against the predictions."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from accentadapt.analysis.effects import EffectModel, different_items
from accentadapt.analysis.experiment import Experiment
from accentadapt.analysis.findings import Findings
from accentadapt.analysis.responses import Responses
from accentadapt.design.effects import Effect, every_effect
from accentadapt.errors import InputError
from accentadapt.stats.evidence import correlation, noise_ceiling
from accentadapt.stats.smoothing import Smooth, linearity
from accentadapt.workflows.compare.agreement import ITEM, agreement, side_by_side
from accentadapt.workflows.compare.answer import compare_answer
from accentadapt.workflows.compare.fitter import Fitter
from accentadapt.workflows.compare.folds import fold_effects
from accentadapt.workflows.compare.observed import ObservedEffects
from accentadapt.workflows.compare.rivals import LABELS, Rivals

_RATED = ["condition", "phase", "talker", "item", "category"]


@dataclass(frozen=True, eq=False)
class Comparison:
    """`formulas` has the model of each effect in observed_effects.csv, each once."""

    experiment: Experiment
    responses: Responses
    formulas: list[str]
    link_formula: str
    rating_by_rate: tuple[pd.DataFrame, Smooth] | None


def compare(experiment: Experiment, fold_items: int | None) -> Findings:
    responses = Responses.read(experiment)
    schedule = responses.schedule
    schedule.require_one_group_each()
    forecast = experiment.forecast(schedule)
    fitter = Fitter(responses)

    effects = every_effect(schedule, experiment.named_effect(schedule), answered=responses.trials)
    observed = ObservedEffects(experiment, fitter, effects)
    rivals = Rivals(experiment, responses)
    ceiling = _noise_ceiling(responses, experiment.seed)
    links = []
    predicted_effects = []
    item_means = []
    for recipe in experiment.recipes:
        predictions = forecast.expected(recipe)
        scores = side_by_side(responses, predictions)
        means = scores.groupby(ITEM, sort=False)[["observed", "predicted"]].mean().reset_index()
        tests = agreement(scores)
        link_slope = fitter.link_slope(recipe.name, responses.with_predictions(predictions))
        links.append(
            {
                "listener": recipe.name,
                **tests,
                "link_slope": link_slope,
                "r_squared": correlation(means["observed"].to_numpy(), means["predicted"].to_numpy()) ** 2,
                "noise_ceiling": ceiling,
                "bic": rivals.add(recipe, predictions, tests["exposure_slope"], tests["exposure_p"]),
            }
        )
        predicted_effects.append(observed.beside(recipe, predictions, link_slope))
        item_means.append(means.assign(listener=recipe.name)[["listener", *means]])

    factors = rivals.bayes_factors()
    over_labels = factors.loc[factors["against"] == LABELS, ["listener", "bayes_factor", "evidence"]]
    tables = {
        "comparison": pd.DataFrame(links).merge(over_labels),
        "observed_effects": pd.concat(predicted_effects, ignore_index=True),
        "bayes_factors": factors,
        "item_means": pd.concat(item_means, ignore_index=True),
        "folds": fold_effects(experiment, forecast, responses.outcome, effects, fold_items, fitter.notes),
        "scores": _scores(responses),
    }
    rates = _rating_by_rate(experiment, responses)
    if rates:
        tables["rating_by_rate"] = rates[0]
    models = [
        EffectModel(responses.task, responses.outcome, own, responses.source.participant_slopes) for own in effects
    ]
    formulas = list(dict.fromkeys(model.formula for model in models))
    return Findings(
        command="compare",
        title=experiment.spec.title,
        answer=compare_answer(responses, effects, tables, rates[1] if rates else None),
        tables=tables,
        notes=[*responses.notes, *_cautions(effects, responses), *fitter.notes],
        settings={"effect_formula": "; ".join(formulas), "link_formula": fitter.link_formula()},
        evidence=Comparison(experiment, responses, formulas, fitter.link_formula(), rates),
    )


def _cautions(effects: list[Effect], responses: Responses) -> list[str]:
    cautions = list(dict.fromkeys(filter(None, (different_items(effect, responses.schedule) for effect in effects))))
    if len(cautions) > 3:
        cautions[3:] = ["So do other tests: see the column same_items."]
    if len(effects) > 1:
        cautions.append(f"The p-values of the {len(effects)} contrasts are not corrected for their number.")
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
    given = [*responses.task.columns, "response", "score", "out_of"]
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
