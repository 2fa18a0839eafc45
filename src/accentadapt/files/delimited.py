"""CSV and TSV text to rows of cells, one at a time."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from accentadapt.errors import InputError
from accentadapt.files.limits import MAX_BYTES

T = TypeVar("T")
# Commas come last, because decimal commas can be as regular as the real separator.
_SEPARATORS = ["\t", ";", "|", ","]
_QUOTED_CELL = re.compile(r'(?:^|(?<=[,;\t| ]))"(?:[^"\t]|"")*+"', re.MULTILINE)

# Experiments log whole web pages in one cell.
csv.field_size_limit(MAX_BYTES)


class _Unclosed(InputError):
    pass


def with_rows(lines: Callable[[], Iterable[str]], separator: str, use: Callable[[Iterator[list[str]]], T]) -> T:
    """What `use` makes of the rows. Blank ones and titles are among them, so that row numbers are a spreadsheet's."""
    try:
        return use(_rows(lines(), separator, csv.QUOTE_MINIMAL))
    except _Unclosed:
        if separator != "\t":
            raise
        # Praat quotes nothing in tab-separated tables, and X-SAMPA marks stress with a quotation mark.
        return use(_rows(lines(), separator, csv.QUOTE_NONE))


def separator_of(start: str) -> str:
    """The one that divides most of the first lines into equally many cells."""
    lines = [line for line in _QUOTED_CELL.sub("_", start).split("\n")[:50] if line.strip()]

    def agreeing(separator: str) -> int:
        widths = Counter(line.count(separator) for line in lines)
        return max((count for width, count in widths.items() if width), default=0)

    best = max(_SEPARATORS, key=agreeing)
    if agreeing(best):
        return best
    # Spaces are the last resort, since they also occur in labels. R's write.table uses them by default.
    return " " if all(" " in line for line in lines) else ","


def _rows(lines: Iterable[str], separator: str, quoting: int) -> Iterator[list[str]]:
    reader = csv.reader(lines, delimiter=separator, quoting=quoting, skipinitialspace=True, strict=True)  # type: ignore[arg-type]
    done = 0
    try:
        for row in reader:
            done += 1
            yield row
    except csv.Error as error:
        raise _Unclosed(
            f"row {done + 1} cannot be read ({error}). Look for a quotation mark that is not closed."
        ) from None
