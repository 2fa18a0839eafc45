"""Results to files, whole or not at all."""

import re
import shutil
import tempfile
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from accentadapt.errors import InputError

STAGING = ".accentadapt-writing-"

_FORMULA = re.compile(r"\s*[=+\-@]")
_HARMLESS = re.compile(r"-|[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")


def csv_bytes(table: pd.DataFrame) -> bytes:
    """A table as CSV, with an apostrophe before any text that a spreadsheet would run as a formula."""
    safe = table.copy()
    for name in table.select_dtypes(exclude=["number", "bool"]):
        changes = {cell: _inert(cell) for cell in table[name].unique() if _inert(cell) is not cell}
        if changes:
            safe[name] = table[name].astype(object).replace(changes)
    text = safe.rename(columns=_inert).to_csv(index=False, lineterminator="\n")
    # Without a byte-order mark Excel garbles IPA.
    return text.encode("ascii" if text.isascii() else "utf-8-sig")


def _inert(cell: object) -> object:
    runs = isinstance(cell, str) and _FORMULA.match(cell) and not _HARMLESS.fullmatch(cell)
    return f"'{cell}" if runs else cell


@contextmanager
def writing_to(folder: Path) -> Iterator[None]:
    """Turn the system's refusal into ours."""
    try:
        yield
    except OSError as error:
        raise InputError(
            f"{folder}: cannot write here ({error.strerror}). Close any of its files that are open, or choose "
            "another output folder."
        ) from None


def write_files(folder: Path, files: Mapping[str, bytes], remove: Collection[str] = ()) -> None:
    """Write every file, in order, and `remove` some others. After an error the folder is as it was."""
    with writing_to(folder):
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder, prefix=STAGING) as staging:
            _swap_in(folder, Path(staging), files, remove)


def _swap_in(folder: Path, staging: Path, files: Mapping[str, bytes], remove: Collection[str]) -> None:
    for name, content in files.items():
        (staging / name).write_bytes(content)
    # Copied, not moved, so that no name is ever without a file, even if the process is killed.
    backups = {name: staging / f"{name}.old" for name in (*remove, *files) if (folder / name).exists()}
    for name, backup in backups.items():
        shutil.copy2(folder / name, backup)
    try:
        for name in remove:
            (folder / name).unlink()
        for name in files:
            (staging / name).replace(folder / name)
    except BaseException:
        for name in (*remove, *files):
            if (staging / name).exists():
                continue
            if name in backups:
                backups[name].replace(folder / name)
            else:
                (folder / name).unlink()
        raise
