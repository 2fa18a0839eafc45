"""Tiers of labelled intervals, as Praat and ELAN have them."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

from accentadapt.errors import InputError, listing, nearest, quoted
from accentadapt.files.text import require_certain, tidy


class Interval(NamedTuple):
    start: float
    end: float
    label: str

    @property
    def middle(self) -> float:
        return (self.start + self.end) / 2

    def overlap(self, other: "Interval") -> float:
        return min(self.end, other.end) - max(self.start, other.start)


@dataclass(frozen=True, eq=False)
class Tier:
    """The labelled intervals, in order. A point is an interval that ends where it starts.

    Unless it `is_timed`, only their order is known, and some of their boundaries are made up.
    """

    name: str
    intervals: list[Interval]
    is_timed: bool = True

    @classmethod
    def of(cls, name: str, intervals: Iterable[Interval], is_timed: bool = True) -> Self:
        """From a file's intervals, checked and tidied."""
        labelled = []
        for start, end, label in intervals:
            if not -1e9 < start <= end < 1e9:
                raise InputError(f"tier {quoted(name)} has an interval from {start:g} to {end:g} s. Correct it.")
            if label := tidy(label):
                labelled.append(Interval(start, end, label))
        return cls(tidy(name), sorted(labelled), is_timed)

    def certain(self) -> Self:
        """This tier, unless any of its labels has letters of an unknown encoding."""
        for label in (self.name, *(interval.label for interval in self.intervals)):
            require_certain(label)
        return self

    def span(self, outer: Interval) -> range:
        """The positions of the intervals whose middle lies in another, since boundaries seldom line up exactly."""
        return range(*(bisect_left(self.intervals, time, key=lambda x: x.middle) for time in outer[:2]))

    def within(self, outer: Interval) -> list[Interval]:
        return [self.intervals[i] for i in self.span(outer)]

    def gaps(self) -> list[Interval]:
        """The stretches before, between and after the intervals."""
        edges = [-float("inf"), *(time for interval in self.intervals for time in interval[:2]), float("inf")]
        return [Interval(start, end, "") for start, end in zip(edges[::2], edges[1::2]) if start < end]


@dataclass(frozen=True)
class TextGrid:
    tiers: list[Tier]

    def find(self, name: str) -> Tier | None:
        """The tier with this name, in any case."""
        return self.only([tier for tier in self.tiers if tier.name.casefold() == tidy(name).casefold()], name)

    def tier(self, name: str) -> Tier:
        """The tier with this name or, where that is a number, at this position from 1."""
        if found := self.find(name):
            return found
        if name.isdecimal() and len(name) < 6 and 1 <= int(name) <= len(self.tiers):
            return self.tiers[int(name) - 1].certain()
        for tier in self.tiers:
            require_certain(tier.name)
        names = [tier.name for tier in self.tiers]
        raise InputError(f"there is no tier {quoted(name)}.{nearest(name, names)} The tiers are {listing(names)}.")

    def only(self, tiers: Sequence[Tier], what: str) -> Tier | None:
        """The one tier among these that could be `what` is wanted, if there is one."""
        if len(tiers) > 1:
            places = [f"{i} ({tier.name})" for i, tier in enumerate(self.tiers, start=1) if tier in tiers]
            raise InputError(
                f"tiers {listing(places, quote=False)} could each be {quoted(what)}. Give its number, or rename one."
            )
        return tiers[0].certain() if tiers else None
