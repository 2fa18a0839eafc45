"""Tables as users save them, to a frame of tidy text under our column names.

The frame's index holds the row numbers that a spreadsheet shows, for messages.
"""

import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from accentadapt.errors import InputError, about, listing, nearest, quoted
from accentadapt.files.binary import parquet_frame, workbook_rows
from accentadapt.files.delimited import split_cells
from accentadapt.files.limits import check_shape
from accentadapt.files.phone_tiers import transcribed_words
from accentadapt.files.r_data import r_frame
from accentadapt.files.text import decode, read_bytes, tidy
from accentadapt.files.textgrid import Interval, TextGrid

TYPED_SUFFIXES = (".rds", ".rdata", ".rda", ".parquet")
_TITLE_ROWS = 30
_ESCAPED_FORMULA = re.compile(r"'[=+\-@]")


@dataclass(frozen=True, eq=False)
class Table:
    """Rows of text (or numbers, where the source stored numbers), and where they came from."""

    frame: pd.DataFrame
    name: str
    hashes: dict[Path, str] = field(default_factory=dict)


def read_table(
    source: Any,
    required: Sequence[str] = (),
    optional: Collection[str] = (),
    columns: Mapping[str, str] | None = None,
    sheet: str | None = None,
    constants: Mapping[str, Any] | None = None,
    textgrid: tuple[Mapping[str, str], bool] | None = None,
) -> Table:
    """Read a file or a data frame, giving `required` and `optional` columns exactly those names.

    `columns` maps our names to the user's headers, and `constants` adds columns. A TextGrid becomes its words if
    `textgrid` gives the settings of `transcribed_words`, and else its intervals.
    """
    constants = dict(constants or {})
    hashes = {}
    columns = {ours: theirs for ours, theirs in (columns or {}).items() if ours not in constants}
    required = [name for name in required if name not in constants]
    name = "the data frame" if is_frame(source) else str(source)
    with about(name):
        if is_frame(source):
            frame = _numbered(
                source if isinstance(source, pd.DataFrame) else pd.DataFrame(source.to_dict(as_series=False))
            )
        else:
            data = read_bytes(source)
            suffix = source.suffix.lower()
            hashes[source] = sha256(data).hexdigest()
            if suffix == ".textgrid":
                frame = _numbered(
                    _from_textgrid(TextGrid.parse(data), textgrid).assign(**({"item": source.stem} if textgrid else {}))
                )
            else:
                frame = _from_file(data, suffix, [*columns.values(), *(c for c in required if c not in columns)], sheet)
        frame = _name_columns(_tidy_cells(frame), required, [*optional, *constants], columns)
        if frame.empty:
            raise InputError("the table has no rows below its header.")
        frame = frame.assign(
            **{key: pd.Series(_cell_text(value), frame.index, object) for key, value in constants.items()}
        )
    return Table(frame, name, hashes)


def is_frame(value: Any) -> bool:
    """Whether this is a pandas or a Polars DataFrame, without importing Polars."""
    return any(kind.__name__ == "DataFrame" for kind in type(value).__mro__)


def _numbered(frame: pd.DataFrame) -> pd.DataFrame:
    """With rows numbered from 1, and any named index as columns."""
    check_shape(*frame.shape)
    named = [name for name in frame.index.names if name is not None and name not in frame]
    return (frame.reset_index(named) if named else frame).set_axis(pd.RangeIndex(1, len(frame) + 1))


def _from_file(data: bytes, suffix: str, wanted: Sequence[str], sheet: str | None) -> pd.DataFrame:
    if suffix in (".xlsx", ".xlsm", ".xls"):
        keys = set(map(_key, wanted))
        return _under_header(
            workbook_rows(data, sheet, lambda top: any(keys <= set(map(_key, row)) for row in top)), wanted
        )
    if suffix in TYPED_SUFFIXES:
        return typed_frame(data, suffix, sheet)
    return _under_header(split_cells(decode(data)), wanted)


def typed_frame(data: bytes, suffix: str, sheet: str | None) -> pd.DataFrame:
    """A file whose columns have types of their own, as it was saved."""
    return _numbered(parquet_frame(data) if suffix == ".parquet" else r_frame(data, sheet))


def _from_textgrid(grid: TextGrid, settings: tuple[Mapping[str, str], bool] | None) -> pd.DataFrame:
    if settings:
        return transcribed_words(grid, *settings)
    return pd.DataFrame(
        [(tier.name, *x) for tier in grid.tiers for x in tier.intervals], columns=["tier", *Interval._fields]
    )


def as_text(column: pd.Series) -> pd.Series:
    """A column as tidy labels, in which a missing value is empty and 3.0 is "3"."""
    try:
        codes, values = pd.factorize(column)
    except TypeError:
        raise InputError(f"column {quoted(column.name)} holds lists, not single values. Leave it out.") from None
    texts = np.array([*map(_cell_text, values.tolist()), ""], dtype=object)
    return pd.Series(texts[codes], index=column.index, name=column.name, dtype=object)


def require_filled(frame: pd.DataFrame, names: Sequence[str]) -> None:
    for name in names:
        if (empty := frame[name] == "").any():
            raise InputError(f"row {empty.idxmax()} has no {quoted(name)}. Fill it in, or remove the row.")


def refuse_lookalikes(column: pd.Series, shortest: int = 1) -> None:
    """Refuse names such as "S1" and "s1.", which are probably one name but cannot safely be merged."""
    seen: dict[str, str] = {}
    for label in column.unique() if column.dtype == object else ():
        key = unicodedata.normalize("NFKC", label).casefold().rstrip(".,;")
        if len(key) >= shortest and seen.setdefault(key, label) != label:
            first, second = (f"{quoted(text)} (row {(column == text).idxmax()})" for text in (seen[key], label))
            raise InputError(
                f"column {quoted(column.name)} has both {first} and {second}. "
                "Spell them alike if they are one, or make them more different."
            )


def _cell_text(value: Any) -> str:
    if isinstance(value, str):
        text = tidy(value)
        return text[1:] if _ESCAPED_FORMULA.match(text) else text
    if isinstance(value, bool):
        return str(value).upper()
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def _key(header: object) -> str:
    return re.sub(r"[ .-]", "_", tidy(str(header)).casefold())


def _under_header(rows: list[list[Any]], wanted: Sequence[str]) -> pd.DataFrame:
    """The header is the first row that names most of the wanted columns; any rows above it are a title."""
    if not any(rows):
        raise InputError("the file is empty.")
    keys = set(map(_key, wanted))
    top = [{_key(cell) for cell in row} - {""} for row in rows[:_TITLE_ROWS]]
    at = max(range(len(top)), key=lambda i: (len(keys & top[i]), len(top[i]) * 2 > max(map(len, top))))
    header = rows[at]
    body = rows[at + 1 :]
    lengths = np.array([len(row) for row in body])
    filled = [row for row in body if row]
    one_more = all(len(row) == len(header) + 1 for row in filled) and any(row[-1] for row in filled)
    if one_more and len({row[0] for row in filled}) == len(filled):
        header = ["", *header]  # R's write.table gives its row names no header.
    for i in np.flatnonzero(lengths != len(header)):
        row = body[i]
        if any(str(cell).strip() for cell in (row[len(header) :] if len(row) > len(header) else row)):
            raise InputError(
                f"row {at + i + 2} has {len(row)} cells, but the header has {len(header)}: "
                f"{listing(row, 6)}. Look for a missing or stray separator, or a note among the data."
            )
        body[i] = [""] * len(header) if len(row) < len(header) else row[: len(header)]
    index = pd.RangeIndex(at + 2, at + 2 + len(body))
    return pd.DataFrame(body, columns=header, index=index, dtype=object)


def _tidy_cells(frame: pd.DataFrame) -> pd.DataFrame:
    """Tidy every label, and drop blank rows and columns without a header."""
    named = [(tidy(str(name)), column) for name, column in frame.items() if tidy(str(name))]
    names = pd.Index([name for name, _ in named])
    if names.has_duplicates:
        raise InputError(f"two columns are called {quoted(names[names.duplicated()][0])}. Rename one.")
    cells = {name: c if c.dtype.kind in "iuf" else as_text(c) for name, c in named}
    blank = np.ones(len(frame), dtype=bool)
    for column in cells.values():
        blank &= (column.to_numpy() == "") if column.dtype == object else column.isna().to_numpy()
    return pd.DataFrame(cells, index=frame.index)[~blank]


def _name_columns(
    frame: pd.DataFrame, required: Sequence[str], optional: Collection[str], columns: Mapping[str, str]
) -> pd.DataFrame:
    found: dict[str, str] = {}
    for ours in dict.fromkeys([*columns, *required, *optional]):
        theirs = tidy(columns.get(ours, ours))
        matches = [theirs] if theirs in frame else [c for c in frame if _key(c) == _key(theirs)]
        if len(matches) > 1:
            raise InputError(f"the columns {listing(matches)} could each be {quoted(ours)}. Rename one.")
        if matches and (ours in columns or ours in required or matches[0] not in found.values()):
            found[ours] = matches[0]
        elif ours in columns or ours in required:
            raise InputError(
                f"there is no column {quoted(theirs)}.{nearest(theirs, frame)} The columns are "
                f'{listing(frame, 30)}. If it has another name, set columns = {{ {ours} = "its name" }}.'
            )
    named = {}
    for theirs in frame:
        # A column whose name was given to another one stays, under a name of its own.
        unclaimed = f"{theirs}_original" if theirs in found else theirs
        for ours in [ours for ours, match in found.items() if match == theirs] or [unclaimed]:
            named[ours] = frame[theirs]
    return pd.DataFrame(named)
