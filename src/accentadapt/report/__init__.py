"""Findings to figures and one HTML page.

Each module imported here registers the sections for its workflow. The other names are for making a page of your own:
a result whose `evidence` is a list of sections shows those.
"""

from accentadapt.report import comparison, fit, measurements, power, prediction, segment_errors, selection
from accentadapt.report.comparison import folds_figure, linearity_figure
from accentadapt.report.cues.space import CueSpace, View, beliefs
from accentadapt.report.dots import Dots, dot_panel
from accentadapt.report.figure import DIVERGING, Figure, colour_scale, titled
from accentadapt.report.page import Section, render, sections_of

__all__ = [
    "DIVERGING",
    "CueSpace",
    "Dots",
    "Figure",
    "Section",
    "View",
    "beliefs",
    "colour_scale",
    "dot_panel",
    "folds_figure",
    "linearity_figure",
    "render",
    "sections_of",
    "titled",
]
