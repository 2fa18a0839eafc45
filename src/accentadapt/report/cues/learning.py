"""Learning curves, and beliefs moving through the exposure."""

from collections.abc import Iterator, Mapping
from typing import TypeGuard

import numpy as np
import pandas as pd

from accentadapt.arrays import Integers, batch_mean
from accentadapt.cues.base import CueListener
from accentadapt.cues.observer import IdealObserver
from accentadapt.kinds.cues.kind import Cues
from accentadapt.listener import Listener, is_batched
from accentadapt.report.cues.groups import Group
from accentadapt.report.cues.space import CueSpace, View, beliefs
from accentadapt.report.drawing.figure import Figure, Panel, Slider, shared_range, titled
from accentadapt.report.drawing.traces import curve
from accentadapt.report.page import Part, Section

_STEPS = 12
_MOST_CONDITIONS = 6

# For each condition, the listener after each amount of exposure.
States = dict[str, list[CueListener]]


def learning_sections(
    kind: Cues, groups: list[Group], space: CueSpace, listeners: Mapping[str, Listener]
) -> list[Section]:
    """For the listeners that can be followed token by token."""
    gradual = {name: own for name, own in listeners.items() if _is_gradual(own, kind)}
    shown = groups[:_MOST_CONDITIONS]
    longest = max(len(group.exposure) for group in shown)
    if not gradual or not longest:
        return []
    # Learning is quickest at the start, so the steps are closest there.
    stops = np.unique(np.round(np.linspace(0, 1, _STEPS + 1) ** 2 * longest).astype(int))
    states = {
        name: {group.name: list(_states(listener, group.exposure, stops)) for group in shown}
        for name, listener in gradual.items()
    }
    first = next(iter(gradual))
    parts: list[Part] = [_curves(kind, shown, states, stops), _slider(space, shown, first, states[first], stops)]
    if len(groups) > _MOST_CONDITIONS:
        parts.append(f"The first {_MOST_CONDITIONS} conditions are drawn.")
    return [Section("Learning through the exposure", parts)]


def _is_gradual(listener: Listener, kind: Cues) -> TypeGuard[CueListener]:
    """Whether it is one of ours, unchanged, that learns a little from each token of this study."""
    if not isinstance(listener, CueListener) or isinstance(listener, IdealObserver):
        return False
    return (list(listener.cues), listener.categories) == (kind.cues, kind.categories) and is_batched(listener)


def _states(listener: CueListener, exposure: pd.DataFrame, stops: Integers) -> Iterator[CueListener]:
    for start, end in zip([0, *stops], stops):
        listener = listener.expose(exposure.iloc[start:end])
        yield listener


def _curves(kind: Cues, groups: list[Group], states: dict[str, States], stops: Integers) -> Figure:
    is_labelled = all((group.test["category"] != "").any() for group in groups)

    def score(listener: CueListener, test: pd.DataFrame) -> float:
        p = batch_mean(listener.probabilities(test), 2)
        if not is_labelled:
            return float(np.nanmean(p[0]))
        label = pd.Index(kind.categories).get_indexer(test["category"])
        return float(np.nanmean(p[label, np.arange(len(label))][label >= 0]))

    y = "predicted accuracy" if is_labelled else f"predicted share heard as {kind.categories[0]}"
    scores = {
        name: np.array([[score(state, group.test) for state in by_condition[group.name]] for group in groups])
        for name, by_condition in states.items()
    }
    y_axis = titled(y, range=shared_range(*scores.values()))
    panels = []
    for name, own in scores.items():
        traces = [curve(stops, own[number], group.name, number, marked=True) for number, group in enumerate(groups)]
        panels.append(Panel(traces, titled("exposure tokens heard"), y_axis, title=name))
    caption = (
        "The prediction if the test came after each amount of exposure, for each condition’s first list in file order. "
        "A curve is level once its exposure has ended."
    )
    return Figure("Learning curves", caption, panels, columns=2, row_height=300)


def _slider(space: CueSpace, groups: list[Group], name: str, states: States, stops: Integers) -> Figure:
    shown = [group for group in groups if len(group.exposure)]
    clouds = {group.name: [beliefs(state, group.test, space.cues) for state in states[group.name]] for group in shown}
    every = [cloud for steps in clouds.values() for step in steps for cloud in step]
    ranges = space.ranges([View("", shown[0].test, every)])
    dimensions = space.in_order(tuple(range(min(len(space.cues), 2))))
    axes = space.axes(dimensions, ranges)
    if len(dimensions) == 1:
        tallest = 1 / np.sqrt(2 * np.pi * min(cloud.covariance.item() for cloud in every))
        axes.append(titled("density", range=[0, 1.05 * tallest]))

    def panel(group: Group, step: int) -> Panel:
        outlines = [space.outline(cloud, dimensions) for cloud in clouds[group.name][step]]
        return Panel(outlines, axes[0], axes[1], title=group.name)

    steps = {str(stop): [panel(group, step) for group in shown] for step, stop in enumerate(stops)}
    caption = f"What the listener “{name}” expects of each category. Drag the slider, or use the arrow keys on it."
    if len(dimensions) == 2:
        caption += " Ellipses hold 95%, on the first two cues."
    return Figure(
        "Categories during the exposure", caption, steps["0"], row_height=280, slider=Slider("Tokens heard:", steps)
    )
