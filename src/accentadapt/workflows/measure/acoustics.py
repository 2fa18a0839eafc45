"""Acoustic measures, by Praat's own algorithms, with the settings that each was taken with."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from accentadapt.files.audio import Audio
from accentadapt.files.textgrid import Interval
from accentadapt.speech.formants import STEP, FormantSettings, FormantTrack, ceiling_of_token
from accentadapt.speech.pitch import FIRST_PASS, PitchRange, PitchTrack, has_left_the_range
from accentadapt.speech.praat import analysis, query
from accentadapt.workflows.measure.settings import Measuring
from accentadapt.workflows.measure.voices import Voice, channel_of

UNITS = {"f0": "Hz", "f1": "Hz", "f2": "Hz", "f3": "Hz", "intensity": "dB"}
UNITS |= {"centre_of_gravity": "Hz", "spectral_sd": "Hz", "skewness": "no unit", "kurtosis": "no unit"}
_MOMENTS = ("centre of gravity", "standard deviation", "skewness", "kurtosis")
# A recording is analysed so many seconds at a time. A shorter one is analysed whole, just as Praat's commands do it.
STRETCH = 60
_MARGIN = 1

Measures = dict[str, object]


class Stretch:
    """A part of a recording that has these intervals. Each track is made once, when it is first needed."""

    def __init__(self, audio: Audio, number: int, spans: Sequence[Interval], voice: Voice, settings: Measuring) -> None:
        self._channel = channel_of(audio, number)
        self._voice = voice
        self._settings = settings
        self._start = 0.0
        self._end = audio.duration
        if audio.duration > STRETCH and spans:
            self._start = min(span.start for span in spans) - _MARGIN
            self._end = max(span.end for span in spans) + _MARGIN

    def measure(self, interval: Interval | None) -> Measures:
        """Mean f0 and intensity over the interval, formants at its middle, and its spectrum's moments."""
        measures: Measures = dict.fromkeys(UNITS, np.nan)
        if interval is None:
            return measures
        start, end, _ = interval
        # To Praat, an empty range means the whole recording.
        around = self._channel.part(start - 0.01, end + 0.01) if end - start > 2 / self._channel.rate else None
        sound = analysis(around, "Extract part", start, end, "rectangular", 1, False)
        if sound is None or not sound.values.any():
            return measures
        spectrum = analysis(sound, "To Spectrum", True)
        moments = [query(spectrum, f"Get {name}", 2) for name in _MOMENTS]
        f0, pitch = self._f0(interval)
        formants, formant_settings = self._formants(interval.middle, is_voiced=not np.isnan(f0))
        values = [f0, *formants, query(self._intensity, "Get mean", start, end, "energy"), *moments]
        measures = dict(zip(UNITS, values))
        measures |= {f"pitch_{name}": value for name, value in pitch._asdict().items()}
        return measures | {f"formant_{name}": value for name, value in formant_settings._asdict().items()}

    def _f0(self, interval: Interval) -> tuple[float, PitchRange]:
        start, end, _ = interval
        limits = self._voice.pitch
        track = self._pitch
        if not (self._settings.pitch_floor or self._settings.pitch_ceiling):
            first = self._first_pass.between(start, end)
            if has_left_the_range(first, track.between(start, end), limits):
                limits = PitchRange.around(first.voiced)
                track = PitchTrack.of(self._channel, start - 0.1, end + 0.1, limits)
        return query(track.praat, "Get mean", start, end, "Hertz"), limits

    def _formants(self, time: float, is_voiced: bool) -> tuple[list[float], FormantSettings]:
        if self._settings.formant_ceiling:
            settings = FormantSettings(self._settings.formant_ceiling, 5, self._settings.formant_method or "burg")
        else:
            ceiling = self._voice.formant_ceiling
            if is_voiced:
                ceiling = ceiling_of_token(self._channel, time, ceiling)
            # Burg's method draws a formant toward the nearest harmonic, and in a high voice that may be far off.
            settings = FormantSettings.within(self._channel, ceiling, self._settings.formant_method or "robust")
        if settings == self._plain_settings:
            return self._plain_formants.frequencies(time).tolist(), settings
        track = FormantTrack(self._channel, time - STEP, time + STEP, settings)
        return track.frequencies(time).tolist(), settings

    @cached_property
    def _pitch(self) -> PitchTrack:
        return PitchTrack.of(self._channel, self._start, self._end, self._voice.pitch)

    @cached_property
    def _first_pass(self) -> PitchTrack:
        return PitchTrack.of(self._channel, self._start, self._end, FIRST_PASS)

    @cached_property
    def _intensity(self) -> object:
        floor = self._voice.pitch.floor
        return analysis(self._channel.part(self._start, self._end, step=0.8 / floor), "To Intensity", floor, 0, True)

    @property
    def _plain_settings(self) -> FormantSettings | None:
        """With a ceiling that is given, one track serves every token."""
        given = self._settings.formant_ceiling
        return FormantSettings(given, 5, "burg") if given else None

    @cached_property
    def _plain_formants(self) -> FormantTrack:
        assert self._plain_settings is not None
        return FormantTrack(self._channel, self._start, self._end, self._plain_settings)
