"""What a workflow returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from accentadapt.files.results.checkpoint import Checkpoints


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Findings:
    """An answer in plain words, and the tables behind it: `findings.summary` is `findings.tables["summary"]`.

    `evidence` is what the report draws its figures from. `changes` are the tables of the study file that `fit` and
    `select` replace.
    """

    command: str
    title: str
    answer: list[str]
    tables: dict[str, pd.DataFrame]
    notes: list[str] = field(default_factory=list)
    seed: int | None = None
    settings: Mapping[str, object] = field(default_factory=dict)
    inputs: Mapping[Path, str] = field(default_factory=dict)
    evidence: object = None
    changes: Mapping[str, object] = field(default_factory=dict)
    checkpoints: Checkpoints | None = None

    def __getattr__(self, name: str) -> pd.DataFrame:
        tables = self.__dict__.get("tables", {})
        if name not in tables:
            raise AttributeError(f"this result has no table {name!r}; it has {', '.join(tables)}")
        return tables[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.tables]

    def __repr__(self) -> str:
        return "\n".join([self.title, *self.answer, *self.notes])
