"""Tables as users save them, to a frame of tidy text under our column names.

The frame's index holds the row numbers that a spreadsheet shows, for messages.
"""

import re
import unicodedata
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from io import TextIOWrapper
from pathlib import Path

import numpy as np
import pandas as pd

from accentadapt.errors import InputError, about, counted, listing, quoted
from accentadapt.files import platforms
from accentadapt.files.annotations import ANNOTATION_SUFFIXES, read_annotation
from accentadapt.files.binary import parquet_frame, workbook_rows
from accentadapt.files.delimited import separator_of, with_rows
from accentadapt.files.headers import Incomplete, Row, key_of, name_columns, under_header
from accentadapt.files.limits import check_shape
from accentadapt.files.r_data import r_frame
from accentadapt.files.text import is_in_doubt, open_text, read_bytes, require_certain, shown, tidy
from accentadapt.files.textgrid import Interval, TextGrid

TYPED_SUFFIXES = (".rds", ".rdata", ".rda", ".parquet")
# Of a table with more cells than this, only the columns that a study uses are read.
MANY_CELLS = 5_000_000
_ESCAPED_FORMULA = re.compile(r"'[=+\-@]")


@dataclass(frozen=True, eq=False)
class Table:
    """Rows of text (or numbers, where the source stored numbers), where they came from, and what was left out."""

    frame: pd.DataFrame
    name: str
    hashes: dict[Path, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def _intervals(grid: TextGrid, path: Path) -> pd.DataFrame:
    rows = [(tier.name, *interval) for tier in grid.tiers for interval in tier.intervals]
    return pd.DataFrame(rows, columns=["tier", *Interval._fields])


@dataclass(frozen=True)
class Wanted:
    """What is asked of a file.

    Attributes
    ----------
    required, optional
        The columns that are used, which get exactly these names. If none is named, all are used.
    columns, constants
        The user's headers for some of those names, and columns to add.
    kept
        Further columns that may be used, under the names that they have.
    annotated
        Makes a table of a TextGrid.
    reshaped
        Changes the table before its columns are looked for.
    """

    required: Sequence[str] = ()
    optional: Collection[str] = ()
    columns: Mapping[str, str] = field(default_factory=dict)
    constants: Mapping[str, object] = field(default_factory=dict)
    sheet: str | None = None
    encoding: str | None = None
    kept: Collection[str] = ()
    annotated: Callable[[TextGrid, Path], pd.DataFrame] = _intervals
    reshaped: Callable[[pd.DataFrame], pd.DataFrame] | None = None

    @property
    def renamed(self) -> dict[str, str]:
        return {ours: theirs for ours, theirs in self.columns.items() if ours not in self.constants}

    @property
    def needed(self) -> list[str]:
        return [name for name in self.required if name not in self.constants]

    @property
    def headers(self) -> list[str]:
        """Those that the file must have."""
        return [*self.renamed.values(), *(name for name in self.needed if name not in self.renamed)]

    def uses(self, header: object) -> bool:
        names = {key_of(name) for name in (*self.required, *self.optional, *self.kept, *self.columns.values())}
        # A token's weights are named after categories, which are not known yet.
        return not names or key_of(header) in names or key_of(header).startswith(("prior_", "response"))


def read_table(source: object, wanted: Wanted | None = None) -> Table:
    """Read a file, or a pandas or Polars data frame."""
    wanted = wanted or Wanted()
    hashes = {}
    unread: list[str] = []
    name = str(source) if isinstance(source, Path) else "the data frame"
    with about(name):
        if isinstance(source, Path):
            data = read_bytes(source)
            hashes[source] = sha256(data).hexdigest()
            frame = _from_file(data, source, wanted, unread)
            del data
        elif isinstance(source, pd.DataFrame):
            frame = _numbered(source)
        else:
            frame = _numbered(pd.DataFrame(source.to_dict(as_series=False)))  # type: ignore[attr-defined]
        frame = frame.iloc[:, _to_read(list(frame), len(frame), wanted, unread)]
        frame = platforms.with_answers_unpacked(_tidy_cells(frame, wanted))
        if wanted.reshaped:
            frame = wanted.reshaped(frame)
        frame = name_columns(frame, wanted.needed, [*wanted.optional, *wanted.constants], wanted.renamed)
        if frame.empty:
            raise Incomplete("the table has no rows below its header.")
        doubtful = _columns_in_doubt(frame, wanted) if isinstance(source, Path) else []
    constants = {key: pd.Series(_cell_text(value), frame.index, object) for key, value in wanted.constants.items()}
    notes = []
    if unread:
        notes.append(
            f"{Path(name).name} is large, so {counted(len(unread), 'column')} that the study does not use went "
            f"unread. To keep one, name it, as in columns = {{ {quoted(unread[0])} = {quoted(unread[0])} }}."
        )
    if doubtful:
        notes.append(
            f"Left out of {Path(name).name}, as unused and not in Unicode: the column {listing(map(shown, doubtful))}. "
            "To keep it, give the file's encoding."
        )
    return Table(frame.drop(columns=doubtful).assign(**constants), name, hashes, notes)


def is_frame(value: object) -> bool:
    """Whether this is a pandas or a Polars DataFrame, without importing Polars."""
    return any(kind.__name__ == "DataFrame" for kind in type(value).__mro__)


def _numbered(frame: pd.DataFrame) -> pd.DataFrame:
    """With rows numbered from 1, and any named index as columns."""
    check_shape(*frame.shape)
    named = [name for name in frame.index.names if name is not None and name not in frame]
    return (frame.reset_index(named) if named else frame).set_axis(pd.RangeIndex(1, len(frame) + 1))


def _to_read(header: Row, rows: int, wanted: Wanted, unread: list[str]) -> list[int]:
    """The positions of the columns to read. The names of the others are added to `unread`."""
    check_shape(rows, len(header))
    if rows * len(header) <= MANY_CELLS:
        return list(range(len(header)))
    kept = [place for place, name in enumerate(header) if wanted.uses(name)]
    unread += [shown(str(name)) for name in header if not wanted.uses(name)]
    # With nothing found, a message is to list the columns that there are.
    return kept or list(range(min(len(header), 5)))


def _from_file(data: bytes, path: Path, wanted: Wanted, unread: list[str]) -> pd.DataFrame:
    suffix = path.suffix.lower()
    if suffix in ANNOTATION_SUFFIXES:
        return _numbered(wanted.annotated(read_annotation(data, suffix, wanted.encoding), path))
    if suffix in TYPED_SUFFIXES:
        return typed_frame(data, suffix, wanted.sheet)
    if suffix in (".xlsx", ".xlsm", ".xls"):
        keys = set(map(key_of, wanted.headers))
        rows = workbook_rows(data, wanted.sheet, lambda top: any(keys <= set(map(key_of, row)) for row in top))
        return under_header(iter(rows), wanted.headers, lambda header: _to_read(header, len(rows), wanted, unread))

    lines = max(data.count(b"\n"), data.count(b"\r"))
    check_shape(lines, 1)
    text = open_text(data, wanted.encoding)
    beginning = text.tell()
    start = text.read(100_000)

    def from_the_start() -> TextIOWrapper:
        text.seek(beginning)
        return text

    if platforms.is_json(start):
        return platforms.json_frame(from_the_start().read())
    if platforms.is_ibex(start):
        return platforms.ibex_frame(from_the_start())
    return with_rows(
        from_the_start,
        separator_of(start),
        lambda rows: under_header(rows, wanted.headers, lambda header: _to_read(header, lines, wanted, unread)),  # type: ignore[arg-type]
    )


def typed_frame(data: bytes, suffix: str, sheet: str | None) -> pd.DataFrame:
    """A file whose columns have types of their own, as it was saved."""
    return _numbered(parquet_frame(data) if suffix == ".parquet" else r_frame(data, sheet))


def _tidy_cells(frame: pd.DataFrame, wanted: Wanted) -> pd.DataFrame:
    """Tidy every label, and drop blank rows and columns without a header."""
    cells: dict[str, pd.Series] = {}
    for header, column in frame.items():
        name = tidy(str(header))
        if name in cells and wanted.uses(name):
            raise InputError(f"two columns are called {quoted(name)}. Rename one.")
        while name in cells:
            name += "_again"
        if name:
            cells[name] = column if column.dtype.kind in "iuf" else as_text(column)
    blank = np.ones(len(frame), dtype=bool)
    for column in cells.values():
        blank &= (column.to_numpy() == "") if column.dtype == object else column.isna().to_numpy()
    return pd.DataFrame(cells, index=frame.index)[~blank]


def _columns_in_doubt(frame: pd.DataFrame, wanted: Wanted) -> list[str]:
    """Those with letters of an unknown encoding, which are an error in a column that is used."""
    doubtful = []
    for name, column in frame.items():
        labels = [name, *column.unique()] if column.dtype == object else [name]
        if label := next(filter(is_in_doubt, labels), None):
            doubtful.append(name)
            if wanted.uses(name) or name in wanted.columns:
                require_certain(label)
    return doubtful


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
            raise InputError(
                f"row {empty.idxmax()} has no {quoted(name)}. Give it with constants, pattern or fill_down, leave "
                "such rows out with where or exclude, or fill it in."
            )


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


def _cell_text(value: object) -> str:
    if isinstance(value, str):
        text = tidy(value)
        return text[1:] if _ESCAPED_FORMULA.match(text) else text
    if isinstance(value, bool):
        return str(value).upper()
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)
