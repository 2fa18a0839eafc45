"""Cells to numbers, without guessing."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from accentadapt.arrays import Array
from accentadapt.errors import InputError, quoted

MISSING = frozenset({"", "NA", "NaN", "nan", "N/A", "n/a", "#N/A", "--undefined--"})
# With what experiment platforms write where nothing happened.
NOT_GIVEN = MISSING | {"null", "NULL", "None", "undefined", "<NA>", "[]"}
_LOWEST_HERTZ = 30
_GROUPED = r"[+-]?[1-9]\d{0,2}(?:%s\d{3})+"


def loose_numbers(column: pd.Series) -> Array:
    """Each cell's value, reading a comma as the decimal mark; NaN where the cell is not a number."""
    if column.dtype.kind in "iuf":
        return column.to_numpy(dtype=float, na_value=np.nan)
    codes, cells = pd.factorize(column)
    return np.array([*map(_number, cells.tolist()), np.nan])[codes]


def read_numbers(frame: pd.DataFrame, names: Sequence[str], decimal: str | None = None) -> Array:
    """Columns as an (n, len(names)) array, NaN where missing. Any other text is an error."""
    values = np.column_stack([loose_numbers(frame[name]) for name in names])
    for name, column in zip(names, values.T):
        suspects = frame[name][~np.isfinite(column)]
        wrong = suspects[~(suspects.isin(MISSING) | suspects.isna())]
        if len(wrong):
            raise InputError(
                f"row {wrong.index[0]} has {quoted(wrong.iloc[0])} in column {quoted(name)}, which is not a "
                "finite number. Write a plain number, or leave the cell empty if the value is missing."
            )
    texts = {name: frame[name] for name in names if frame[name].dtype == object}
    if texts:
        _check_marks(pd.concat(texts), decimal)
    return values


def _number(cell: str) -> float:
    try:
        return np.nan if "_" in cell else float(cell.replace(",", ".").replace("−", "-"))
    except ValueError:
        return np.nan


def _check_marks(cells: pd.Series, decimal: str | None) -> None:
    """Refuse a point or comma that may separate thousands: 1,234 has two readings."""
    commas = cells[[("," in cell) for cell in cells.to_numpy()]]
    if commas.empty and decimal != ",":
        return
    points = cells[[("." in cell) for cell in cells.to_numpy()]]
    if decimal == ",":
        doubtful = points
        why = 'but decimal = ","'
    elif decimal == "." or len(points):
        doubtful = commas
        why = "but other numbers have a decimal point"
        if decimal is None and len(points) < len(commas):
            doubtful = points
            why = "but other numbers have a decimal comma"
    elif commas.str.fullmatch(_GROUPED % ",").all():
        doubtful = commas
        why = 'whose comma may mark decimals or thousands (for decimals, set decimal = ",")'
    else:
        return
    if len(doubtful):
        name, row = doubtful.index[0]
        raise InputError(
            f"row {row} has {quoted(doubtful.iloc[0])} in column {quoted(name)}, {why}. "
            "Save the numbers with one decimal mark and no thousands separator."
        )


def without_zero_hertz(values: Array, cue: str, unit: str | None) -> Array:
    """Trackers write 0 for a pitch or a formant that they did not find. A change in Hz, or a step, may really be 0."""
    is_named_as_one = re.fullmatch(r"f[0-5](_(hz|mid|mean|onset|\d+))?|pitch", cue, re.IGNORECASE)
    if unit not in ("Hz", "kHz") and not (unit is None and is_named_as_one):
        return values
    others = np.unique(values[(values != 0) & ~np.isnan(values)]) * (1000 if unit == "kHz" else 1)
    if len(others) < 2 or others[0] < _LOWEST_HERTZ:
        return values
    stands_apart = others[0] > 2 * np.median(np.diff(others))
    return np.where(values == 0, np.nan, values) if stands_apart or is_named_as_one else values
