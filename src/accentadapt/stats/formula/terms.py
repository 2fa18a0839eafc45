"""A formula's tree to its terms, by the algebra of R's ?formula and of lme4's bars."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import TypeAlias

from accentadapt.errors import InputError, quoted
from accentadapt.stats.formula.syntax import Call, Name, Node, Number, parse, walk

MAX_TERMS = 2000

# The variables that are multiplied together. The intercept has none.
Term: TypeAlias = tuple[Node, ...]
INTERCEPT: Term = ()

# While a formula is expanded, a term is the set of its variables' positions, so that a:b is b:a.
_Set: TypeAlias = frozenset[int]


@dataclass(frozen=True)
class RandomTerm:
    """One (effects | group). Its effects are correlated with one another, and with no others."""

    effects: tuple[Term, ...]
    group: Term


@dataclass(frozen=True)
class Formula:
    """`variables` has all that the right side mentions: as in R, even a subtracted one decides which rows count."""

    text: str
    response: Node
    fixed: tuple[Term, ...]
    offsets: tuple[Node, ...]
    random: tuple[RandomTerm, ...]
    variables: tuple[Node, ...]


@lru_cache(maxsize=128)
def read_formula(text: str) -> Formula:
    """The parts of an lme4 formula, with terms in R's order."""
    try:
        return _read(text)
    except RecursionError:
        raise InputError("the formula has too many terms or parentheses to be read.") from None


def term_name(term: Term) -> str:
    return ":".join(map(str, term)) or "(Intercept)"


def _read(text: str) -> Formula:
    tree = parse(text)
    example = 'as in "y ~ x + (1 + x | item)"'
    if not (isinstance(tree, Call) and tree.function == "~" and len(tree.arguments) == 2):
        raise InputError(f"{quoted(text)} needs a response and a random effect, {example}.")
    response, right = tree.arguments
    side = _Side(right, outermost=True)
    if not side.bars:
        raise InputError(f"{quoted(text)} needs a random effect, {example}.")
    if any(response in term for term in side.terms):
        raise InputError(f"{quoted(response)} is both the response and a predictor. Leave it out on the right.")

    random = []
    variables = [*side.variables, *side.offsets]
    for bar in side.bars:
        effects = _Side(bar.arguments[0])
        groups = _Side(bar.arguments[1])
        if not effects.terms or not groups.variables or len(groups.terms) < 2 or INTERCEPT not in groups.terms:
            raise InputError(f"({bar}) needs an effect before its bar and a grouping factor after it, {example}.")
        # lme4 rewrites || from its terms, so a variable that was subtracted there is forgotten.
        variables += effects.variables if bar.function == "|" else [name for term in effects.terms for name in term]
        variables += groups.variables
        for group in groups.terms[1:]:
            if bar.function == "|":
                random.append(RandomTerm(effects.terms, group))
            else:
                # As in lme4, || separates terms. The levels of one factor stay correlated.
                random += [RandomTerm((term,), group) for term in effects.terms]
    return Formula(text, response, side.terms, _distinct(side.offsets), tuple(random), _distinct(variables))


class _Side:
    """The expansion of a right side, or of what stands before or after a bar.

    Only the `outermost` side may have bars and offsets.
    """

    def __init__(self, tree: Node, outermost: bool = False) -> None:
        self.variables: list[Node] = []
        self.offsets: list[Node] = []
        self.bars: list[Call] = []
        self._intercept = True
        found = sorted(self._expand(tree, adding=True, summed=outermost), key=len)
        terms = [tuple(self.variables[position] for position in sorted(term)) for term in found]
        self.terms = (INTERCEPT, *terms) if self._intercept else tuple(terms)

    def _expand(self, node: Node, adding: bool, summed: bool = False) -> list[_Set]:
        """`adding` is false behind a minus. `summed` says that the node is simply added to the rest of the formula."""
        match node:
            case Number(0 | 1):
                self._intercept = bool(node.value) == adding
                return []
            case Call("(", (Call("|" | "||") as bar,)) if summed:
                self.bars.append(bar)
                return []
            case Call("offset", (_,)) if summed:
                self.offsets.append(node)
                return []
            case Call("|" | "||" | "offset"):
                raise InputError(
                    f"{quoted(node)} can only be added to the rest of the formula, as in "
                    '"y ~ x + offset(z) + (1 | item)".'
                )
            case Call("(" | "+", (inside,)):
                return self._expand(inside, adding, summed)
            case Call("+", (left, right)):
                return _terms([*self._expand(left, adding, summed), *self._expand(right, adding, summed)])
            case Call("-", (right,)):
                self._expand(right, not adding)
                return []
            case Call("-", (left, right)):
                if _only_bars(left):
                    raise InputError(f"lme4 loses the minus in {quoted(node)}. Put the fixed effects first.")
                kept = self._expand(left, adding, summed)
                removed = self._expand(right, not adding)
                return [term for term in kept if term not in removed]
            case Call("^", (base, power)):
                return self._power(node, self._operand(node, base, adding), power)
            case Call(":" | "*" | "/" | "%in%" as operator, (left, right)):
                return _combined(operator, self._operand(node, left, adding), self._operand(node, right, adding))
            case Name("."):
                raise InputError('a formula cannot use "." for the other columns. Name the predictors.')
            case Name() | Call():
                return [self._variable(node)]
        raise InputError(f"{quoted(node)} is not a term. Put arithmetic inside I(), as in I(2 * x).")

    def _variable(self, node: Name | Call) -> _Set:
        for part in walk(node):
            if isinstance(part, Call) and part.function in ("|", "||"):
                raise InputError(
                    f"{quoted(node)} has a bar inside a function. For random effects, write (x | g) or (x || g). "
                    "For “or”, compute a column beforehand."
                )
        if node not in self.variables:
            self.variables.append(node)
        return frozenset([self.variables.index(node)])

    def _operand(self, whole: Node, part: Node, adding: bool) -> list[_Set]:
        terms = self._expand(part, adding)
        if not terms:
            raise InputError(f"in {quoted(whole)}, {quoted(part)} is not a term. Put arithmetic inside I().")
        return terms

    def _power(self, whole: Node, base: list[_Set], power: Node) -> list[_Set]:
        if not (isinstance(power, Number) and power.value >= 2 and power.value.is_integer()):
            raise InputError(f"in {quoted(whole)}, ^ crosses terms and needs a whole number from 2. Use I({whole}).")
        terms = base
        for _ in range(min(int(power.value) - 1, len(base))):
            terms = _combined(":", base, terms)
        return terms


def _combined(operator: str, left: list[_Set], right: list[_Set]) -> list[_Set]:
    if operator == "/":
        outer = frozenset().union(*left)
        return _terms([*left, *(outer | term for term in right)])
    if operator == "%in%":
        outer = frozenset().union(*right)
        return _terms(term | outer for term in left)
    products = [first | second for first in left for second in right]
    return _terms(products if operator == ":" else [*left, *right, *products])


def _terms(terms: Iterable[_Set]) -> list[_Set]:
    distinct = list(dict.fromkeys(terms))
    if len(distinct) > MAX_TERMS:
        raise InputError(f"the formula expands to more than {MAX_TERMS:,} terms, which is the limit.")
    return distinct


def _distinct(nodes: Iterable[Node]) -> tuple[Node, ...]:
    return tuple(dict.fromkeys(nodes))


def _only_bars(node: Node) -> bool:
    if not isinstance(node, Call):
        return False
    return node.function in ("|", "||") or (node.function in ("(", "+") and all(map(_only_bars, node.arguments)))
