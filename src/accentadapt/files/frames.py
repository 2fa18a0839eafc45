"""`load`: a table with the types that an analysis needs."""

from contextlib import suppress
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from accentadapt.errors import InputError, about
from accentadapt.files.numbers import MISSING, loose_numbers, read_numbers
from accentadapt.files.tables import TYPED_SUFFIXES, Wanted, read_table, typed_frame
from accentadapt.files.text import known_encoding, read_bytes
from accentadapt.options import known_options

# "nan" is a syllable in many a word list.
_MISSING_TEXT = MISSING - {"nan"}
# Not T and F, which are also phones.
_TRUTH = {"TRUE": True, "True": True, "true": True, "FALSE": False, "False": False, "false": False}


@known_options
def load(file: str | PathLike[str], sheet: str | None = None, encoding: str | None = None) -> pd.DataFrame:
    """Any table that a study could name, as a DataFrame.

    R and Parquet files keep their own types, such as factors with their order. In text files and workbooks, a column
    of numbers becomes numbers, one of TRUE and FALSE becomes Boolean, and the rest stay text. An empty cell or NA
    is missing in any column.

    Parameters
    ----------
    file
        The table's path.
    sheet
        The sheet of a workbook, or the data frame of an RData file, if it has several.
    encoding
        That of a text file which is not Unicode, such as "windows-1252" or "mac-roman".
    """
    path = Path(file)
    suffix = path.suffix.lower()
    if suffix in TYPED_SUFFIXES:
        with about(str(path)):
            return typed_frame(read_bytes(path), suffix, sheet).reset_index(drop=True)
    try:
        encoding = encoding and known_encoding(encoding)
    except ValueError as error:
        raise InputError(f"encoding: {error}.") from None
    return typed(read_table(path, Wanted(sheet=sheet, encoding=encoding)).frame).reset_index(drop=True)


def typed(frame: pd.DataFrame) -> pd.DataFrame:
    """A table of text, with its numbers and truth values as those."""
    texts = [name for name, dtype in frame.dtypes.items() if dtype == np.dtype(object)]
    frame = frame.copy()
    for name in texts:
        frame[name] = _typed(frame[name])
    return frame


def _typed(column: pd.Series) -> pd.Series:
    # Codes such as 007 are text, and so are those too long for a float to tell apart.
    if np.isfinite(loose_numbers(column)).any() and not column.str.match(r"0\d|\d{16,}$").any():
        with suppress(InputError):
            return pd.Series(read_numbers(column.to_frame(), [str(column.name)])[:, 0], column.index)
    absent = column.isin(_MISSING_TEXT)
    if not absent.all() and column[~absent].isin(_TRUTH).all():
        return column.map(_TRUTH).astype("boolean" if absent.any() else bool)
    return column.mask(absent)
