"""A formant ceiling that suits the voice.

As in Escudero et al. (2009) and Fast Track (Barreda 2021), vowels are analysed at many ceilings and the best is kept.
At a wrong ceiling, some peaks are spurious or merged. Those have wide bandwidths, and their tracks are rough.
"""

from typing import Literal, NamedTuple, Self

import numpy as np

from accentadapt.arrays import Floats
from accentadapt.speech.praat import Channel, analysis

Method = Literal["burg", "robust"]

# From a very long vocal tract to a small child's, in steps of 5%.
CEILINGS = np.array([round(4000 * 1.05**step, -1) for step in range(20)])
WINDOW = 0.025
STEP = WINDOW / 4
# A vowel is judged on this many seconds to each side of its middle.
REACH = 0.04

_SEARCH_STEP = 0.01
_PRE_EMPHASIS = 50
# SDs, iterations and tolerance. Praat's standard is 1.5 SDs, which leaves a little more of the harmonics' pull.
_ROBUST = (1.0, 5, 1e-6)
# F3 counts half, since it is often weak.
_BANDWIDTH_WEIGHTS = np.array([1, 1, 0.5])
# In Hz. A peak that is narrower than this is a harmonic.
_NARROWEST = 40
_ROUGHNESS_WEIGHT = 0.2
_NO_FORMANTS = 20
# The usual advice is 5,500 Hz for a woman, less for a man and more for a child. It decides only what vowels do not.
_USUAL_CEILING = 5500
_USUAL_F0 = 190
_RISE_WITH_F0 = 0.3
# The cost of a difference in log Hz, squared, from the usual ceiling or from the talker's.
_PULL = 10


class FormantSettings(NamedTuple):
    """Praat looks for this `number` of formants below the `ceiling`."""

    ceiling: float
    number: float
    method: Method

    @classmethod
    def within(cls, channel: Channel, ceiling: float, method: Method) -> Self:
        """Five formants below the ceiling, or as many of them as the sample rate leaves."""
        highest = min(ceiling, channel.rate / 2)
        return cls(highest, max(round(10 * highest / ceiling) / 2, 2), method)


class FormantTrack:
    def __init__(
        self, channel: Channel, start: float, end: float, settings: FormantSettings, step: float = STEP
    ) -> None:
        # A Gaussian window reaches a whole `WINDOW` to each side.
        sound = channel.part(start - WINDOW, end + WINDOW, step)
        extra = _ROBUST if settings.method == "robust" else ()
        command = (f"To Formant ({settings.method})", step, settings.number, settings.ceiling, WINDOW, _PRE_EMPHASIS)
        self._track = analysis(sound, *command, *extra)

    def frequencies(self, time: float) -> Floats:
        """F1 to F3."""
        return np.array([self._track.get_value_at_time(n, time) if self._track else np.nan for n in (1, 2, 3)])

    def bandwidths(self, time: float) -> Floats:
        return np.array([self._track.get_bandwidth_at_time(n, time) if self._track else np.nan for n in (1, 2, 3)])

    def cost(self) -> float:
        """Lower for narrow formants that move smoothly."""
        times = self._track.xs() if self._track else np.empty(0)
        if len(times) < 4:
            return _NO_FORMANTS
        tracks = np.log([self.frequencies(time) for time in times])
        hertz = np.array([self.bandwidths(time) for time in times])
        widths = np.log(hertz + 100) + np.maximum(np.log(_NARROWEST / (hertz + 1)), 0)
        if np.isnan(tracks).any():
            return _NO_FORMANTS
        powers = np.vander(np.linspace(-1, 1, len(times)), 3)
        roughness = np.abs(tracks - powers @ np.linalg.lstsq(powers, tracks)[0]).mean()
        return float(widths.mean(axis=0) @ _BANDWIDTH_WEIGHTS + _ROUGHNESS_WEIGHT * np.log(roughness + 0.005))


def ceiling_costs(channel: Channel, time: float, ceilings: Floats = CEILINGS) -> Floats:
    """How badly each ceiling suits the vowel at this time. Burg's method is enough for that, and far quicker."""
    settings = (FormantSettings.within(channel, ceiling, "burg") for ceiling in ceilings)
    return np.array([FormantTrack(channel, time - REACH, time + REACH, own, _SEARCH_STEP).cost() for own in settings])


def best_ceiling(costs: Floats, f0: Floats) -> float:
    """For one talker, from `ceiling_costs` (vowels, ceilings) and the f0 of their voiced frames."""
    usual = _USUAL_CEILING * (np.median(f0) / _USUAL_F0 if len(f0) else 1) ** _RISE_WITH_F0
    return float(CEILINGS[np.argmin(costs.sum(axis=0) + _PULL * np.log(CEILINGS / usual) ** 2)])


def ceiling_of_token(channel: Channel, time: float, talkers: float) -> float:
    """The best near the talker's own. Rounded vowels need a lower one than spread vowels (Escudero et al. 2009)."""
    distances = np.log(CEILINGS / talkers)
    is_near = np.abs(distances) < 0.16
    costs = ceiling_costs(channel, time, CEILINGS[is_near])
    return float(CEILINGS[is_near][np.argmin(costs + _PULL * distances[is_near] ** 2)])
