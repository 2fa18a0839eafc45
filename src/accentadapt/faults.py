"""What is wrong with a setting, from what pydantic found."""

from typing import TYPE_CHECKING

from accentadapt.errors import quoted

if TYPE_CHECKING:
    from pydantic_core import ErrorDetails

_BOUNDS = {
    "greater_than": "it must be above {gt:,g}",
    "greater_than_equal": "it must be {ge:,.10g} or more",
    "less_than": "it must be below {lt:,g}",
    "less_than_equal": "it is limited to {le:,.10g} or less",
}
_WANTED = {
    "int": "a whole number",
    "float": "a number",
    "finite": "a finite number",
    "bool": "true or false",
    "string": "text in quotation marks",
    "path": "a file's name",
    "list": "a list in square brackets",
    "tuple": "a list in square brackets",
    "dict": "a table of key = value",
    "model": "a table of key = value",
    "mapping": "a table of key = value",
}


def in_our_words(error: "ErrorDetails") -> str:
    """A sentence without its full stop."""
    kind = error["type"]
    details = error.get("ctx", {})
    given = quoted(error["input"])
    if kind == "missing":
        return "this key is required. Add it" if isinstance(error["loc"][-1], str) else "this list is too short"
    if kind == "value_error":
        return str(details["error"])
    if kind == "too_long":
        return f"there are {len(error['input']):,}, over the limit of {details['max_length']:,}. Give fewer"
    if kind == "too_short":
        return f"give at least {details['min_length']}"
    if kind in _BOUNDS:
        return f"{_BOUNDS[kind].format(**details)}, not {given}"
    if kind == "literal_error":
        return f"this should be {details['expected'].replace(chr(39), chr(34))}, not {given}"
    wanted = _WANTED.get(kind.partition("_")[0])
    return f"this should be {wanted}, not {given}" if wanted else f"{given} cannot be used here"
