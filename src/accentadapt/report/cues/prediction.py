"""What `predict` shows of a cue study."""

from dataclasses import replace

import numpy as np
import pandas as pd

from accentadapt.analysis.findings import Findings
from accentadapt.arrays import Floats
from accentadapt.cues.base import CueListener
from accentadapt.design.effects import contrasts
from accentadapt.design.schedule import Cells, Schedule
from accentadapt.kinds.cues.kind import Cues
from accentadapt.report.assumptions import cue_assumptions
from accentadapt.report.cues.correction import correction_section
from accentadapt.report.cues.groups import Group, groups_of, tested_tokens
from accentadapt.report.cues.learning import learning_sections
from accentadapt.report.cues.space import CueSpace, View, beliefs, token_names
from accentadapt.report.drawing.dots import Dots, dot_panel
from accentadapt.report.drawing.figure import DIVERGING, SEQUENTIAL, Figure, Scale, titled
from accentadapt.report.drawing.traces import thinning_note
from accentadapt.report.effects import effects_tables, gains_sections
from accentadapt.report.page import Part, Section, in_last_phase
from accentadapt.workflows.predict.workflow import Prediction

_MOST_CONDITIONS = 3
_MOST_LISTENERS = 6
_MOST_DOTS = 1200


def cue_sections(kind: Cues, evidence: Prediction, result: Findings) -> list[Section]:
    schedule = evidence.experiment.schedule
    space = CueSpace(kind.cues, kind.units, kind.categories)
    groups = groups_of(kind, schedule)
    target = _Target(kind, schedule)
    task = evidence.experiment.planned_task.name
    listeners = {recipe.name: kind.listener(recipe) for recipe in kind.recipes[:_MOST_LISTENERS]}
    return [
        Section("Predicted responses", [_responses(kind, schedule, target, task, result), *_effects(evidence, result)]),
        *gains_sections(result, "item"),
        Section("The tokens", [_tokens(kind, schedule, groups, space)]),
        Section("What the listener makes of each test token", _posteriors(kind, evidence, groups, target, space)),
        *learning_sections(kind, groups, space, listeners),
        correction_section(kind, space),
        Section("Assumptions", [cue_assumptions(kind, schedule)]),
    ]


class _Target:
    """The category whose posterior is drawn: the intended one, or the first where the test is unlabelled."""

    def __init__(self, kind: Cues, schedule: Schedule) -> None:
        self.categories = kind.categories
        self.is_intended = bool((schedule.answered["category"] != "").all())
        self.name = "intended" if self.is_intended else kind.categories[0]

    def of(self, tokens: pd.DataFrame, p: Floats) -> Floats:
        label = pd.Index(self.categories).get_indexer(tokens["category"]) if self.is_intended else 0
        return p[label, np.arange(len(tokens))]


def _responses(kind: Cues, schedule: Schedule, target: _Target, task: str, result: Findings) -> Figure:
    names = [f"p_{category}" for category in kind.categories]
    predictions = in_last_phase(result.predictions, schedule)
    means = in_last_phase(result.means, schedule).set_index(["listener", "condition", "measure"]).sort_index()
    y = titled(f"predicted share heard as {target.name}", range=[-0.04, 1.04], tickformat=".0%")
    panels = []
    for recipe in kind.recipes[:_MOST_LISTENERS]:
        rows = predictions[predictions["listener"] == recipe.name]
        rows = rows.assign(share=target.of(rows, rows[names].to_numpy().T)).dropna(subset="share")
        dots = []
        places = rows["category"] if target.is_intended else np.full(len(rows), "all test tokens")
        for (condition, place), items in rows.groupby(["condition", places], sort=False):
            measure = f"accuracy_{place}" if target.is_intended else names[0]
            mean = means.loc[(recipe.name, condition, measure), ["estimate", "low", "high"]].to_numpy(float)
            dots.append(Dots(str(condition), str(place), items["share"].to_numpy(), token_names(items), *mean.ravel()))
        most = max(_MOST_DOTS // len(dots), 10)
        panels.append(dot_panel(dots, "intended category" if target.is_intended else "", y, recipe.name, most))

    caption = (
        "Small points are test tokens, and large ones their means, with 95% intervals. Chance is "
        f"{1 / len(kind.categories):.0%}."
    )
    if task == "rating":
        caption += " Goodness ratings are taken to rise in a straight line with this share."
    if len(kind.recipes) > _MOST_LISTENERS:
        caption += f" The first {_MOST_LISTENERS} listeners are drawn."
    caption += thinning_note(max(len(own.values) for own in dots), most)
    columns = 2 if len(kind.categories) * len(schedule.conditions) <= 8 else 1
    return Figure("Predicted responses by condition", caption, panels, columns)


def _effects(evidence: Prediction, result: Findings) -> list[Part]:
    if result.effects.empty:
        return []
    between = "conditions and phases" if "phase" in result.effects else "conditions"
    items = "" if evidence.experiment.continuum else "of the test items and "
    caption = (
        f"Differences between {between}. The intervals come from {evidence.resamples:,} resamples {items}of the "
        "prior’s talkers and tokens."
    )
    return list(effects_tables(result.effects, caption))


def _tokens(kind: Cues, schedule: Schedule, groups: list[Group], space: CueSpace) -> Figure:
    exposures = [(f"exposure: {group.name}", group.exposure) for group in groups if len(group.exposure)]
    tested = tested_tokens(kind, schedule.answered)
    sets = {"prior": kind.prior, **dict(exposures[:_MOST_CONDITIONS]), "test": tested}
    views = []
    for name, rows in sets.items():
        if rows is not None and len(rows):
            once = rows[~rows.index.duplicated()]
            views.append(View(name, once, space.clouds(once)))
    caption = "The tokens after any correction, by intended category, with talkers taken together."
    if len(exposures) > _MOST_CONDITIONS:
        caption += f" The first {_MOST_CONDITIONS} exposures are drawn."
    if not set(kind.cues) <= set(kind.units):
        caption += " To put units on the axes, give units in the study file’s [tokens]."
    return space.figure("The tokens in cue space", caption, views)


def _posteriors(kind: Cues, evidence: Prediction, groups: list[Group], target: _Target, space: CueSpace) -> list[Part]:
    schedule = evidence.experiment.schedule
    cells = Cells.of(schedule.answered, ["condition", "phase", "stimulus"])
    p = cells.mean(evidence.scores.predicted[:, : len(schedule.answered)])
    shades = in_last_phase(cells.table.assign(shade=target.of(cells.table, p)), schedule)
    shades = {name: own.set_index("stimulus") for name, own in shades.groupby("condition")}

    def view(title: str, cells: pd.DataFrame, shade: pd.Series) -> View:
        tokens = kind.as_heard(cells.index.to_numpy()).assign(category=cells["category"].to_numpy(object))
        return View(title, tokens, shade=shade.to_numpy())

    most = _MOST_CONDITIONS if len(kind.cues) >= 3 else 9
    listener = kind.listener(kind.recipes[0])
    views = []
    for group in [own for own in groups if own.name in shades][:most]:
        clouds = []
        if isinstance(listener, CueListener):
            clouds = beliefs(
                listener.expose(group.exposure) if len(group.exposure) else listener, group.test, kind.cues
            )
        views.append(replace(view(group.name, shades[group.name], shades[group.name]["shade"]), clouds=clouds))
    caption = f"Test tokens, coloured by how often the listener “{kind.recipes[0].name}” hears them as {target.name}."
    if len(kind.cues) > 1 and views[0].clouds:
        caption += " The outlines are the categories as it expects them after the exposure."
    if len(groups) > most:
        caption += f" The first {most} conditions are drawn."
    scale = Scale(f"predicted share heard as {target.name}", SEQUENTIAL, 0)
    figures: list[Part] = [space.figure("Predictions for each test token", caption, views, scale)]

    differences = []
    for first, second in contrasts(schedule):
        if first in shades and second in shades and set(shades[first].index) == set(shades[second].index):
            difference = shades[first]["shade"] - shades[second]["shade"].loc[shades[first].index]
            differences.append(view(f"{first} − {second}", shades[first], difference))
        if len(differences) == most:
            break
    if differences:
        caption = (
            "The difference between conditions for each test token: blue where the first is higher, orange where lower."
        )
        scale = Scale(f"difference in the share heard as {target.name}", DIVERGING, -1)
        figures.append(space.figure("Differences for each test token", caption, differences, scale))
    return figures
