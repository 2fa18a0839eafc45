"""Selecting rows with `where`."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd

from accentadapt.arrays import Mask
from accentadapt.errors import InputError, listing, nearest, quoted
from accentadapt.files.headers import Incomplete
from accentadapt.files.numbers import loose_numbers
from accentadapt.files.tables import as_text

Clauses = Sequence[Mapping[str, Sequence[object]]]


def matching(frame: pd.DataFrame, where: Clauses | None, strict: bool = True) -> Mask:
    """The rows that satisfy all of any one clause; every row where there is no `where`.

    If `strict`, a value or a clause that no row has is an error.
    """
    chosen = np.full(len(frame), where is None)
    for clause in where or ():
        rows = np.ones(len(frame), dtype=bool)
        for name, values in clause.items():
            rows &= _holds(frame, name, values, strict)
        if strict and not rows.any():
            wanted = " and ".join(f"{name} = {listing(values)}" for name, values in clause.items())
            raise InputError(f"no row has {wanted} together, though each occurs alone. Drop or change one.")
        chosen |= rows
    return chosen


def columns_of(wheres: Iterable[Clauses | None]) -> list[str]:
    return [name for where in wheres for clause in where or () for name in clause]


def require_column(frame: pd.DataFrame, name: str) -> None:
    if name not in frame:
        raise Incomplete(
            f"there is no column {quoted(name)}.{nearest(name, frame)} The columns are {listing(frame, 30)}."
        )


def _holds(frame: pd.DataFrame, name: str, values: Sequence[object], strict: bool) -> Mask:
    require_column(frame, name)
    codes, cells = pd.factorize(frame[name], use_na_sentinel=False)
    texts = as_text(pd.Series(cells)).to_numpy()
    numbers = loose_numbers(pd.Series(cells))
    wanted = np.zeros(len(cells), dtype=bool)
    for value in values:
        if isinstance(value, bool):
            hits = np.array([text.upper() == str(value).upper() for text in texts])
        else:
            hits = texts == value if isinstance(value, str) else numbers == value
        if strict and not hits.any():
            raise InputError(
                f"no row has {name} = {quoted(value)}.{nearest(str(value), texts[:1000])} "
                f"The values present are {listing(texts, 30)}."
            )
        wanted |= hits
    return wanted[codes]
