"""Which channel of a recording has the annotated talker."""

import numpy as np

from accentadapt.arrays import Floats

# In dB. Another talker's microphone picks up a voice this much more faintly, or more.
_CLEARLY_LOUDER = 10
_SILENT = 30
_SAME_VOICE = 0.7
# Seconds by which a voice may reach one microphone before another.
_DELAY = 0.01


def talkers_channel(words: Floats, pauses: Floats, rate: float) -> int | None:
    """From samples (channels, n) of the talker's words and of the time between them. None if they do not tell."""
    levels = _decibels(words)
    order = np.argsort(-levels, kind="stable")
    loudest = int(order[0])
    rivals = [int(other) for other in order[1:] if levels[loudest] - levels[other] < _SILENT]
    if not rivals:
        return loudest

    candidates = np.array([loudest, *rivals])
    if pauses.shape[1]:
        # Only the talker's own channel falls quiet when they do.
        contrast = (levels - _decibels(pauses))[candidates]
        follows = contrast > contrast.max() - _CLEARLY_LOUDER
        if contrast.max() > _CLEARLY_LOUDER:
            candidates = candidates[follows]
    best, *others = candidates.tolist()
    # Two voices that speak at the same times cannot be told apart.
    return best if all(_likeness(words[best], words[other], rate) > _SAME_VOICE for other in others) else None


def _decibels(samples: Floats) -> Floats:
    return 10 * np.log10(samples.var(axis=1) + 1e-12)


def _likeness(first: Floats, second: Floats, rate: float) -> float:
    """The largest correlation at any short delay."""
    products = np.fft.irfft(np.fft.rfft(first - first.mean()) * np.fft.rfft(second - second.mean()).conj(), len(first))
    lags = max(round(_DELAY * rate), 1)
    largest = np.abs(np.concatenate([products[:lags], products[-lags:]])).max()
    return float(largest / (len(first) * first.std() * second.std() + 1e-30))
