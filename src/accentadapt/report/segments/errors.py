"""Figures of a corpus's errors, and the report for `errors`."""

import numpy as np
import pandas as pd

from accentadapt.analysis.findings import Findings
from accentadapt.report.drawing.figure import Figure, Scale
from accentadapt.report.drawing.traces import cell_panel
from accentadapt.report.page import Section, sections
from accentadapt.report.page.tables import Table, numbers, words
from accentadapt.segments.counts import Inventory
from accentadapt.workflows.errors import ErrorCounts

_LIGHT_TO_DARK = ("#F1F5F8", "#0072B2", "#00224E")
_MOST_ERRORS = 24
_MOST_ACCENTS = 30


@sections.register
def _(evidence: ErrorCounts, result: Findings) -> list[Section]:
    if result.errors.empty:
        return []
    said = evidence.words
    groups = said.assign(errors=said["errors"].str.count("→")).groupby(["talker", "accent"], sort=False)
    talkers = groups["errors"].agg(words="size", errors="sum").reset_index()
    columns = [
        words("talker", talkers["talker"]),
        words("accent", talkers["accent"]),
        numbers("words", talkers["words"]),
        numbers("errors", talkers["errors"]),
        numbers("errors in 100 words", 100 * talkers["errors"] / talkers["words"], 1),
    ]
    return [
        Section("Errors by accent", [accent_heat_map(said)]),
        Section("Errors by talker", [Table("", columns)]),
        Section("Words with errors", [words_table(said[said["errors"] != ""], "", "alignments")]),
    ]


def words_table(said: pd.DataFrame, caption: str, file: str) -> Table:
    names = ["talker", "item", "word", "intended", "produced", "errors"]
    return Table(caption, [words(name, said[name]) for name in names], file)


def frequent_errors(said: pd.DataFrame, most: int) -> list[str]:
    return list(said.loc[said["errors"] != "", "errors"].str.split().explode().value_counts().index[:most])


def accent_heat_map(said: pd.DataFrame) -> Figure:
    inventory = Inventory.of(said)
    errors = frequent_errors(said, _MOST_ERRORS)
    counts = inventory.count(said)[1]
    columns = pd.Index(inventory.types).get_indexer(errors)

    def by_accent(values: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame(values[:, columns], columns=errors).groupby(counts.accents).sum()[:_MOST_ACCENTS].T

    made = by_accent(counts.counts)
    could = by_accent(counts.amounts)
    share = (100 * made / could.where(could > 0)).rename_axis(index="intended → produced", columns="accent")
    texts = [f"{d:,.0f} of {n:,.0f}" for d, n in zip(made.to_numpy().ravel(), could.to_numpy().ravel())]
    caption = f"The {len(errors)} most frequent errors, as observed in all the transcriptions."
    caption += f" The first {_MOST_ACCENTS} accents are drawn." if len(set(counts.accents)) > _MOST_ACCENTS else ""
    scale = Scale("% of opportunities", _LIGHT_TO_DARK, 0, 10 * np.ceil(np.nanmax(share.to_numpy(), initial=1) / 10))
    return Figure("Error rates by accent", caption, [cell_panel(share, texts)], 1, 150 + 20 * len(errors), scale)
