"""Synthetic vowels with known pitch and formants."""

import numpy as np
import soundfile
from scipy.signal import lfilter
from textgrids import write

BANDWIDTHS = [60, 90, 150, 200, 250, 300]
UPPER_FORMANTS = {"m": (3500, 4500, 5500), "w": (4100, 5200, 6300), "c": (4700, 6000, 7200)}


def vowel(f0, formants, rate=22_050, seconds=0.3, glide=0.0, seed=0):
    """Harmonics that fall by 6 dB an octave, through one resonator for each formant."""
    n = int(seconds * rate)
    phase = np.cumsum(f0 * (1 + glide * np.linspace(1, -1, n))) / rate
    harmonics = np.arange(1, int(rate / 2 / f0 / 1.06))
    sound = (np.cos(2 * np.pi * phase[:, None] * harmonics) / harmonics).sum(axis=1)
    for hertz, width in zip(formants, BANDWIDTHS):
        if hertz < rate / 2 - 200:
            r = np.exp(-np.pi * width / rate)
            sound = lfilter([1], [1, -2 * r * np.cos(2 * np.pi * hertz / rate), r * r], sound)
    sound -= sound.mean()
    return 0.5 * sound / np.abs(sound).max() + np.random.default_rng(seed).normal(0, 1e-4, n)


def in_a_row(sounds, rate=22_050, pause=0.1):
    """The sounds with pauses around them, and each one's interval."""
    silence = np.zeros(int(pause * rate))
    parts, intervals = [silence], []
    for number, sound in enumerate(sounds):
        start = sum(map(len, parts)) / rate
        intervals.append((start, start + len(sound) / rate, f"w{number}"))
        parts += [sound, silence]
    return np.concatenate(parts), intervals


def record(path, sounds, rate=22_050):
    """A recording, and a TextGrid with a word for each sound."""
    samples, intervals = in_a_row(sounds, rate)
    write(path.with_suffix(".TextGrid"), [("words", intervals)])
    soundfile.write(path, samples, rate)
