"""Tokens in the order that they are heard."""

from collections.abc import Iterator
from typing import NamedTuple

from accentadapt.arrays import Array

Voice = tuple[str, str]  # a talker and their accent
STRANGER: Voice = ("", "")


class Stream(NamedTuple):
    """One voice's tokens in order: cues (..., n, D), labels as in `Decision.learn`, and their own log priors."""

    x: Array
    labels: Array
    own: Array | None = None
    voice: Voice = STRANGER

    def at(self, part: Array | slice) -> "Stream":
        own = None if self.own is None else self.own[..., part]
        return Stream(self.x[..., part, :], self.labels[..., part], own, self.voice)

    def each(self) -> Iterator["Stream"]:
        return (self.at(slice(i, i + 1)) for i in range(self.x.shape[-2]))
