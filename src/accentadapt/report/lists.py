"""The report for `lists`."""

import pandas as pd

from accentadapt.analysis.findings import Findings
from accentadapt.report.design import design_section
from accentadapt.report.effects import difference_names, measure_in_words
from accentadapt.report.page import Section, sections
from accentadapt.report.page.tables import Table, numbers, varying, words
from accentadapt.workflows.lists import Dealt


@sections.register
def _(evidence: Dealt, result: Findings) -> list[Section]:
    trials = result.lists.assign(words=evidence.words)
    found = [design_section(evidence.planned), Section("One participant’s list", [_first(trials)])]
    if len(effects := result.tables.get("simulated_effects", pd.DataFrame())):
        columns = [
            words("difference between", difference_names(effects)),
            words("measure", effects["measure"].map(measure_in_words)),
            numbers(f"size ({evidence.scale})", effects["difference"]),
        ]
        caption = "The true differences behind the simulated responses, which an analysis should find."
        found.append(Section("Simulated effects", [Table(caption, columns, "simulated_effects")]))
    return found


def _first(trials: pd.DataFrame) -> Table:
    own = trials[trials["participant"] == trials["participant"].iloc[0]]
    columns = [numbers("trial", own["trial"]), words("phase", own["phase"]), words("words", own["words"])]
    columns += [varying(name, own.get(name)) for name in ("talker", "category")]
    columns += [words("simulated response", own.get("response", []))]
    caption = f"The first participant, in “{own['condition'].iloc[0]}”. lists.csv has everyone’s, with every column."
    return Table(caption, columns, "lists")
