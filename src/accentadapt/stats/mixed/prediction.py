"""A fitted model's predictions, for its own rows or new ones."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from accentadapt.arrays import Floats, Mask
from accentadapt.errors import InputError, quoted
from accentadapt.stats.formula.evaluation import read_columns
from accentadapt.stats.formula.matrices import Matrices
from accentadapt.stats.formula.syntax import Node
from accentadapt.stats.formula.values import Factor, Value, as_factor, label, missing, take


def new_rows(fitted: Matrices, new: pd.DataFrame, random_effects: bool) -> tuple[Mask, Matrices]:
    """Which of the new rows are complete, and their matrices."""
    predictors = fitted.predictors
    nodes = [*predictors.fixed.variables, *predictors.formula.offsets]
    for group, parts in predictors.random.items() if random_effects else ():
        nodes += [*group, *(variable for part in parts for variable in part.variables)]
    columns = read_columns(nodes, new)
    known = {name: _like_fitted(name, value, predictors.columns) for name, value in columns.items()}
    values = predictors.values(nodes, known, len(new))

    complete = np.ones(len(new), dtype=bool)
    for value in values.values():
        complete &= ~missing(value)
    values = {node: take(value, complete) for node, value in values.items()}
    rows = int(complete.sum())
    X, offset = predictors.fixed_part(values, rows)
    groupings = predictors.groupings(values, rows) if random_effects else []
    return complete, replace(fitted, X=X, offset=offset, groupings=groupings)


def _like_fitted(name: Node, value: Value, fitted: Mapping[Node, Value]) -> Value:
    """A new column as the kind that was fitted, so that 2 or "2" can stand for the level 2 of a factor."""
    original = fitted.get(name)
    if not isinstance(original, Factor):
        return value
    factor = as_factor(value, collate=False).without_unused()
    levels = dict.fromkeys([*original.labels, *factor.labels])
    return replace(factor.with_levels(list(levels)), ordered=original.ordered, is_text=original.is_text)


def linear_predictor(
    matrices: Matrices, estimates: Floats, effects: Mapping[str, pd.DataFrame], allow_new_levels: bool
) -> Floats:
    """The fixed part, plus the random `effects` of each grouping factor that has some."""
    predicted = matrices.X @ estimates + matrices.offset
    for grouping in matrices.groupings:
        if grouping.name not in effects:
            continue
        fitted = effects[grouping.name].rename(index=label)
        levels = [label(level) for level in grouping.levels]
        unknown = [level for level in levels if level not in fitted.index]
        if unknown and not allow_new_levels:
            raise InputError(
                f"{quoted(grouping.name)} has the level {quoted(unknown[0])}, which was not fitted. To take it as "
                "average, give allow_new_levels=True."
            )
        own = fitted.reindex(levels, fill_value=0.0).to_numpy()
        predicted += np.sum(grouping.z * own[grouping.codes], axis=1)
    return predicted
