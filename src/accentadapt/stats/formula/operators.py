"""R's operators, as they work inside I() and other functions. Each keeps a missing value missing."""

from collections.abc import Callable
from functools import partial

import numpy as np

from accentadapt.arrays import Floats
from accentadapt.errors import InputError, listing, quoted
from accentadapt.stats.formula.values import Factor, Logical, Value, as_factor, as_numbers, length, missing

MAX_SEQUENCE = 10_000


def same_length(*values: Value) -> None:
    """R would recycle a short vector along a column, which is never what a formula means."""
    if len({length(value) for value in values} - {1}) > 1:
        raise InputError("its parts have different lengths. To match any of several values, use %in%.")


def _arithmetic(operation: np.ufunc, left: Value, right: Value | None = None) -> Floats:
    if right is None:
        # A sign: −x is 0 − x.
        return operation(0, as_numbers(left))
    same_length(left, right)
    return operation(as_numbers(left), as_numbers(right))


def _comparison(operation: np.ufunc, left: Value, right: Value) -> Logical:
    same_length(left, right)
    absent = missing(left) | missing(right)
    if not (isinstance(left, Factor) or isinstance(right, Factor)):
        return Logical(np.where(absent, np.nan, operation(as_numbers(left), as_numbers(right))))
    first = as_factor(left, collate=False)
    second = as_factor(right, collate=False)
    if operation in (np.equal, np.not_equal):
        levels = list(dict.fromkeys([*first.labels, *second.labels]))
    else:
        levels = _shared_order(first, second)
    outcome = operation(first.with_levels(levels).codes, second.with_levels(levels).codes)
    return Logical(np.where(absent, np.nan, outcome))


def _shared_order(first: Factor, second: Factor) -> list[str]:
    ordered, other = (first, second) if first.ordered else (second, first)
    if not ordered.ordered:
        raise InputError("only numbers and ordered factors can be compared for size.")
    for label in other.labels:
        if label not in ordered.labels:
            raise InputError(f"{quoted(label)} is not one of the levels {listing(ordered.labels)}.")
    return ordered.labels


def _not(value: Value) -> Logical:
    return Logical(np.where(missing(value), np.nan, as_numbers(value) == 0))


def _and(left: Value, right: Value) -> Logical:
    same_length(left, right)
    # FALSE & NA is FALSE, whatever the missing value was.
    either_false = (as_numbers(left) == 0) | (as_numbers(right) == 0)
    return Logical(np.where(either_false, 0, np.where(missing(left) | missing(right), np.nan, 1)))


def _among(value: Value, wanted: Value) -> Logical:
    if isinstance(value, Factor) or isinstance(wanted, Factor):
        levels = as_factor(wanted, collate=False).without_unused().levels
        found = as_factor(value, collate=False).with_levels(levels).codes >= 0
    else:
        found = np.isin(as_numbers(value), as_numbers(wanted))
    return Logical(np.where(missing(value), missing(wanted).any(), found).astype(float))


def _sequence(start: Value, end: Value) -> Floats:
    if length(start) > 1 or length(end) > 1:
        raise InputError("inside a function, : makes a sequence such as 1:3. Write a product with *.")
    first = as_numbers(start)[0]
    span = as_numbers(end)[0] - first
    if not abs(span) < MAX_SEQUENCE:
        raise InputError(f"a sequence can have at most {MAX_SEQUENCE:,} values.")
    return first + np.sign(span) * np.arange(int(abs(span)) + 1)


OPERATORS: dict[str, Callable[..., Value]] = {
    "+": partial(_arithmetic, np.add),
    "-": partial(_arithmetic, np.subtract),
    "*": partial(_arithmetic, np.multiply),
    "/": partial(_arithmetic, np.divide),
    "^": partial(_arithmetic, np.power),
    "%%": partial(_arithmetic, np.mod),
    "%/%": partial(_arithmetic, np.floor_divide),
    "==": partial(_comparison, np.equal),
    "!=": partial(_comparison, np.not_equal),
    "<": partial(_comparison, np.less),
    ">": partial(_comparison, np.greater),
    "<=": partial(_comparison, np.less_equal),
    ">=": partial(_comparison, np.greater_equal),
    "!": _not,
    "&": _and,
    "%in%": _among,
    ":": _sequence,
}
