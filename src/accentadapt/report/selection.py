"""The report for `select`."""

from accentadapt.analysis.findings import Findings
from accentadapt.report.figure import Figure, Panel, curve, histogram, titled
from accentadapt.report.page import Section, sections
from accentadapt.workflows.select.gains import Selection


@sections.register
def _(evidence: Selection, result: Findings) -> list[Section]:
    bars = histogram(evidence.random, 20, "random selections", 7)
    ours = curve([evidence.selected.mean()] * 2, [0, bars["y"].max()], "this selection", 0, marked=True)
    panel = Panel([bars, ours], titled(f"predicted {evidence.measure}"), titled("selections"))
    caution = (
        "The gain is predicted, not observed. On published data the ideal observer gets the order of conditions right "
        "but not single items, so check a selection with a pilot. Results on selected items speak for such items only."
    )
    return [
        Section(
            "Against random selections",
            [Figure(f"Measured on {evidence.method}.", [panel], row_height=300), result.gain, caution],
        ),
        Section(
            "The selection",
            ["The new study file picks these rows with where, and leaves the data whole.", result.selection],
        ),
    ]
