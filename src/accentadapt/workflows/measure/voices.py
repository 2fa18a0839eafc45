"""Listening to a few of each talker's words, to choose their channel, pitch range and formant ceiling."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self, TypeVar

import numpy as np

from accentadapt.arrays import Floats
from accentadapt.errors import InputError
from accentadapt.files.audio import Audio
from accentadapt.files.textgrid import Interval, Tier
from accentadapt.speech.channels import talkers_channel
from accentadapt.speech.formants import CEILINGS, REACH, best_ceiling, ceiling_costs
from accentadapt.speech.pitch import FIRST_PASS, PitchRange, PitchTrack
from accentadapt.speech.praat import Channel
from accentadapt.workflows.measure.settings import Measuring

T = TypeVar("T")
WORDS_OF_A_VOICE = 40
_WORDS_OF_A_CHANNEL = 20
# Seconds of a word or a pause.
_LONGEST = 1.0
_PAST_THE_END = 0.01


def some_of(items: Sequence[T], most: int) -> list[T]:
    """Evenly spaced."""
    return [items[i] for i in np.unique(np.linspace(0, len(items) - 1, min(most, len(items))).round().astype(int))]


@dataclass(frozen=True, eq=False)
class Sample:
    """What one take shows of a voice: the `f0` of its voiced frames, and the `costs` (vowels, ceilings)."""

    audio: Audio
    digest: str
    channel_number: int
    f0: Floats
    costs: Floats

    @classmethod
    def of(cls, sound: Path, words: Tier, chosen: Sequence[Interval], settings: Measuring) -> Self:
        """Only the `chosen` words are analysed."""
        audio = Audio.open(sound)
        if words.intervals and words.intervals[-1].end > audio.duration + _PAST_THE_END:
            raise InputError(
                f"the TextGrid runs to {words.intervals[-1].end:g} s, past the end of its recording. "
                "Check that they belong together."
            )
        number = _channel_number(audio, words, settings.channel)
        channel = channel_of(audio, number)
        is_all_given = settings.pitch_floor and settings.pitch_ceiling and settings.formant_ceiling
        f0 = [np.empty(0)]
        costs = [np.empty((0, len(CEILINGS)))]
        for word in [] if is_all_given else map(_shortened, chosen):
            track = PitchTrack.of(channel, word.start - 0.05, word.end + 0.05, FIRST_PASS).between(*word[:2])
            f0.append(track.voiced)
            if len(track.voiced) and settings.formant_ceiling is None:
                costs.append(ceiling_costs(channel, _peak_of(channel, track))[None])
        return cls(audio, audio.digest(), number, np.concatenate(f0), np.concatenate(costs))


class Voice(NamedTuple):
    pitch: PitchRange
    formant_ceiling: float

    @classmethod
    def of(cls, samples: Sequence[Sample], settings: Measuring) -> Self:
        """What the user has set is kept."""
        f0 = np.concatenate([sample.f0 for sample in samples])
        fitted = PitchRange.around(f0)
        floor = settings.pitch_floor or min(fitted.floor, (settings.pitch_ceiling or np.inf) / 2)
        ceiling = settings.pitch_ceiling or max(fitted.ceiling, 2 * floor)
        costs = np.concatenate([sample.costs for sample in samples])
        return cls(PitchRange(floor, ceiling), settings.formant_ceiling or best_ceiling(costs, f0))


def channel_of(audio: Audio, number: int) -> Channel:
    """Channels are numbered from 1."""
    return Channel(lambda first, last: audio.read(first, last)[number - 1], audio.rate, audio.length)


def _channel_number(audio: Audio, words: Tier, asked: int | None) -> int:
    if audio.channels == 1:
        return 1
    if asked and asked > audio.channels:
        raise InputError(f"its recording has no channel {asked}, only {audio.channels}.")
    if asked or not words.intervals:
        return asked or 1

    def samples(intervals: Sequence[Interval]) -> Floats:
        inside = [Interval(max(x.start, 0), min(x.end, audio.duration), "") for x in intervals]
        chosen = map(_shortened, some_of([x for x in inside if x.start < x.end], _WORDS_OF_A_CHANNEL))
        parts = [audio.read(round(x.start * audio.rate), round(x.end * audio.rate)) for x in chosen]
        return np.hstack([np.empty((audio.channels, 0)), *parts])

    # A word's sound rings on a little past its boundaries.
    pauses = [Interval(gap.start + 0.03, gap.end - 0.03, "") for gap in words.gaps()]
    spoken = samples(words.intervals)
    found = talkers_channel(spoken, samples(pauses), audio.rate) if spoken.shape[1] else 0
    if found is None:
        raise InputError(
            f"the channels of {audio.path.name} have different voices, and both speak during the annotated words. "
            "Say which is the talker's with --channel: 1 is left, and 2 is right."
        )
    return found + 1


def _shortened(interval: Interval) -> Interval:
    reach = min(interval.end - interval.start, _LONGEST) / 2
    return Interval(interval.middle - reach, interval.middle + reach, interval.label)


def _peak_of(channel: Channel, track: PitchTrack) -> float:
    """The middle of the loudest voiced stretch, which is as a rule a vowel."""
    edges = np.clip(np.round((track.times[:, None] + [-0.01, 0.01]) * channel.rate).astype(int), 0, channel.length)
    samples = channel.read(edges[0, 0], edges[-1, 1])
    energy = np.diff(np.cumsum(np.append(0, samples**2))[edges - edges[0, 0]])[:, 0] * (track.f0 > 0)
    is_near = np.abs(track.times[:, None] - track.times) <= REACH
    return float(track.times[np.argmax(is_near @ np.sqrt(np.maximum(energy, 0)))])
