"""Tables for a reader: headings in words, and one format for all the numbers in a column."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from math import floor, log10
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from accentadapt.phrases import number, percent

MOST_ROWS = 200
_MOST_COLUMNS = 9
_MOST_DECIMALS = 5


class Sound(NamedTuple):
    """A cell that plays a recording, which is in its `address`."""

    address: str


class Column(NamedTuple):
    """The `cells` of the rows that are shown, among so many `rows`."""

    heading: str
    cells: Sequence[str | Sound]
    rows: int
    is_number: bool = False


@dataclass(frozen=True)
class Table:
    """A column with nothing in it is left out. `file` is the result's table that has all of this, and more digits.

    The first columns, so many as `keys`, say what a row is about.
    """

    caption: str
    columns: Sequence[Column]
    file: str = ""
    keys: int = 2

    @property
    def shown(self) -> list[Column]:
        return [column for column in self.columns if any(column.cells)]

    @property
    def rows(self) -> int:
        return max((column.rows for column in self.columns), default=0)

    def in_parts(self) -> Iterator["Table"]:
        """Too many columns for a page become several tables, which each begin with its keys."""
        keys = self.keys
        rest = self.shown[keys:]
        parts = np.array_split(np.arange(len(rest)), max(-(-len(rest) // (_MOST_COLUMNS - keys)), 1))
        for place, part in enumerate(parts):
            columns = [*self.shown[:keys], *(rest[own] for own in part)]
            yield replace(self, caption="More columns of the same rows." if place else self.caption, columns=columns)


def words(heading: str, values: Iterable[object]) -> Column:
    """Text as it is, and true or false as yes or no."""
    every = list(values)
    return Column(heading, [_text(value) for value in every[:MOST_ROWS]], len(every))


def varying(heading: str, values: pd.Series | None) -> Column:
    """The same, for a column that says nothing unless its rows differ."""
    return words(heading, [] if values is None or values.nunique() < 2 else values)


def numbers(heading: str, values: ArrayLike, decimals: int | None = None) -> Column:
    every = np.asarray(values, dtype=float)
    digits = decimals_for(every) if decimals is None else decimals
    cells = [number(value, digits) if np.isfinite(value) else _endless(value) for value in every[:MOST_ROWS]]
    return Column(heading, cells, len(every), is_number=True)


def shares(heading: str, values: ArrayLike, decimals: int = 0) -> Column:
    every = np.asarray(values, dtype=float)
    cells = [percent(value, decimals) if np.isfinite(value) else "" for value in every[:MOST_ROWS]]
    return Column(heading, cells, len(every), is_number=True)


def p_values(values: ArrayLike, heading: str = "p-value") -> Column:
    column = numbers(heading, values, 3)
    small = np.asarray(values, dtype=float) < 0.001
    return column._replace(cells=["< 0.001" if is_small else cell for is_small, cell in zip(small, column.cells)])


def interval(low: Column, high: Column, heading: str = "95% interval") -> Column:
    """Limits that are the same, or unknown, are no interval."""
    cells = [f"{a} to {b}" if a and b else "" for a, b in zip(low.cells, high.cells)]
    return low._replace(heading=heading, cells=[] if list(low.cells) == list(high.cells) else cells)


def estimates(
    heading: str, values: ArrayLike, low: ArrayLike, high: ArrayLike, level: int = 95, decimals: int | None = None
) -> list[Column]:
    """Values and their intervals, in one format."""
    reach = np.fmax.reduce(np.abs(np.asarray([values, low, high], dtype=float)))
    digits = decimals_for(reach, unlike=True) if decimals is None else decimals
    limits = interval(numbers("", low, digits), numbers("", high, digits), f"{level}% interval")
    return [numbers(heading, values, digits), limits]


def decimals_for(values: ArrayLike, unlike: bool = False) -> int:
    """Enough for three digits of the largest, and as a rule for two of the smaller ones.

    Values that are `unlike` one another, as in their units, all get two digits, so that none is rounded to nothing.
    """
    sizes = np.abs(np.ravel(np.asarray(values, dtype=float)))
    sizes = sizes[np.isfinite(sizes) & (sizes > 1e-9)]
    if not len(sizes) or (sizes == sizes.round()).all():
        return 0
    for_largest = max(2 - floor(log10(sizes.max())), int(sizes.max() < 1000))
    if unlike:
        return max(for_largest, min(1 - floor(log10(sizes.min())), _MOST_DECIMALS))
    return max(for_largest, min(1 - floor(log10(np.quantile(sizes, 0.25))), 3))


def as_it_is(frame: pd.DataFrame, caption: str = "", file: str = "") -> Table:
    """With the frame's own headings, as for columns that are the user's."""
    columns = []
    for name, values in frame.items():
        is_number = values.dtype.kind in "fiu"
        columns.append(numbers(str(name), values.astype(float)) if is_number else words(str(name), values))
    return Table(caption, columns, file)


def _text(value: object) -> str | Sound:
    if isinstance(value, Sound):
        return value
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    return "" if pd.isna(value) else str(value)


def _endless(value: float) -> str:
    return "" if np.isnan(value) else "∞" if value > 0 else "−∞"
