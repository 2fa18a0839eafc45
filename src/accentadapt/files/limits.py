"""Limits on files, far above real use, so that a mistake is refused at once instead of filling the memory."""

from accentadapt.errors import InputError

MAX_BYTES = 500_000_000
MAX_ROWS = 5_000_000
MAX_COLUMNS = 5_000
MAX_CELLS = 100_000_000
# In one simulated or resampled experiment.
MAX_TRIALS = 2_000_000
_REMEDY = "Keep only the rows and columns that the study uses."


def check_size(size: int, what: str = "the file") -> None:
    if size > MAX_BYTES:
        raise InputError(f"{what} is over the limit of {MAX_BYTES / 1e6:,.0f} MB. {_REMEDY}")


def check_shape(rows: int, columns: int) -> None:
    for count, most, what in (
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if count > most:
            raise InputError(f"the table spans {count:,} {what}, over the limit of {most:,}. {_REMEDY}")
