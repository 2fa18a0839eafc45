"""Terms to the columns of a model matrix, coded and named as R does."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import prod
from typing import Literal, TypeAlias, get_args

import numpy as np
import pandas as pd

from accentadapt.arrays import Floats, Integers
from accentadapt.errors import InputError, listing, quoted, require_choice
from accentadapt.stats.formula.polynomials import Polynomials
from accentadapt.stats.formula.syntax import Node
from accentadapt.stats.formula.terms import INTERCEPT, Term
from accentadapt.stats.formula.values import Factor, Level, Logical, Matrix, Value, as_factor, label

MAX_COLUMNS = 2000
_MANY_LEVELS = 10

StandardCoding: TypeAlias = Literal["treatment", "sum", "helmert", "poly"]
STANDARD_CODINGS = get_args(StandardCoding)
# A standard coding, or the user's own: a weight for each level, under each contrast's name.
Coding: TypeAlias = StandardCoding | Mapping[str, Mapping[Level, float]] | pd.DataFrame


@dataclass(frozen=True, eq=False)
class CodedFactor:
    """The levels that were fitted, and their `contrasts` (levels, columns)."""

    labels: list[str]
    contrasts: Floats
    suffixes: list[str]

    @classmethod
    def of(cls, name: Node, value: Factor | Logical, coding: Coding | None) -> "CodedFactor":
        factor = as_factor(value).without_unused()
        labels = factor.labels
        if len(labels) < 2:
            raise InputError(f"the predictor {quoted(name)} has only the value {listing(labels)}. Leave it out.")
        if isinstance(value, Factor) and value.is_text and len(labels) > _MANY_LEVELS:
            _refuse_spoilt_numbers(name, labels)
        if len(labels) > MAX_COLUMNS:
            raise InputError(f"the predictor {quoted(name)} has {len(labels):,} levels. Is it numbers stored as text?")
        chosen = factor.coding or coding
        if chosen is None:
            chosen = "poly" if factor.ordered else "treatment"
        return cls.standard(labels, chosen) if isinstance(chosen, str) else cls._own(name, labels, chosen)

    @classmethod
    def standard(cls, labels: list[str], coding: str) -> "CodedFactor":
        require_choice("a coding", coding, STANDARD_CODINGS)
        count = len(labels)
        identity = np.eye(count)
        numbers = [str(number) for number in range(1, count)]
        if coding == "treatment":
            return cls(labels, identity[:, 1:], labels[1:])
        if coding == "sum":
            return cls(labels, identity[:, :-1] - identity[:, -1:], numbers)
        if coding == "helmert":
            # Each level against all the earlier ones.
            earlier = np.triu(np.ones((count, count - 1)))
            return cls(labels, identity[:, 1:] * np.arange(1, count) - earlier, numbers)
        steps = np.arange(float(count))
        suffixes = [".L", ".Q", ".C", *(f"^{number}" for number in numbers[3:])]
        return cls(labels, Polynomials.over(steps, count - 1).at(steps), suffixes[: count - 1])

    @classmethod
    def _own(cls, name: Node, labels: list[str], coding: Coding) -> "CodedFactor":
        table = pd.DataFrame(coding).rename(index=label)
        complete = table.shape == (len(labels), len(labels) - 1) and set(table.index) == set(labels)
        if not complete or table.isna().any(axis=None):
            raise InputError(
                f"the contrasts of {quoted(name)} need {len(labels) - 1} columns, with a weight for each of the "
                f"levels {listing(labels)} and no other. Give its coding."
            )
        return cls(labels, table.loc[labels].to_numpy(float), [str(suffix) for suffix in table.columns])

    def codes(self, name: Node, value: Value) -> Integers:
        factor = as_factor(value, collate=False)
        codes = factor.with_levels(self.labels).codes
        if (codes < 0).any():
            new = factor.labels[factor.codes[np.argmin(codes)]]
            raise InputError(f"{quoted(name)} was fitted with the levels {listing(self.labels)}, not {quoted(new)}.")
        return codes


@dataclass(frozen=True, eq=False)
class Columns:
    """How some terms become columns.

    Each of `terms` says, for each of its variables, whether that has contrasts or else a column for every level.
    `suffixes` names the columns of each variable that is not a factor.
    """

    terms: list[dict[Node, bool]]
    factors: Mapping[Node, CodedFactor]
    suffixes: Mapping[Node, Sequence[str]]

    @classmethod
    def of(cls, terms: Sequence[Term], values: Mapping[Node, Value], factors: Mapping[Node, CodedFactor]) -> "Columns":
        # A factor has contrasts where the rest of its term lies within an earlier term (Chambers & Hastie 1992).
        coded = []
        earlier: list[set[Node]] = [set()]
        for term in terms:
            coded.append({name: any(set(term) - {name} <= other for other in earlier) for name in term})
            earlier.append(set(term))
        if INTERCEPT not in terms:
            # The first factor takes the place of the intercept.
            for contrasted, name in [(own, name) for own in coded for name in own if name in factors][:1]:
                contrasted[name] = False

        suffixes = {}
        for name in {name for term in terms for name in term} - set(factors):
            value = values[name]
            suffixes[name] = value.suffixes if isinstance(value, Matrix) else ("",)
        columns = cls(coded, factors, suffixes)
        if (width := sum(columns.widths)) > MAX_COLUMNS:
            raise InputError(f"the formula gives {width:,} columns, over the limit of {MAX_COLUMNS:,}.")
        return columns

    @property
    def variables(self) -> list[Node]:
        return list(dict.fromkeys(name for term in self.terms for name in term))

    @property
    def widths(self) -> list[int]:
        """How many columns each term has."""
        return [prod(len(self._suffixes(*part)) for part in term.items()) for term in self.terms]

    @property
    def names(self) -> list[str]:
        names = []
        for term in self.terms:
            parts: list[list[str]] = [[]]
            for name, contrasted in term.items():
                own = [f"{name}{suffix}" for suffix in self._suffixes(name, contrasted)]
                parts = [[*before, last] for last in own for before in parts]
            names += [":".join(part) or "(Intercept)" for part in parts]
        return names

    def matrix(self, values: Mapping[Node, Value], rows: int) -> Floats:
        """(rows, columns), from values of which none is missing. A term's first variable varies fastest."""
        codes = {name: self.factors[name].codes(name, values[name]) for name in self.variables if name in self.factors}
        blocks = [np.empty((rows, 0))]
        for term in self.terms:
            block = np.ones((rows, 1))
            for name, contrasted in term.items():
                if name in codes:
                    factor = self.factors[name]
                    own = (factor.contrasts if contrasted else np.eye(len(factor.labels)))[codes[name]]
                else:
                    own = _numbers(name, values[name])
                block = (own[:, :, None] * block[:, None, :]).reshape(rows, own.shape[1] * block.shape[1])
            blocks.append(block)
        return np.hstack(blocks)

    def with_treatment_coding(self) -> "Columns":
        factors = {name: CodedFactor.standard(factor.labels, "treatment") for name, factor in self.factors.items()}
        return replace(self, factors=factors)

    def with_every_level(self) -> "Columns":
        """The overparameterized model, with a column for each cell of each term."""
        return replace(self, terms=[dict.fromkeys(term, False) for term in self.terms])

    def _suffixes(self, name: Node, contrasted: bool) -> Sequence[str]:
        if name not in self.factors:
            return self.suffixes[name]
        return self.factors[name].suffixes if contrasted else self.factors[name].labels


def _refuse_spoilt_numbers(name: Node, labels: list[str]) -> None:
    """One stray cell makes a column of numbers text, and R would then fit a level for each number."""
    words = np.array(labels)[np.isnan(pd.to_numeric(labels, errors="coerce"))]
    if 0 < len(words) < len(labels) / 5:
        raise InputError(
            f"the predictor {quoted(name)} is numbers except for {listing(words)}. Correct that or, if the numbers "
            f"are labels, write factor({name})."
        )


def _numbers(name: Node, value: Value) -> Floats:
    if isinstance(value, Factor | Logical):
        raise InputError(f"{quoted(name)} was fitted as numbers, so it must be numbers here too.")
    return value.values if isinstance(value, Matrix) else value[:, None]
