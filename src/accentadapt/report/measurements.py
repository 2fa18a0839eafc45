"""The reports for `measure` and `transcribe`."""

from accentadapt.analysis.findings import Findings
from accentadapt.report.drawing.figure import Figure, Panel, titled
from accentadapt.report.drawing.traces import histogram
from accentadapt.report.page import Section, sections
from accentadapt.report.page.tables import Table, numbers, words
from accentadapt.report.segments.errors import words_table
from accentadapt.workflows.measure.workflow import Measurements
from accentadapt.workflows.transcribe import Transcribed


@sections.register
def _(evidence: Measurements, result: Findings) -> list[Section]:
    tokens = result.tokens
    titles = {name: f"{name.replace('_', ' ')} ({unit})" for name, unit in evidence.units.items()}
    # With few tokens, the axis would count them in fractions.
    counts = titled("tokens", dtick=2 if len(tokens) < 20 else None)
    bins = min(max(len(tokens) // 2, 5), 30)
    panels = [Panel([histogram(tokens[name], bins)], titled(title), counts) for name, title in titles.items()]
    caption = "Look for stray values: they are often slips in annotation or in tracking."
    figure = Figure("Each measure over all tokens", caption, panels, row_height=220)
    columns = [words(name, tokens[name]) for name in ("file", "item", "talker", "category") if name in tokens]
    columns += [numbers(title, tokens[name]) for name, title in titles.items()]
    table = Table("tokens.csv also has each one’s context, and any settings it was measured with.", columns, "tokens")
    return [Section("The measures", [figure]), Section("The tokens", [table])]


@sections.register
def _(evidence: Transcribed, result: Findings) -> list[Section]:
    caption = "What the dictionary has for each word, and what the model heard."
    return [Section("The words", [words_table(result.transcriptions, caption, "transcriptions")])]
