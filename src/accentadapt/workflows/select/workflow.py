"""The selection, how it compares with random ones, and whether a pilot bears it out."""

import numpy as np
import pandas as pd
from scipy.special import stdtr

from accentadapt.analysis.curves import as_predicted
from accentadapt.analysis.experiment import Experiment
from accentadapt.analysis.findings import Findings
from accentadapt.analysis.pilot import Pilot, given_variation
from accentadapt.design import spec
from accentadapt.design.continuum import Measure
from accentadapt.design.effects import Effect, chosen_effect
from accentadapt.design.recipes import Recipe
from accentadapt.errors import AccentAdaptError, InputError, counted, listing
from accentadapt.phrases import number, p_value, proportion, with_interval
from accentadapt.stats.mixed.model import MixedModel
from accentadapt.stats.resampling import interval
from accentadapt.workflows.select.exposure import choose_exposure
from accentadapt.workflows.select.gains import Choice, Gains, Goal
from accentadapt.workflows.select.rewrite import tested_alike
from accentadapt.workflows.select.stimuli import choose_test

_CHOSEN_FROM = {"test": "test", "exposure": "exposure", "talkers": "training"}


def select(experiment: Experiment) -> Findings:
    settings = experiment.spec.select or spec.Select()
    planned = experiment.plan
    schedule = experiment.schedule
    asked = chosen_effect(schedule, settings.contrast or planned.contrast, settings.phases or planned.phases, "select")
    measure = settings.measure or planned.measure
    predicted, measure = as_predicted(experiment, schedule, experiment.planned_task, asked, measure)
    effect = predicted if predicted and measure else asked
    goal = Goal(effect, measure, _recipes(experiment, settings))
    tested = None
    notes = []
    if settings.choose == "test":
        gains = Gains(experiment, schedule, goal)
        choice = choose_test(gains, settings)
        tested = gains.stimuli["unit"][np.isin(choice.candidates.of_trials, choice.chosen)]
        if others := gains.schedule.answered["unit"].nunique() - len(choice.candidates):
            notes.append(f"Kept, as they are not in every test that is compared: {counted(others, 'item')}.")
        if apart := [name for name in schedule.conditions if name not in tested_alike(gains)]:
            notes.append(f"The test of {listing(apart)} has other items, so check it in the new study file.")
    elif settings.difficulty:
        raise InputError("select.difficulty is for choosing test items. Remove it.")
    else:
        choice = choose_exposure(experiment, goal, asked.condition, settings)

    summary = _summary(choice)
    answer = _answer(choice, summary, _CHOSEN_FROM[settings.choose])
    if len(schedule.phases) > 1 or measure:
        answer.insert(1, f"The effect is that of {effect.described(schedule)}.")
    pilot = Pilot.of(experiment, effect, measure)
    if pilot and tested is not None and not settings.listeners and not measure:
        observed, line = _in_the_pilot(pilot, tested)
        summary |= observed
        answer.append(line)
    elif pilot and tested is not None and not settings.listeners:
        answer.append(
            "The pilot cannot check a choice of steps, as they are not a sample. On all of them, its difference is "
            f"{pilot.observed.in_words}."
        )
    elif pilot:
        answer.append("The pilot cannot check this selection: its participants did not hear it.")

    selection = choice.candidates.described(choice.chosen, experiment.kind).assign(gain=choice.gains)
    used = {**_names(asked, measure), "k": len(choice.chosen)}
    return Findings(
        command="select",
        title=experiment.spec.title,
        answer=answer,
        tables={
            "selection": selection.sort_index().reset_index(drop=True),
            "gain": pd.DataFrame([summary]),
        },
        notes=notes,
        settings={"select": settings.model_dump() | used},
        evidence=choice.evidence,
        changes={
            "responses": None,
            "select": None,
            "power": _plan(experiment, _names(asked, measure), pilot),
            **choice.changes,
        },
    )


def _recipes(experiment: Experiment, settings: spec.Select) -> list[Recipe]:
    if settings.listeners is None:
        return experiment.recipes[:1]
    by_name = {recipe.name: recipe for recipe in experiment.recipes}
    if len(set(settings.listeners) & set(by_name)) < 2:
        raise InputError(f"select.listeners: name two of {listing(by_name)}, not {listing(settings.listeners)}.")
    return [by_name[name] for name in settings.listeners]


def _names(effect: Effect, measure: Measure | None) -> dict[str, object]:
    return {
        "measure": measure,
        "contrast": effect.conditions if effect.versus else None,
        "phases": effect.phases if effect.versus_phase else None,
    }


def _plan(experiment: Experiment, names: dict[str, object], pilot: Pilot | None) -> dict[str, object]:
    """The old responses are not the new experiment's, but what they measured still serves to plan it."""
    planned = experiment.plan.model_dump(exclude_unset=True, exclude={"test_items"})
    task = experiment.planned_task
    measured = task.in_use(pilot.variation) if pilot else {}
    return planned | names | {"task": task.name, "variation": measured | given_variation(experiment)}


def _summary(choice: Choice) -> dict[str, float]:
    evidence = choice.evidence
    selected = evidence.selected.mean()
    random = evidence.random.mean()
    low, high = interval(evidence.selected)
    return {
        "k": len(choice.chosen),
        "candidates": len(choice.candidates),
        "selected": selected,
        "low": low,
        "high": high,
        "random": random,
        "ratio": selected / random if random > 0 else np.nan,
        # A random selection may be this very one, and then differs by rounding alone.
        "beats": np.mean(evidence.random < selected - 1e-9),
    }


def _answer(choice: Choice, summary: dict[str, float], chosen_from: str) -> list[str]:
    evidence = choice.evidence
    k = summary["k"]
    ratio = f", or {number(summary['ratio'], 2)} times as much" if summary["ratio"] > 0 else ""
    seen = "which the search did not see" if evidence.unseen else "as in the search"
    lines = [
        f"With the selected {k} of {summary['candidates']} {chosen_from} {choice.candidates.noun}s, the predicted "
        f"{evidence.measure} is {with_interval(summary['selected'])}, against {with_interval(summary['random'])} for a "
        f"random {k}{ratio}.",
        f"That is measured on {evidence.method}, {seen}. There it beats "
        f"{summary['beats'] * len(evidence.random):,.0f} of {len(evidence.random):,} random selections.",
    ]
    if summary["selected"] <= 0:
        lines.append("So selecting is not predicted to give a benefit here.")
    elif summary["beats"] < 0.9:
        lines.append("So the selection is not clearly better than a random one.")
    return lines


def _in_the_pilot(pilot: Pilot, selected_units: pd.Series) -> tuple[dict[str, float], str]:
    """The pilot's effect on the selected units, and whether it is larger there than on the others."""
    model = pilot.observed.model
    rows = pilot.observed.rows
    selected = rows[rows["unit"].isin(selected_units)]
    try:
        fit = MixedModel.fit(model.matrices(selected), model.task.method)
    except AccentAdaptError:
        return {}, "The pilot has too few responses to the selected items to check the gain."
    on_selected = model.test(fit, selected["participant"].nunique()).estimate
    on_all = pilot.observed.test.estimate

    score = rows["y"] / rows["trials"] * model.outcome.category_sign(rows)
    by_test = score.groupby([rows["unit"], rows["condition"], rows["phase"]]).mean().unstack(["condition", "phase"])
    effects = sum(sign * by_test[test] for test, sign in model.effect.signs.items())
    p = _p_of_being_larger(pd.Series(effects).dropna(), selected_units)

    supports = bool(p < 0.05 and on_selected > on_all)
    verdict = (
        "supports" if supports else "leans toward, but cannot confirm," if on_selected > on_all else "does not support"
    )
    line = (
        f"The pilot {verdict} this gain: its observed difference is {proportion(2 * on_selected)} {model.scale} on "
        f"the selected items, against {proportion(2 * on_all)} on all."
    )
    if np.isfinite(p):
        line += f" Whether they beat the other items: one-sided {p_value(p)}."
    return {"observed_selected": on_selected, "observed_all": on_all, "pilot_supports": supports}, line


def _p_of_being_larger(effects: pd.Series, selected_units: pd.Series) -> float:
    """Welch's t between the selected units and the rest, with the smaller group's df."""
    is_selected = effects.index.isin(selected_units)
    selected = effects[is_selected]
    rest = effects[~is_selected]
    t = (selected.mean() - rest.mean()) / np.hypot(selected.sem(), rest.sem())
    return float(stdtr(min(len(selected), len(rest)) - 1, -t))
