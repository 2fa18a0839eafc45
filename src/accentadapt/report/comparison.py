"""The report for `compare`."""

from functools import partial

import pandas as pd

from accentadapt.analysis.findings import Findings
from accentadapt.analysis.responses import Responses
from accentadapt.report.assumptions import listener_assumptions
from accentadapt.report.bayes_factors import bayes_section
from accentadapt.report.curves import curves_section
from accentadapt.report.design import design_section
from accentadapt.report.drawing.dots import height_for, in_rows
from accentadapt.report.drawing.figure import GREY, Figure, Panel, named_places, shared_range, titled
from accentadapt.report.drawing.traces import error_bars, marker, points, symbol, thinning_note
from accentadapt.report.effects import difference_names, naming_note
from accentadapt.report.page import Part, Section, sections
from accentadapt.report.page.tables import Table, decimals_for, interval, numbers, p_values, shares, varying, words
from accentadapt.stats.smoothing import Smooth
from accentadapt.workflows.compare.workflow import Comparison

_MOST_LISTENERS = 6
_MOST_PREDICTED = 3
_MOST_EFFECTS = 24
_SIZES = ["difference", "difference_low", "difference_high", "predicted_difference"]
# With the columns of comparison.csv that answer them.
_QUESTIONS = {
    "Do the recordings’ mean responses follow the predictions?": ("slope", "p"),
    "Do they within one intended category?": ("beyond_category_slope", "beyond_category_p"),
    "Do the groups differ on each recording as predicted?": ("exposure_slope", "exposure_p"),
}


@sections.register
def _(evidence: Comparison, result: Findings) -> list[Section]:
    found = []
    if continuum := evidence.responses.outcome.continuum:
        found.append(curves_section(result.boundaries, continuum, evidence.responses.trials, evidence.curves))
    elif evidence.responses.outcome.labelled:
        found.append(Section("How well each group did", [_means(evidence.responses)]))
    if len(result.observed_effects):
        found.append(Section("Observed and predicted effects", _effects(evidence, result.observed_effects)))
    scatter = _items(evidence, result.item_means)
    found.append(Section("Responses against predictions", [scatter, *_agreement(evidence, result.comparison)]))
    found.append(bayes_section(evidence, result.bayes_factors))
    if len(result.folds):
        found.append(Section("Does the prediction depend on the sample?", [folds_figure({"": result.folds})]))
    if evidence.rating_by_rate:
        found.append(Section("Are ratings linear in categorization?", [linearity_figure(*evidence.rating_by_rate)]))
    return [
        *found,
        design_section(evidence.responses.schedule),
        Section("Assumptions", [listener_assumptions(evidence.experiment.kind)]),
    ]


def _means(responses: Responses) -> Table:
    trials = responses.trials
    score = trials["y"] / trials["trials"]
    is_rating = responses.task.name == "rating"
    # With two categories a score is about the first, so for the second it is turned round.
    score = score.where(responses.outcome.category_sign(trials) > 0, -score if is_rating else 1 - score)
    by_person = score.groupby([trials["condition"], trials["phase"], trials["participant"]], sort=False).mean()
    means = by_person.groupby(["condition", "phase"], sort=False).agg(["size", "mean", "std"]).reset_index()
    formatted = numbers if is_rating else partial(shares, decimals=1)
    columns = [
        words("condition", means["condition"]),
        varying("phase", means["phase"]),
        numbers("participants", means["size"]),
        formatted("goodness as the intended category (z)" if is_rating else "correct", means["mean"]),
        formatted("SD between participants", means["std"]),
    ]
    return Table("The mean of the participants’ own means.", columns)


def _effects(evidence: Comparison, effects: pd.DataFrame) -> list[Part]:
    effects = effects.assign(contrast=difference_names(effects))
    scales = {own.model.measure: own.model.scale for own in evidence.observed}
    parts: list[Part] = [naming_note(effects)]
    for measure, rows in effects.groupby("measure", sort=False):
        name = {"shift": "shift", "slope": "difference in slope"}.get(str(measure), "difference")
        scale = scales[str(measure)]
        parts += [_differences(rows, name, scale), _tested(rows, name, scale)]
    method = f"Each is tested with a mixed model, with factors coded ±1: {'; '.join(evidence.formulas)}."
    if evidence.responses.task.link.predicts_shares:
        method += (
            " A listener predicts shares of responses. In log odds, their size depends on how people and items vary."
        )
    if effects["singular"].any():
        method += " At least one fit is singular, as observed_effects.csv records."
    return [*parts, method]


def _tested(effects: pd.DataFrame, name: str, scale: str) -> Table:
    listeners = list(effects.groupby("listener", sort=False))
    first = listeners[0][1]
    digits = decimals_for(effects[_SIZES])
    low, high = (numbers("", first[limit], digits) for limit in ("difference_low", "difference_high"))
    columns = [
        words("between", first["contrast"]),
        numbers("observed", first["difference"], digits),
        interval(low, high),
        p_values(first["p"]),
        numbers("df", first["df"], 0),
        words("on the same items?", [] if first["same_items"].all() else first["same_items"]),
    ]
    for listener, rows in listeners[:_MOST_PREDICTED]:
        columns.append(numbers(f"“{listener}” predicts", rows["predicted_difference"], digits))
    caption = f"The {name}, in {scale}."
    if len(listeners) > _MOST_PREDICTED:
        caption += " observed_effects.csv has the other listeners’ predictions too."
    return Table(caption, columns, "observed_effects")


def _differences(effects: pd.DataFrame, name: str, scale: str) -> Figure:
    listeners = [(listener, rows[:_MOST_EFFECTS]) for listener, rows in effects.groupby("listener", sort=False)]
    first = listeners[0][1]
    bars = error_bars(first["difference"], first["difference_low"], first["difference_high"]) | {"color": "#000"}
    black = {"color": "#000", "size": 11}
    traces = [in_rows(first["difference"], "participants", 0) | {"error_x": bars, "marker": black}]
    for group, (listener, rows) in enumerate(listeners[:_MOST_LISTENERS]):
        style = marker(group, size=11, opacity=0.9) | {"symbol": symbol(group + 1)}
        traces.append(in_rows(rows["predicted_difference"], f"predicted by {listener}", group) | {"marker": style})
    x = titled(f"{name} ({scale})", range=shared_range(0, *(effects[own] for own in _SIZES)))
    panel = Panel(traces, x, named_places(first["contrast"], downward=True), rules=[("x", 0)])
    caption = "The bar is the participants’ 95% interval, and the dotted line is no difference."
    if len(effects) > len(first) * len(listeners):
        caption += f" The first {_MOST_EFFECTS} are drawn."
    return Figure(f"Observed and predicted {name}", caption, [panel], row_height=height_for(len(first)) + 20)


def _agreement(evidence: Comparison, comparison: pd.DataFrame) -> list[Part]:
    """comparison.csv, with a row for each test that it makes."""
    tests = pd.concat(
        pd.DataFrame(
            {"listener": comparison["listener"], "question": question, "slope": comparison[slope], "p": comparison[p]}
        )
        for question, (slope, p) in _QUESTIONS.items()
    )
    tests = tests.dropna(subset="p").sort_index(kind="stable")
    columns = [
        words("listener", tests["listener"]),
        words("question", tests["question"]),
        numbers("slope", tests["slope"], 2),
        p_values(tests["p"]),
    ]
    caption = "Each slope is of the observed on the predicted. A positive one with a p-value under .05 means yes."
    sizes = [
        words("listener", comparison["listener"]),
        numbers("R²", comparison["r_squared"], 2),
        numbers("noise ceiling", comparison["noise_ceiling"], 2),
        numbers("BIC", comparison["bic"], 1),
        numbers("slope of the link", comparison["link_slope"] if evidence.slope.source else []),
    ]
    return [Table(caption, columns, "comparison"), Table("How much each listener explains.", sizes, "comparison")]


def _items(evidence: Comparison, items: pd.DataFrame) -> Figure:
    x, y = evidence.responses.task.axis_titles(evidence.responses.outcome)
    if items["about"].nunique() > 1:
        x, y = "predicted probability of a response", "share of that response"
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
    return Figure("Responses against predictions", caption, panels, columns=2)


def folds_figure(folds: dict[str, pd.DataFrame]) -> Figure:
    panels = []
    for title, rows in folds.items():
        groups = enumerate(rows.groupby("training_fold"))
        traces = [points(own["test_fold"], own["difference"], None, f"half {n}", i) for i, (n, own) in groups]
        y = titled("predicted difference in accuracy", range=shared_range(0, rows["difference"]))
        panels.append(Panel(traces, titled("random set of test items", dtick=1), y, title=title, rules=[("y", 0)]))
    caption = (
        f"The first listener’s effect ({difference_names(rows).iloc[0]}), when it starts from only one half of the "
        "prior’s tokens, and is tested on only some of the items. An effect that can be trusted keeps its sign."
    )
    return Figure("The predicted effect on parts of the data", caption, panels, row_height=300)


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
            "name": "fitted curve",
        }
    )
    caption = (
        f"Each point is an item in one condition. The curve through them has {smooth.edf:.1f} effective df. A straight "
        "line has 1, and more means more bends."
    )
    panel = Panel(traces, titled("share categorized so"), titled("mean rating (z)"))
    return Figure("Ratings against categorization", caption, [panel])
