"""Praat TextGrids, in the long and the short text format."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from accentadapt.errors import InputError, listing, nearest, quoted
from accentadapt.files.text import decode, tidy

# Praat reads only free-standing texts and numbers, and skips the rest, so one pattern serves both formats.
# praatio is not used because it reads -0.5 as 0.5 and fails on 5e-05.
_VALUE = re.compile(r'"((?:[^"]|"")*+)"|(?<![^\s=])([-+]?(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?)(?!\S)|!.*')
_PAUSES = frozenset({"", "sil", "sp", "<sil>", "<eps>", "<p:>", "{sl}", "pau", "h#", "epi"})
_ROLES = {"word": r"words?|ort(-mau)?|orthography", "phone": r"phones?|phonemes?|segments?|mau"}


class Interval(NamedTuple):
    start: float
    end: float
    label: str

    @property
    def middle(self) -> float:
        return (self.start + self.end) / 2

    def overlap(self, other: "Interval") -> float:
        return min(self.end, other.end) - max(self.start, other.start)


@dataclass(frozen=True)
class Tier:
    """The labelled intervals, in order. A point is an interval that ends where it starts."""

    name: str
    intervals: list[Interval]

    def speech(self) -> "Tier":
        """Without the pauses that aligners write."""
        return Tier(self.name, [x for x in self.intervals if x.label.casefold() not in _PAUSES])

    def span(self, outer: Interval) -> range:
        """The positions of the intervals whose middle lies in another, since boundaries seldom line up exactly."""
        return range(*(bisect_left(self.intervals, time, key=lambda x: x.middle) for time in outer[:2]))

    def within(self, outer: Interval) -> list[Interval]:
        return [self.intervals[i] for i in self.span(outer)]


@dataclass(frozen=True)
class TextGrid:
    tiers: list[Tier]

    @classmethod
    def parse(cls, data: bytes) -> "TextGrid":
        if data.startswith(b"ooBinaryFile"):
            raise InputError('this TextGrid is binary. In Praat, use "Save as text file".')
        values = (
            text.replace('""', '"') if number is None else float(number) for text, number in _values(decode(data))
        )

        def take(kind: type) -> Any:
            if not isinstance(value := next(values, None), kind):
                raise InputError("this is not a whole TextGrid: it is cut short or damaged. Check that Praat opens it.")
            return value

        if not take(str).startswith("ooTextFile") or take(str) != "TextGrid":
            raise InputError("this is not a TextGrid. Check that Praat opens it as one.")
        tiers = []
        for _ in _counted(take):
            points = take(str) == "TextTier"
            name = tidy(take(str))
            intervals = []
            for _ in _counted(take):
                start = take(float)
                end = start if points else take(float)
                label = tidy(take(str))
                if not -1e9 < start <= end < 1e9:
                    raise InputError(f"tier {quoted(name)} has an interval from {start:g} to {end:g} s. Correct it.")
                intervals += [Interval(start, end, label)] * bool(label)
            tiers.append(Tier(name, sorted(intervals)))
        if next(values, None) is not None:
            raise InputError("this TextGrid has more intervals or tiers than its sizes say. Save it again from Praat.")
        return cls(tiers)

    def find(self, name: str) -> Tier | None:
        """The tier with this name, in any case."""
        return self._only([tier for tier in self.tiers if tier.name.casefold() == tidy(name).casefold()], name)

    def tier(self, name: str) -> Tier:
        """The tier with this name or, where that is a number, at this position from 1."""
        if found := self.find(name):
            return found
        if name.isdecimal() and len(name) < 6 and 1 <= int(name) <= len(self.tiers):
            return self.tiers[int(name) - 1]
        names = [tier.name for tier in self.tiers]
        raise InputError(f"there is no tier {quoted(name)}.{nearest(name, names)} The tiers are {listing(names)}.")

    def role(self, role: str, name: str | None) -> Tier | None:
        """The word or phone tier: the one named, or else the one with a usual name, such as "Speaker - words"."""
        if name is not None:
            return self.tier(name)
        usual = re.compile(rf"(.*[\s_-])?({_ROLES[role]})", re.IGNORECASE)
        return self._only([tier for tier in self.tiers if usual.fullmatch(tier.name)], role)

    def _only(self, tiers: Sequence[Tier], what: str) -> Tier | None:
        if len(tiers) > 1:
            places = [
                f"{i} ({tier.name})" for i, tier in enumerate(self.tiers, start=1) if any(tier is t for t in tiers)
            ]
            raise InputError(
                f"tiers {listing(places, quote=False)} could each be {quoted(what)}. Rename one, or give its number."
            )
        return tiers[0] if tiers else None


def _values(text: str) -> Iterator[tuple[str, str | None]]:
    return (match.groups() for match in _VALUE.finditer(text) if match.lastindex)  # type: ignore[misc]


def _counted(take: Callable[[type], Any]) -> range:
    """Past a start and an end time, a range of the size that follows."""
    size = [take(float) for _ in range(3)][-1]
    return range(int(min(max(size, 0), 1e9)))
