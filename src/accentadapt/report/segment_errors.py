"""Figures of a corpus's errors, and the report for `errors`."""

import numpy as np
import pandas as pd

from accentadapt.analysis.findings import Findings
from accentadapt.report.figure import SEQUENTIAL, Figure, Panel, titled
from accentadapt.report.page import Section, sections
from accentadapt.segments.counts import Inventory
from accentadapt.workflows.errors import ErrorCounts

_MOST_ERRORS = 30
_MOST_ACCENTS = 30


@sections.register
def _(evidence: ErrorCounts, result: Findings) -> list[Section]:
    if result.errors.empty:
        return []
    words = evidence.words
    talkers = words.assign(errors=words["errors"].str.count("→")).groupby(["talker", "accent"], sort=False)["errors"]
    wrong = words.loc[words["errors"] != "", ["talker", "item", "word", "intended", "produced", "errors"]]
    return [
        Section("Errors by accent", [accent_heat_map(words)]),
        Section("Errors by talker", [talkers.agg(words="size", errors="sum").reset_index()]),
        Section("Words with errors", ["∅ stands opposite a deleted or inserted segment.", wrong]),
    ]


def frequent_errors(words: pd.DataFrame, most: int) -> list[str]:
    return list(words.loc[words["errors"] != "", "errors"].str.split().explode().value_counts().index[:most])


def accent_heat_map(words: pd.DataFrame) -> Figure:
    inventory = Inventory.of(words)
    errors = frequent_errors(words, _MOST_ERRORS)
    counts = inventory.count(words)[1]
    columns = pd.Index(inventory.types).get_indexer(errors)
    made, could = (
        pd.DataFrame(v[:, columns]).groupby(counts.accents).sum()[:_MOST_ACCENTS]
        for v in (counts.counts, counts.amounts)
    )
    share = 100 * made / could.where(could > 0)
    text = [[f"{int(d):,} of {int(n):,}" for d, n in zip(*row)] for row in zip(made.to_numpy(), could.to_numpy())]
    bar = {"title": {"text": "% of opportunities", "side": "right"}, "thickness": 12}
    trace = {"type": "heatmap", "x": errors, "y": made.index, "z": np.array(share), "text": text, "zmin": 0}
    trace |= {"colorscale": SEQUENTIAL, "colorbar": bar, "hoverinfo": "x+y+text", "xgap": 1, "ygap": 1}
    x = titled("intended → produced", type="category", tickangle=-60)
    y = titled("accent", type="category", autorange="reversed")
    caption = (
        f"How often each accent makes the {len(errors)} most frequent errors, as observed in all the transcriptions."
    )
    caption += f" The first {_MOST_ACCENTS} accents are drawn." if len(set(counts.accents)) > _MOST_ACCENTS else ""
    return Figure(caption, [Panel([trace], x, y)], row_height=150 + 26 * len(made))
