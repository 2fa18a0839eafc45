"""Cues before and after correction, and the context effects that were taken out."""

from dataclasses import replace

import numpy as np
import pandas as pd

from accentadapt.kinds.cues.kind import Cues
from accentadapt.report.cues.space import CueSpace
from accentadapt.report.figure import Figure, Panel, Trace, colour, titled
from accentadapt.report.page import Part, Section

_MOST_TALKERS = 20
_MOST_CUES = 12


def correction_section(kind: Cues, space: CueSpace) -> Section:
    correction = kind.spec.correction
    if not correction:
        return Section("Correction", ["The study has no correction, so the cues are as measured."])
    panels = []
    for cue in kind.cues[:_MOST_CUES]:
        traces = [
            _boxes(kind.rows, cue, "as measured", 7),
            _boxes(kind.tokens, cue, "corrected", 2),
        ]
        x = titled("talker", type="category")
        measured = replace(space, units=kind.source.cue_units)
        if space.label(cue) == measured.label(cue):
            panels.append(Panel(traces, x, titled(space.label(cue))))
        else:
            panels += [Panel([trace], x, titled(own.label(cue))) for trace, own in zip(traces, (measured, space))]
    caption = "Each cue before and after correction. Boxes are quartiles; whiskers hold 95% of the tokens."
    if "talker" in kind.tokens and kind.tokens["talker"].nunique() > _MOST_TALKERS:
        caption += f" The first {_MOST_TALKERS} talkers are drawn."
    parts: list[Part] = [Figure(caption, panels, row_height=320, layout={"boxmode": "group"})]
    if len(kind.context_effects):
        text = (
            "The fitted context effects, in each cue’s units: for one unit of a number, or one level against another."
        )
        parts += [text, kind.context_effects]
    elif correction.steps:
        parts.append("Selection kept no predictor of context.")
    return Section("Correction", parts)


def _boxes(tokens: pd.DataFrame, cue: str, name: str, tint: int) -> Trace:
    talker = tokens["talker"] if "talker" in tokens else np.full(len(tokens), "all")
    levels = {"lowerfence": 0.025, "q1": 0.25, "median": 0.5, "q3": 0.75, "upperfence": 0.975}
    quantiles = tokens[cue].groupby(talker).quantile(list(levels.values())).unstack()[:_MOST_TALKERS]
    box = {"type": "box", "name": name, "offsetgroup": name, "line": {"color": colour(tint), "width": 1.2}}
    return {**box, "x": quantiles.index, **{key: quantiles[level] for key, level in levels.items()}}
