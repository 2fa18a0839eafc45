"""Psychometric curves: each listener's and, where there are responses, the participants' over their data."""

import numpy as np
import pandas as pd

from accentadapt.analysis.boundaries import PARTICIPANTS, ObservedCurves
from accentadapt.design.continuum import Continuum
from accentadapt.design.schedule import Test
from accentadapt.report.drawing.figure import Figure, Panel, Trace, titled
from accentadapt.report.drawing.traces import curve, points
from accentadapt.report.page import Section
from accentadapt.report.page.tables import Table, estimates, varying, words
from accentadapt.stats.mixed.logistic.binomial import with_lapses

_MOST_PANELS = 12
_MOST_STEPS = 25


def curves_section(
    boundaries: pd.DataFrame, continuum: Continuum, trials: pd.DataFrame, observed: ObservedCurves | None = None
) -> Section:
    """`trials` are those that the curves were fitted to. If they were answered, they have their scores as `y`."""
    x = titled(f"{continuum.name} ({continuum.unit})" if continuum.unit else continuum.name)
    y = titled(f"share heard as {continuum.high}", range=[-0.03, 1.03], tickformat=".0%")
    conditions = list(boundaries["condition"].unique())
    has_phases = boundaries["phase"].nunique() > 1
    panels = []
    for (source, phase), rows in boundaries.groupby(["source", "phase"], sort=False):
        traces = []
        for row in rows.itertuples():
            own = trials[(trials["condition"] == row.condition) & (trials["phase"] == phase)]
            steps = np.linspace(own["step"].min(), own["step"].max(), 100)
            heard = with_lapses(row.log_odds + row.slope * (steps - continuum.centre), np.nan_to_num(row.lapse))
            if source == PARTICIPANTS and observed:
                heard = observed.mean_curve(Test(row.condition, str(phase)), steps)
            if np.isnan(row.slope):
                heard = with_lapses(1e9 * (steps - row.boundary), np.nan_to_num(row.lapse))
            group = conditions.index(row.condition)
            traces.append(curve(steps, heard, row.condition, group))
            if "y" in own:
                traces.append(_responses(own, continuum, group))
        title = f"{source}: {phase}" if has_phases else str(source)
        panels.append(Panel(traces, x, y, title=title, rules=[("y", 0.5)]))

    caption = "The responses that each listener predicts along the continuum."
    if "y" in trials:
        caption = (
            "The points are the responses, and are repeated in each listener’s panel. The participants’ curve is the "
            "mean of their own curves, so it is shallower than the typical participant’s in the table."
        )
    if len(panels) > _MOST_PANELS:
        caption += f" The first {_MOST_PANELS} panels are drawn."
    columns = min(boundaries["phase"].nunique(), 3) if has_phases else 2
    figure = Figure("Psychometric curves", caption, panels[:_MOST_PANELS], columns=columns, row_height=300)
    return Section("Psychometric curves", [figure, _readable(boundaries, continuum)])


def _responses(trials: pd.DataFrame, continuum: Continuum, group: int) -> Trace:
    """The share at each step. Where nearly every trial has a step of its own, neighbours are pooled."""
    steps = trials["step"]
    pools = steps if steps.nunique() <= _MOST_STEPS else pd.qcut(steps, _MOST_STEPS, labels=False, duplicates="drop")
    means = trials.groupby(pools.to_numpy()).agg(step=("step", "mean"), y=("y", "mean"), n=("y", "size"))
    heard = means["y"] if continuum.sign > 0 else 1 - means["y"]
    text = [f"{n:,} responses" for n in means["n"]]
    return points(means["step"], heard, text, trials["condition"].iloc[0], group) | {"showlegend": False}


def _readable(boundaries: pd.DataFrame, continuum: Continuum) -> Table:
    def with_limits(name: str) -> list[pd.Series]:
        return [boundaries[own] for own in (name, f"{name}_low", f"{name}_high")]

    lapse, low, high = with_limits("lapse")
    columns = [
        words("curve of", boundaries["source"]),
        words("condition", boundaries["condition"]),
        varying("phase", boundaries["phase"]),
        *estimates(f"boundary ({continuum.unit})" if continuum.unit else "boundary", *with_limits("boundary")),
        *estimates("slope", *with_limits("slope")),
        *estimates("lapse rate (%)", 100 * lapse, 100 * low, 100 * high, decimals=1),
    ]
    caption = (
        f"A boundary is given only if it lies within the steps. The slope is in {continuum.scale('slope')}. "
        "One lapse rate is fitted for all conditions and phases."
    )
    return Table(caption, columns, "boundaries")
