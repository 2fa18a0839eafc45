"""One channel of a recording, handed to Praat a part at a time. What Praat cannot measure is None or NaN, never 0."""

from collections.abc import Callable
from dataclasses import dataclass
from math import floor
from typing import TYPE_CHECKING

import numpy as np

from accentadapt.arrays import Floats
from accentadapt.errors import optional

if TYPE_CHECKING:
    from parselmouth import Data, Sound


@dataclass(frozen=True, eq=False)
class Channel:
    """`read` gives the samples from one position up to another, so that a long recording is never in memory."""

    read: Callable[[int, int], Floats]
    rate: float
    length: int

    @property
    def duration(self) -> float:
        return self.length / self.rate

    def part(self, start: float, end: float, step: float | None = None) -> "Sound | None":
        """The sound between two times, or None if there is none.

        Praat centres its frames in a sound. With their time `step`, whole steps are cut from each end of the
        recording, so that the part's frames fall where those of the whole recording would.
        """
        before = max(start, 0)
        after = max(self.duration - end, 0)
        if step:
            before = floor(before / step) * step
            after = floor(after / step) * step
        first = round(before * self.rate)
        last = self.length - round(after * self.rate)
        if last - first < 2:
            return None
        return optional("parselmouth", "audio").Sound(self.read(first, last), self.rate, first / self.rate)


def analysis(subject: "Data | None", *command: object) -> "Data | None":
    """What one of Praat's commands makes of a sound. None if the sound is too short for it."""
    praat = optional("parselmouth", "audio")
    try:
        return None if subject is None else praat.praat.call(subject, *command)
    except praat.PraatError:
        return None


def query(subject: "Data | None", *command: object) -> float:
    """The number that one of Praat's commands gives."""
    return np.nan if subject is None else optional("parselmouth", "audio").praat.call(subject, *command)
