"""A formula and a table to the arrays that a mixed model is fitted to, and to the same arrays for new rows."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from accentadapt.arrays import Floats, Integers, Mask
from accentadapt.errors import InputError, counted, listing, nearest, quoted, require_choice
from accentadapt.stats.formula.coding import STANDARD_CODINGS, CodedFactor, Coding, Columns, StandardCoding
from accentadapt.stats.formula.evaluation import evaluate, read_columns
from accentadapt.stats.formula.functions import Memory
from accentadapt.stats.formula.syntax import Call, Name, Node, Text, parse, walk
from accentadapt.stats.formula.terms import Formula, Term, read_formula
from accentadapt.stats.formula.values import (
    Factor,
    Level,
    Logical,
    Matrix,
    Value,
    as_factor,
    as_numbers,
    from_column,
    missing,
    take,
)

# One coding for every factor, or one for each factor that is named.
Codings: TypeAlias = StandardCoding | Mapping[str, Coding] | None


class Grouping(NamedTuple):
    """A grouping factor's effects `z` (rows, effects). Effects are correlated only within each run of `blocks`."""

    name: str
    codes: Integers
    levels: Sequence[Level] | Integers
    z: Floats
    effects: list[str]
    blocks: list[int]

    def take(self, rows: Integers, codes: Integers | None = None) -> "Grouping":
        """Some of the rows, with new `codes` for their groups if given."""
        levels, codes = np.unique(self.codes[rows] if codes is None else codes, return_inverse=True)
        return self._replace(codes=codes, levels=levels, z=self.z[rows])


@dataclass(frozen=True, eq=False)
class Predictors:
    """The right side of a formula as it was fitted, which is all that it takes to code other rows alike.

    `columns` has the fitted rows of each column that the formula mentions.
    """

    formula: Formula
    fixed: Columns
    random: Mapping[Term, list[Columns]]
    columns: Mapping[Node, Value]
    memories: dict[Node, Memory]

    def values(self, nodes: Sequence[Node], known: Mapping[Node, Value], rows: int) -> dict[Node, Value]:
        """Expressions of the formula in other rows, with the fitted centres, scales and levels."""
        return evaluate(nodes, known, rows, self.memories)

    def fixed_part(self, values: Mapping[Node, Value], rows: int) -> tuple[Floats, Floats]:
        """The fixed effects' matrix, and the offset."""
        offset = np.zeros(rows)
        for node in self.formula.offsets:
            offset += as_numbers(values[node])
        return self.fixed.matrix(values, rows), offset

    def groupings(self, values: Mapping[Node, Value], rows: int) -> list[Grouping]:
        groupings = []
        for group, parts in self.random.items():
            name = ":".join(node.name if isinstance(node, Name) else str(node) for node in group)
            codes, levels = _cells([as_factor(values[node], collate=False) for node in group])
            z = np.hstack([part.matrix(values, rows) for part in parts])
            names = [part.names for part in parts]
            effects = [effect for own in names for effect in own]
            groupings.append(Grouping(name, codes, levels, z, effects, [len(own) for own in names]))
        return groupings


@dataclass(frozen=True, eq=False)
class Matrices:
    """A model's data. In a logistic model, `y` counts the successes in `trials` (default: one each).

    In a linear model, a row's residual variance is divided by its `weights`.
    """

    predictors: Predictors
    y: Floats
    X: Floats
    names: list[str]
    groupings: list[Grouping]
    offset: Floats
    trials: Floats | None = None
    weights: Floats | None = None

    @property
    def mean_weight(self) -> float:
        return 1.0 if self.weights is None else float(self.weights.mean())

    def take(self, rows: Integers, groups: Mapping[str, Integers] | None = None) -> "Matrices":
        """Some of the rows, perhaps repeated. `groups` gives new codes for some grouping factors."""
        return replace(
            self,
            y=self.y[rows],
            X=self.X[rows],
            groupings=[grouping.take(rows, (groups or {}).get(grouping.name)) for grouping in self.groupings],
            offset=self.offset[rows],
            trials=None if self.trials is None else self.trials[rows],
            weights=None if self.weights is None else self.weights[rows],
        )


def model_matrices(
    text: str, data: pd.DataFrame, *, logistic: bool, coding: Codings = None, weights: str | ArrayLike | None = None
) -> Matrices:
    """The arrays for an lme4 formula. The parameters are those of `lmer` and `glmer`."""
    formula = read_formula(text)
    nodes = [formula.response, *formula.variables]
    columns = read_columns(nodes, data)
    memories: dict[Node, Memory] = {}
    # As in R, variables are computed from every row, and only then are incomplete rows left out.
    values = evaluate(nodes, columns, len(data), memories)
    if weights is not None:
        values[_WEIGHTS] = _weights(weights, data)
    complete = _complete_rows(values)
    rows = int(complete.sum())
    if rows < len(data):
        values = {node: take(value, complete) for node, value in values.items()}
        columns = {node: take(value, complete) for node, value in columns.items()}
    _require_finite(values)

    factors = _coded_factors(formula, values, coding, data.attrs.get("contrasts", {}))
    random: dict[Term, list[Columns]] = {}
    for term in formula.random:
        random.setdefault(term.group, []).append(Columns.of(term.effects, values, factors))
    predictors = Predictors(formula, Columns.of(formula.fixed, values, factors), random, columns, memories)
    X, offset = predictors.fixed_part(values, rows)
    groupings = predictors.groupings(values, rows)

    response = values[formula.response]
    row_weights = as_numbers(values[_WEIGHTS]) if weights is not None else None
    if row_weights is not None and (row_weights <= 0).any():
        raise InputError("every weight must be above 0. Remove the other rows.")
    if logistic:
        successes, trials = _successes(formula.response, response, row_weights)
        return Matrices(predictors, successes, X, predictors.fixed.names, groupings, offset, trials=trials)
    if isinstance(response, Factor | Matrix):
        raise InputError(
            f"the response {quoted(formula.response)} is not one column of numbers. For two choices, or for "
            "cbind(right, wrong), use glmer."
        )
    return Matrices(predictors, as_numbers(response), X, predictors.fixed.names, groupings, offset, weights=row_weights)


# Among the variables, but like none of them: text is never a term.
_WEIGHTS = Text("weights")


def _weights(weights: str | ArrayLike, data: pd.DataFrame) -> Floats:
    if isinstance(weights, str):
        node = Name(weights) if weights in data else parse(weights)
        value = evaluate([node], read_columns([node], data), len(data), {})[node]
    elif np.shape(weights) != (len(data),):
        raise InputError(f"weights must be a column's name, or a number for each of the {len(data):,} rows.")
    elif isinstance(weights, pd.Series) and not weights.index.equals(data.index):
        raise InputError("the weights' index differs from the data's, so it is unclear which row has which.")
    else:
        value = from_column(pd.Series(weights))
    if isinstance(value, Factor | Matrix):
        raise InputError("weights must be numbers.")
    return as_numbers(value)


def _complete_rows(values: Mapping[Node, Value]) -> Mask:
    absent = {node: missing(value) for node, value in values.items()}
    incomplete = np.any(list(absent.values()), axis=0)
    if incomplete.all() or incomplete.any():
        culprits = listing(node for node, rows in absent.items() if rows.any())
        if incomplete.all():
            raise InputError(f"no row has a value for every variable. Values are missing in {culprits}.")
        message = f"Left out for a missing value: {counted(int(incomplete.sum()), 'row')}, in {culprits}."
        warnings.warn(message, stacklevel=4)
    return ~incomplete


def _require_finite(values: Mapping[Node, Value]) -> None:
    for node, value in values.items():
        numbers = value.values if isinstance(value, Matrix) else value
        if isinstance(numbers, np.ndarray) and np.isinf(numbers).any():
            raise InputError(f"{quoted(node)} has a value that is not finite. Remove those rows.")


def _coded_factors(
    formula: Formula, values: Mapping[Node, Value], coding: Codings, stored: Mapping[str, Coding]
) -> dict[Node, CodedFactor]:
    """`stored` has the contrasts that were set in R, for a table that was saved there."""
    terms = [*formula.fixed, *(effect for term in formula.random for effect in term.effects)]
    predictors = {node: values[node] for term in terms for node in term}
    for node in predictors:
        if any(isinstance(part, Call) and part.function == "cbind" for part in walk(node)):
            raise InputError(f"{quoted(node)}: cbind() is for the response. Add the predictors one by one.")

    chosen: dict[Node, Coding | None] = {node: stored.get(node.name) for node in predictors if isinstance(node, Name)}
    if isinstance(coding, str):
        require_choice("coding", coding, STANDARD_CODINGS)
        chosen = dict.fromkeys(predictors, coding)
    elif coding is not None:
        for name, own in coding.items():
            chosen[find_variable(name, list(predictors))] = own
    return {
        node: CodedFactor.of(node, value, chosen.get(node))
        for node, value in predictors.items()
        if isinstance(value, Factor | Logical)
    }


def find_variable(name: str, among: Sequence[Node]) -> Node:
    """The variable that a user names: a column as the table has it, or an expression as the formula has it."""
    if Name(name) in among:
        return Name(name)
    try:
        node = parse(name)
    except InputError:
        node = Name(name)
    if node not in among:
        names = [str(own) for own in among]
        raise InputError(f"{quoted(name)} is not one of the predictors {listing(names)}.{nearest(name, names)}")
    return node


def _successes(name: Node, response: Value, weights: Floats | None) -> tuple[Floats, Floats | None]:
    """A logistic model's successes and trials. As in R, weights are numbers of trials."""
    if isinstance(response, Matrix):
        if weights is not None or not (isinstance(name, Call) and name.function == "cbind"):
            raise InputError(f"{quoted(name)}: give either cbind(right, wrong), or a proportion with weights.")
        return response.values[:, 0], response.values.sum(axis=1)
    if isinstance(response, Factor):
        factor = as_factor(response).without_unused()
        if len(factor.levels) != 2:
            raise InputError(
                f"the response {quoted(name)} needs two levels, not {listing(factor.labels)}. "
                f'Say which is a success, as in {name} == "{factor.labels[-1]}".'
            )
        response = factor.codes.astype(float)
    if weights is None:
        return as_numbers(response), None
    # A proportion that has been through a file no longer multiplies out exactly.
    successes = as_numbers(response) * weights
    if (np.abs(successes - successes.round()) > 1e-3).any() or (weights % 1).any():
        raise InputError(
            "a logistic model's weights are numbers of trials, which must give whole numbers of successes."
        )
    return successes.round(), weights


def _cells(factors: Sequence[Factor]) -> tuple[Integers, Sequence[Level]]:
    """Each row's combination of levels, and the names of the combinations that occur."""
    cells = factors[0].without_unused()
    for factor in factors[1:]:
        count = len(factor.levels)
        codes, found = pd.factorize(cells.codes * count + factor.codes, sort=True)
        outer = cells.labels
        inner = factor.labels
        cells = Factor(codes, tuple(f"{outer[cell // count]}:{inner[cell % count]}" for cell in found.tolist()))
    return cells.codes, cells.levels
