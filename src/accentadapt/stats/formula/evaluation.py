"""Computing a formula's variables from a table, straight from their trees."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from functools import cache

import numpy as np
import pandas as pd

from accentadapt.errors import InputError, about, listing, nearest, quoted
from accentadapt.stats.formula.functions import FALSE, FUNCTIONS, TRUE, Memory
from accentadapt.stats.formula.operators import OPERATORS
from accentadapt.stats.formula.syntax import Call, Name, Node, Number, Text
from accentadapt.stats.formula.values import Logical, Value, from_column, length, text

_RESERVED: dict[str, Value] = {
    "TRUE": TRUE,
    "FALSE": FALSE,
    "NA": Logical(np.array([np.nan])),
    "Inf": np.array([np.inf]),
}
# These give way to a column of the same name, as in R.
_CONSTANTS: dict[str, Value] = {"T": TRUE, "F": FALSE, "pi": np.array([np.pi])}


def read_columns(nodes: Iterable[Node], data: pd.DataFrame) -> dict[Node, Value]:
    """The table's columns that these expressions mention."""
    if not isinstance(data, pd.DataFrame):
        raise InputError(f"the data must be a pandas DataFrame, not a {type(data).__module__}.{type(data).__name__}.")
    columns: dict[Node, Value] = {}
    for name in names_in(nodes):
        if name.name in data:
            column = data[name.name]
            if isinstance(column, pd.DataFrame):
                raise InputError(f"two columns are called {quoted(name.name)}. Rename one.")
            columns[name] = from_column(column)
        elif name.name not in _CONSTANTS:
            raise InputError(f"the data have no column {quoted(name.name)}.{nearest(name.name, map(str, data))}")
    return columns


def names_in(nodes: Iterable[Node]) -> list[Name]:
    """The names in these expressions that may be columns, each once."""
    names: list[Name] = []
    for node in nodes:
        if isinstance(node, Name) and node.name not in _RESERVED:
            names.append(node)
        elif isinstance(node, Call):
            names += names_in(_arguments(node))
    return list(dict.fromkeys(names))


def evaluate(
    nodes: Iterable[Node], known: Mapping[Node, Value], rows: int, memories: dict[Node, Memory]
) -> dict[Node, Value]:
    """Each expression's value in every row.

    Parameters
    ----------
    known
        The values of the columns, or of any larger expression.
    memories
        What calls such as scale() have learned. A call that has learned nothing yet learns from these rows.
    """
    values = {}
    # As in R, log(−1) is missing and 1/0 is infinite. The caller decides what becomes of those rows.
    with np.errstate(all="ignore"):
        for node in nodes:
            values[node] = _value(node, known, memories)
            if length(values[node]) != rows:
                raise InputError(f"{quoted(node)} does not have a value for each row.")
    return values


def _value(node: Node, known: Mapping[Node, Value], memories: dict[Node, Memory]) -> Value:
    if node in known:
        return known[node]
    if isinstance(node, Number):
        return np.array([node.value])
    if isinstance(node, Text):
        return text([node.text])
    if isinstance(node, Name):
        return (_RESERVED | _CONSTANTS)[node.name]

    function = OPERATORS.get(node.function) or FUNCTIONS.get(node.function)
    if function is None:
        raise InputError(
            f"{quoted(node)}: a formula cannot use {quoted(node.function)}.{nearest(node.function, FUNCTIONS)} "
            "Compute the column beforehand."
        )
    values = [_value(argument, known, memories) for argument in _arguments(node)]
    keywords = node.keywords or [""] * len(values)
    positional = [value for keyword, value in zip(keywords, values) if not keyword]
    named: dict[str, Value | Memory] = {
        keyword.replace(".", "_"): value for keyword, value in zip(keywords, values) if keyword
    }
    signature = _signature(function)
    repeated = len(positional) + len(named) < len(values) or "memory" in named
    if "memory" in signature.parameters:
        named["memory"] = memories.setdefault(node, Memory())
    with about(quoted(node)):
        if repeated or not _accepts(signature, positional, named):
            options = [name.replace("_", ".") for name in signature.parameters if name not in ("memory", "others")]
            raise InputError(f"here {node.function}() takes only {listing(options, quote=False)}.")
        return function(*positional, **named)


def _arguments(call: Call) -> tuple[Node, ...]:
    match call:
        case Call("C", (factor, Name(coding))):
            # In C(group, sum), the second name is not a column.
            return factor, Text(coding)
    return call.arguments


def _accepts(signature: inspect.Signature, positional: list[Value], named: Mapping[str, object]) -> bool:
    try:
        signature.bind(*positional, **named)
    except TypeError:
        return False
    return True


@cache
def _signature(function: Callable[..., Value]) -> inspect.Signature:
    return inspect.signature(function)
