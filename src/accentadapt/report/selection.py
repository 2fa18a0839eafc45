"""The report for `select`."""

import pandas as pd

from accentadapt.analysis.findings import Findings
from accentadapt.report.drawing.figure import Figure, Panel, shared_range, titled
from accentadapt.report.drawing.traces import NEUTRAL, curve, histogram
from accentadapt.report.page import Section, sections
from accentadapt.report.page.tables import Table, numbers, words
from accentadapt.workflows.select.gains import Selection

_CAUTION = (
    "The gain is predicted, not observed. Where such predictions were checked against people, they did not say which "
    "single items gain most, so try a selection on a few people first. Results on selected items speak for such items "
    "only."
)
_NEW_STUDY = (
    "selected.toml is the study with only these in use, and leaves your data files whole. Give it to power for the "
    "number of participants, and to lists for their trials."
)


@sections.register
def _(evidence: Selection, result: Findings) -> list[Section]:
    bars = histogram(evidence.random, 20, "random selections", NEUTRAL)
    tallest = pd.Series(bars["y"]).max()
    ours = curve([evidence.selected.mean()] * 2, [0, tallest], "this selection", 0)
    limits = shared_range(evidence.random, evidence.selected.mean())
    panel = Panel(
        [bars, ours], titled(f"predicted {evidence.measure}", range=limits), titled("number of random selections")
    )
    caption = f"Random selections are as large as this one. All were measured on {evidence.method}."
    figure = Figure("The selection against random ones", caption, [panel], row_height=280)
    return [
        Section("The selection", [_chosen(evidence, result.selection), _NEW_STUDY]),
        Section("Against random selections", [figure, _CAUTION]),
    ]


def _chosen(evidence: Selection, selection: pd.DataFrame) -> Table:
    ranked = selection.sort_values("gain", ascending=False, kind="stable")
    names = [name for name in ranked if name not in ("words", "gain")]
    columns = [words("words", ranked["words"])] if "words" in ranked else []
    # An item that is named by its word need not be given twice.
    columns += [words(name, ranked[name]) for name in names if list(ranked[name]) != list(ranked.get("words", []))]
    caption = f"From the best down. The last column is each one’s predicted {evidence.measure}."
    if evidence.is_of_exposure:
        caption = (
            f"Each one’s gain is what it adds to the others: the predicted {evidence.measure} with it, less that "
            "without it. These do not add up to the whole, since the others teach much of the same."
        )
    return Table(caption, [*columns, numbers("gain", ranked["gain"])], "selection")
