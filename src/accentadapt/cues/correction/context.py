"""Correcting cues for context and talker: C-CuRE (McMurray & Jongman 2011), as Tan et al. extend it."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from accentadapt.arrays import Array, group_means
from accentadapt.errors import InputError, listing, quoted

_FOLDS = 10


class Term(NamedTuple):
    """One predictor's columns (n, k): itself if numeric, else an indicator for each level after the first."""

    columns: Array
    levels: list[str]


class ContextEffect(NamedTuple):
    predictor: str
    level: str
    estimate: float
    se: float


def code_predictor(name: str, values: Array, fitted: Array, applied: Array) -> Term:
    """Code a predictor as deviations from the table's average context, so that cues keep their mean."""
    if values.dtype.kind == "f":
        known = np.isfinite(values)
        columns = values[:, None]
        labels = [""]
    else:
        levels = sorted(set(values[fitted]))
        known = np.isin(values, levels)
        if unseen := sorted(set(values[applied & ~known])):
            raise InputError(
                f"predictor {quoted(name)} has the value {listing(unseen)} only outside the rows that the step "
                "learns from, so its effect is unknown. Widen where, or narrow apply_to."
            )
        columns = (values[:, None] == np.array(levels[1:], dtype=object)).astype(float)
        labels = [f"{level} vs {levels[0]}" for level in levels[1:]]
    return Term(np.where(known[:, None], columns - columns[known].mean(axis=0), 0), labels)


def context_effects(
    cue: Array, terms: Mapping[str, Term], talker: Array, fitted: Array, select: np.random.Generator | None
) -> tuple[Array, list[ContextEffect]]:
    """Regress a cue on predictors and talker intercepts in the `fitted` rows.

    Returns the predictors' part for all rows, and their effects. With a generator as `select`, predictors
    are first pruned by cross-validated backward elimination.
    """
    y = cue[fitted]
    talker = np.unique(talker[fitted], return_inverse=True)[1]
    usable: dict[str, Array] = {}
    for name, term in terms.items():
        trial = {**usable, name: term.columns[fitted]}
        if term.levels and _full_rank(np.hstack(list(trial.values())), talker):
            usable = trial
        elif select is None:
            raise InputError(
                f"predictor {quoted(name)} does not vary in the rows that the step learns from, or follows from "
                "the talker and the other predictors. Leave it out, widen where, or set select = true."
            )
    if select is not None and usable:
        usable = _eliminate(y, usable, talker, select)
    if not usable:
        return np.zeros(len(cue)), []
    within = _within(np.column_stack([*usable.values(), y]), talker)
    X = within[:, :-1]
    y = within[:, -1]
    inverse = np.linalg.pinv(X)
    slopes = inverse @ y
    df = max(len(y) - talker.max() - 1 - len(slopes), 1)
    se = np.sqrt(np.sum((y - X @ slopes) ** 2) / df * np.sum(inverse**2, axis=1))
    names = [(name, level) for name in usable for level in terms[name].levels]
    part = np.hstack([terms[name].columns for name in usable]) @ slopes
    return part, [ContextEffect(*name, b, s) for name, b, s in zip(names, slopes, se)]


def center_talkers(values: Array, talker: Array, rows: Array, category: Array | None = None) -> tuple[Array, Array]:
    """The values less each talker's mean over `rows`, and the grand mean over those.

    With `category`, each of a talker's categories has equal weight in their mean.
    """
    size = talker.max() + 1
    units = values[rows]
    owners = talker[rows]
    if category is not None:
        cells, cell = np.unique(category[rows] * size + owners, return_inverse=True)
        units = group_means(cell, units, len(cells))
        owners = cells % size
    return values - group_means(owners, units, size)[talker], units.mean(axis=0)


def _within(columns: Array, talker: Array) -> Array:
    # Taking out talker means gives the slopes of one intercept per talker, without a column for each.
    return columns - group_means(talker, columns, talker.max() + 1)[talker]


def _full_rank(X: Array, talker: Array) -> bool:
    scale = np.linalg.norm(X, axis=0)
    return bool(scale.all()) and np.linalg.matrix_rank(_within(X / scale, talker), tol=1e-8) == X.shape[1]


def _eliminate(y: Array, terms: dict[str, Array], talker: Array, rng: np.random.Generator) -> dict[str, Array]:
    """Drop the predictor whose loss most lowers the held-out error, until no loss lowers it."""
    data = np.column_stack([*terms.values(), y])
    data = data / np.maximum(data.std(axis=0), 1e-300)
    owner = np.repeat(list(terms), [columns.shape[1] for columns in terms.values()])
    fold = rng.permutation(len(y)) % _FOLDS
    size = talker.max() + 1
    products = []
    for k in range(_FOLDS):
        train = fold != k
        centred = data - group_means(talker[train], data[train], size)[talker]
        test = ~train & np.isin(talker, talker[train])
        products.append((centred[train].T @ centred[train], centred[test].T @ centred[test]))

    def error(names: list[str]) -> float:
        kept = np.flatnonzero(np.isin(owner, names))
        total = 0.0
        for train, test in products:
            residual = np.append(np.zeros(len(owner)), 1)
            residual[kept] = -np.linalg.lstsq(train[np.ix_(kept, kept)], train[kept, -1], rcond=1e-10)[0]
            total += residual @ test @ residual
        return total

    names = list(terms)
    while names:
        smaller = min(([other for other in names if other != name] for name in names), key=error)
        if error(smaller) > error(names):
            break
        names = smaller
    return {name: terms[name] for name in names}
