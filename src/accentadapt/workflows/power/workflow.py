"""Power is the share of simulated experiments that are significant, in the direction that was expected.

`template` has the trials and the listener's expectations, and `supposed` the effects that people might show.
`simulation` draws experiments from those, and `analyses` tests them. `sample_size` turns power into a number of people.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from accentadapt.analysis.curves import as_predicted
from accentadapt.analysis.effects import EffectTest, effect_model
from accentadapt.analysis.experiment import Experiment
from accentadapt.analysis.findings import Findings
from accentadapt.analysis.pilot import Pilot, Share
from accentadapt.analysis.population import Population
from accentadapt.analysis.runner import Runner
from accentadapt.design.continuum import Measure
from accentadapt.design.effects import Effect, chosen_effect, every_effect
from accentadapt.design.spec import Power, Variation
from accentadapt.errors import InputError, counted
from accentadapt.files.limits import MAX_TRIALS
from accentadapt.phrases import percent
from accentadapt.tasks.links.base import Expectation
from accentadapt.workflows.power.analyses import Analysis, OwnAnalysis, UsualAnalysis
from accentadapt.workflows.power.answer import Found, power_answer
from accentadapt.workflows.power.notes import power_notes
from accentadapt.workflows.power.sample_size import SampleSize, settled, size_table
from accentadapt.workflows.power.simulation import Plan, Sampler, Simulator, Supposed, as_shares
from accentadapt.workflows.power.supposed import LISTENER, PredictedEffect, of_listener, of_pilot, of_stated
from accentadapt.workflows.power.template import Template

# The smaller tests and exposures that are tried unless the study says otherwise.
_SHARES = (0.25, 0.5)
_EXAMPLE_TRIALS = 50_000
# The most simulations at once of anything but the sizes and scales that the study gives.
_ROUND = 250
# How many such rounds may go to settling the number that an answer leads with, and each other number.
_LEADING_ROUNDS = 12
_OTHER_ROUNDS = 1
# No size is simulated beyond this many times the study's largest.
_FURTHEST = 10


@dataclass(frozen=True, eq=False)
class _Setting:
    """All that the simulations are made from. `listeners` are the plausible ones, and `predicted` is their effect."""

    template: Template
    population: Population
    listeners: Expectation
    pilot: Pilot | None
    predicted: PredictedEffect | None

    def supposing(self, scales: list[float], listeners: Expectation | None = None) -> list[Supposed]:
        return of_listener(self.template, self.population, listeners or self.listeners, scales, self.predicted)


def power(experiment: Experiment, runner: Runner) -> Findings:
    settings = experiment.plan
    task = experiment.planned_task
    experiment.schedule.require_one_group_each()
    effect, measure, pilot = _what_is_tested(experiment)
    template = _template(experiment, effect)
    most = _largest_size(template, settings)
    population = template.population(pilot.variation if pilot else None)
    # A pilot's interval already has the doubt about how large the effect is.
    listeners = template.listeners(vary=pilot is None)

    analysis: Analysis
    sampler = _sampler(template, population, copies=settings.formula is not None)
    if settings.formula is None:
        assert effect is not None
        model = effect_model(task, template.outcome, effect, measure, _participant_slopes(experiment))
        analysis = UsualAnalysis(model, model.matrices(template.trials))
        predicted = PredictedEffect.of(analysis, template, population.variation, listeners)
    else:
        analysis = _own_analysis(settings, template, sampler, population)
        predicted = None
    setting = _Setting(template, population, listeners, pilot, predicted)
    smaller, notes = _smaller_experiments(setting, settings)

    checkpoints = runner.checkpoints_of("power")
    simulator = Simulator(sampler, analysis, experiment.seed, runner, checkpoints)
    effects = setting.supposing(sorted(settings.effect_scales))
    grid = simulator.run(_at_every_size(template, effects), settings.simulations)
    curves = _curves(grid, smaller, simulator, settings)
    sizes = _sample_sizes(setting, [own for own in effects if own.scale > 0], grid, simulator, most)
    tables = _tables(grid, curves, sizes, pilot)
    found = Found(template, analysis.formula, population.variation, pilot, predicted, sizes, _middle(settings)[1])

    used: dict[str, object] = {"task": task.name, "variation": task.in_use(population.variation)}
    if effect is not None and predicted is not None:
        used["contrast"] = effect.conditions if effect.versus else None
        used["phases"] = effect.phases if effect.versus_phase else None
        used["measure"] = measure
    return Findings(
        command="power",
        title=experiment.spec.title,
        answer=power_answer(found, tables["power"]),
        tables=tables,
        notes=[*notes, *power_notes(found, tables["simulated"])],
        settings={"power": settings.model_dump() | used, "effect_formula": analysis.formula},
        checkpoints=checkpoints,
        evidence=found,
    )


def _what_is_tested(experiment: Experiment) -> tuple[Effect | None, Measure | None, Pilot | None]:
    """The user's own formula need not be about any effect."""
    settings = experiment.plan
    schedule = experiment.schedule
    asked: Effect | None
    if settings.formula is None or settings.contrast or settings.phases:
        asked = chosen_effect(schedule, settings.contrast, settings.phases, "power")
    else:
        asked = next(iter(every_effect(schedule)), None)
    if asked is None:
        return None, None, None
    predicted, measure = as_predicted(experiment, schedule, experiment.planned_task, asked, settings.measure)
    pilot = Pilot.of(experiment, asked, measure)
    if _goes_as_asked(experiment, asked, predicted, pilot):
        return asked, measure, pilot
    return asked.reversed(), measure, Pilot.of(experiment, asked.reversed(), measure)


def _goes_as_asked(experiment: Experiment, asked: Effect, predicted: Effect | None, pilot: Pilot | None) -> bool:
    """With no right answer, no condition is better. `predicted` is None if the listener predicts no effect."""
    settings = experiment.plan
    task = experiment.planned_task
    test = pilot.observed.test if pilot else EffectTest()
    if experiment.outcome(experiment.schedule, task).labelled:
        return True
    if settings.contrast or settings.phases:
        # A user need not know which category is at a continuum's high end.
        return task.continuum is None or predicted != asked.reversed() or test.estimate > 0
    if test.p < 0.05 or predicted is None:
        return not test.estimate < 0
    return predicted == asked


def _template(experiment: Experiment, effect: Effect | None) -> Template:
    """The user's own formula gets every condition and phase, unless some are named."""
    settings = experiment.plan
    schedule = experiment.schedule
    if settings.formula is None:
        assert effect is not None
        return Template(experiment, effect.conditions, effect.phases, merging=True)
    conditions = settings.contrast or schedule.conditions
    return Template(experiment, conditions, settings.phases or schedule.phases, merging=False)


def _participant_slopes(experiment: Experiment) -> bool:
    if experiment.plan.participant_slopes is not None:
        return experiment.plan.participant_slopes
    return experiment.spec.responses is None or experiment.spec.responses.participant_slopes


def _largest_size(template: Template, settings: Power) -> int:
    repeats = template.trials["repeats"].to_numpy()
    for_one_each = sum(max(repeats[rows].sum() for rows in lists) for lists in template.lists)
    size = max(settings.participants) * for_one_each
    if size > MAX_TRIALS:
        raise InputError(
            f"power: the largest experiment has {size:,} trials, over the limit of {MAX_TRIALS:,}. "
            "Use fewer participants or test items."
        )
    return int(min(_FURTHEST * max(settings.participants), MAX_TRIALS // for_one_each, 5000))


def _sampler(template: Template, population: Population, *, copies: bool) -> Sampler:
    """With `copies`, every response is a row of its own."""
    trials = template.trials
    each = population.variation.trials
    # A smaller test stays balanced in categories, and in the tests that have items of their own.
    belongs_to = pd.get_dummies(trials[["category", "condition", "phase"]]).groupby(population.unit).any()
    return Sampler(
        lists=template.lists,
        repeats=trials["repeats"].to_numpy() * (1 if copies else each),
        copies=each if copies else 1,
        stratum=belongs_to.groupby(list(belongs_to)).ngroup().to_numpy(),
    )


def _own_analysis(settings: Power, template: Template, sampler: Sampler, population: Population) -> OwnAnalysis:
    assert settings.formula is not None and settings.term is not None
    # Participants and items that do not differ show the direction of the listener's effect most clearly.
    alike = {name: 0.0 for name in Variation.model_fields if name.endswith("_sd") and name != "residual_sd"}
    variation = population.variation.model_copy(update=alike)
    population = replace(population, variation=variation, spread=None, beyond_spread=variation)
    effects = of_listener(template, population, template.listeners(vary=False), [1.0], None)
    participants = max(_EXAMPLE_TRIALS // sum(len(lists[0]) for lists in template.lists), 3)
    example = replace(sampler, copies=1).draw(Plan(participants, template.units, effects), np.random.default_rng(0))
    return OwnAnalysis.of(settings.formula, settings.term, population.task, template, example)


def _at_every_size(template: Template, effects: list[Supposed]) -> list[Plan]:
    return [Plan(size, template.units, effects) for size in sorted(template.experiment.plan.participants)]


def _middle(settings: Power) -> tuple[int, float]:
    """The middle size, and the scale nearest a half."""
    sizes = sorted(settings.participants)
    scale = min(sorted(settings.effect_scales), key=lambda scale: (scale == 0, abs(scale - 0.5)))
    return sizes[(len(sizes) - 1) // 2], scale


def _smaller_experiments(setting: _Setting, settings: Power) -> tuple[list[Plan], list[str]]:
    """Fewer test items, and less exposure; and a note on any share of that which is too little to learn from."""
    template = setting.template
    units = template.units
    size, scale = _middle(settings)
    smaller_tests = settings.test_items
    if smaller_tests is None:
        # A continuum's steps are not a sample, so a random few of them are not a smaller experiment of its sort.
        shares = () if template.outcome.continuum else _SHARES
        smaller_tests = [round(units * share) for share in shares if units * share >= 4]
    if max(smaller_tests, default=0) > units:
        only = counted(units, template.outcome.unit)
        raise InputError(f"power.test_items: the test has only {only}. Use at most that many.")
    plans = [Plan(size, count, setting.supposing([scale])) for count in sorted(set(smaller_tests) - {units})]

    notes = []
    exposures = _SHARES if settings.exposure is None else settings.exposure
    for share in sorted(set(exposures) - {1}) if template.has_exposure_trials else []:
        try:
            listeners = template.with_less_exposure(share, vary=setting.pilot is None)
            plans.append(Plan(size, units, setting.supposing([scale], listeners), share))
        except InputError as error:
            notes.append(f"No curve point for {percent(share)} of the exposure: {error}")
    return plans, notes


def _curves(grid: pd.DataFrame, smaller: list[Plan], simulator: Simulator, settings: Power) -> pd.DataFrame:
    size, scale = _middle(settings)
    parts = [grid[(grid["participants"] == size) & (grid["effect_scale"] == scale)]]
    if smaller:
        parts.append(simulator.run(smaller, min(settings.simulations, _ROUND)))
    return pd.concat(parts).sort_values(["exposure", "test_items"])


def _sample_sizes(
    setting: _Setting, effects: list[Supposed], grid: pd.DataFrame, simulator: Simulator, most: int
) -> list[SampleSize]:
    """For the pilot's effects, and then for each of the listener's `effects`, whose first counts are in the `grid`."""
    template = setting.template
    settings = template.experiment.plan
    count = min(settings.simulations, _ROUND)
    counts = {effect: grid[grid["effect_scale"] == effect.scale] for effect in effects}
    own = []
    if setting.pilot and setting.predicted:
        own = of_pilot(setting.pilot, template.population(setting.pilot.spreads, with_spread=False), setting.predicted)
    if settings.difference and setting.predicted:
        own.insert(0, of_stated(settings.difference, template, setting.population, setting.predicted))
    if own:
        simulated = simulator.run(_at_every_size(template, own), count)
        counts = {effect: simulated[simulated["source"] == effect.source] for effect in own} | counts

    sizes = []
    for effect, so_far in counts.items():
        found = SampleSize(effect, so_far, settings.target, settings.participants, most)
        leads = effect.source != LISTENER if own else effect.scale == _middle(settings)[1]
        sizes.append(settled(found, simulator, template.units, count, _LEADING_ROUNDS if leads else _OTHER_ROUNDS))
    return sizes


def _tables(
    grid: pd.DataFrame, curves: pd.DataFrame, sizes: list[SampleSize], pilot: Pilot | None
) -> dict[str, pd.DataFrame]:
    every = pd.concat([*(own.counts for own in sizes), grid[grid["effect_scale"] == 0]])
    needed = size_table(sizes)
    is_listeners = needed["source"] == LISTENER
    shown = [pilot.share] if pilot and np.isfinite(pilot.share.estimate) else []
    return {
        "power": as_shares(grid).drop(columns=["source", "test_items", "exposure"]),
        "sample_sizes": needed[is_listeners].drop(columns=["source", "difference"]).reset_index(drop=True),
        "pilot_sizes": needed[~is_listeners],
        "simulated": as_shares(every).drop(columns=["test_items", "exposure"]),
        "curves": as_shares(curves).drop(columns="source"),
        "pilot_scale": pd.DataFrame(shown, columns=Share._fields).rename(columns={"estimate": "effect_scale"}),
    }
