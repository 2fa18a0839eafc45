"""Reading TextGrids in each of Praat's four formats, and ELAN files; and writing TextGrids."""

import re
import struct
from collections.abc import Iterator
from io import BytesIO
from typing import Protocol

from accentadapt.errors import InputError
from accentadapt.files.elan import elan_tiers
from accentadapt.files.text import decode
from accentadapt.files.textgrid import Interval, TextGrid, Tier

ANNOTATION_SUFFIXES = (".textgrid", ".eaf")
_BINARY = b"ooBinaryFile"
_CHRONOLOGICAL = "Praat chronological TextGrid text file"
# Praat reads only free-standing texts and numbers, and skips the rest, so one pattern serves all the text formats.
_VALUE = re.compile(r'"((?:[^"]|"")*+)"|(?<![^\s=])([-+]?(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?)(?!\S)|!.*')


def read_annotation(data: bytes, suffix: str = ".textgrid", encoding: str | None = None) -> TextGrid:
    if suffix.lower() == ".eaf":
        return TextGrid(elan_tiers(data))
    values = _Binary(data) if data.startswith(_BINARY) else _Text(decode(data, encoding))
    file_type = values.class_name()
    if file_type == _CHRONOLOGICAL:
        return TextGrid(_chronological(values))
    if not file_type.startswith("oo") or values.class_name() != "TextGrid":
        raise InputError("this is not a TextGrid. Check that Praat opens it as one.")

    _skip_domain(values)
    tiers = []
    for _ in range(values.tier_count()):
        has_points, name = _tier_heading(values)
        tiers.append(Tier.of(name, [_interval(values, has_points) for _ in range(values.count())]))
    if not values.is_at_end():
        raise InputError("this TextGrid has more intervals or tiers than its sizes say. Save it again from Praat.")
    return TextGrid(tiers)


def textgrid_text(grid: TextGrid, duration: float) -> str:
    """Praat's long text format, for tiers of intervals from 0 to the `duration`."""

    def text(label: str) -> str:
        return '"' + label.replace('"', '""') + '"'

    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", "xmin = 0", f"xmax = {duration}"]
    lines += ["tiers? <exists>", f"size = {len(grid.tiers)}", "item []:"]
    for number, tier in enumerate(grid.tiers, start=1):
        gaps = [Interval(max(gap.start, 0), min(gap.end, duration), "") for gap in tier.gaps()]
        intervals = sorted([*tier.intervals, *(gap for gap in gaps if gap.start < gap.end)])
        lines += [f"    item [{number}]:", '        class = "IntervalTier"', f"        name = {text(tier.name)}"]
        lines += ["        xmin = 0", f"        xmax = {duration}", f"        intervals: size = {len(intervals)}"]
        for place, (start, end, label) in enumerate(intervals, start=1):
            lines += [f"        intervals [{place}]:", f"            xmin = {start}", f"            xmax = {end}"]
            lines.append(f"            text = {text(label)}")
    return "\n".join([*lines, ""])


class _Values(Protocol):
    """A file's values, one after another."""

    def class_name(self) -> str: ...
    def text(self) -> str: ...
    def time(self) -> float: ...
    def count(self) -> int: ...
    def tier_count(self) -> int: ...
    def is_at_end(self) -> bool: ...


def _skip_domain(values: _Values) -> None:
    values.time()
    values.time()


def _tier_heading(values: _Values) -> tuple[bool, str]:
    has_points = values.class_name() == "TextTier"
    name = values.text()
    _skip_domain(values)
    return has_points, name


def _interval(values: _Values, is_point: bool) -> Interval:
    start = values.time()
    end = start if is_point else values.time()
    return Interval(start, end, values.text())


def _chronological(values: _Values) -> list[Tier]:
    """All the tiers' headings come first, and then each interval with its tier's number."""
    _skip_domain(values)
    headings = [_tier_heading(values) for _ in range(values.count())]
    intervals: list[list[Interval]] = [[] for _ in headings]
    while not values.is_at_end():
        place = values.count() - 1
        if not 0 <= place < len(headings):
            raise _damaged()
        intervals[place].append(_interval(values, headings[place][0]))
    return [Tier.of(name, own) for (_, name), own in zip(headings, intervals)]


class _Text:
    def __init__(self, text: str) -> None:
        self._matches: Iterator[re.Match[str]] = (match for match in _VALUE.finditer(text) if match.lastindex)
        self._next = next(self._matches, None)

    def _take(self, group: int) -> str:
        if self._next is None or (value := self._next[group]) is None:
            raise _damaged()
        self._next = next(self._matches, None)
        return value

    def text(self) -> str:
        return self._take(1).replace('""', '"')

    def time(self) -> float:
        return float(self._take(2))

    def count(self) -> int:
        return int(min(max(self.time(), 0), 1e9))

    def is_at_end(self) -> bool:
        return self._next is None

    class_name = text
    tier_count = count


class _Binary:
    def __init__(self, data: bytes) -> None:
        self._size = len(data)
        self._file = BytesIO(data)

    def _bytes(self, count: int) -> bytes:
        if len(taken := self._file.read(count)) < count:
            raise _damaged()
        return taken

    def _number(self, layout: str) -> int:
        return struct.unpack(layout, self._bytes(struct.calcsize(layout)))[0]

    def class_name(self) -> str:
        size = self._number("B") if self._file.tell() else len(_BINARY)
        return self._bytes(size).decode("latin-1")

    def text(self) -> str:
        size = self._number(">H")
        if size < 0xFFFF:
            return self._bytes(size).decode("latin-1")
        # That size announces UTF-16. The one after it counts characters, some of which take two units.
        units = b""
        for _ in range(self._number(">H")):
            unit = self._bytes(2)
            units += unit + self._bytes(2) if 0xD8 <= unit[0] <= 0xDB else unit
        return units.decode("utf-16-be", "replace")

    def time(self) -> float:
        return self._number(">d")

    def count(self) -> int:
        return self._number(">I")

    def tier_count(self) -> int:
        return self.count() if self._number("?") else 0

    def is_at_end(self) -> bool:
        return self._file.tell() == self._size


def _damaged() -> InputError:
    return InputError("this is not a whole TextGrid: it is cut short or damaged. Check that Praat opens it.")
