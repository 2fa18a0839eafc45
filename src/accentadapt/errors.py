"""The one family of exceptions, and the phrases that their messages share."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType


class AccentAdaptError(Exception):
    """Anything that accentadapt refuses to do. The message says why, and what to try."""


class InputError(AccentAdaptError, ValueError):
    """A file, a setting or an argument that cannot be used as it is."""


class ConvergenceError(AccentAdaptError):
    """A fit that did not reach a result that can be trusted."""


def optional(module: str, extra: str) -> ModuleType:
    """Import a library that comes with an extra, or name the extra."""
    try:
        return import_module(module)
    except ImportError:
        raise _needs(extra) from None


def require_extra(extra: str, *modules: str) -> None:
    """The same, without the wait for libraries that may turn out not to be needed."""
    if not all(map(find_spec, modules)):
        raise _needs(extra)


def _needs(extra: str) -> AccentAdaptError:
    return AccentAdaptError(
        f'this needs the extra "{extra}". In your copy of accentadapt, run: pip install ".[{extra}]"'
    )


@contextmanager
def about(place: str) -> Iterator[None]:
    """Put the file or key being worked on in front of any error's message."""
    try:
        yield
    except AccentAdaptError as error:
        raise type(error)(f"{place}: {error}" if place else str(error)) from None


def quoted(value: object) -> str:
    text = str(value)
    return f'"{text[:60]}…"' if len(text) > 60 else f'"{text}"'


def listing(values: Iterable[object], most: int = 12, quote: bool = True) -> str:
    """Values for a message, cut short where there are many."""
    items = list(values)
    shown = ", ".join(quoted(item) if quote else str(item) for item in items[:most])
    return (shown or "none") + (f" and {len(items) - most:,} more" if len(items) > most else "")


def nearest(word: str, valid: Iterable[str]) -> str:
    """A sentence that suggests the closest valid word, if one is close."""
    folded = {name.casefold(): name for name in valid}
    matches = get_close_matches(word.casefold(), folded, n=1)
    return f" Did you mean {quoted(folded[matches[0]])}?" if matches else ""


def require_choice(option: str, value: object, valid: Sequence[str]) -> None:
    if not isinstance(value, str) or value not in valid:
        raise InputError(f"{option} must be one of {listing(valid)}, not {quoted(value)}.{nearest(str(value), valid)}")


def counted(n: int, noun: str) -> str:
    return f"{n:,} {noun}" + ("" if n == 1 else "s")
