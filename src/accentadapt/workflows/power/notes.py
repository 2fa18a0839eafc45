"""What a reader of a power analysis should also know."""

import pandas as pd

from accentadapt.analysis.pilot import given_variation
from accentadapt.errors import listing, quoted
from accentadapt.phrases import proportion
from accentadapt.workflows.power.answer import Found


def power_notes(found: Found, simulated: pd.DataFrame) -> list[str]:
    failed = int(simulated["failed"].sum())
    total = int(simulated["simulations"].sum())
    notes = [f"Fits that failed, counted as not significant: {failed:,} of {total:,}."] if failed else []
    return [*notes, *_design_notes(found), *_variation_notes(found)]


def _design_notes(found: Found) -> list[str]:
    if found.predicted is None:
        return []
    model = found.predicted.analysis.model
    effect = model.effect
    schedule = found.template.schedule
    notes = []
    if model.has_items and effect.imbalance(schedule).in_items:
        compared = "conditions" if effect.versus_phase is None else "phases"
        notes.append(
            f"The two {compared} have different tests. They are simulated as equally hard, as if counterbalanced."
        )
    if effect.leaves_out_a_change(schedule):
        notes.append(
            f"This is about phase {quoted(effect.phase)} alone. For the difference between the groups’ changes, which "
            "uses an earlier test too, give phases in [power]."
        )
    return notes


def _variation_notes(found: Found) -> list[str]:
    template = found.template
    task = template.experiment.planned_task
    notes = []
    if (recipe := template.experiment.recipes[0]).has_participants:
        varying = listing(recipe.parameters["by_participant"], quote=False)
        notes.append(
            f"For the listener’s effects, each participant has their own {varying}, from the fitted spread. "
            "Whatever that leaves of the usual variation between people is added."
        )
    slope = task.link.given_slope(found.variation.model_dump())
    if slope and slope.estimate <= 0:
        notes.append(f"The slope on predictions is {proportion(slope.estimate)}, so responses go against the listener.")
    if found.pilot is None:
        given = set(given_variation(template.experiment))
        if set(task.in_use(found.variation)) - given - {"change_sd", "sensitivity_change_sd", "trials"}:
            notes.append(
                f"There is no pilot, so any variation that the study does not set is that of {task.published}."
            )
        if slope and "slope" not in given:
            notes.append(
                f"A listener model does not predict this task’s responses directly. Its effect rests on a slope of "
                f"{proportion(slope.estimate)} of responses on predictions, from those data."
            )
        return notes
    planned = template.trials.groupby("list")["recording"].nunique().median()
    answered = found.pilot.observed.rows.groupby("participant")["recording"].nunique().median()
    if answered < 0.8 * planned:
        notes.append(
            f"Every simulated participant answers all {planned:.0f} test items, but the pilot’s answered about "
            f"{answered:.0f}. If yours will too, this overstates power: try that many as test_items."
        )
    return notes + found.pilot.observed.responses.notes
