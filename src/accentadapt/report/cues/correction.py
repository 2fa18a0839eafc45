"""Cues before and after correction, and the context effects that were taken out."""

from dataclasses import replace

import numpy as np
import pandas as pd

from accentadapt.kinds.cues.kind import Cues
from accentadapt.report.cues.space import CueSpace
from accentadapt.report.drawing.figure import Figure, Panel, Trace, named_places, titled
from accentadapt.report.drawing.traces import NEUTRAL, colour
from accentadapt.report.page import Part, Section
from accentadapt.report.page.tables import Table, decimals_for, numbers, varying, words

_MOST_TALKERS = 20
_MOST_CUES = 12


def correction_section(kind: Cues, space: CueSpace) -> Section:
    correction = kind.spec.correction
    if not correction:
        return Section("Correction", [])
    talkers = sorted(set(kind.tokens.get("talker", ["all"])))[:_MOST_TALKERS]
    panels = []
    for cue in kind.cues[:_MOST_CUES]:
        traces = [
            _boxes(kind.rows, cue, "as measured", NEUTRAL),
            _boxes(kind.tokens, cue, "corrected", 2),
        ]
        x = named_places(talkers, "talker")
        measured = replace(space, units=kind.source.cue_units)
        if space.label(cue) == measured.label(cue):
            panels.append(Panel(traces, x, titled(space.label(cue))))
        else:
            panels += [Panel([trace], x, titled(own.label(cue))) for trace, own in zip(traces, (measured, space))]
    caption = "Boxes are quartiles; whiskers hold 95% of the tokens."
    if "talker" in kind.tokens and kind.tokens["talker"].nunique() > _MOST_TALKERS:
        caption += f" The first {_MOST_TALKERS} talkers are drawn."
    figure = Figure("Cues before and after correction", caption, panels, row_height=280, layout={"boxmode": "group"})
    parts: list[Part] = [figure]
    if len(kind.context_effects):
        parts.append(_context_effects(kind.context_effects))
    elif correction.steps:
        parts.append("No context predicted the cues well enough to be taken out.")
    return Section("Correction", parts)


def _context_effects(effects: pd.DataFrame) -> Table:
    digits = decimals_for(effects["se"], unlike=True)
    columns = [
        varying("step", effects["step"]),
        words("cue", effects["cue"]),
        words("context", effects["predictor"]),
        words("its level", effects["level"]),
        numbers("effect", effects["estimate"], digits),
        numbers("SE", effects["se"], digits),
    ]
    caption = (
        "The effects of context that were taken out, in each cue’s units. Each is for one unit of a number, or for one "
        "level against another."
    )
    return Table(caption, columns, "context_effects")


def _boxes(tokens: pd.DataFrame, cue: str, name: str, tint: int) -> Trace:
    talker = tokens["talker"] if "talker" in tokens else np.full(len(tokens), "all")
    levels = {"lowerfence": 0.025, "q1": 0.25, "median": 0.5, "q3": 0.75, "upperfence": 0.975}
    quantiles = tokens[cue].groupby(talker).quantile(list(levels.values())).unstack()[:_MOST_TALKERS]
    box = {"type": "box", "name": name, "offsetgroup": name, "line": {"color": colour(tint), "width": 1.2}}
    return {**box, "x": np.arange(len(quantiles)), **{key: quantiles[level] for key, level in levels.items()}}
