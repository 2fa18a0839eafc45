"""Options given in Python get the same errors as those in a study file."""

import inspect
from collections.abc import Callable
from functools import cache, wraps
from typing import TYPE_CHECKING, ParamSpec, TypeVar, get_args, get_type_hints

from accentadapt.errors import InputError, listing, nearest, quoted
from accentadapt.faults import in_our_words

if TYPE_CHECKING:
    from pydantic import TypeAdapter

P = ParamSpec("P")
R = TypeVar("R")


def known_options(function: Callable[P, R]) -> Callable[P, R]:
    """Refuse a misspelt keyword, and suggest the right one."""
    return _wrapped(function, check_values=False)


def checked_options(function: Callable[P, R]) -> Callable[P, R]:
    """As `known_options`, and hold each keyword-only option to its annotation."""
    return _wrapped(function, check_values=True)


def _wrapped(function: Callable[P, R], check_values: bool) -> Callable[P, R]:
    signature, shared_help = _spelt_out(function)
    names = [name for name in signature.parameters if name not in ("self", "cls")]

    @cache
    def validator(name: str) -> "TypeAdapter[object]":
        from pydantic import ConfigDict, TypeAdapter

        return TypeAdapter(signature.parameters[name].annotation, config=ConfigDict(arbitrary_types_allowed=True))

    @wraps(function)
    def checking(*arguments: P.args, **options: P.kwargs) -> R:
        for name, value in options.items():
            if name not in names:
                raise InputError(
                    f"there is no option {quoted(name)}.{nearest(name, names)} "
                    f"The options here are {listing(names, 40, quote=False)}."
                )
            if check_values and signature.parameters[name].kind is inspect.Parameter.KEYWORD_ONLY:
                options[name] = _valid(name, value, validator(name))
        return function(*arguments, **options)

    checking.__signature__ = signature  # type: ignore[attr-defined]
    checking.__doc__ = inspect.cleandoc(function.__doc__ or "") + shared_help
    return checking


def _valid(name: str, value: object, validator: "TypeAdapter[object]") -> object:
    from pydantic import ValidationError

    try:
        return validator.validate_python(value)
    except ValidationError as errors:
        raise InputError(f"{name}: {in_our_words(errors.errors()[0])}.") from None


def _spelt_out(function: Callable[..., object]) -> tuple[inspect.Signature, str]:
    """The signature with each option of a `**options: Unpack[Shared]` by name, and that class's help on them."""
    signature = inspect.signature(function)
    *named, last = signature.parameters.values()
    if last.kind is not inspect.Parameter.VAR_KEYWORD:
        return signature, ""
    (shared,) = get_args(last.annotation)
    for name, annotation in get_type_hints(shared, include_extras=True).items():
        named.append(inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=..., annotation=annotation))
    _, _, parameters = inspect.cleandoc(shared.__doc__).partition("----------")
    return signature.replace(parameters=named), parameters
