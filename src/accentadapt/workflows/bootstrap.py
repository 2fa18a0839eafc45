"""`bootstrap`: how often would the observed effect recur?"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtr, stdtrit

from accentadapt.analysis.curves import as_predicted
from accentadapt.analysis.effects import NO_SLOPE, EffectModel, different_items, effect_model
from accentadapt.analysis.experiment import Experiment
from accentadapt.analysis.findings import Findings
from accentadapt.analysis.responses import Responses
from accentadapt.analysis.runner import Runner, batch_size
from accentadapt.design.continuum import Measure
from accentadapt.design.effects import Effect, Pair, chosen_effect, every_effect
from accentadapt.errors import ConvergenceError, InputError, quoted
from accentadapt.files.limits import MAX_TRIALS
from accentadapt.phrases import with_interval
from accentadapt.stats.bootstrap import CrossedBootstrap, Units
from accentadapt.stats.mixed.model import TEST_COLUMNS


@dataclass(frozen=True, eq=False)
class Bootstrap:
    model: EffectModel


def bootstrap(
    experiment: Experiment,
    runner: Runner,
    draws: int,
    participants: int | None,
    items: int | None,
    contrast: Pair | None,
    phases: Pair | None,
    measure: Measure | None,
) -> Findings:
    responses = Responses.read(experiment)
    schedule = responses.schedule
    schedule.require_one_group_each()
    effect = _effect(experiment, responses, contrast, phases)
    if responses.task.continuum:
        measure = measure or experiment.plan.measure
        if items:
            raise InputError("a continuum's steps are fixed, so they are not resampled. Leave out items.")
    _, measure = as_predicted(experiment, schedule, responses.task, effect, measure)
    model = effect_model(responses.task, responses.outcome, effect, measure, responses.source.participant_slopes)
    rows = responses.trials[responses.for_effect(effect)]

    _require_within_limits(rows, model, participants, items)
    checkpoints = runner.checkpoints_of("bootstrap")
    replicate = _replicate(model, rows, responses, participants, items)
    batches = runner.batches(replicate, draws, experiment.seed, checkpoints, batch_size(len(rows), most=20))
    each = pd.DataFrame(np.concatenate(list(batches))[:, 0], columns=TEST_COLUMNS)
    each["difference"] = 2 * each["estimate"]
    failed = int(each["p"].isna().sum())
    if failed == draws:
        raise ConvergenceError("no replicate could be fitted. Run compare to see why, or use more participants.")

    is_significant = each["p"] < 0.05
    positive = (each["estimate"] > 0).mean()
    significant = (is_significant & (each["estimate"] > 0)).mean()
    opposite = (is_significant & (each["estimate"] < 0)).mean()
    is_interval = not (model.has_items or participants)
    tail = _expanded_tail(rows["participant"].nunique(), len(effect.conditions)) if is_interval else 0.025
    low, high = each["estimate"].quantile([tail, 1 - tail])
    spread = f"95% of the differences lie from {with_interval(2 * low)} to {with_interval(2 * high, unit=model.scale)}."
    if is_interval:
        spread = f"Its median is {with_interval(each['difference'].median(), 2 * low, 2 * high, model.scale)}."
    if failed > draws / 10:
        # Fits fail where the effect is extreme, so those that are left are not a fair sample.
        low = high = np.nan
        spread = f"{failed:,} of the fits failed, which is too many to give a range. Use more participants or items."
    shares = {"positive": positive, "significant": significant, "opposite": opposite}
    summary = {**effect.columns, **shares, "low": low, "high": high, "failed": failed}
    summary |= {"measure": model.measure, "difference_low": 2 * low, "difference_high": 2 * high}

    people = f"{rows['participant'].nunique()} participants"
    if participants:
        people = f"{participants} participants" + (" in each condition" if effect.versus else "")
    notes = list(responses.notes)
    if model.has_items and (caution := different_items(effect, schedule)):
        notes.append(caution)
    if failed:
        notes.append(f"Fits that failed, counted as not significant: {failed}.")
    if effect.leaves_out_a_change(schedule):
        notes.append(f"This is about phase {quoted(effect.phase)} alone. For a change between phases, give --phases.")
    if model.has_items:
        people += f" and {items or rows['unit'].nunique()} {model.outcome.unit}s"
    on = f" on {model.in_words}" if measure else ""
    return Findings(
        command="bootstrap",
        title=experiment.spec.title,
        answer=[
            f"With {people}, the effect of {effect.described(schedule)}{on} is positive in {positive:.1%} of {draws:,} "
            f"resamples, significantly so in {significant:.1%}, and significantly negative in {opposite:.1%}.",
            spread,
        ],
        tables={"bootstrap": pd.DataFrame([summary]), "replicates": each},
        notes=notes,
        settings={"draws": draws, "participants": participants, "items": items, "effect_formula": model.formula},
        checkpoints=checkpoints,
        evidence=Bootstrap(model),
    )


def _require_within_limits(rows: pd.DataFrame, model: EffectModel, participants: int | None, items: int | None) -> None:
    observed = rows["participant"].nunique()
    people = participants * len(model.effect.conditions) if participants else observed
    units = items or rows["unit"].nunique()
    trials = round(len(rows) * people / observed * units / rows["unit"].nunique())
    # A replicate is laid out as a table of participants by items, whether or not each heard each.
    size = max(trials, people * units if participants or items else 0)
    if size > max(MAX_TRIALS, len(rows)):
        raise InputError(
            f"each resample would have about {size:,} trials, over the limit of {MAX_TRIALS:,}. "
            "Use fewer participants or items."
        )


def _expanded_tail(participants: int, groups: int) -> float:
    """Plain percentiles cover too little where only a few participants are resampled (Hesterberg 2015)."""
    df = max(participants - groups, 1)
    return float(ndtr(stdtrit(df, 0.025) * np.sqrt(participants / df)))


def _effect(experiment: Experiment, responses: Responses, contrast: Pair | None, phases: Pair | None) -> Effect:
    """The one that is asked for, or else the first that `compare` gives."""
    schedule = responses.schedule
    asked = experiment.named_effect(schedule)
    if contrast or phases:
        asked = chosen_effect(
            schedule, contrast or experiment.plan.contrast, phases or experiment.plan.phases, "bootstrap"
        )
    effects = every_effect(schedule, asked, answered=responses.trials)
    if not effects or ((contrast or phases) and effects[0] != asked):
        raise InputError("the bootstrap needs responses from two conditions, or from two phases.")
    return effects[0]


def _replicate(
    model: EffectModel, rows: pd.DataFrame, responses: Responses, participants: int | None, items: int | None
) -> CrossedBootstrap:
    # Items are drawn within the tests and categories that they belong to, so that no replicate lacks one.
    belongs_to = rows[["category"]] if model.outcome.crossed and model.outcome.unit == "item" else rows[[]]
    if model.effect.imbalance(responses.schedule).in_items and not responses.schedule.own_trials:
        belongs_to = belongs_to.join(rows[["condition", "phase"]])
    membership = pd.get_dummies(belongs_to.assign(every="")).groupby(rows["unit"]).transform("any")
    strata = membership.groupby(list(membership)).ngroup().to_numpy()

    matrices = model.matrices(rows)
    if not model.can_test(model.method(matrices)):
        raise InputError(NO_SLOPE)
    drawn = Units(model.outcome.unit, strata, items and max(items // (strata.max() + 1), 1))
    groups = len(model.effect.conditions)
    return CrossedBootstrap(
        matrices=matrices,
        method=model.method(matrices),
        contrasts=model.contrast(matrices),
        participants=Units("participant", pd.factorize(rows["condition"])[0], participants),
        items=drawn if model.has_items else None,
        df=model.df(groups * participants if participants else rows["participant"].nunique()),
    )
