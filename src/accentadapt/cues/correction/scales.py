"""Perceptual scales, and the vowel normalizations of Lobanov (1971) and Nearey (1978)."""

from collections.abc import Callable
from typing import Literal

import numpy as np

from accentadapt.arrays import Array, group_means

Scale = Literal["log", "mel", "bark", "erb", "semitones"]

# Each scale's unit, and its formula from hertz: O'Shaughnessy's mel, Traunmüller's Bark, Glasberg & Moore's ERB.
SCALES: dict[str, tuple[str, Callable[[Array], Array]]] = {
    "log": ("log", np.log),
    "mel": ("mel", lambda hertz: 2595 * np.log10(1 + hertz / 700)),
    "bark": ("Bark", lambda hertz: 26.81 * hertz / (1960 + hertz) - 0.53),
    "erb": ("ERB", lambda hertz: 21.4 * np.log10(1 + 0.00437 * hertz)),
    "semitones": ("semitones re 100 Hz", lambda hertz: 12 * np.log2(hertz / 100)),
}


def lobanov(values: Array, talker: Array, rows: Array) -> Array:
    """Each cue as a z-score within its talker, whose mean and SD come from `rows`."""
    size = talker.max() + 1
    n = np.bincount(talker[rows], minlength=talker.max() + 1)[:, None]
    centred = values - group_means(talker[rows], values[rows], size)[talker]
    variances = group_means(talker[rows], centred[rows] ** 2, size) * n / np.maximum(n - 1, 1)
    return centred / np.sqrt(np.where(variances > 0, variances, np.nan))[talker]


def nearey(values: Array, talker: Array, rows: Array) -> Array:
    """Log cues, less the talker's mean log over all of these cues together."""
    logs = np.log(values)
    return logs - group_means(talker[rows], logs[rows], talker.max() + 1).mean(axis=1, keepdims=True)[talker]
