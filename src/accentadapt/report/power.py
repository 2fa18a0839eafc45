"""The report for `power`."""

import numpy as np
import pandas as pd

from accentadapt.analysis.findings import Findings
from accentadapt.phrases import percent
from accentadapt.report.assumptions import listener_assumptions
from accentadapt.report.figure import Figure, Panel, Trace, band, colour, curve, error_bars, points, titled
from accentadapt.report.page import Part, Section, sections
from accentadapt.workflows.power.answer import Found
from accentadapt.workflows.power.sample_size import SampleSize
from accentadapt.workflows.power.simulation import as_shares
from accentadapt.workflows.power.supposed import CAUTIOUS, LISTENER, PILOT, STATED

_POWER = titled("power", range=[0, 1.03], tickformat=".0%")
_NAMES = {PILOT: "the pilot’s effect", CAUTIOUS: "its cautious limit", STATED: "the stated effect"}
_TICKS = [3, 5, 10, 20, 30, 50, 100, 200, 300, 500, 1000, 2000, 5000]
_CAPTION = (
    "Points are simulated power, and are larger where more experiments were simulated. Each curve is fitted to all "
    "its points, with its 95% Monte Carlo band. The number needed is marked where it meets the dotted target."
)


@sections.register
def _(found: Found, result: Findings) -> list[Section]:
    parts = []
    if stated := found.of(STATED):
        parts.append(Section("If the effect is as stated", [Figure(_CAPTION, [_panel(found, stated, [])])]))
    if of_pilot := [*found.of(PILOT), *found.of(CAUTIOUS)]:
        text = (
            "These experiments are drawn from the model that was fitted to the pilot, so they do not depend on the "
            "listener. Low and high are the number’s Monte Carlo limits, and the ceiling is the most power that any "
            "number gives."
        )
        figure = Figure(_CAPTION, [_panel(found, of_pilot, [])])
        parts.append(Section("If the effect is the pilot’s", [figure, text, result.pilot_sizes]))
    parts.append(Section("If people show a share of the listener’s effect", _by_scale(found, result)))
    return [*parts, *_smaller_experiments(found, result.curves), _assumptions(found)]


def _by_scale(found: Found, result: Findings) -> list[Part]:
    none = result.power[result.power["effect_scale"] == 0]
    others = [points(none["participants"], none["power"], None, "no effect", 7)] if len(none) else []
    text = (
        "Power counts significant results (p < .05) in the expected direction, and wrong_sign those against it. "
        "With no effect, the two should add up to about 5%. Fits that failed count as neither."
    )
    needed = [result.sample_sizes] if len(result.sample_sizes) else []
    return [Figure(_CAPTION, [_panel(found, found.of(LISTENER), others)]), *needed, text, result.power]


def _panel(found: Found, sizes: list[SampleSize], others: list[Trace]) -> Panel:
    settings = found.template.experiment.plan
    drawn = [*settings.participants, *(size for own in sizes for size in own.counts["participants"])]
    drawn += [own.participants for own in sizes if np.isfinite(own.participants)]
    along = np.geomspace(max(0.9 * min(drawn), 2), 1.15 * max(drawn), 80)
    traces = [trace for group, own in enumerate(sizes) for trace in _traces(own, along, group)]
    ticks = _TICKS if max(drawn) > 2.5 * min(drawn) else sorted(set(drawn))
    x = titled(f"participants{found.each}", type="log", tickvals=ticks, range=list(np.log10(along[[0, -1]])))
    return Panel([*traces, *others], x, _POWER, rules=[("y", settings.target)])


def _traces(size: SampleSize, along: np.ndarray, group: int) -> list[Trace]:
    name = _NAMES.get(size.effect.source, f"{percent(size.effect.scale)} of the effect")
    simulated = as_shares(size.counts)
    text = [f"{count:,} experiments" for count in simulated["simulations"]]
    dots = points(simulated["participants"], simulated["power"], text, name, group)
    dots["marker"]["size"] = 4 + 6 * np.sqrt(simulated["simulations"] / simulated["simulations"].max())
    if size.effect.ceiling == 0:
        return [dots]
    power, low, high = size.curve.at(along)
    traces = [band(along, low, high, name, group), curve(along, power, name, group), dots | {"showlegend": False}]
    least, most = size.limits
    if np.isfinite(least):
        needed = size.participants
        mark = {
            "type": "scatter",
            "mode": "markers+text",
            "name": name,
            "showlegend": False,
            "x": [needed],
            "y": [size.target],
            "text": [f"{needed:,.0f} "],
            "textposition": "top left",
            "textfont": {"color": colour(group), "size": 15},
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
    return [Section("Fewer test items, or less exposure", [Figure(caption, panels, row_height=330)])]


def _assumptions(found: Found) -> Section:
    experiment = found.template.experiment
    task = experiment.planned_task
    uncertain = "The listener’s parameters are taken as known."
    if experiment.kind.varies(experiment.recipes[0]) and not found.pilot:
        uncertain = "Each draws a listener from resamples of the prior, or from a fit."
    new = "new participants" if task.continuum else "new item effects and new participants"
    assumptions = [
        f"Each simulated experiment has {new}, who answer every test item of their list, and is analysed with the "
        f"{task.analysis if found.predicted else 'formula'} {found.formula}. {uncertain}",
        "The share of the effect multiplies the differences that exposure is predicted to make.",
        f"The values below are from {'the pilot' if found.pilot else task.published}, unless the study sets them. "
        f"SDs are in {task.scale}.",
        *listener_assumptions(experiment.kind, only_first=True),
    ]
    variation = pd.DataFrame(task.in_use(found.variation).items(), columns=["setting", "value"])
    return Section("Assumptions", [assumptions, variation])
