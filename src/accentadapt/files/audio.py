"""Acoustic measures, by Praat's own algorithms through Parselmouth. What cannot be measured is NaN, never 0."""

from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from accentadapt.errors import InputError, optional
from accentadapt.files.textgrid import Interval

MEASURES = ("f0", "f1", "f2", "f3", "intensity", "centre_of_gravity", "spectral_sd", "skewness", "kurtosis")
_SUFFIXES = (".wav", ".WAV", ".flac", ".aiff", ".aif", ".mp3")


def recording_of(textgrid: Path) -> Path:
    for suffix in _SUFFIXES:
        if (path := textgrid.with_suffix(suffix)).is_file():
            return path
    raise InputError(f"there is no recording {textgrid.stem}.wav beside it. Add one, or measure without audio.")


class Recording:
    """Tracks are made over the whole recording, as Praat's commands make them, with its standard settings."""

    def __init__(self, path: Path, pitch_floor: float, pitch_ceiling: float, formant_ceiling: float) -> None:
        self._praat = optional("parselmouth", "audio")
        self._floor = pitch_floor
        self._ceiling = pitch_ceiling
        self._formant_ceiling = formant_ceiling
        try:
            self._sound = self._praat.Sound(str(path)).convert_to_mono()
        except self._praat.PraatError:
            raise InputError(f"Praat cannot read the recording {path.name}. Save it again as WAV.") from None

    def measure(self, interval: Interval | None) -> list[float]:
        """MEASURES: mean f0 and intensity over the interval, formants at its middle, and its spectrum's moments."""
        if interval is None:
            return [np.nan] * len(MEASURES)
        start, end, _ = interval
        if end > self._sound.xmax + 0.01:
            raise InputError(
                f"the TextGrid runs to {end:g} s, past the end of its recording. Check that they belong together."
            )
        # To Praat, an empty range means the whole recording.
        part = self._sound.extract_part(start, end) if end - start > 2 * self._sound.dx else None
        if part is None or not part.values.any():
            return self.measure(None)
        spectrum = part.to_spectrum()
        return [
            self._ask(self._tracks[0], "Get mean", start, end, "Hertz"),
            *(
                self._ask(self._tracks[1], "Get value at time", n, interval.middle, "Hertz", "Linear")
                for n in (1, 2, 3)
            ),
            self._ask(self._tracks[2], "Get mean", start, end, "energy"),
            *(
                self._ask(spectrum, f"Get {name}", 2)
                for name in ("centre of gravity", "standard deviation", "skewness", "kurtosis")
            ),
        ]

    @cached_property
    def _tracks(self) -> list[Any]:
        commands = [
            ("To Pitch", 0, self._floor, self._ceiling),
            ("To Formant (burg)", 0, 5, self._formant_ceiling, 0.025, 50),
            ("To Intensity", self._floor, 0, "yes"),
        ]
        # A recording shorter than its analysis window has no track.
        return [
            self._ask(self._sound, *command) if self._sound.duration > 6.4 / self._floor else None
            for command in commands
        ]

    def _ask(self, subject: Any, *command: Any) -> Any:
        return np.nan if subject is None else self._praat.praat.call(subject, *command)
