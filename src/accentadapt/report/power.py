"""The report for `power`."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from accentadapt.analysis.findings import Findings
from accentadapt.phrases import percent, with_interval
from accentadapt.report.assumptions import listener_assumptions
from accentadapt.report.design import design_section
from accentadapt.report.drawing.figure import Figure, Panel, Trace, logarithmic, titled
from accentadapt.report.drawing.traces import NEUTRAL, band, colour, curve, error_bars, marker, points
from accentadapt.report.page import Part, Section, sections
from accentadapt.report.page.tables import Table, decimals_for, interval, numbers, shares, words
from accentadapt.workflows.power.answer import Found
from accentadapt.workflows.power.sample_size import SampleSize
from accentadapt.workflows.power.simulation import as_shares
from accentadapt.workflows.power.supposed import CAUTIOUS, LISTENER, PILOT, STATED

_POWER = titled("power", range=[-0.02, 1.03], tickformat=".0%")
_NAMES = {PILOT: "the pilot’s effect", CAUTIOUS: "its cautious limit", STATED: "the stated effect"}
_CAPTION = (
    "Points are simulated power, and are larger where more experiments were simulated. Each curve is fitted to its "
    "points, and the band is its Monte Carlo interval. Any ring marks where one meets the dotted target."
)
# How a number was found, by its `basis` in the result's tables.
_FOUND = {
    "at most": "the smallest size tried is enough",
    "interpolated": "between sizes that were simulated",
    "confirmed": "beyond the sizes asked for, and then simulated",
    "extrapolated": "beyond any size that was simulated",
    "more": "more than the most that can be simulated",
    "never": "no number is enough with these items",
    "unknown": "too many analyses failed to tell",
}
_SETTINGS = {
    "intercept": "the response where the listener’s prediction is 0",
    "slope": "how much responses rise with the listener’s prediction",
    "bias": "what people add to the listener’s log odds",
    "sharpness": "what people multiply the listener’s log odds by",
    "lapse": "the share of responses that owe nothing to the listener",
    "participant_sd": "how much participants differ in their mean response",
    "sensitivity_sd": "how much they differ in telling the categories, items or steps apart",
    "change_sd": "how much they differ in their change between phases (half of its SD)",
    "sensitivity_change_sd": "the same for the change in their slope along the continuum",
    "item_sd": "how much items differ in their mean response",
    "item_category_sd": "how much pairs differ in how distinct their two members are",
    "item_condition_sd": "how much pairs differ in how the condition moves both members",
    "item_effect_sd": "how much items differ in the effect that is tested",
    "residual_sd": "the noise in a single response",
    "trials": "responses, or keywords, in each trial",
}


@sections.register
def _(found: Found, result: Findings) -> list[Section]:
    parts = []
    if stated := found.of(STATED):
        parts.append(Section("If the effect is as stated", _needed(found, stated, "the stated effect")))
    if of_pilot := [*found.of(PILOT), *found.of(CAUTIOUS)]:
        text = "These experiments are simulated from the pilot alone, so they do not depend on the listener."
        parts.append(Section("If the effect is the pilot’s", [text, *_needed(found, of_pilot, "the pilot’s effect")]))
    parts.append(Section("If people show a share of the listener’s effect", _by_scale(found, result.power)))
    return [
        *parts,
        *_smaller_experiments(found, result.curves),
        design_section(found.template.schedule),
        _assumptions(found),
    ]


def _needed(found: Found, sizes: list[SampleSize], what: str, others: Sequence[Trace] = ()) -> list[Part]:
    low, high = np.reshape([own.limits for own in sizes], (-1, 2)).T
    most = numbers("", high, 0)
    ceilings = np.array([own.effect.ceiling for own in sizes])
    columns = [
        words("supposing", map(_name, sizes)),
        numbers(f"participants{found.each}", [own.participants for own in sizes], 0),
        interval(
            numbers("", low, 0), most._replace(cells=[cell or "more" for cell in most.cells]), "Monte Carlo interval"
        ),
        words("how it was found", [_FOUND[own.basis] for own in sizes]),
        shares("the most power with any number", ceilings if (ceilings < 0.995).any() else []),
    ]
    figure = Figure(f"Power for {what}", _CAPTION, [_panel(found, sizes, others)])
    return [
        figure,
        Table(f"The participants needed for {percent(found.template.experiment.plan.target)} power.", columns),
    ]


def _by_scale(found: Found, power: pd.DataFrame) -> list[Part]:
    none = power[power["effect_scale"] == 0]
    others = [points(none["participants"], none["power"], None, "no effect", NEUTRAL)] if len(none) else []
    columns = [
        numbers(f"participants{found.each}", power["participants"]),
        shares("share of the effect", power["effect_scale"]),
        shares("power", power["power"]),
        interval(shares("", power["low"]), shares("", power["high"]), "Monte Carlo interval"),
        shares("significant the wrong way", power["wrong_sign"], 1),
        numbers("experiments", power["simulations"]),
        numbers("whose analysis failed", power["failed"] if power["failed"].any() else []),
    ]
    caption = "The simulated experiments."
    if len(none):
        caption += " With no effect, those significant either way should add up to about 5%."
    needed = _needed(found, found.of(LISTENER), "shares of the predicted effect", others)
    return [_whole_effect(found), *needed, Table(caption, columns, "power")]


def _whole_effect(found: Found) -> str:
    if found.predicted is None:
        return ""
    model = found.predicted.analysis.model
    unit = "in the share of responses" if model.task.link.predicts_shares else model.scale
    size = with_interval(found.predicted.difference, unit=unit)
    return f"The whole effect that “{found.template.experiment.recipes[0].name}” predicts is a difference of {size}."


def _name(size: SampleSize) -> str:
    return _NAMES.get(size.effect.source, f"{percent(size.effect.scale)} of the effect")


def _panel(found: Found, sizes: list[SampleSize], others: Sequence[Trace]) -> Panel:
    settings = found.template.experiment.plan
    drawn = [*settings.participants, *(size for own in sizes for size in own.counts["participants"])]
    drawn += [own.participants for own in sizes if np.isfinite(own.participants)]
    along = np.geomspace(max(0.9 * min(drawn), 2), 1.15 * max(drawn), 80)
    traces = [trace for group, own in enumerate(sizes) for trace in _traces(own, along, group)]
    x = logarithmic(f"participants{found.each}", along[0], along[-1], most_ticks=8)
    return Panel([*traces, *others], x, _POWER, rules=[("y", settings.target)])


def _traces(size: SampleSize, along: np.ndarray, group: int) -> list[Trace]:
    name = _name(size) + (f": {size.participants:,.0f} needed" if np.isfinite(size.limits[0]) else "")
    simulated = as_shares(size.counts)
    text = [f"{count:,} experiments" for count in simulated["simulations"]]
    dots = points(simulated["participants"], simulated["power"], text, name, group)
    dots["marker"] = marker(group, 4 + 6 * np.sqrt(simulated["simulations"] / simulated["simulations"].max()))
    if size.effect.ceiling == 0:
        return [dots]
    power, low, high = size.curve.at(along)
    traces = [band(along, low, high, name, group), curve(along, power, name, group), dots | {"showlegend": False}]
    least, most = size.limits
    if np.isfinite(least):
        needed = size.participants
        mark = {
            "type": "scatter",
            "mode": "markers",
            "name": name,
            "showlegend": False,
            "x": [needed],
            "y": [size.target],
            "marker": {"color": "#fff", "size": 11, "line": {"color": colour(group), "width": 3}},
            "error_x": error_bars([needed], [least], [np.fmin(most, along[-1])]) | {"color": colour(group)},
        }
        traces.append(mark)
    return traces


def _smaller_experiments(found: Found, curves: pd.DataFrame) -> list[Section]:
    by_items = curves[curves["exposure"] == 1]
    by_exposure = curves[curves["test_items"] == curves["test_items"].max()]
    axes = {
        "test_items": titled(f"test {found.template.outcome.unit}s"),
        "exposure": titled("share of the exposure", tickformat=".0%"),
    }
    name = f"{percent(found.middle_scale)} of the effect"
    panels = []
    for x, rows in zip(axes, (by_items, by_exposure)):
        if len(rows) > 1:
            at, low, high, power = rows[[x, "low", "high", "power"]].to_numpy().T
            traces = [band(at, low, high, name, 0), curve(at, power, name, 0, marked=True)]
            panels.append(Panel(traces, axes[x], _POWER, rules=[("y", found.template.experiment.plan.target)]))
    if not panels:
        return []
    caption = f"With {curves['participants'].iloc[0]} participants{found.each}, and random subsets of these recordings."
    figure = Figure("Power of smaller experiments", caption, panels, row_height=290)
    return [Section("Fewer test items, or less exposure", [figure])]


def _assumptions(found: Found) -> Section:
    experiment = found.template.experiment
    task = experiment.planned_task
    uncertain = "The listener’s parameters are taken as known."
    if experiment.kind.varies(experiment.recipes[0]) and not found.pilot:
        uncertain = "Each has a listener of its own, drawn from resamples of the prior or from a fit."
    new = "new participants" if task.continuum else "new item effects and new participants"
    assumptions = [
        f"Each simulated experiment has {new}, who answer every test item of their list, and is analysed with the "
        f"{task.analysis if found.predicted else 'formula'} {found.formula}. {uncertain}",
        "The share of the effect multiplies the differences that exposure is predicted to make.",
        *listener_assumptions(experiment.kind, only_first=True),
    ]
    values = task.in_use(found.variation)
    columns = [
        words("how people and items vary", map(_SETTINGS.get, values)),
        numbers("value", list(values.values()), decimals_for(list(values.values()), unlike=True)),
        words("its name in [power.variation]", values.keys()),
    ]
    caption = (
        f"These values are from {'the pilot' if found.pilot else task.published}, unless the study sets them. "
        f"Differences between people and items are standard deviations, in {task.scale}."
    )
    return Section("Assumptions", [assumptions, Table(caption, columns)])
