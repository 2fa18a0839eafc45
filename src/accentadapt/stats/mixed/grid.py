"""Estimated means and simple effects, as weights on the coefficients.

As in emmeans, the model is evaluated on a grid of the data's columns. So x, I(x^2) and poly(x, 2) move together.
"""

from collections.abc import Mapping, Sequence
from itertools import combinations, product
from math import prod
from typing import NamedTuple

import numpy as np
import pandas as pd

from accentadapt.arrays import Floats
from accentadapt.errors import InputError, listing, quoted
from accentadapt.stats.formula.evaluation import names_in
from accentadapt.stats.formula.functions import MAKING_FACTORS
from accentadapt.stats.formula.matrices import Predictors, find_variable
from accentadapt.stats.formula.syntax import Call, Name, Node, walk
from accentadapt.stats.formula.values import (
    Factor,
    Level,
    Logical,
    Matrix,
    Value,
    as_factor,
    label,
    length,
    missing,
    take,
)

MAX_CELLS = 20_000_000
# A numeric predictor with more values than this is shown at its mean, and one SD to each side.
_MOST_VALUES = 10
# The step of a numerical slope, as a share of the predictor's SD.
_STEP = 1e-3


class Combinations(NamedTuple):
    """Each row of `labels` names a weighted sum of the coefficients, to which an `offset` is added."""

    labels: pd.DataFrame
    weights: Floats
    offset: Floats


class _Axis(NamedTuple):
    """The `points` at which one predictor is set, and for each row of the answer, a label and weights on them."""

    points: Value
    labels: Sequence[Level]
    weights: Floats


def grid_combinations(
    predictors: Predictors,
    *,
    effects_of: Sequence[str],
    shown: Sequence[str],
    at: Mapping[str, Level | Sequence[Level]],
) -> Combinations:
    """The effect of some predictors (or with none, the mean) at each value of those `shown`, averaged over the rest."""
    model_variables = [*predictors.fixed.variables, *predictors.formula.offsets]
    columns = [name for name in names_in(model_variables) if name in predictors.columns]
    candidates = list(dict.fromkeys([*columns, *model_variables]))
    nodes = {name: find_variable(name, candidates) for name in (*shown, *effects_of, *at)}
    if len({nodes[name] for name in (*shown, *effects_of)}) < len(shown) + len(effects_of):
        raise InputError("a predictor is named twice. For a slope at some value of itself, use at.")
    chosen = {nodes[name]: np.atleast_1d(np.array(values, dtype=object)).tolist() for name, values in at.items()}

    axes: dict[Node, _Axis] = {}
    for name in shown:
        axes[nodes[name]] = _Predictor(nodes[name], predictors, chosen).each()
    for name in effects_of:
        axes[nodes[name]] = _Predictor(nodes[name], predictors, chosen).differences()
    named = list(nodes.values())
    for node in [*named, *names_in(variable for variable in model_variables if variable not in named)]:
        if node not in axes and (node in named or node in columns):
            axes[node] = _Predictor(node, predictors, chosen).average()
    for node in axes:
        _require_alone(node, model_variables)

    sums = _weighted_sums(predictors, model_variables, axes)
    labels = product(*(axes[nodes[name]].labels for name in (*shown, *effects_of)))
    return Combinations(pd.DataFrame(list(labels), columns=[*shown, *effects_of]), sums[:, :-1], sums[:, -1])


def _require_alone(node: Node, model_variables: Sequence[Node]) -> None:
    """An expression such as log(x) can be set only if nothing else in the model depends on x."""
    if isinstance(node, Name):
        return
    others = names_in(variable for variable in model_variables if variable != node)
    for column in names_in([node]):
        if column in others:
            raise InputError(f"{quoted(node)} cannot change alone, as other terms use {quoted(column)}. Name that.")


def _weighted_sums(predictors: Predictors, model_variables: Sequence[Node], axes: Mapping[Node, _Axis]) -> Floats:
    """(rows of the answer, coefficients + 1). The last column is the offset's."""
    shape = [length(axis.points) for axis in axes.values()]
    rows = prod(shape)
    if rows * sum(predictors.fixed.widths) > MAX_CELLS:
        raise InputError(f"the predictors have {rows:,} combinations, which is too many. Fix some of them with at.")
    positions = np.indices(shape).reshape(len(shape), rows)
    known = {node: take(axis.points, own) for (node, axis), own in zip(axes.items(), positions)}
    values = predictors.values(model_variables, known, rows)
    for node, value in values.items():
        if missing(value).any() or (isinstance(value, np.ndarray) and np.isinf(value).any()):
            raise InputError(f"{quoted(node)} has no value at some of these points. Choose others with at.")

    sums = np.column_stack(predictors.fixed_part(values, rows)).reshape(*shape, -1)
    sizes = np.abs(sums)
    for position, axis in enumerate(axes.values()):
        sums = np.moveaxis(np.tensordot(axis.weights, sums, axes=(1, position)), 0, position)
        sizes = np.moveaxis(np.tensordot(np.abs(axis.weights), sizes, axes=(1, position)), 0, position)
    # What cancels must cancel exactly, or an effect that the model lacks would be tested on rounding error.
    sums[np.abs(sums) <= 1e-14 * sizes] = 0
    return sums.reshape(-1, sums.shape[-1])


class _Predictor:
    """A column or an expression, and the ways in which it can enter the grid."""

    def __init__(self, node: Node, predictors: Predictors, chosen: Mapping[Node, list[Level]]) -> None:
        self.node = node
        self.chosen = chosen.get(node)
        rows = length(next(iter(predictors.columns.values())))
        value = predictors.values([node], predictors.columns, rows)[node]
        if isinstance(value, Matrix):
            raise InputError(f"{quoted(node)} is several columns. Name the column that it is made from.")
        self.fitted = take(value, ~missing(value))
        self.is_factor = isinstance(value, Factor | Logical) or _is_made_a_factor(node, predictors)

    def each(self) -> _Axis:
        if self.is_factor:
            points, labels = self._levels()
            return _Axis(points, labels, np.eye(len(labels)))
        numbers = self._numbers(most=_MOST_VALUES, otherwise=[-1, 0, 1])
        return _Axis(numbers, numbers.tolist(), np.eye(len(numbers)))

    def average(self) -> _Axis:
        # A number with two values is a factor that was coded by hand, so its values count equally.
        points = self._levels()[0] if self.is_factor else self._numbers(most=2, otherwise=[0])
        return _Axis(points, [""], np.full((1, length(points)), 1 / length(points)))

    def differences(self) -> _Axis:
        if self.is_factor:
            points, labels = self._levels()
            if len(labels) < 2:
                raise InputError(f"an effect of {quoted(self.node)} needs at least two of its levels.")
            pairs = list(combinations(range(len(labels)), 2))
            identity = np.eye(len(labels))
            weights = np.array([identity[later] - identity[earlier] for earlier, later in pairs])
            return _Axis(points, [f"{labels[later]} - {labels[earlier]}" for earlier, later in pairs], weights)

        assert isinstance(self.fitted, np.ndarray)
        values = np.unique(self.fitted)
        if len(values) == 2 and self.chosen is None:
            below = values[:1]
            above = values[1:]
        else:
            centres = self._numbers(most=0, otherwise=[0])
            step = _STEP * self.fitted.std()
            below = centres - step
            above = centres + step
        weights = 1 / (above - below) / len(above)
        return _Axis(np.concatenate([below, above]), ["slope"], np.concatenate([-weights, weights])[None])

    def _levels(self) -> tuple[Value, list[str]]:
        """One fitted row for each level, which keeps the column's own type, and the levels' labels."""
        factor = as_factor(self.fitted)
        codes, rows = np.unique(factor.codes, return_index=True)
        row_of = dict(zip((factor.labels[code] for code in codes), rows))
        labels = list(row_of) if self.chosen is None else [label(level) for level in self.chosen]
        for wanted in labels:
            if wanted not in row_of:
                raise InputError(f"{quoted(self.node)} has the levels {listing(row_of)}, not {quoted(wanted)}.")
        return take(self.fitted, np.array([row_of[wanted] for wanted in labels], dtype=np.intp)), labels

    def _numbers(self, most: int, otherwise: list[int]) -> Floats:
        """The values asked for; or the fitted ones, if at `most` so many; or `otherwise` SDs from the mean."""
        assert isinstance(self.fitted, np.ndarray)
        if self.chosen is not None:
            if not self.chosen or any(isinstance(value, str) for value in self.chosen):
                raise InputError(f"{quoted(self.node)} is numeric, so at needs numbers for it.")
            return np.array(self.chosen, dtype=float)
        values = np.unique(self.fitted)
        return values if len(values) <= most else self.fitted.mean() + self.fitted.std(ddof=1) * np.array(otherwise)


def _is_made_a_factor(node: Node, predictors: Predictors) -> bool:
    calls = [part for variable in predictors.fixed.variables for part in walk(variable) if isinstance(part, Call)]
    return any(call.function in MAKING_FACTORS and node in names_in([call]) for call in calls)
