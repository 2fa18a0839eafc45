"""Power is the share of simulated experiments that are significant, in the direction that was expected.

`template` has the trials and the listener's expectations. `simulation` draws an experiment from those, with the
participants of `analysis.population`, and `analyses` tests it. `sample_size` turns power into a number of people.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from accentadapt.analysis.effects import EffectModel
from accentadapt.analysis.experiment import Experiment
from accentadapt.analysis.findings import Findings
from accentadapt.analysis.pilot import Pilot, planned_variation
from accentadapt.analysis.population import Expectation, Population
from accentadapt.analysis.runner import Runner
from accentadapt.design.effects import Effect, chosen_effect, every_effect
from accentadapt.design.spec import Power, Variation
from accentadapt.errors import InputError, counted, quoted
from accentadapt.files.results.checkpoint import Checkpoints
from accentadapt.phrases import percent, proportion
from accentadapt.tasks import Task
from accentadapt.workflows.power.analyses import Analysis, OwnAnalysis, UsualAnalysis
from accentadapt.workflows.power.answer import own_answer, usual_answer
from accentadapt.workflows.power.sample_size import PredictedEffect, sample_sizes, wilson
from accentadapt.workflows.power.simulation import Plan, Sampler, Simulation
from accentadapt.workflows.power.template import Template

MAX_TRIALS = 2_000_000
# The smaller tests and exposures that are tried unless the study says otherwise.
_SHARES = (0.25, 0.5)
_EXAMPLE_TRIALS = 50_000


@dataclass(frozen=True, eq=False)
class PowerEvidence:
    experiment: Experiment
    task: Task
    unit: str
    formula: str
    variation: Variation
    piloted: bool


def power(experiment: Experiment, runner: Runner) -> Findings:
    settings = experiment.plan
    task = experiment.planned_task
    experiment.schedule.require_one_group_each()
    effect, template = _what_is_tested(experiment)
    pilot = Pilot.of(experiment, effect)
    variation = planned_variation(experiment, pilot)
    _require_small_enough(template, settings)

    listeners, notes = _listeners(template, settings)
    plans = _plans(template, settings, list(listeners))
    analysis: Analysis
    if settings.formula is None:
        assert effect is not None
        slopes = _participant_slopes(experiment)
        model = EffectModel(task, template.outcome, effect, slopes)
        analysis = UsualAnalysis(model, model.matrices(template.trials))
        predicted = PredictedEffect.of(analysis, template, variation, listeners[1])
        listeners = {share: predicted.equally_hard(own) for share, own in listeners.items()}
        sampler = _sampler(template, task, variation, listeners, copies=False)
    else:
        predicted = None
        sampler = _sampler(template, task, variation, listeners, copies=True)
        analysis = _own_analysis(settings, template, sampler)

    checkpoints = runner.checkpoints_of("power")
    table = _simulate(Simulation(sampler, analysis, plans), experiment, runner, checkpoints)
    tables = _tables(table, settings, predicted, pilot)
    if predicted is None:
        answer = own_answer(experiment, template, tables)
    else:
        answer = usual_answer(experiment, predicted, tables)

    used: dict[str, object] = {"task": task.name, "variation": variation.model_dump()}
    if effect is not None and predicted is not None:
        used["contrast"] = effect.conditions if effect.versus else None
        used["phases"] = effect.phases if effect.versus_phase else None
        notes += _design_notes(effect, template)
    return Findings(
        command="power",
        title=experiment.spec.title,
        answer=answer,
        tables=tables,
        notes=[*_failures(table), *notes, *_variation_notes(experiment, template, variation, pilot)],
        settings={"power": settings.model_dump() | used, "effect_formula": analysis.formula},
        checkpoints=checkpoints,
        evidence=PowerEvidence(experiment, task, template.outcome.unit, analysis.formula, variation, pilot is not None),
    )


def _what_is_tested(experiment: Experiment) -> tuple[Effect | None, Template]:
    """The effect, and its trials. The user's own formula gets every condition and phase, unless some are named."""
    settings = experiment.plan
    schedule = experiment.schedule
    if settings.measure is not None:
        raise InputError(
            "power.measure: power is for a difference in the mean response, not in a curve's shift or slope. Remove "
            'it, or give your own formula and term, such as "y ~ condition*vot + (1 + vot | participant)".'
        )
    effect: Effect | None
    if settings.formula is None or settings.contrast or settings.phases:
        effect = chosen_effect(schedule, settings.contrast, settings.phases, "power")
    else:
        effect = next(iter(every_effect(schedule)), None)
    if settings.formula is None:
        assert effect is not None
        return effect, Template(experiment, effect.conditions, effect.phases, merging=True)
    conditions = settings.contrast or schedule.conditions
    return effect, Template(experiment, conditions, settings.phases or schedule.phases, merging=False)


def _participant_slopes(experiment: Experiment) -> bool:
    if experiment.plan.participant_slopes is not None:
        return experiment.plan.participant_slopes
    return experiment.spec.responses is None or experiment.spec.responses.participant_slopes


def _require_small_enough(template: Template, settings: Power) -> None:
    repeats = template.trials["repeats"].to_numpy()
    for_one_each = sum(max(repeats[rows].sum() for rows in lists) for lists in template.lists)
    size = max(settings.participants) * for_one_each
    if size > MAX_TRIALS:
        raise InputError(
            f"power: the largest experiment has {size:,} trials, over the limit of {MAX_TRIALS:,}. "
            "Use fewer participants or test items."
        )


def _listeners(template: Template, settings: Power) -> tuple[dict[float, Expectation], list[str]]:
    """Plausible listeners for each share of the exposure, and a note on any share that is too little to learn from."""
    listeners = {1.0: template.plausible()}
    notes = []
    shares = _SHARES if settings.exposure is None else settings.exposure
    for share in sorted(set(shares) - {1}) if template.has_exposure_trials else []:
        try:
            listeners[share] = template.with_less_exposure(share)
        except InputError as error:
            notes.append(f"No curve point for {percent(share)} of the exposure: {error}")
    return listeners, notes


def _middle(settings: Power) -> tuple[int, float]:
    """The middle size, and the scale nearest a half."""
    sizes = sorted(settings.participants)
    scale = min(sorted(settings.effect_scales), key=lambda scale: (scale == 0, abs(scale - 0.5)))
    return sizes[(len(sizes) - 1) // 2], scale


def _plans(template: Template, settings: Power, exposures: list[float]) -> list[Plan]:
    """Every size at every scale. Then smaller tests and exposures, at just one of each."""
    units = template.units
    size, scale = _middle(settings)
    middle = Plan(size, units, 1.0, (scale,))

    smaller_tests = settings.test_items
    if smaller_tests is None:
        smaller_tests = [round(units * share) for share in _SHARES if units * share >= 4]
    if max(smaller_tests, default=0) > units:
        only = counted(units, template.outcome.unit)
        raise InputError(f"power.test_items: the test has only {only}. Use at most that many.")
    return [
        *(Plan(size, units, 1.0, tuple(sorted(settings.effect_scales))) for size in sorted(settings.participants)),
        *(middle._replace(units=count) for count in sorted(set(smaller_tests) - {units})),
        *(middle._replace(exposure=share) for share in exposures if share != 1),
    ]


def _sampler(
    template: Template, task: Task, variation: Variation, listeners: dict[float, Expectation], *, copies: bool
) -> Sampler:
    """With `copies`, every response is a row of its own."""
    trials = template.trials
    population = Population.of(task, variation, template.outcome, trials)
    # A smaller test stays balanced in categories, and in the tests that have items of their own.
    belongs_to = pd.get_dummies(trials[["category", "condition", "phase"]]).groupby(population.unit).any()
    return Sampler(
        population=population,
        lists=template.lists,
        repeats=trials["repeats"].to_numpy() * (1 if copies else variation.trials),
        copies=variation.trials if copies else 1,
        stratum=belongs_to.groupby(list(belongs_to)).ngroup().to_numpy(),
        listeners=listeners,
    )


def _own_analysis(settings: Power, template: Template, sampler: Sampler) -> OwnAnalysis:
    assert settings.formula is not None and settings.term is not None
    # Participants and items that do not differ show the direction of the listener's effect most clearly.
    variation = sampler.population.variation
    alike = Variation(intercept=variation.intercept, slope=variation.slope, residual_sd=variation.residual_sd)
    itself = Expectation(*(part[None] for part in template.expected()))
    plain = replace(sampler, population=replace(sampler.population, variation=alike), copies=1, listeners={1.0: itself})
    participants = max(_EXAMPLE_TRIALS // sum(len(lists[0]) for lists in template.lists), 3)
    example = plain.draw(Plan(participants, template.units, 1.0, (1.0,)), np.random.default_rng(0))
    return OwnAnalysis.of(settings.formula, settings.term, sampler.population.task, template, example)


def _simulate(
    simulation: Simulation, experiment: Experiment, runner: Runner, checkpoints: Checkpoints | None
) -> pd.DataFrame:
    """A row for each plan at each of its scales."""
    count = experiment.plan.simulations
    rows = [(plan.participants, scale, plan.units, plan.exposure) for plan in simulation.plans for scale in plan.scales]
    right, wrong, failed, variance = np.zeros((4, len(rows)))
    for batch in runner.batches(simulation, count, experiment.seed, checkpoints, size=5):
        estimate, se, p = np.moveaxis(batch, -1, 0)
        right += ((p < 0.05) & (estimate > 0)).sum(axis=0)
        wrong += ((p < 0.05) & (estimate < 0)).sum(axis=0)
        failed += np.isnan(p).sum(axis=0)
        variance += np.nansum(se**2, axis=0)
    low, high = wilson(right, count)
    return pd.DataFrame(rows, columns=["participants", "effect_scale", "test_items", "exposure"]).assign(
        power=right / count,
        low=low,
        high=high,
        wrong_sign=wrong / count,
        failed=failed.astype(int),
        simulations=count,
        se=np.sqrt(variance / np.where(failed < count, count - failed, np.nan)),
    )


def _tables(
    table: pd.DataFrame, settings: Power, predicted: PredictedEffect | None, pilot: Pilot | None
) -> dict[str, pd.DataFrame]:
    grid = table[: len(settings.participants) * len(settings.effect_scales)]
    size, scale = _middle(settings)
    curves = table[(table["participants"] == size) & (table["effect_scale"] == scale)]
    shown = []
    if pilot and predicted and predicted.size:
        limits = sorted([pilot.observed.low / predicted.size, pilot.observed.high / predicted.size])
        shown.append([pilot.observed.estimate / predicted.size, *limits])
    return {
        "power": grid.drop(columns=["test_items", "exposure", "se"]),
        "sample_sizes": sample_sizes(grid, predicted, settings.target),
        "curves": curves.drop(columns="se").sort_values(["exposure", "test_items"], ignore_index=True),
        "pilot_scale": pd.DataFrame(shown, columns=["effect_scale", "low", "high"]),
    }


def _failures(table: pd.DataFrame) -> list[str]:
    failed = int(table["failed"].sum())
    total = int(table["simulations"].sum())
    return [f"Fits that failed, counted as not significant: {failed:,} of {total:,}."] if failed else []


def _design_notes(effect: Effect, template: Template) -> list[str]:
    notes = []
    if effect.imbalance(template.schedule).in_items:
        compared = "conditions" if effect.versus_phase is None else "phases"
        notes.append(
            f"The two {compared} have different tests. They are simulated as equally hard, as if counterbalanced."
        )
    if effect.leaves_out_a_change(template.schedule):
        notes.append(
            f"This is about phase {quoted(effect.phase)} alone. For the difference between the groups’ changes, which "
            "uses an earlier test too, give phases in [power]."
        )
    return notes


def _variation_notes(
    experiment: Experiment, template: Template, variation: Variation, pilot: Pilot | None
) -> list[str]:
    notes = []
    if variation.slope <= 0:
        slope = proportion(variation.slope)
        notes.append(f"The slope of responses on predictions is {slope}, so responses go against the listener.")
    if pilot is None:
        if len(set(Variation.model_fields) - experiment.plan.variation.model_fields_set - {"change_sd"}):
            task = experiment.planned_task.name
            notes.append(
                f"There is no pilot, so any variation that the study does not set is that of published {task} data."
            )
        return notes
    planned = template.trials.groupby("list")["recording"].nunique().median()
    answered = pilot.rows.groupby("participant")["recording"].nunique().median()
    if answered < 0.8 * planned:
        notes.append(
            f"Every simulated participant answers all {planned:.0f} test items, but the pilot’s answered about "
            f"{answered:.0f}. If yours will too, this overstates power: see the curve over test items."
        )
    return notes + pilot.responses.notes
