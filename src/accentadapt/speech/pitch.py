"""A pitch range that suits the voice, by Hirst's (2011) two passes."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from accentadapt.arrays import Floats
from accentadapt.speech.praat import Channel, analysis

if TYPE_CHECKING:
    from parselmouth import Data

# Periodicity this strong is not creak, nor a formant's ringing.
_CLEAR = 0.9
# A second pass that is this much less periodic than the first has lost the voice.
_WEAKER = 0.05
_NEAR_EDGE = 1.05


class PitchRange(NamedTuple):
    floor: float
    ceiling: float

    @classmethod
    def around(cls, f0: Floats) -> Self:
        """From the voiced frames of a first pass. Those near an octave below the median are taken as its errors."""
        if not len(f0):
            return cls(75, 600)
        lower, upper = np.quantile(f0[f0 > 0.6 * np.median(f0)], [0.25, 0.75])
        return cls(round(0.75 * lower), round(2 * upper))


FIRST_PASS = PitchRange(50, 700)


@dataclass(frozen=True, eq=False)
class PitchTrack:
    """Each frame's time, f0 and periodicity. The last two are 0 where it is voiceless."""

    times: Floats
    f0: Floats
    strength: Floats
    praat: "Data | None" = None

    @classmethod
    def of(cls, channel: Channel, start: float, end: float, limits: PitchRange) -> Self:
        pitch = analysis(channel.part(start, end, step=0.75 / limits.floor), "To Pitch", 0, *limits)
        if pitch is None:
            return cls(np.empty(0), np.empty(0), np.empty(0))
        frames = pitch.selected_array
        is_voiced = (frames["frequency"] > 0) & (frames["frequency"] < limits.ceiling)
        return cls(pitch.xs(), frames["frequency"] * is_voiced, frames["strength"] * is_voiced, pitch)

    def between(self, start: float, end: float) -> "PitchTrack":
        frames = slice(*np.searchsorted(self.times, [start, end]))
        return PitchTrack(self.times[frames], self.f0[frames], self.strength[frames])

    @property
    def voiced(self) -> Floats:
        return self.f0[self.f0 > 0]


def has_left_the_range(first: PitchTrack, second: PitchTrack, limits: PitchRange) -> bool:
    """Whether a token's first pass clearly shows a voice that its second, within the talker's `limits`, cannot."""
    is_voiced = first.f0 > 0
    if is_voiced.sum() < max(3, len(first.f0) / 2) or np.median(first.strength[is_voiced]) < _CLEAR:
        return False
    f0 = np.median(first.voiced)
    if f0 > limits.ceiling / _NEAR_EDGE:
        return True
    # Below the range, the first pass may just have taken two periods for one.
    is_lost = not len(second.f0) or second.strength.mean() < first.strength.mean() - _WEAKER
    return bool(f0 < limits.floor * _NEAR_EDGE and is_lost)
