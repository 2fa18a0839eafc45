"""The reports for `compare` and `bootstrap`."""

import pandas as pd

from accentadapt.analysis.findings import Findings
from accentadapt.design.recipes import Recipe
from accentadapt.report.assumptions import listener_assumptions
from accentadapt.report.curves import curves_section
from accentadapt.report.figure import (
    DIVERGING,
    GREY,
    Figure,
    Panel,
    colour,
    error_bars,
    histogram,
    points,
    symbol,
    thinning_note,
    titled,
)
from accentadapt.report.page import Part, Section, sections
from accentadapt.stats.smoothing import Smooth
from accentadapt.workflows.bootstrap import Bootstrap
from accentadapt.workflows.compare.rivals import LABELS, MISMATCHING, labels_in_words
from accentadapt.workflows.compare.workflow import Comparison

_MOST_LISTENERS = 6


@sections.register
def _(evidence: Comparison, result: Findings) -> list[Section]:
    found = []
    if continuum := evidence.responses.outcome.continuum:
        found.append(curves_section(result.boundaries, continuum, evidence.responses.trials, evidence.curves))
    if len(result.observed_effects):
        found.append(Section("Observed and predicted effects", _effects(evidence, result.observed_effects)))
    scatter = _items(evidence, result.item_means)
    found.append(Section("Responses against predictions", [scatter, *_agreement(evidence, result.comparison)]))
    found.append(bayes_section(evidence, result))
    if len(result.folds):
        found.append(Section("Robustness", [folds_figure({"": result.folds})]))
    if evidence.rating_by_rate:
        found.append(Section("Are ratings linear in categorization?", [linearity_figure(*evidence.rating_by_rate)]))
    return [*found, Section("Assumptions", [listener_assumptions(evidence.experiment.kind)])]


@sections.register
def _(evidence: Bootstrap, result: Findings) -> list[Section]:
    model = evidence.model
    bars = histogram(result.replicates["difference"], 40)
    panel = Panel([bars], titled(f"difference ({model.scale})"), titled("resamples"), rules=[("x", 0)])
    drawn = "participants within conditions, and items" if model.has_items else "participants within conditions"
    method = (
        f"Each resample draws {drawn}, with replacement. It gives every draw an id of its own, and fits "
        f"{model.formula}."
    )
    if model.has_items:
        method += (
            " An item drawn twice repeats its noise, so significant results in both directions are more common than "
            "in new experiments. To plan one, use power."
        )
    table = result.bootstrap[["positive", "significant", "opposite", "failed", "difference_low", "difference_high"]]
    return [Section("The resamples", [Figure("The difference in each resample.", [panel]), method, table])]


def _contrast_name(effect: pd.Series, has_phases: bool) -> str:
    conditions = " − ".join(filter(None, effect[["condition", "versus"]]))
    phases = " − ".join(filter(None, effect[["phase", "versus_phase"]]))
    return f"{conditions}: {phases}" if has_phases else conditions


def _effects(evidence: Comparison, effects: pd.DataFrame) -> list[Part]:
    has_phases = len(evidence.responses.schedule.phases) > 1
    effects = effects.assign(contrast=effects.apply(_contrast_name, axis=1, has_phases=has_phases))
    scales = {own.model.measure: own.model.scale for own in evidence.observed}
    figures = [
        _differences(
            rows,
            {"shift": "shift", "slope": "difference in slope"}.get(str(measure), "difference"),
            scales[str(measure)],
        )
        for measure, rows in effects.groupby("measure", sort=False)
    ]
    text = (
        f"The models are {'; '.join(evidence.formulas)}, with factors coded ±1. A singular fit has a variance at zero "
        "or a correlation at ±1, which is common with these slopes and leaves the test usable."
    )
    names = {"difference_low": "low", "difference_high": "high", "predicted_difference": "predicted"}
    shown = ["listener", "contrast", *(["measure"] if len(scales) > 1 else []), "difference", "difference_low"]
    shown += ["difference_high", "df", "p", "singular", "predicted_difference"]
    shown += [] if effects["same_items"].all() else ["same_items"]
    return [*figures, text, effects[shown].rename(columns=names)]


def _differences(effects: pd.DataFrame, name: str, scale: str) -> Figure:
    listeners = list(effects.groupby("listener", sort=False))[:_MOST_LISTENERS]
    first = listeners[0][1]
    bars = error_bars(first["difference"], first["difference_low"], first["difference_high"])
    common = {"type": "scatter", "mode": "markers", "y": first["contrast"]}
    black = {"color": "#000", "size": 11}
    traces = [{**common, "name": "participants", "x": first["difference"], "error_x": bars, "marker": black}]
    for i, (listener, rows) in enumerate(listeners):
        marker = {"color": colour(i), "symbol": symbol(i + 1), "size": 11}
        traces.append({**common, "name": f"predicted: {listener}", "x": rows["predicted_difference"], "marker": marker})
    y = titled("", type="category", autorange="reversed")
    panel = Panel(traces, titled(f"{name} ({scale})"), y, rules=[("x", 0)])
    caption = f"The participants’ {name} with its 95% interval, beside what each listener predicts."
    return Figure(caption, [panel], row_height=120 + 30 * len(first))


def _agreement(evidence: Comparison, comparison: pd.DataFrame) -> list[Part]:
    """comparison.csv, in two tables that fit the page."""
    tests = (
        "The slope is of recordings’ mean responses on their mean predictions: alone, and among recordings of one "
        "intended category. The exposure slope sets the groups’ differences in each recording against the predicted "
        "ones."
    )
    sizes = (
        "R² is over the means of items within conditions and phases, and the noise ceiling is the most that any model "
        "could explain of them."
    )
    if evidence.slope.source:
        sizes += " The link slope puts a predicted effect on the scale of the responses."
    slopes = ["slope", "p", "beyond_category_slope", "beyond_category_p", "exposure_slope", "exposure_p"]
    return [
        tests,
        comparison[["listener", *slopes]].dropna(axis=1, how="all"),
        sizes,
        comparison[
            ["listener", "r_squared", "noise_ceiling", *(["link_slope"] if evidence.slope.source else []), "bic"]
        ],
    ]


def _items(evidence: Comparison, items: pd.DataFrame) -> Figure:
    x, y = evidence.responses.task.axis_titles(evidence.responses.outcome)
    if items["about"].nunique() > 1:
        x, y = "predicted p of a response", "share of that response"
        items = items.assign(item=items["item"] + " as " + items["about"])
    panels = []
    for name, own in list(items.groupby("listener", sort=False))[:_MOST_LISTENERS]:
        groups = enumerate(own.groupby("condition", sort=False))
        traces = [
            points(rows["predicted"], rows["observed"], rows["item"], condition, i) for i, (condition, rows) in groups
        ]
        panels.append(Panel(traces, titled(x), titled(y), title=name))
    caption = "Each point is an item in one condition and phase." + thinning_note(len(own))
    caption += (
        f" The first {_MOST_LISTENERS} listeners are drawn." if items["listener"].nunique() > _MOST_LISTENERS else ""
    )
    return Figure(caption, panels, columns=2, row_height=360)


def bayes_section(evidence: Comparison, result: Findings) -> Section:
    text = (
        "B is exp(ΔBIC/2). The SE of 2 ln B says how much it would vary with other participants and items, and the "
        f"evidence has a label only where the lead is clear against that. “{LABELS.capitalize()}” is "
        f"{labels_in_words(evidence.responses)}. “{MISMATCHING.capitalize()}” is the same listener, given the other "
        "conditions’ exposure. Each listener is also set against the best of every other listener’s grid."
    )
    grids: dict[str, list[Recipe]] = {}
    for recipe in evidence.experiment.recipes:
        if 1 <= len(recipe.point) <= 2:
            grids.setdefault(recipe.family, []).append(recipe)
    factors = result.bayes_factors
    panels = []
    for family, recipes in grids.items():
        own = factors[
            factors["listener"].isin([recipe.name for recipe in recipes]) & (factors["against"] != MISMATCHING)
        ]
        for rival, rows in own.groupby("against", sort=False):
            panels.append(_heat_map(recipes, rows.set_index("listener")["two_log_b"], f"{family} over\n{rival}"))
    scale = {
        "colorscale": DIVERGING,
        "cmid": 0,
        "colorbar": {"title": {"text": "2 ln B"}, "thickness": 12},
    }
    caption = "2 ln B over each grid. The table below says which of these leads are clear."
    figures = [Figure(caption, panels, columns=2, row_height=330, layout={"coloraxis": scale})] if panels else []
    return Section("Bayes factors", [text, *figures, factors])


def _heat_map(recipes: list[Recipe], values: pd.Series, title: str) -> Panel:
    names = [*recipes[0].point, ""][:2]
    x, y = ([f"{recipe.point[name]:g}" if name else " " for recipe in recipes] for name in names)
    z = [values[recipe.name] for recipe in recipes]
    trace = {
        "type": "heatmap",
        "x": x,
        "y": y,
        "z": z,
        "coloraxis": "coloraxis",
        "texttemplate": "%{z:.1f}",
        "xgap": 2,
        "ygap": 2,
    }
    x_axis, y_axis = (titled(name, type="category", showgrid=False) for name in names)
    return Panel([trace], x_axis, y_axis, title=title)


def folds_figure(folds: dict[str, pd.DataFrame]) -> Figure:
    panels = []
    for title, rows in folds.items():
        groups = enumerate(rows.groupby("training_fold"))
        traces = [points(own["test_fold"], own["difference"], None, f"training fold {n}", i) for i, (n, own) in groups]
        y = titled("predicted difference in accuracy", rangemode="tozero")
        panels.append(Panel(traces, titled("test fold", dtick=1), y, title=title, rules=[("y", 0)]))
    contrast = _contrast_name(rows.iloc[0], has_phases=bool(rows["versus_phase"].iloc[0]))
    caption = (
        f"The first listener’s effect ({contrast}) from each half of the prior’s tokens, "
        "on random subsets of the test items."
    )
    return Figure(caption, panels, row_height=320)


def linearity_figure(means: pd.DataFrame, smooth: Smooth) -> Figure:
    groups = enumerate(means.groupby("condition", sort=False))
    traces = [points(rows["rate"], rows["rating"], rows["item"], name, i) for i, (name, rows) in groups]
    traces.append(
        {
            "type": "scatter",
            "mode": "lines",
            "x": smooth.x,
            "y": smooth.fitted,
            "line": {"color": GREY},
            "name": "smooth",
        }
    )
    caption = (
        f"Item means in each condition. The penalised smooth has {smooth.edf:.1f} effective df, "
        "where a straight line has 1."
    )
    return Figure(caption, [Panel(traces, titled("categorization rate"), titled("mean rating (z)"))])
