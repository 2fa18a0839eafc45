"""Finding a table's header among its rows, and its columns by name."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import chain, islice

import numpy as np
import pandas as pd

from accentadapt.errors import InputError, listing, nearest, quoted
from accentadapt.files.platforms import END_OF_FILE, extra_header_rows
from accentadapt.files.text import is_in_doubt, require_certain, tidy

Row = list[object]
_TITLE_ROWS = 30
_ROWS_AT_ONCE = 10_000


class Incomplete(InputError):
    """A table that has no rows, or lacks a column."""


def key_of(header: object) -> str:
    """Headers match whatever their case and spacing."""
    return re.sub(r"[ .-]", "_", tidy(str(header)).casefold())


def under_header(rows: Iterator[Row], wanted: Sequence[str], choose: Callable[[Row], list[int]]) -> pd.DataFrame:
    """The header is the first row that names most of the wanted columns; any rows above it are a title.

    `choose` is given the header, and says which columns to keep.
    """
    top = list(islice(rows, 3 * _TITLE_ROWS))
    if not any(top):
        raise Incomplete("the file is empty.")
    keys = set(map(key_of, wanted))
    names = [{key_of(cell) for cell in row} - {""} for row in top[:_TITLE_ROWS]]
    widest = max(map(len, names))
    at = max(range(len(names)), key=lambda i: (len(keys & names[i]), len(names[i]) * 2 > widest))
    header = top[at]
    start = at + 1 + extra_header_rows(header, top[at + 1 :])
    if _has_row_names(header, [row for row in top[start:] if row]):
        header = ["", *header]

    kept = choose(header)
    parts = [np.empty((0, len(kept)), dtype=object)]
    body = chain(top[start:], rows)
    number = start + 1
    while some := list(islice(body, _ROWS_AT_ONCE)):
        for i, row in enumerate(some):
            if len(row) != len(header) or row[0] == END_OF_FILE:
                some[i] = _fitted(row, len(header), number + i)
        parts.append(_shared_cells(some, kept))
        number += len(some)
    index = pd.RangeIndex(start + 1, number)
    return pd.DataFrame(np.concatenate(parts), index, pd.Index([header[i] for i in kept], dtype=object), dtype=object)


def _has_row_names(header: Row, rows: Sequence[Row]) -> bool:
    """R's write.table gives them no header."""
    has_one_more = all(len(row) == len(header) + 1 for row in rows) and any(row[-1] for row in rows)
    return has_one_more and len({row[0] for row in rows}) == len(rows)


def _fitted(row: Row, width: int, number: int) -> Row:
    """A row of another width than the header's is in order only if nothing is lost or out of place."""
    if row[:1] == [END_OF_FILE] or not any(str(cell).strip() for cell in row):
        return [""] * width
    if len(row) > width and not any(str(cell).strip() for cell in row[width:]):
        return row[:width]
    raise InputError(
        f"row {number} has {len(row)} cells, but the header has {width}: "
        f"{listing(row, 6)}. Look for a missing or stray separator, or a note among the data."
    )


def _shared_cells(rows: list[Row], kept: list[int]) -> np.ndarray:
    """(rows, kept columns), in which equal texts are one object. Most cells repeat, and each text takes 50 bytes."""
    cells = np.empty((len(rows), len(kept)), dtype=object)
    for place, column in enumerate(kept):
        texts: dict[str, str] = {}
        own = [row[column] for row in rows]
        cells[:, place] = [texts.setdefault(cell, cell) if isinstance(cell, str) else cell for cell in own]
    return cells


def name_columns(
    frame: pd.DataFrame, required: Sequence[str], optional: Collection[str], columns: Mapping[str, str]
) -> pd.DataFrame:
    """Give the `required` and `optional` columns exactly those names. `columns` has the user's headers for some."""
    found: dict[str, str] = {}
    for ours in dict.fromkeys([*columns, *required, *optional]):
        theirs = tidy(columns.get(ours, ours))
        matches = [theirs] if theirs in frame else [name for name in frame if key_of(name) == key_of(theirs)]
        if len(matches) > 1:
            raise InputError(f"the columns {listing(matches)} could each be {quoted(ours)}. Rename one.")
        if matches and (ours in columns or ours in required or matches[0] not in found.values()):
            found[ours] = matches[0]
        elif not matches and not theirs.isascii():
            for header in filter(is_in_doubt, frame):
                require_certain(header)
        if ours not in found and (ours in columns or ours in required):
            raise Incomplete(
                f"there is no column {quoted(theirs)}.{nearest(theirs, frame)} The columns are "
                f'{listing(frame, 30)}. If it has another name, set columns = {{ {ours} = "its name" }}.'
                + (' If each item has a column, set wide = "{item}".' if ours == "item" else "")
            )
    named = {}
    for theirs in frame:
        # A column whose name was given to another one stays, under a name of its own.
        unclaimed = f"{theirs}_original" if theirs in found else theirs
        for ours in [ours for ours, match in found.items() if match == theirs] or [unclaimed]:
            named[ours] = frame[theirs]
    return pd.DataFrame(named)
