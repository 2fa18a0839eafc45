"""Each listener's scores in each test, and the differences between them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from accentadapt.analysis.boundaries import boundary_notes
from accentadapt.analysis.experiment import Experiment
from accentadapt.analysis.findings import Findings
from accentadapt.arrays import Floats, Mask
from accentadapt.design.effects import Effect, every_effect
from accentadapt.design.schedule import Cells, Schedule, Test
from accentadapt.design.stimuli import beside_ours
from accentadapt.errors import quoted
from accentadapt.kinds.base import Kind, Predicted, Scores
from accentadapt.phrases import proportion
from accentadapt.workflows.predict.continuum import CurvePredictions
from accentadapt.workflows.predict.disagreement import disagreements
from accentadapt.workflows.predict.gains import gains_by_stimulus

_MOST_LINES = 8
_NAMES = ["condition", "versus", "phase", "versus_phase"]


@dataclass(frozen=True, eq=False)
class Prediction:
    """The first listener's `scores`. Their `predicted` begins with the schedule's answered trials."""

    experiment: Experiment
    scores: Scores
    resamples: int


@dataclass(frozen=True)
class _Difference:
    """An effect as the tests to add and subtract. One that is `adjusted` also takes out their scores unexposed."""

    effect: Effect
    signs: Mapping[Test, int]
    adjusted: bool = False


def predict(experiment: Experiment, resamples: int) -> Findings:
    kind = experiment.kind
    schedule = experiment.schedule
    planned = experiment.named_effect(schedule)
    differences = _differences(schedule, planned)
    real = [difference.effect for difference in differences]
    # Tests with different items also differ in difficulty, so each is then set against itself without exposure.
    baselines = {}
    scored = schedule
    if any(difference.adjusted for difference in differences):
        baselines = {condition: _baseline(condition) for condition in schedule.exposed}
        differences = [*_over_baselines(schedule, baselines), *differences]
        scored = _with_baselines(schedule, baselines)

    forecast = experiment.forecast(scored)
    parts: dict[str, list[pd.DataFrame]] = {"summary": [], "effects": [], "means": [], "predictions": []}
    continuum = experiment.planned_continuum
    curves = CurvePredictions(experiment, continuum, resamples) if continuum else None
    notes = boundary_notes(curves.boundaries, schedule) if curves else []
    evidence = None
    predicted = {}
    for recipe in kind.recipes:
        scores = kind.scores(recipe, forecast, resamples)
        evidence = evidence or Prediction(experiment, scores, resamples)
        notes += scores.notes
        predicted[recipe.name] = scores.predicted
        summary = scores.summary[scores.summary["condition"].isin(schedule.conditions)]
        parts["summary"].append(_of_listener(recipe.name, summary))
        parts["effects"].append(_of_listener(recipe.name, _effects(kind, scored, scores, differences)))
        if curves and real:
            parts["effects"].append(curves.effects(recipe.name, real))
        parts["means"].append(_of_listener(recipe.name, _means(scored, scores)))
        parts["predictions"].append(_predictions(recipe.name, kind, schedule, scores.predicted))

    assert evidence is not None
    tables = {name: pd.concat(own, ignore_index=True) for name, own in parts.items()}
    answer = _answer(experiment, tables, evidence.scores, differences, baselines)
    if curves:
        answer = [*curves.answer(), *answer]
    between_groups = tables["effects"].merge(pd.DataFrame([own.columns for own in real], columns=_NAMES))
    between_groups = between_groups[
        (between_groups["phase"] == schedule.phases[-1]) & (between_groups["versus_phase"] == "")
    ]
    answer[1:1] = disagreements(between_groups, evidence.scores)
    if main := _main_effect(planned, differences, tables["effects"], evidence.scores):
        tables["gains"] = gains_by_stimulus(kind, scored, main, predicted)
    if len(schedule.phases) == 1:
        # Most studies have one test, and need no column to say which.
        tables = {
            name: table.drop(columns=["phase", "versus_phase"], errors="ignore") for name, table in tables.items()
        }
    if curves:
        tables["boundaries"] = curves.boundaries
    details, detail_notes = kind.details(schedule)
    return Findings(
        command="predict",
        title=experiment.spec.title,
        answer=answer,
        tables=tables | details,
        notes=[*notes, *detail_notes],
        settings={"resamples": resamples},
        evidence=evidence,
    )


def _main_effect(
    planned: Effect | None, differences: list[_Difference], effects: pd.DataFrame, scores: Scores
) -> Effect | None:
    """The one whose gains are given item by item: as planned, or else the largest of those like the first.

    It sets one test against another with the same items.
    """
    usable = [own.effect for own in differences if len(own.signs) == 2 and not own.adjusted]
    if planned and any(planned.is_same_as(own) for own in usable):
        return planned
    if not usable:
        return None
    headline = effects[effects["listener"] == effects["listener"].iloc[0]] if len(effects) else effects
    headline = headline.merge(scores.measures.iloc[list(scores.headline)])
    sizes = headline.groupby(_NAMES)["difference"].mean().abs()
    alike = [own for own in usable if own.phases == usable[0].phases]
    return max(alike, key=lambda own: sizes.get(tuple(own.columns[name] for name in _NAMES), 0))


def _baseline(condition: str) -> str:
    return f"{condition}, without its exposure"


def _differences(schedule: Schedule, planned: Effect | None) -> list[_Difference]:
    differences = []
    # A planned contrast between groups keeps its usual place and order, which programs may rely on.
    for effect in every_effect(schedule, planned if planned and planned.versus_phase else None):
        signs = effect.signs
        is_unbalanced = effect.imbalance(schedule).in_shares
        if is_unbalanced:
            # A group without exposure is its own baseline, and cancels.
            signs = {test: sign for test, sign in signs.items() if test.condition in schedule.exposed}
            signs |= {Test(_baseline(test.condition), test.phase): -sign for test, sign in signs.items()}
        differences.append(_Difference(effect, signs, is_unbalanced))
    return differences


def _over_baselines(schedule: Schedule, baselines: Mapping[str, str]) -> list[_Difference]:
    tests = sorted(schedule.tests, key=lambda test: -schedule.phases.index(test.phase))
    effects = [Effect(name, baselines[name], phase) for name, phase in tests if name in baselines]
    return [_Difference(effect, effect.signs) for effect in effects]


def _with_baselines(schedule: Schedule, baselines: Mapping[str, str]) -> Schedule:
    if not baselines:
        return schedule
    unexposed = schedule.only(list(baselines)).without_exposure()
    return schedule.then(replace(unexposed, trials=unexposed.trials.replace({"condition": baselines})))


def _of_listener(name: str, table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(listener=name)[["listener", *table]]


def _means(schedule: Schedule, scores: Scores) -> pd.DataFrame:
    limits = [scores.limits(*own) for own in zip(scores.estimates, scores.replicates.swapaxes(0, 1))]
    names = pd.DataFrame(list(schedule.tests), columns=["condition", "phase"])
    return _table(names, scores, "estimate", list(scores.estimates), limits)


def _effects(kind: Kind, schedule: Schedule, scores: Scores, differences: list[_Difference]) -> pd.DataFrame:
    place = {test: number for number, test in enumerate(schedule.tests)}
    estimates = []
    limits = []
    for difference in differences:
        tests = [place[test] for test in difference.signs]
        signs = np.array(list(difference.signs.values()))
        # A difference exists only for a measure that all of its tests have.
        exists = np.isfinite(scores.estimates[[place[test] for test in difference.effect.signs]]).all(axis=0)
        exists &= _comparable(kind, schedule, scores, difference)
        estimate = np.where(exists, signs @ scores.estimates[tests], np.nan)
        estimates.append(estimate)
        limits.append(scores.limits(estimate, signs @ scores.replicates[:, tests]))
    names = pd.DataFrame([difference.effect.columns for difference in differences], columns=_NAMES)
    return _table(names, scores, "difference", estimates, limits)


def _comparable(kind: Kind, schedule: Schedule, scores: Scores, difference: _Difference) -> Mask | bool:
    if not difference.adjusted or difference.effect.versus_phase is not None:
        return True
    tests = [schedule.answered.iloc[schedule.tests[test]] for test in difference.effect.signs]
    return kind.comparable(scores.measures, tests)


def _table(names: pd.DataFrame, scores: Scores, what: str, values: list[Floats], limits: list[Floats]) -> pd.DataFrame:
    """A row for each of the `names` and each measure that it has a value for."""
    table = names.merge(scores.measures, how="cross")
    table[what] = np.ravel(values)
    table["low"] = np.ravel([low for low, _ in limits])
    table["high"] = np.ravel([high for _, high in limits])
    return table.dropna(subset=what)


def _predictions(listener: str, kind: Kind, schedule: Schedule, predicted: Floats) -> pd.DataFrame:
    """A row for each stimulus in each test or, where participants have their own trials, for each of those."""
    trials = schedule.answered.assign(listener=listener, participant=schedule.answered["list_name"])
    keys = ["listener", "condition", "phase", *(["participant", "trial"] if schedule.own_trials else [])]
    cells = Cells.of(trials, [*keys, "stimulus"])
    means = cells.mean(predicted[:, : len(trials)])
    return beside_ours(cells.table[keys], *kind.prediction_table(cells.table["stimulus"].to_numpy(), means))


def _answer(
    experiment: Experiment,
    tables: Mapping[str, pd.DataFrame],
    scores: Scores,
    differences: list[_Difference],
    baselines: Mapping[str, str],
) -> list[str]:
    schedule = experiment.schedule
    last = schedule.phases[-1]
    effects = tables["effects"]
    means = tables["means"][tables["means"]["phase"] == last]
    in_last = effects[(effects["phase"] == last) & (effects["versus_phase"] == "")]
    has_curves = experiment.planned_continuum is not None
    only_curves = has_curves and bool((schedule.answered["category"] == "").all())
    if only_curves or not any(own.adjusted for own in differences if own.effect.phases == [last]):
        # The comparison of conditions need not know that the phases' tests differ, or that a curve's steps do.
        means = means[means["condition"].isin(schedule.conditions)]
        in_last = in_last[in_last["versus"].isin(schedule.conditions)]
        baselines = {}
    verdict = experiment.kind.verdict(
        Predicted(schedule, means, in_last, baselines, experiment.plan.contrast, has_curves)
    )
    if len(schedule.phases) == 1:
        return verdict

    verdict[0] = f"In phase {quoted(last)}: {verdict[0]}"
    planned = experiment.named_effect(schedule)
    if planned and planned.versus_phase is None and not has_curves:
        return [*verdict, "The effects table also has the changes between phases."]
    changes = [own for own in differences if own.effect.versus_phase is not None and not has_curves]
    lines = []
    for change in changes:
        # The first is the planned change, or else that from the first phase to the last.
        if set(change.effect.phases) == set(changes[0].effect.phases):
            lines += _change_lines(experiment, effects, scores, change)
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES:] = ["The effects table has every change."]
    return [*lines, *verdict]


def _change_lines(experiment: Experiment, effects: pd.DataFrame, scores: Scores, change: _Difference) -> list[str]:
    effect = change.effect
    named = {"listener": experiment.recipes[0].name, **effect.columns}
    own = effects[(effects[list(named)] == pd.Series(named)).all(axis=1)]
    lines = []
    for place, measure in scores.headline.items():
        for row in own.merge(scores.measures.iloc[[place]]).itertuples():
            size, low, high = (
                proportion(value, experiment.kind.digits) for value in (row.difference, row.low, row.high)
            )
            verdict = "higher" if row.low > 1e-9 else "lower" if row.high < -1e-9 else "not clearly different"
            interval = f" (95% interval {low} to {high})" if np.isfinite(row.low) else ""
            adjusted = ", apart from how hard the phases’ different items are" if change.adjusted else ""
            lines.append(
                f"{effect.subject(f'predicted {measure}', experiment.schedule)} is {verdict} in {effect.sides[0]} "
                f"{'from' if 'not' in verdict else 'than'} {effect.sides[1]}: "
                f"a difference of {size}{interval}{adjusted}."
            )
    return lines
