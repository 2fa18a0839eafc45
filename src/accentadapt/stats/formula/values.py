"""R's kinds of vector, and a DataFrame's columns as those.

Numbers are a plain array of floats. NaN stands for a missing number or truth value, and −1 for a missing level.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
import pandas as pd

from accentadapt.arrays import Floats, Integers, Mask
from accentadapt.errors import InputError, quoted

if TYPE_CHECKING:
    from pyuca import Collator

Level: TypeAlias = str | float | bool


@dataclass(frozen=True, eq=False)
class Logical:
    """1 for TRUE and 0 for FALSE."""

    values: Floats


@dataclass(frozen=True, eq=False)
class Factor:
    """`codes` index the `levels`. With `is_text` it is plain text, whose levels are not yet in any order."""

    codes: Integers
    levels: tuple[Level, ...]
    ordered: bool = False
    is_text: bool = False
    # A coding that the formula chose, with C().
    coding: str | None = None

    @property
    def labels(self) -> list[str]:
        return [label(level) for level in self.levels]

    def with_levels(self, levels: Sequence[Level]) -> "Factor":
        """The same values among other levels, matched by label. A value that is not among them becomes missing."""
        places = {label(level): place for place, level in enumerate(levels)}
        moved = np.array([*(places.get(own, -1) for own in self.labels), -1])
        return replace(self, codes=moved[self.codes], levels=tuple(levels), is_text=False)

    def without_unused(self) -> "Factor":
        used = np.bincount(self.codes + 1, minlength=len(self.levels) + 1)[1:] > 0
        if used.all():
            return self
        moved = np.append(np.cumsum(used) - 1, -1)
        levels = tuple(level for level, kept in zip(self.levels, used) if kept)
        return replace(self, codes=moved[self.codes], levels=levels)


@dataclass(frozen=True, eq=False)
class Matrix:
    """Several columns (rows, k) that are one variable, as from poly()."""

    values: Floats
    suffixes: tuple[str, ...]


Value: TypeAlias = Floats | Logical | Factor | Matrix


def label(level: Level) -> str:
    """A level as R writes it."""
    if isinstance(level, bool):
        return str(level).upper()
    return f"{level:z.15g}" if isinstance(level, float) else str(level)


def text(words: Sequence[str | None]) -> Factor:
    codes, levels = pd.factorize(np.array(words, dtype=object))
    return Factor(codes, tuple(levels), is_text=True)


def from_column(column: pd.Series) -> Value:
    """A column as the vector that R would have for it."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        array = column.array
        return Factor(array.codes.astype(np.intp), tuple(array.categories.tolist()), bool(array.ordered))
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "iuf":
        return _numbers(column, np.asarray(column.to_numpy(), dtype=float))
    kind = pd.api.types.infer_dtype(column)
    if kind == "string":
        codes, found = pd.factorize(column.values)
        levels = found.tolist()
        return replace(Factor(codes, tuple(levels)).with_levels(sorted(levels)), is_text=True)
    if kind in ("boolean", "integer", "floating", "mixed-integer-float", "decimal", "empty"):
        values = column.to_numpy(dtype=float, na_value=np.nan)
        return Logical(values) if kind == "boolean" else _numbers(column, values)
    return _as_labels(column, kind)


def _numbers(column: pd.Series, values: Floats) -> Value:
    # Long identifiers would round to the same float, and two participants become one.
    if column.dtype.kind in "iu" and (np.abs(values) >= 2**53).any():
        return _as_labels(column, "integer")
    return values


def _as_labels(column: pd.Series, kind: str) -> Factor:
    if kind.startswith(("date", "time", "period", "complex")):
        raise InputError(f"the column {quoted(column.name)} holds {kind} values. Make them numbers or text.")
    return text([None if absent else str(cell) for cell, absent in zip(column, column.isna())])


def as_factor(value: Value, collate: bool = True) -> Factor:
    """Any single column as a factor, with its levels in R's order.

    Without `collate`, text stays in any order, which is quicker where the order changes nothing.
    """
    if isinstance(value, Matrix):
        raise InputError("several columns cannot be a factor.")
    if isinstance(value, Logical):
        return Factor(np.nan_to_num(value.values, nan=-1).astype(np.intp), (False, True))
    if isinstance(value, Factor):
        return value.with_levels(_collated(value.labels)) if value.is_text and collate else value
    numbers = np.unique(value[~np.isnan(value)])
    codes = np.where(np.isnan(value), -1, numbers.searchsorted(value))
    if (np.abs(numbers) < 2**53).all() and (numbers % 1 == 0).all():
        return Factor(codes, tuple(numbers.astype(int).tolist()))
    # Numbers that agree in 15 digits are one level in R, so 0.1 + 0.2 is 0.3.
    exact = Factor(codes, tuple(numbers.tolist()))
    return exact.with_levels([float(own) for own in dict.fromkeys(exact.labels)])


def as_numbers(value: Value) -> Floats:
    """For arithmetic, in which TRUE is 1."""
    if isinstance(value, Factor):
        raise InputError("this needs numbers, not text or a factor.")
    if isinstance(value, Matrix):
        raise InputError("this needs one column of numbers, not several.")
    return value.values if isinstance(value, Logical) else value


def missing(value: Value) -> Mask:
    if isinstance(value, Factor):
        return value.codes < 0
    if isinstance(value, Matrix):
        return np.asarray(np.isnan(value.values).any(axis=1))
    return np.isnan(as_numbers(value))


def length(value: Value) -> int:
    if isinstance(value, Factor):
        return len(value.codes)
    return len(value.values if isinstance(value, Logical | Matrix) else value)


def take(value: Value, rows: Mask | Integers) -> Value:
    if isinstance(value, Factor):
        return replace(value, codes=value.codes[rows])
    if isinstance(value, Logical | Matrix):
        return replace(value, values=value.values[rows])
    return value[rows]


def _collated(labels: list[str]) -> list[str]:
    """In the order of R in an English locale, which decides the reference level."""
    if all(word.isascii() and word.isalnum() for word in labels):
        # The same order, without the time that it takes to load Unicode's table.
        return sorted(labels, key=lambda word: (word.lower(), word.swapcase()))
    return sorted(labels, key=_collator().sort_key)


@cache
def _collator() -> "Collator":
    from pyuca import Collator

    return Collator()
