"""`power`: how many participants?"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from accentadapt.arrays import Array
from accentadapt.errors import InputError, counted
from accentadapt.files.checkpoint import Checkpoints
from accentadapt.study.analysis import Analysis, Design, chosen_contrast
from accentadapt.study.design import FINAL, Condition, exposure, same_test
from accentadapt.study.phrases import percent, proportion
from accentadapt.study.power_answer import power_answer
from accentadapt.study.result import Result
from accentadapt.study.runner import Runner
from accentadapt.study.sample_size import Spread, participants_needed, wilson
from accentadapt.study.simulation import Plan, Simulation, Template
from accentadapt.study.spec import Power, Task, Variation
from accentadapt.study.variation import DEFAULTS, Pilot

MAX_TRIALS = 2_000_000
_LISTENERS, _SUBSETS, _SHARES = 200, 10, (0.25, 0.5)


@dataclass(frozen=True, eq=False)
class PowerEvidence:
    design: Design
    analysis: Analysis
    settings: Power
    variation: Variation
    piloted: bool


def planned_task(design: Design) -> Task:
    spec = design.spec
    default: Task = "categorization" if spec.tokens else "transcription"
    return (spec.power and spec.power.task) or (spec.responses.task if spec.responses else default)


def read_pilot(design: Design, folder: Path, contrast: tuple[str, str]) -> Pilot | None:
    source, settings = design.spec.responses, design.spec.power or Power()
    if source is None or not settings.pilot or source.trial_by_trial or source.task != planned_task(design):
        return None
    return Pilot.read(design, folder, contrast, design.predictions(design.listener(design.recipes[0])))


def power(design: Design, seed: int, folder: Path, runner: Runner) -> Result:
    settings = design.spec.power or Power()
    contrast, task = chosen_contrast(design, settings.contrast, "power"), planned_task(design)
    pilot, notes = read_pilot(design, folder, contrast), []
    variation = (pilot.variation if pilot else DEFAULTS[task]).model_copy(
        update=settings.variation.model_dump(exclude_unset=True)
    )
    analysis = Analysis.of(design, task, settings.participant_slopes)
    template = Template(analysis, contrast)
    if (size := max(settings.participants) * len(template.trials)) > MAX_TRIALS:
        raise InputError(
            f"power: the largest experiment has {size:,} trials, over the limit of {MAX_TRIALS:,}. "
            "Use fewer participants or test items."
        )

    predicted = [np.array(list(plausible(design, template, _LISTENERS, seed)))]
    units, sizes, scales = (
        template.trials["unit"].nunique(),
        sorted(settings.participants),
        sorted(settings.effect_scales),
    )
    plans = [Plan(n, units, 0, tuple(scales)) for n in sizes]
    # The other curves go through the middle of the grid.
    middle = Plan(
        sizes[(len(sizes) - 1) // 2], units, 0, (min(scales, key=lambda scale: abs(scale - 0.5) + (scale == 0)),)
    )
    counts = (
        settings.test_items
        if settings.test_items is not None
        else [round(units * share) for share in _SHARES if units * share >= 4]
    )
    if max(counts, default=0) > units:
        raise InputError(f"power.test_items: the test has only {counted(units, analysis.unit)}. Use at most that many.")
    plans += [middle._replace(units=count) for count in sorted(set(counts) - {units})]
    shares = [1.0]
    for share in sorted(set(_SHARES if settings.exposure is None else settings.exposure) - {1}):
        try:
            predicted.append(_with_less_exposure(design, template, share, seed))
        except InputError as error:
            notes.append(f"No curve point for {percent(share)} of the exposure: {error}")
        else:
            plans.append(middle._replace(exposure=len(shares)))
            shares.append(share)

    checkpoints = runner.checkpoints_of("power")
    table = _simulate(
        Simulation.of(template, variation, predicted, plans), settings.simulations, seed, runner, checkpoints, shares
    )
    main = table[: len(sizes) * len(scales)]
    own, second = next(plausible(design, template, 0, seed))
    effect = float(variation.slope * template.effects(own - second))
    needed = _needed(main, template, variation, predicted[0], settings.target)
    others = table[(table["participants"] == middle.participants) & (table["effect_scale"] == middle.scales[0])]
    tables = {
        "power": main.drop(columns=["test_items", "exposure", "se"]),
        "sample_sizes": needed,
        "curves": others.drop(columns="se").sort_values(["exposure", "test_items"], ignore_index=True),
        "pilot_scale": pd.DataFrame(
            [_supported(pilot.effect, effect)] if pilot and effect else [], columns=["effect_scale", "low", "high"]
        ),
    }
    fitted = design.recipes[0].is_fitted
    if failed := int(table["failed"].sum()):
        notes.append(
            f"Fits that failed, counted as not significant: {failed:,} of {int(table['simulations'].sum()):,}."
        )
    if not pilot and not settings.variation.model_fields_set >= set(Variation.model_fields):
        notes.append(
            f"There is no pilot, so any variation that the study does not set is that of published {task} data."
        )
    stimuli = int((template.trials["condition"] == contrast[0]).sum())
    if (
        pilot
        and (fewer := pilot.responses.trials.groupby("participant")["recording"].nunique().median()) < 0.8 * stimuli
    ):
        notes.append(
            f"Every simulated participant answers all {stimuli} test items, but the pilot’s answered about "
            f"{fewer:.0f}. If yours will too, this overstates power: see the curve over test items."
        )
    if not same_test([condition for condition in design.conditions if condition.name in contrast]):
        notes.append(
            "The two conditions have different tests. They are simulated as equally hard, as if counterbalanced."
        )
    if variation.slope <= 0:
        notes.append(
            f"The slope of responses on predictions is {proportion(variation.slope)}, "
            "so responses go against the listener."
        )
    return Result(
        command="power",
        title=design.spec.title,
        answer=power_answer(
            template,
            variation.slope * template.effects(predicted[0][:, 0] - predicted[0][:, 1]),
            effect,
            tables,
            settings.target,
            fitted,
        ),
        tables=tables,
        notes=notes + (pilot.responses.notes if pilot else []),
        settings={
            "power": settings.model_dump() | {"contrast": contrast, "task": task, "variation": variation.model_dump()}
        },
        inputs=pilot.responses.hashes if pilot else {},
        checkpoints=checkpoints,
        evidence=PowerEvidence(design, analysis, settings, variation, pilot is not None),
    )


def plausible(design: Design, template: Template, count: int, seed: int) -> Iterator[Array]:
    """The template's predictions for `count` plausible listeners or, with 0, for the listener itself."""
    first, second = (next(c for c in design.conditions if c.name == name) for name in template.contrast)
    # The second condition's exposure with the first's test, in case their tests differ.
    crossed = Condition(f"{first.name} after {second.name}", second.phases, first.test)
    trio, recipe = replace(design, conditions=[first, second, crossed]), design.recipes[0]
    for found in (
        trio.plausible_predictions(recipe, count, seed) if count else [trio.predictions(trio.listener(recipe))]
    ):
        yield template.predicted(found, found | {(first.name, FINAL): found[crossed.name, FINAL]})


def _with_less_exposure(design: Design, template: Template, share: float, seed: int) -> Array:
    """Predictions with random subsets of each exposure: of its tokens within category, or of its sentences."""
    rng = np.random.default_rng([seed, 2])
    found: list[Array] = []

    def subset(rows: pd.DataFrame) -> pd.DataFrame:
        if rows.empty:
            return rows
        if design.spec.tokens:
            unit, strata = np.arange(len(rows)), rows["category"].to_numpy()
        else:
            unit, strata = rows.groupby(["talker", "item"]).ngroup().to_numpy(), rows["talker"].to_numpy()
        order = pd.Series(rng.random(unit.max() + 1)[unit]).groupby(strata).rank(method="dense", pct=True)
        return rows[(order <= share + 1e-9).to_numpy()]

    for i in range(_SUBSETS):
        less = [
            replace(c, phases={FINAL: subset(exposure(c))}) if c.name in template.contrast else c
            for c in design.conditions
        ]
        found += plausible(replace(design, conditions=less), template, _LISTENERS // _SUBSETS, seed + i)
    return np.array(found)


def _simulate(
    simulation: Simulation, count: int, seed: int, runner: Runner, checkpoints: Checkpoints | None, shares: list[float]
) -> pd.DataFrame:
    cells = [
        (plan.participants, scale, plan.units, shares[plan.exposure])
        for plan in simulation.plans
        for scale in plan.scales
    ]
    totals = np.zeros((4, len(cells)))
    for batch in runner.batches(simulation, count, seed, checkpoints, size=5):
        estimate, se, p = np.moveaxis(batch, -1, 0)
        totals += np.sum(
            [(p < 0.05) & (estimate > 0), (p < 0.05) & (estimate < 0), np.isnan(p), np.nan_to_num(se) ** 2], axis=1
        )
    right, wrong, failed, variance = totals
    table = pd.DataFrame(cells, columns=["participants", "effect_scale", "test_items", "exposure"])
    low, high = wilson(right, count)
    table = table.assign(
        power=right / count, low=low, high=high, wrong_sign=wrong / count, failed=failed.astype(int), simulations=count
    )
    return table.assign(se=np.sqrt(variance / np.where(failed < count, count - failed, np.nan)))


def _needed(
    main: pd.DataFrame, template: Template, variation: Variation, predicted: Array, target: float
) -> pd.DataFrame:
    differences, trials, rows = variation.slope * (predicted[:, 0] - predicted[:, 1]), template.trials, []
    units, first = trials["unit"].nunique(), (trials["condition"] == template.contrast[0]).to_numpy()
    # Each unit's own effect, whose spread the analysis cannot tell from random variation.
    own = (
        pd.DataFrame((differences * template.matrices.X[:, -1] / 2).T[first])
        .groupby(trials["unit"].to_numpy()[first])
        .mean()
    )
    for scale, group in main[main["effect_scale"] > 0].groupby("effect_scale"):
        drawn, fixed, last = variation.item_effect_sd**2 / units, scale**2 * own.var().mean() / units, group.iloc[-1]
        participant = last["participants"] * np.maximum(last["se"] ** 2 - drawn - fixed, 0.1 * last["se"] ** 2)
        rows.append(
            (
                scale,
                *participants_needed(
                    group, scale * template.effects(differences), Spread(drawn, fixed, participant, units), target
                ),
            )
        )
    return pd.DataFrame(rows, columns=["effect_scale", "participants", "basis", "ceiling"]).astype(
        {"participants": "Int64"}
    )


def _supported(observed: tuple[float, float, float], predicted: float) -> list[float]:
    return [observed[0] / predicted, *sorted(limit / predicted for limit in observed[1:])]
