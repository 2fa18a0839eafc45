"""Findings to figures and one HTML page.

Each module imported here registers the sections for its workflow. The other names are for making a page of your own:
a result whose `evidence` is a list of sections shows those.
"""

from accentadapt.report import bootstrap, comparison, fit, lists, measurements, power, prediction, selection
from accentadapt.report.bayes_factors import bayes_table
from accentadapt.report.comparison import folds_figure, linearity_figure
from accentadapt.report.cues.space import CueSpace, View, beliefs
from accentadapt.report.drawing.dots import Dots, dot_panel
from accentadapt.report.drawing.figure import DIVERGING, Figure, Scale, titled
from accentadapt.report.page import Section, render, sections_of
from accentadapt.report.page.tables import Table, words

__all__ = [
    "DIVERGING",
    "CueSpace",
    "Dots",
    "Figure",
    "Scale",
    "Section",
    "Table",
    "View",
    "bayes_table",
    "beliefs",
    "dot_panel",
    "folds_figure",
    "linearity_figure",
    "render",
    "sections_of",
    "titled",
    "words",
]
