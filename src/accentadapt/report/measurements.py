"""The report for `measure`."""

from accentadapt.analysis.findings import Findings
from accentadapt.report.figure import Figure, Panel, histogram, titled
from accentadapt.report.page import Section, sections
from accentadapt.workflows.measure.workflow import Measurements


@sections.register
def _(evidence: Measurements, result: Findings) -> list[Section]:
    panels = [
        Panel([histogram(result.tokens[name], 30)], titled(f"{name} ({unit})"), titled("tokens"))
        for name, unit in evidence.units.items()
    ]
    caption = "Each measure over all tokens. Look for stray values: they are often slips in annotation or in tracking."
    return [Section("The measures", [Figure(caption, panels, row_height=250)]), Section("The tokens", [result.tokens])]
