"""Psychometric curves: each listener's and, where there are responses, the participants' over their data."""

import numpy as np
import pandas as pd

from accentadapt.analysis.boundaries import PARTICIPANTS, ObservedCurves
from accentadapt.design.continuum import Continuum
from accentadapt.design.schedule import Test
from accentadapt.phrases import decimals_for, number, percent
from accentadapt.report.figure import Figure, Panel, Trace, curve, points, titled
from accentadapt.report.page import Section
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
            shares = with_lapses(row.log_odds + row.slope * (steps - continuum.centre), np.nan_to_num(row.lapse))
            if source == PARTICIPANTS and observed:
                shares = observed.mean_curve(Test(row.condition, str(phase)), steps)
            if np.isnan(row.slope):
                shares = with_lapses(1e9 * (steps - row.boundary), np.nan_to_num(row.lapse))
            group = conditions.index(row.condition)
            traces.append(curve(steps, shares, row.condition, group))
            if "y" in own:
                traces.append(_responses(own, continuum, group))
        title = f"{source}: {phase}" if has_phases else str(source)
        panels.append(Panel(traces, x, y, title=title, rules=[("y", 0.5)]))

    caption = "Each listener’s psychometric curve."
    if "y" in trials:
        caption = (
            "The points are the responses, and are the same in every source’s panel. The participants’ curve is the "
            "mean of their own curves, so it is shallower than the typical participant’s in the table."
        )
    if len(panels) > _MOST_PANELS:
        caption += f" The first {_MOST_PANELS} panels are drawn."
    columns = min(boundaries["phase"].nunique(), 3) if has_phases else 2
    text = (
        f"The boundary is where the curve crosses 50%, and is given only within the steps. The slope is in "
        f"{continuum.scale('slope')}. The lapse rate is the share of trials that are guessed, and is one for all of a "
        "source’s tests. In brackets are 95% intervals."
    )
    figure = Figure(caption, panels[:_MOST_PANELS], columns=columns, row_height=340)
    return Section("Psychometric curves", [figure, text, _readable(boundaries, continuum, has_phases)])


def _responses(trials: pd.DataFrame, continuum: Continuum, group: int) -> Trace:
    """The share at each step. Where nearly every trial has a step of its own, neighbours are pooled."""
    steps = trials["step"]
    pools = steps if steps.nunique() <= _MOST_STEPS else pd.qcut(steps, _MOST_STEPS, labels=False, duplicates="drop")
    means = trials.groupby(pools.to_numpy()).agg(step=("step", "mean"), y=("y", "mean"), n=("y", "size"))
    shares = means["y"] if continuum.sign > 0 else 1 - means["y"]
    text = [f"{n:,} responses" for n in means["n"]]
    return points(means["step"], shares, text, trials["condition"].iloc[0], group) | {"showlegend": False}


def _readable(boundaries: pd.DataFrame, continuum: Continuum, has_phases: bool) -> pd.DataFrame:
    """boundaries.csv, with each value and its limits in one cell, so that it fits the page."""
    table = boundaries[["source", "condition", *(["phase"] if has_phases else [])]].copy()
    digits = decimals_for(boundaries["slope"].abs().fillna(0).max())
    formats = {
        "boundary": continuum.rounded,
        "slope": lambda slope: number(slope, digits),
        "lapse": lambda rate: percent(rate, 1),
    }
    for name, formatted in formats.items():
        cells = []
        for value, low, high in boundaries[[name, f"{name}_low", f"{name}_high"]].to_numpy():
            limits = (
                f" ({formatted(low)} to {formatted(high)})" if not np.isclose(low, high, atol=0) and low < high else ""
            )
            cells.append(formatted(value) + limits if np.isfinite(value) else "")
        table[name] = cells
    return table
