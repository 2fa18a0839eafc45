"""What a power analysis found, in plain words."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from accentadapt.analysis.experiment import Experiment
from accentadapt.design.effects import in_phase
from accentadapt.design.schedule import Schedule
from accentadapt.errors import counted, listing, quoted
from accentadapt.phrases import percent, proportion
from accentadapt.workflows.power.sample_size import PredictedEffect, wilson
from accentadapt.workflows.power.template import Template

Tables = Mapping[str, pd.DataFrame]

_NEEDED = {
    "at most": "{} or fewer",
    "interpolated": "about {}",
    "extrapolated": "roughly {} (extrapolated)",
    "never": "more than any number",
    "more": "more than were simulated",
    "unknown": "unknown from these simulations",
}


def usual_answer(experiment: Experiment, predicted: PredictedEffect, tables: Tables) -> list[str]:
    claim = _claim(predicted, experiment.schedule)
    target = experiment.plan.target
    needed = tables["sample_sizes"]
    if needed.empty:
        return [f"With no effect, {percent(_false_positives(tables))} of simulated experiments are significant.",
                f"Each was tested for {claim}."]  # fmt: skip

    is_hopeless = predicted.size <= 1e-9 or (needed["basis"] == "never").all()
    if predicted.size <= 1e-9:
        opening = (
            f"No number of participants would show {claim} with these recordings: "
            f"the predicted effect is {proportion(predicted.size)} {predicted.model.task.scale}."
        )
    elif is_hopeless:
        opening = (
            f"No number of participants reaches {percent(target)} power to show {claim} with these "
            f"recordings, at up to {percent(needed['effect_scale'].max())} of the predicted effect."
        )
    else:
        opening = _needed_line(needed, claim, target, len(predicted.model.effect.conditions))

    shown = tables["pilot_scale"]
    if is_hopeless and len(shown) and (shown[["low", "high"]] * predicted.size > 0).all(axis=None):
        opening += (
            " But the pilot does show it, so this listener describes your participants badly: fit one, "
            "and plan with that."
        )
    lines = [opening]
    if predicted.size > 1e-9:
        lines += [*_ceiling(needed, predicted, target), *_scale(tables, experiment)]
    return [*lines, *_power_lines(tables["power"])]


def own_answer(experiment: Experiment, template: Template, tables: Tables) -> list[str]:
    """For the user's own formula and term."""
    settings = experiment.plan
    phases = list(template.trials["phase"].unique())
    where = f", in the phases {listing(phases)}" if len(experiment.schedule.phases) > 1 else ""
    lines = [
        f"Each experiment is analysed with {settings.formula}{where}. A result counts if {quoted(settings.term)} is "
        "significant in the direction that the listener predicts."
    ]
    if len(tables["sample_sizes"]):
        claim = quoted(settings.term)
        lines.append(_needed_line(tables["sample_sizes"], claim, settings.target, len(template.lists)))
        lines += _scale(tables, experiment)
    without_effect = tables["power"][tables["power"]["effect_scale"] == 0]
    if len(without_effect):
        share = _false_positives(tables)
        total = int(without_effect["simulations"].sum())
        lines.append(f"With no effect of exposure, {percent(share)} of simulated experiments are significant.")
        if wilson(np.array([share * total]), total)[0][0] > 0.06:
            lines[-1] += (
                " If the term is about exposure, that should be 5%, so the power below is too high. The formula may "
                "lack a random slope, or not fit how responses vary over the items."
            )
    return [*lines, *_power_lines(tables["power"])]


def _claim(predicted: PredictedEffect, schedule: Schedule) -> str:
    effect = predicted.model.effect
    outcome = predicted.model.outcome
    if effect.versus_phase is not None:
        subject = effect.subject(predicted.model.task.in_words(outcome), schedule)
        phases = f"phase {quoted(effect.phase)} than {quoted(effect.versus_phase)}"
        return f"that {subject[0].lower()}{subject[1:]} is higher in {phases}"
    if outcome.labelled:
        return f"a benefit of {effect.described(schedule)}"
    return (
        f"more {quoted(outcome.categories[0])} responses in {quoted(effect.condition)} than in {quoted(effect.versus)}"
        + in_phase(effect.phase, schedule)
    )


def _false_positives(tables: Tables) -> float:
    without_effect = tables["power"][tables["power"]["effect_scale"] == 0]
    return float((without_effect["power"] + without_effect["wrong_sign"]).mean())


def _needed_line(needed: pd.DataFrame, claim: str, target: float, conditions: int) -> str:
    parts = [
        f"{_NEEDED[row.basis].format(row.participants)} if people show {percent(row.effect_scale)}"
        for row in needed.itertuples()
    ]
    parts[0] += " of the predicted effect"
    each = " in each condition" if conditions > 1 else ""
    return f"For {percent(target)} power to show {claim}, the participants needed{each} are {'; '.join(parts)}."


def _power_lines(power: pd.DataFrame) -> list[str]:
    lines = []
    for scale, rows in power[power["effect_scale"] > 0].groupby("effect_scale"):
        sizes = ", ".join(f"{percent(row.power)} with {row.participants}" for row in rows.itertuples())
        lines.append(f"Power at {percent(scale)} of the effect: {sizes}.")
    return lines


def _ceiling(needed: pd.DataFrame, predicted: PredictedEffect, target: float) -> list[str]:
    capped = needed[needed["basis"] == "never"]
    if capped.empty:
        return []
    units = counted(predicted.units, f"test {predicted.model.outcome.unit}")
    why = f"the effect varies over the {units}. More test items would help"
    if (predicted.plausible > 0).mean() < target:
        why = "the prior's sample leaves even the effect's direction in doubt. More prior talkers would help"
    row = capped.iloc[-1]
    return [f"At {percent(row['effect_scale'])}, power levels off near {percent(row['ceiling'])}, because {why}."]


def _scale(tables: Tables, experiment: Experiment) -> list[str]:
    if len(tables["pilot_scale"]):
        scale, low, high = tables["pilot_scale"].iloc[0]
        interval = f"95% interval {percent(low)} to {percent(high)}"
        line = f"The pilot shows {percent(scale)} of the predicted effect ({interval})."
        if low < 0 and high > 1:
            line += " That leaves open both no effect and all of it, so do not plan on it."
        elif scale > 1.2 * tables["power"]["effect_scale"].max():
            line += " That is beyond the scales simulated, so add it to effect_scales."
        return [line]
    if experiment.recipes[0].is_fitted:
        return []
    return [
        "Do not plan on 100%: in the published English study, people showed under half of the ideal observer’s effect."
    ]
