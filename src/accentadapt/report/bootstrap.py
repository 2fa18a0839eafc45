"""The report for `bootstrap`."""

from accentadapt.analysis.findings import Findings
from accentadapt.report.drawing.figure import Figure, Panel, titled
from accentadapt.report.drawing.traces import histogram
from accentadapt.report.page import Section, sections
from accentadapt.report.page.tables import Table, numbers, shares
from accentadapt.workflows.bootstrap import Bootstrap


@sections.register
def _(evidence: Bootstrap, result: Findings) -> list[Section]:
    model = evidence.model
    bars = histogram(result.replicates["difference"], 40)
    panel = Panel([bars], titled(f"difference ({model.scale})"), titled("number of resamples"), rules=[("x", 0)])
    figure = Figure("The difference in each resample", "The dotted line is no difference.", [panel])
    drawn = "participants within conditions, and items" if model.has_items else "participants within conditions"
    method = (
        f"Each resample draws {drawn}. Whoever is drawn twice counts as two. It is analysed with the mixed model "
        f"{model.formula}."
    )
    if model.has_items:
        method += (
            " An item drawn twice repeats its noise, so significant results in both directions are more common than "
            "in new experiments. To plan one, use the command “power”."
        )
    summary = result.bootstrap
    columns = [
        shares("positive", summary["positive"], 1),
        shares("significantly positive", summary["significant"], 1),
        shares("significantly negative", summary["opposite"], 1),
        numbers("analyses that failed", summary["failed"]),
    ]
    return [Section("The resamples", [figure, Table("How often the difference was:", columns), method])]
