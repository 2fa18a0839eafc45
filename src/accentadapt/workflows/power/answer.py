"""What a power analysis found, in plain words."""

from dataclasses import dataclass
from math import ceil, lcm

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from accentadapt.analysis.effects import EffectModel
from accentadapt.analysis.pilot import Pilot
from accentadapt.design.effects import in_phase
from accentadapt.design.schedule import Schedule
from accentadapt.design.spec import Variation
from accentadapt.errors import counted, listing, quoted
from accentadapt.phrases import percent, proportion, with_interval
from accentadapt.stats.psychometric import CEILING
from accentadapt.version import __version__
from accentadapt.workflows.power.sample_size import SampleSize
from accentadapt.workflows.power.supposed import CAUTIOUS, LISTENER, PILOT, SAFEGUARD, STATED, PredictedEffect
from accentadapt.workflows.power.template import Template


@dataclass(frozen=True, eq=False)
class Found:
    """There is no `predicted` effect for the user's own formula. Without a pilot, a plan is for the `middle_scale`."""

    template: Template
    formula: str
    variation: Variation
    pilot: Pilot | None
    predicted: PredictedEffect | None
    sizes: list[SampleSize]
    middle_scale: float

    def of(self, source: str) -> list[SampleSize]:
        return [own for own in self.sizes if own.effect.source == source]

    @property
    def claim(self) -> str:
        if self.predicted is None:
            return quoted(self.template.experiment.plan.term)
        return _claim(self.predicted.analysis.model, self.template.experiment.schedule)

    @property
    def each(self) -> str:
        return " in each condition" if len(self.template.lists) > 1 else ""


def power_answer(found: Found, power: pd.DataFrame) -> list[str]:
    experiment = found.template.experiment
    if experiment.kind.unchecked_effect and not experiment.recipes[0].is_fitted:
        return _without_the_listeners_effect(found)
    if found.predicted is None:
        return [*_own_analysis(found, power), *_power_lines(power)]
    if not found.sizes:
        share = percent(_false_positives(power))
        return [
            f"With no effect, {share} of simulated experiments are significant.",
            f"Each was tested for {found.claim}.",
        ]
    lines = [
        *_stated_lines(found),
        *_pilot_lines(found),
        *_listener_lines(found, found.predicted),
        *_share_lines(found),
    ]
    return [*lines, *_power_lines(power), *_preregistration(found, found.predicted.analysis.model)]


def _without_the_listeners_effect(found: Found) -> list[str]:
    """Numbers come only from an effect that was stated or observed."""
    lines = [*_stated_lines(found), *_pilot_lines(found), *(_share_lines(found) if found.pilot else [])]
    if not (found.of(STATED) or found.of(PILOT)):
        lines.insert(
            0,
            "No number of participants can be given from these recordings alone. Add a pilot's [responses], or state "
            "the smallest effect that matters to you, as in difference = 0.3 in [power] or --difference 0.3.",
        )
    lines.append("The tables also give power for the listener’s own effect. Do not plan on that.")
    if found.predicted and (found.of(STATED) or found.pilot):
        lines += _preregistration(found, found.predicted.analysis.model)
    return lines


def _stated_lines(found: Found) -> list[str]:
    scale = found.template.experiment.planned_task.scale
    lines = [
        f"For {percent(own.target)} power to show {found.claim}, the participants needed{found.each} are "
        f"{_number(own)} if the difference is {with_interval(own.effect.difference, unit=scale)}, "
        "as you stated. That takes all items to gain about equally."
        for own in found.of(STATED)
    ]
    return lines + _more_items(found, found.of(STATED))


def _claim(model: EffectModel, schedule: Schedule) -> str:
    effect = model.effect
    outcome = model.outcome
    if effect.versus_phase is not None:
        subject = effect.subject(model.in_words, schedule)
        return f"that {subject[0].lower()}{subject[1:]} is higher in {' than '.join(effect.sides)}"
    if outcome.labelled:
        return f"a benefit of {effect.described(schedule)}"
    groups = f"in {quoted(effect.condition)} than in {quoted(effect.versus)}{in_phase(effect.phase, schedule)}"
    if outcome.continuum is None:
        return f"more {quoted(outcome.categories[0])} responses {groups}"
    if model.measure == "slope":
        return f"a steeper slope {groups}"
    return f"a greater shift toward {quoted(outcome.continuum.high)} {groups}"


def _number(size: SampleSize) -> str:
    low, high = size.limits
    if size.basis == "at most":
        return f"{size.participants:,.0f} or fewer"
    if np.isfinite(size.participants):
        limits = f"{low:,.0f} to {high:,.0f}" if np.isfinite(high) else f"{low:,.0f} or more"
        unconfirmed = "extrapolated; " if size.basis == "extrapolated" else ""
        return f"{size.participants:,.0f} ({unconfirmed}Monte Carlo interval {limits})"
    if size.basis == "never":
        return f"out of reach (power levels off near {percent(size.effect.ceiling)})"
    if size.basis == "unknown":
        return "unknown, as too many fits failed"
    return f"more than {size.most:,} (which give {percent(size.power_with(size.most))})"


def _more_items(found: Found, sizes: list[SampleSize]) -> list[str]:
    """Why an effect that is taken as known can still be out of reach."""
    if not any(own.basis == "never" for own in sizes):
        return []
    units = counted(found.template.units, f"test {found.template.outcome.unit}")
    return [
        f"More participants cannot make up for how the effect varies over only {units}. More test items would help."
    ]


def _pilot_lines(found: Found) -> list[str]:
    if found.pilot is None or not found.of(PILOT):
        return []
    (own,) = found.of(PILOT)
    lines = [
        f"For {percent(own.target)} power to show {found.claim}, the participants needed{found.each} are "
        f"{_number(own)} if the effect is the pilot’s, a difference of {found.pilot.observed.in_words}."
    ]
    for cautious in found.of(CAUTIOUS):
        lines.append(
            f"A pilot’s effect may be too large by chance. At a cautious {with_interval(cautious.effect.difference)}, "
            f"its lower {percent(SAFEGUARD)} limit, they are {_number(cautious)}."
        )
    if not found.of(CAUTIOUS):
        lines.append("A cautious lower limit of that effect is no effect at all, so the pilot is too small to plan on.")
    return lines + _more_items(found, [own, *found.of(CAUTIOUS)])


def _listener_lines(found: Found, predicted: PredictedEffect) -> list[str]:
    sizes = found.of(LISTENER)
    if not sizes:
        return []
    model = predicted.analysis.model
    if not predicted.is_positive:
        unit = "in the share of responses" if model.task.link.predicts_shares else model.scale
        difference = f"the predicted difference is {with_interval(predicted.difference, unit=unit)}"
        if not found.of(PILOT):
            return [f"No number of participants would show {found.claim} with these recordings: {difference}."]
        is_clear = found.pilot is not None and found.pilot.observed.test.low > 0
        advice = " But the pilot does show it, so this listener describes your participants badly." if is_clear else ""
        return [f"The listener predicts no such effect: {difference}.{advice}"]

    if found.of(PILOT):
        opening = f"By the listener’s effect, the participants needed are {_by_scale(sizes)}."
    elif all(own.basis == "never" for own in sizes):
        opening = (
            f"No number of participants reaches {percent(sizes[0].target)} power to show {found.claim} with these "
            f"recordings, at up to {percent(sizes[-1].effect.scale)} of the predicted effect."
        )
    else:
        opening = _needed_line(found)
    return [opening, *_ceiling(found, predicted)]


def _needed_line(found: Found) -> str:
    sizes = found.of(LISTENER)
    wanted = f"For {percent(sizes[0].target)} power to show {found.claim}"
    return f"{wanted}, the participants needed{found.each} are {_by_scale(sizes)}."


def _by_scale(sizes: list[SampleSize]) -> str:
    parts = [f"{_number(own)} if people show {percent(own.effect.scale)}" for own in sizes]
    parts[0] += " of the predicted effect"
    return "; ".join(parts)


def _ceiling(found: Found, predicted: PredictedEffect) -> list[str]:
    capped = [own for own in found.of(LISTENER) if own.basis == "never"]
    if not capped:
        return []
    largest = capped[-1]
    model = predicted.analysis.model
    units = counted(found.template.units, f"test {model.outcome.unit}")
    why = f"the effect varies over the {units}. More test items, or ones that gain more evenly, would help"
    if (predicted.plausible > 0).mean() < largest.target or not model.has_items:
        why = "the prior's sample leaves even the effect's direction in doubt. More prior talkers would help"
    return [
        f"At {percent(largest.effect.scale)} of the effect, power levels off near {percent(largest.effect.ceiling)}, "
        f"because {why}."
    ]


def _share_lines(found: Found) -> list[str]:
    pilot = found.pilot
    if pilot is None:
        if found.template.experiment.recipes[0].is_fitted or not found.of(LISTENER):
            return []
        opening = "Do not plan on 100%" if found.of(LISTENER)[-1].effect.scale >= 1 else "For comparison"
        return [f"{opening}: in Xie, Theodore & Myers (2017), people showed a sixth of an ideal observer’s gain."]
    lines = []
    if pilot.observed.test.estimate <= 0:
        difference = pilot.observed.in_words
        hint = " To plan for that, turn the contrast round." if pilot.observed.test.high < 0 else ""
        lines.append(
            f"The pilot goes the other way, so it gives no number to plan on: its difference is {difference}.{hint}"
        )
    share, low, high = pilot.share
    if np.isfinite(share):
        limits = f"95% interval {percent(low)} to {percent(high)}"
        line = f"The pilot shows {percent(share)} of the predicted effect ({limits})."
        if pilot.slope.source:
            slope = proportion(pilot.slope.estimate)
            line += f" That rests on the slope of responses on predictions {pilot.slope.source}, {slope}."
        if low < 0 and high > 1:
            line += " It leaves open both no effect and all of it."
        lines.append(line)
    return lines


def _power_lines(power: pd.DataFrame) -> list[str]:
    lines = []
    for scale, rows in power[power["effect_scale"] > 0].groupby("effect_scale"):
        sizes = ", ".join(f"{percent(row.power)} with {row.participants}" for row in rows.itertuples())
        lines.append(f"Power at {percent(scale)} of the effect: {sizes} participants.")
    return lines


def _false_positives(power: pd.DataFrame) -> float:
    without_effect = power[power["effect_scale"] == 0]
    return float((without_effect["power"] + without_effect["wrong_sign"]).mean())


def _own_analysis(found: Found, power: pd.DataFrame) -> list[str]:
    experiment = found.template.experiment
    phases = list(found.template.trials["phase"].unique())
    where = f", in the phases {listing(phases)}" if len(experiment.schedule.phases) > 1 else ""
    lines = [
        f"Each experiment is analysed with {found.formula}{where}. A result counts if {found.claim} is "
        "significant in the direction that the listener predicts."
    ]
    if found.sizes:
        lines += [_needed_line(found), *_share_lines(found)]
    without_effect = power[power["effect_scale"] == 0]
    if len(without_effect):
        share = _false_positives(power)
        total = int(without_effect["simulations"].sum())
        lines.append(f"With no effect of exposure, {percent(share)} of simulated experiments are significant.")
        # The chance of that many, if the true rate were 6%.
        if bdtrc(round(share * total) - 1, total, 0.06) < 0.025:
            lines[-1] += (
                " If the term is about exposure, that should be 5%, so the power below is too high. The formula may "
                "lack a random slope, or not fit how responses vary over the items."
            )
    return lines


def _preregistration(found: Found, model: EffectModel) -> list[str]:
    """For a stated effect, or the cautious one, or else the middle scale. Nothing, if no size reaches the target."""
    experiment = found.template.experiment
    planned = found.of(CAUTIOUS)
    if found.pilot is None:
        planned = [own for own in found.sizes if own.effect.scale == found.middle_scale]
    planned = found.of(STATED) or planned
    if not planned or np.isnan(planned[0].participants):
        return []
    (size,) = planned

    if found.pilot is None:
        listener = experiment.recipes[0]
        effect = f"{percent(size.effect.scale)} of the effect that the listener model {quoted(listener.name)} predicts"
        variation = f"as in {model.task.published}, except where we set otherwise"
    else:
        people = counted(found.pilot.observed.rows["participant"].nunique(), "participant")
        which = f"the lower {percent(SAFEGUARD)} confidence limit of " if size.effect.source == CAUTIOUS else ""
        difference = with_interval(size.effect.difference, unit=model.scale)
        effect = f"a difference of {difference}, which is {which}the effect in a pilot with {people}"
        variation = "as in the pilot"
    if size.effect.source == STATED:
        effect = f"a difference of {with_interval(size.effect.difference, unit=model.scale)}"
    units = counted(found.template.units, f"test {model.outcome.unit if model.has_items else 'item'}")
    caveat = ""
    if continuum := model.outcome.continuum:
        caveat = (
            f" In it, step is {continuum.name} less {continuum.with_unit(continuum.centre)}. If over "
            f"{percent(CEILING)} of a test’s responses go one way at both its ends, we will leave out the lapses."
        )
    who = "participants and items" if model.has_items else "participants"
    # Each counterbalanced list gets as many participants as the others.
    versions = 1 if experiment.schedule.own_trials else lcm(*map(len, found.template.lists))
    participants = ceil(size.participants / versions) * versions
    power = size.power_with(participants)
    return [
        f"For a preregistration: We will test {participants:,} participants{found.each}, on {units}. We "
        f"expect to show {found.claim}. We will fit the {model.task.analysis} {found.formula}, with factors coded ±1, "
        f"and test that effect at α = .05, two-sided.{caveat} In simulations with accentadapt {__version__}, this gave "
        f"{percent(power)} power for {effect}. Simulated {who} varied {variation}."
    ]
