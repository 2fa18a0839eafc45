"""What every workflow returns."""

import os
import warnings
from collections.abc import Mapping, Sized
from dataclasses import dataclass, field
from html import escape
from os import PathLike
from pathlib import Path
from typing import Any, cast

import numpy as np
import pandas as pd
from pydantic import JsonValue

from accentadapt.files import results_folder
from accentadapt.files.checkpoint import Checkpoints
from accentadapt.files.output import csv_bytes
from accentadapt.files.paths import is_path, relative
from accentadapt.files.record import REPORT, STUDY_STEMS, Record
from accentadapt.files.results_folder import Saved
from accentadapt.files.study_file import study_files
from accentadapt.files.tables import is_frame
from accentadapt.version import __version__


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Result:
    """An answer in plain words, and the tables behind it: `result.summary` is `result.tables["summary"]`.

    `evidence` is what the report draws its figures from. After `fit` and `select`, `study` is the study with their
    `changes`: its listeners fitted, or its rows selected.
    """

    command: str
    title: str
    answer: list[str]
    tables: dict[str, pd.DataFrame]
    notes: list[str] = field(default_factory=list)
    seed: int | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    inputs: Mapping[Path, str] = field(default_factory=dict)
    evidence: Any = None
    changes: dict[str, Any] = field(default_factory=dict)
    study: Any = None
    # The study file's folder. Without one, paths are recorded from the folder that holds all the inputs.
    home: Path | None = None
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

    def _repr_html_(self) -> str:
        return f'<iframe srcdoc="{escape(self.html())}" style="width:100%;height:900px;border:0"></iframe>'

    def html(self) -> str:
        """The report, as one page that needs no network."""
        from accentadapt.report import render

        return render(self)

    def run(self) -> dict[str, Any]:
        """What it takes to get this result again. Paths are relative to `home`."""
        home = self.home or self._common_folder()
        return {
            "version": __version__,
            "command": self.command,
            "title": self.title,
            "seed": self.seed,
            "inputs": {relative(path, home): f"sha256:{digest}" for path, digest in self.inputs.items()},
            "settings": _plain(self.settings, ("settings",), base=self.home or Path(), home=home),
        }

    def _common_folder(self) -> Path:
        folders = [path.resolve().parent for path in self.inputs]
        return Path(os.path.commonpath(folders)) if len({folder.anchor for folder in folders}) == 1 else Path()

    def save(self, folder: str | PathLike[str]) -> Path:
        """Write each table as CSV, `report.html`, `run.json` and any new study file. Returns the report's path.

        Another question's results in that folder, and any that you edited, are first copied to its `earlier` folder.
        """
        for copy in self.write(folder).edited:
            warnings.warn(f"Your edited {copy.name} is now {copy}.", stacklevel=2)
        return Path(folder) / REPORT

    def write(self, folder: str | PathLike[str]) -> Saved:
        """As `save`, saying what became of every file."""
        folder = Path(folder)
        files = {f"{name}.csv": csv_bytes(table) for name, table in self.tables.items()}
        files[REPORT] = self.html().encode()
        with results_folder.locked(folder):
            if self.study is not None:
                stem = STUDY_STEMS[self.command]
                files |= study_files(self.study.tables, self.study.folder, folder, stem, self.tables)
            saved = results_folder.save(folder, Record(**self.run()), files, self.inputs)
        # Only now is the work safe without them.
        if self.checkpoints:
            self.checkpoints.clear()
        return saved


def _plain(value: object, keys: tuple[str, ...], base: Path, home: Path) -> JsonValue:
    """A setting as JSON. Paths that start from `base` are made relative to `home`."""
    if is_frame(value):
        return f"a data frame of {len(cast(Sized, value))} rows"
    if is_path(keys, value):
        return relative(base / Path(str(value)).expanduser(), home)
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _plain(item, (*keys, str(key)), base, home) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item, keys, base, home) for item in value]
    return value if value is None or isinstance(value, str | int | float) else str(value)
