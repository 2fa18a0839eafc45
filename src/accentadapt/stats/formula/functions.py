"""The R functions that a formula may call. Their parameters have R's names, with _ for a dot.

Some learn from the whole column, as scale() learns its mean. These keep what they learned in a `Memory`, so that
new rows are put on the scale of the fitted ones.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import product

import numpy as np
import pandas as pd
from scipy import special

from accentadapt.arrays import Floats
from accentadapt.errors import InputError, listing, quoted
from accentadapt.stats.formula.operators import same_length
from accentadapt.stats.formula.polynomials import Polynomials
from accentadapt.stats.formula.values import (
    Factor,
    Level,
    Logical,
    Matrix,
    Value,
    as_factor,
    as_numbers,
    length,
    missing,
    take,
    text,
)

MAX_DEGREE = 25
TRUE = Logical(np.ones(1))
FALSE = Logical(np.zeros(1))


@dataclass
class Memory:
    """What one call in a formula learned from the fitted data. Each function fills in its own part, once."""

    summary: Floats | None = None
    centre: float | None = None
    spread: float | None = None
    polynomials: list[Polynomials] | None = None
    degree_by_position: bool | None = None
    levels: tuple[Level, ...] | None = None


def _single(value: Value, what: str) -> float:
    if isinstance(value, Factor | Matrix) or length(value) != 1 or missing(value)[0]:
        raise InputError(f"{what} must be one number, or TRUE or FALSE.")
    return float(as_numbers(value)[0])


def _same(x: Value) -> Value:
    return x


def _each(function: Callable[[Floats], Floats]) -> Callable[..., Value]:
    def applied(x: Value) -> Floats:
        return function(as_numbers(x))

    return applied


def _log(x: Value, base: Value | None = None) -> Floats:
    natural = np.log(as_numbers(x))
    return natural if base is None else natural / np.log(_single(base, "base"))


def _round(x: Value, digits: Value = FALSE) -> Floats:
    return np.round(as_numbers(x), round(_single(digits, "digits")))


def _rowwise(choose: np.ufunc) -> Callable[..., Value]:
    def applied(x: Value, /, *others: Value) -> Floats:
        same_length(x, *others)
        return reduce(choose, map(as_numbers, others), as_numbers(x))

    return applied


def _summary(function: Callable[[Floats], np.floating]) -> Callable[..., Value]:
    def applied(x: Value, *, na_rm: Value = FALSE, memory: Memory) -> Floats:
        if memory.summary is None:
            absent = missing(x)
            if absent.any() and not _single(na_rm, "na.rm"):
                raise InputError("some values are missing, so the result is too. Add na.rm = TRUE.")
            if np.sum(~absent) < 2:
                raise InputError("this needs at least two values.")
            memory.summary = np.array([function(as_numbers(x)[~absent])])
        return memory.summary

    return applied


def _scale(x: Value, center: Value = TRUE, scale: Value = TRUE, *, memory: Memory) -> Floats:
    numbers = as_numbers(x)
    if memory.centre is None or memory.spread is None:
        present = numbers[~np.isnan(numbers)]
        memory.centre = _single(center, "center")
        if isinstance(center, Logical) and memory.centre:
            memory.centre = float(present.sum() / max(len(present), 1))
        memory.spread = _single(scale, "scale")
        if isinstance(scale, Logical):
            squares = np.sum((present - memory.centre) ** 2)
            memory.spread = float(np.sqrt(squares / max(len(present) - 1, 1))) if memory.spread else 1.0
    return (numbers - memory.centre) / memory.spread


def _poly(x: Value, *others: Value, degree: Value = TRUE, raw: Value = FALSE, memory: Memory) -> Value:
    if memory.degree_by_position is None:
        # poly(x, 2) gives a degree, and poly(x, z) a second variable. With one new row they would look alike.
        memory.degree_by_position = len(others) == 1 and length(others[0]) == 1
    if memory.degree_by_position:
        degree = others[0]
        others = ()
    highest = _single(degree, "the degree")
    if not (highest.is_integer() and 1 <= highest <= MAX_DEGREE and (highest + 1) ** len(others) < 1000):
        raise InputError(f"the degree must be a whole number from 1 to {MAX_DEGREE}, and lower for several variables.")
    if any(length(other) != length(x) for other in others):
        raise InputError("name its options, as in degree = 2 and raw = TRUE.")
    variables = [as_numbers(variable) for variable in (x, *others)]
    degrees = np.arange(1, int(highest) + 1)

    if _single(raw, "raw"):
        bases = [variable[:, None] ** degrees for variable in variables]
    else:
        if memory.polynomials is None:
            if not np.isfinite(variables).all():
                raise InputError("as in R, poly() takes no missing values. Remove those rows first.")
            memory.polynomials = [Polynomials.over(variable, len(degrees)) for variable in variables]
        bases = [polynomials.at(variable) for polynomials, variable in zip(memory.polynomials, variables)]

    columns = {}
    for backwards in product(range(len(degrees) + 1), repeat=len(bases)):
        powers = backwards[::-1]  # the first variable's power varies fastest
        if 0 < sum(powers) <= highest:
            parts = [basis[:, power - 1] for basis, power in zip(bases, powers) if power]
            columns[".".join(map(str, powers))] = np.prod(parts, axis=0)
    if len(columns) == 1:
        return columns["1"]
    return Matrix(np.column_stack(list(columns.values())), tuple(columns))


def _combine(first: Value, /, *others: Value) -> Value:
    values = [first, *others]
    if not any(isinstance(value, Factor) for value in values):
        numbers = np.concatenate([as_numbers(value) for value in values])
        return Logical(numbers) if all(isinstance(value, Logical) for value in values) else numbers
    if any(isinstance(value, Factor) and not value.is_text for value in values):
        raise InputError("this takes numbers or text, not a factor.")
    return text([word for value in values for word in _words(value)])


def _words(value: Value) -> list[str | None]:
    factor = as_factor(value, collate=False)
    labels = [*factor.labels, None]
    return [labels[code] for code in factor.codes]


def _ifelse(test: Value, yes: Value, no: Value) -> Value:
    same_length(test, yes, no)
    rows = np.arange(length(test))
    options = _combine(yes, no, Logical(np.array([np.nan])))
    chosen = np.where(as_numbers(test) != 0, rows % length(yes), length(yes) + rows % length(no))
    return take(options, np.where(missing(test), -1, chosen))


def _cbind(successes: Value, failures: Value, /) -> Matrix:
    same_length(successes, failures)
    return Matrix(np.column_stack(np.broadcast_arrays(as_numbers(successes), as_numbers(failures))), ("1", "2"))


def _factor(
    x: Value, levels: Value | None = None, labels: Value | None = None, *, ordered: Value | None = None, memory: Memory
) -> Factor:
    factor = as_factor(x)
    if levels is not None:
        wanted = _distinct_words(levels, "levels")
        factor = factor.with_levels(wanted)
    else:
        memory.levels = memory.levels or factor.without_unused().levels
        factor = _among_fitted(factor, memory.levels)
    if labels is not None:
        names = _distinct_words(labels, "labels")
        if len(names) != len(factor.levels):
            raise InputError(f"there are {len(names)} labels for the levels {listing(factor.labels)}.")
        factor = replace(factor, levels=tuple(names))
    is_ordered = factor.ordered if ordered is None else bool(_single(ordered, "ordered"))
    return Factor(factor.codes, factor.levels, is_ordered)


def _distinct_words(value: Value, what: str) -> list[str]:
    words = [word for word in _words(value) if word is not None]
    if len(set(words)) < length(value):
        raise InputError(f"the {what} must all be different, and none missing.")
    return words


def _among_fitted(factor: Factor, levels: tuple[Level, ...]) -> Factor:
    """With the fitted levels first. New ones follow, to be refused or allowed by whatever uses them."""
    known = factor.with_levels(levels)
    new = np.unique(factor.codes[(known.codes < 0) & (factor.codes >= 0)])
    return factor.with_levels([*levels, *(factor.levels[code] for code in new)]) if len(new) else known


def _as_factor(x: Value, *, memory: Memory) -> Factor:
    return x if isinstance(x, Factor) and not x.is_text else _factor(x, memory=memory)


def _relevel(x: Value, ref: Value, *, memory: Memory) -> Factor:
    if not isinstance(x, Factor) or x.ordered or length(ref) != 1:
        raise InputError('this takes an unordered factor and one level, as in relevel(factor(x), ref = "a").')
    factor = _as_factor(x, memory=memory)
    labels = factor.labels
    if isinstance(ref, Factor):
        first = _words(ref)[0]
    else:
        # A number is a position, even where the levels are numbers.
        first = dict(enumerate(labels, start=1)).get(int(_single(ref, "ref")))
    if first not in labels:
        raise InputError(f"{quoted(_words(ref)[0])} is not one of the levels {listing(labels)}, or a position there.")
    place = labels.index(first)
    levels = factor.levels
    return factor.with_levels([levels[place], *levels[:place], *levels[place + 1 :]])


def _interaction(first: Value, /, *others: Value, memory: Memory) -> Factor:
    if any(length(other) != length(first) for other in others):
        raise InputError("its parts have different lengths.")
    factors = [as_factor(value) for value in (first, *others)]
    cells = list(zip(*map(_words, factors)))
    joined = text([None if None in cell else ".".join(cell) for cell in cells])
    if len(joined.levels) < len({cell for cell in cells if None not in cell}):
        raise InputError("two of its combinations get the same name. Use a:b instead.")
    if memory.levels is None:
        backwards = product(*(factor.labels for factor in reversed(factors)))
        memory.levels = tuple(".".join(cell[::-1]) for cell in backwards)
    return _among_fitted(joined, memory.levels)


def _with_coding(object: Value, contr: Value) -> Factor:
    if not (isinstance(object, Factor) and isinstance(contr, Factor) and length(contr) == 1):
        raise InputError("this takes a factor and a coding, as in C(group, contr.sum).")
    return replace(object, coding=contr.labels[0].removeprefix("contr."))


def _as_numeric(x: Value, *, memory: Memory) -> Floats:
    if not isinstance(x, Factor):
        return as_numbers(x)
    if x.is_text:
        numbers = pd.to_numeric(np.array(x.labels, dtype=object), errors="coerce")
        if np.isnan(numbers).all():
            raise InputError("this text is not numbers. For the positions of its levels, use as.numeric(factor(x)).")
        return np.append(numbers, np.nan)[x.codes]
    # As in R, a factor gives the positions of its levels, even where their labels are numbers.
    memory.levels = memory.levels or x.levels
    codes = x.with_levels(memory.levels).codes
    if ((codes < 0) & ~missing(x)).any():
        raise InputError(f"the fitted data had only the levels {listing(memory.levels)}.")
    return np.where(codes < 0, np.nan, codes + 1.0)


def _as_integer(x: Value, *, memory: Memory) -> Floats:
    return np.trunc(_as_numeric(x, memory=memory))


def _as_character(x: Value) -> Factor:
    return text(_words(x))


def _is_na(x: Value) -> Logical:
    return Logical(missing(x).astype(float))


_EACH: dict[str, Callable[[Floats], Floats]] = {
    "abs": np.abs,
    "acos": np.arccos,
    "asin": np.arcsin,
    "atan": np.arctan,
    "atanh": np.arctanh,
    "ceiling": np.ceil,
    "cos": np.cos,
    "exp": np.exp,
    "expm1": np.expm1,
    "floor": np.floor,
    "log10": np.log10,
    "log1p": np.log1p,
    "log2": np.log2,
    "plogis": special.expit,
    "pnorm": special.ndtr,
    "qlogis": special.logit,
    "qnorm": special.ndtri,
    "sign": np.sign,
    "sin": np.sin,
    "sqrt": np.sqrt,
    "tan": np.tan,
    "tanh": np.tanh,
    "trunc": np.trunc,
}
_SUMMARIES: dict[str, Callable[[Floats], np.floating]] = {
    "max": np.max,
    "mean": np.mean,
    "median": np.median,
    "min": np.min,
    "sd": partial(np.std, ddof=1),
    "sum": np.sum,
    "var": partial(np.var, ddof=1),
}
MAKING_FACTORS: dict[str, Callable[..., Value]] = {
    "as.character": _as_character,
    "as.factor": _as_factor,
    "as.ordered": partial(_factor, ordered=TRUE),
    "factor": _factor,
    "interaction": _interaction,
    "ordered": partial(_factor, ordered=TRUE),
}
FUNCTIONS: dict[str, Callable[..., Value]] = {
    **{name: _each(function) for name, function in _EACH.items()},
    **{name: _summary(function) for name, function in _SUMMARIES.items()},
    **MAKING_FACTORS,
    "(": _same,
    "C": _with_coding,
    "I": _same,
    "as.double": _as_numeric,
    "as.integer": _as_integer,
    "as.numeric": _as_numeric,
    "c": _combine,
    "cbind": _cbind,
    "ifelse": _ifelse,
    "is.na": _is_na,
    "log": _log,
    "offset": _each(np.asarray),
    "pmax": _rowwise(np.maximum),
    "pmin": _rowwise(np.minimum),
    "poly": _poly,
    "relevel": _relevel,
    "round": _round,
    "scale": _scale,
}
