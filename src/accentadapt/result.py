"""What users get from every command: findings that can draw and save themselves."""

import os
import warnings
from collections.abc import Mapping, Sized
from dataclasses import dataclass, fields
from html import escape
from os import PathLike
from pathlib import Path
from typing import Self, cast

import numpy as np
from pydantic import JsonValue

from accentadapt.analysis.findings import Findings
from accentadapt.files.results import folder as results_folder
from accentadapt.files.results.folder import Saved
from accentadapt.files.results.output import csv_bytes
from accentadapt.files.results.paths import is_path, relative
from accentadapt.files.results.record import REPORT, STUDY_STEMS, Record
from accentadapt.files.results.study_file import WritableStudy, study_files
from accentadapt.files.tables import is_frame
from accentadapt.version import __version__


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Result(Findings):
    """An answer in plain words, and the tables behind it: `result.summary` is `result.tables["summary"]`.

    Attributes
    ----------
    answer, notes
        What was found, and what was left out or should be kept in mind, a sentence or two to each line.
    tables
        Each is a DataFrame, and is saved as a CSV file of its name.
    study
        After `fit` and `select`, the study with its listeners fitted, or with its rows selected.
    home
        The study file's folder. Without one, paths are recorded from the folder that holds all the inputs.
    """

    study: WritableStudy | None = None
    home: Path | None = None

    @classmethod
    def of(cls, findings: Findings) -> Self:
        return cls(**{field.name: getattr(findings, field.name) for field in fields(findings)})

    def _repr_html_(self) -> str:
        return f'<iframe srcdoc="{escape(self.html())}" style="width:100%;height:900px;border:0"></iframe>'

    def html(self) -> str:
        """The report, as one page that needs no network."""
        # Loaded only now, since many results are never drawn.
        from accentadapt.report import render

        return render(self)

    def run(self) -> dict[str, object]:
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
            saved = results_folder.save(folder, Record.model_validate(self.run()), files, self.inputs)
        # Only now is the work safe without them.
        if self.checkpoints:
            self.checkpoints.clear()
        return saved


def _plain(value: object, keys: tuple[str, ...], base: Path, home: Path) -> JsonValue:
    """A setting as JSON. Paths that start from `base` are made relative to `home`."""
    if is_frame(value):
        return f"a data frame of {len(cast(Sized, value))} rows"
    if isinstance(value, WritableStudy):
        return "another study"
    if is_path(keys, value, base):
        return relative(base / Path(str(value)).expanduser(), home)
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _plain(item, (*keys, str(key)), base, home) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item, keys, base, home) for item in value]
    return value if value is None or isinstance(value, str | int | float) else str(value)
