"""`errors`: aligned words, and their errors by talker and type."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from accentadapt.analysis.findings import Findings
from accentadapt.design.spec import TranscriptionSource
from accentadapt.errors import counted
from accentadapt.files.tables import is_frame
from accentadapt.kinds.segments.transcriptions import Corpus
from accentadapt.segments.alignment import GAP
from accentadapt.segments.counts import Inventory

_COLUMNS = ["talker", "accent", "error", "kind", "intended", "produced", "count", "opportunities"]


@dataclass(frozen=True, eq=False)
class ErrorCounts:
    words: pd.DataFrame


def errors_by_talker(source: TranscriptionSource) -> Findings:
    corpus = Corpus.read(source, Path())
    words = corpus.words
    errors = _by_talker(words)
    totals = errors.groupby("error")["count"].sum().sort_values(ascending=False, kind="stable")
    answer = [
        f"{counted(int(totals.sum()), 'error')} of {counted(len(totals), 'type')}, in "
        f"{counted(len(words), 'word')} from {counted(words['talker'].nunique(), 'talker')}."
    ]
    if len(totals):
        answer.append(f"The most frequent: {', '.join(f'{error} ({n:,})' for error, n in totals[:5].items())}.")
    return Findings(
        command="errors",
        title="Segmental errors" + ("" if is_frame(source.file) else f" in {Path(source.file).name}"),
        answer=answer,
        tables={"errors": errors, "alignments": words},
        notes=corpus.notes,
        settings={"transcriptions": source.model_dump()},
        inputs=corpus.hashes,
        evidence=ErrorCounts(words),
    )


def _by_talker(words: pd.DataFrame) -> pd.DataFrame:
    if (words["errors"] == "").all():
        return pd.DataFrame(columns=_COLUMNS)
    inventory = Inventory.of(words)
    counts = inventory.count(words)[1]
    talker, error = np.nonzero(counts.counts)
    intended, produced = np.array([own.split("→") for own in inventory.types], dtype=object).T
    kind = np.select([intended == GAP, produced == GAP], ["insertion", "deletion"], "substitution")
    table = pd.DataFrame(
        {
            "talker": counts.talkers[talker],
            "accent": counts.accents[talker],
            "error": np.array(inventory.types)[error],
            "kind": kind[error],
            "intended": intended[error],
            "produced": produced[error],
            "count": counts.counts[talker, error].astype(int),
            "opportunities": counts.amounts[talker, error].astype(int),
        }
    )
    return table.iloc[np.lexsort([-table["count"], talker])].reset_index(drop=True)
