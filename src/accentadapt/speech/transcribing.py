"""A guess at the phones that were said: the intended ones, with whatever changes the sound clearly calls for."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from accentadapt.arrays import Array
from accentadapt.speech.hearing import Spoken, Surroundings, aligned
from accentadapt.speech.phones import PARTS, PhoneSpace, Pronunciation, frame_scores
from accentadapt.speech.trellis import Tree

# The log-likelihood that a change must gain. Native talkers' words then seldom get one.
_WORTH_A_CHANGE = 150.0
_MOST_CHANGES = 3

# A phone as it was intended and as it was produced. One of them is empty where a phone was added or deleted.
Pair = tuple[str, str]


class Phone(NamedTuple):
    """From one frame up to another."""

    start: float
    end: float
    intended: str
    produced: str


def transcribed(features: Array, words: Sequence[Spoken], space: PhoneSpace) -> list[list[Phone]] | None:
    """Each word's phones. None if the recording is too short for so many."""
    frames = space.project(features)
    alignment, chosen = aligned(frames, words, space)
    if not alignment.is_possible:
        return None
    scores = frame_scores(frames, space.means)
    pairs = [_changed(word, Surroundings.of(scores, alignment, number), space) for number, word in enumerate(chosen)]

    timed = space.align(frames, list(map(_produced, pairs)))
    if not timed.is_possible:
        pairs = [list(zip(word, word)) for word in chosen]
        timed = alignment
    found = []
    for number, own in enumerate(pairs):
        first = np.argmax(timed.words == number)
        edges = np.searchsorted(timed.places, first + PARTS * np.arange(len(_produced(own)) + 1))
        found.append(_with_times(own, edges.tolist()))
    return found


def _produced(pairs: Sequence[Pair]) -> Pronunciation:
    return tuple(produced for _, produced in pairs if produced)


def _changed(word: Pronunciation, around: Surroundings, space: PhoneSpace) -> list[Pair]:
    """The best single change is made, again and again, while it is worth it."""
    pairs = list(zip(word, word))
    for _ in range(_MOST_CHANGES):
        options = [pairs, *_single_changes(pairs, space)]
        totals = Tree([space.chain(_produced(own)) for own in options]).scores(around.scores)
        if totals.max() < totals[0] + _WORTH_A_CHANGE:
            break
        pairs = options[totals.argmax()]
    return pairs


def _single_changes(pairs: list[Pair], space: PhoneSpace) -> Iterator[list[Pair]]:
    """A phone becomes another of its class or is deleted, or a vowel is added after a consonant."""
    is_vowel = dict(zip(space.phones.tolist(), space.is_vowel.tolist()))
    for place, (intended, produced) in enumerate(pairs):
        if intended != produced:
            continue
        others = [phone for phone in is_vowel if phone != intended and is_vowel[phone] == is_vowel[intended]]
        for other in others + [""] * (len(_produced(pairs)) > 1):
            yield [*pairs[:place], (intended, other), *pairs[place + 1 :]]
        if not is_vowel[intended] and not any(is_vowel[phone] for phone in _produced(pairs[place + 1 :])[:1]):
            for vowel in filter(is_vowel.get, is_vowel):
                yield [*pairs[: place + 1], ("", vowel), *pairs[place + 1 :]]


def _with_times(pairs: list[Pair], edges: list[int]) -> list[Phone]:
    """A deleted phone needs an interval too, so it takes a sliver of its neighbour's."""
    sliver = 0.1
    times = [float(edges[0])]
    said = 0
    for _, produced in pairs:
        said += bool(produced)
        times.append(edges[said])
    for place in range(1, len(pairs)):
        times[place] = max(times[place], times[place - 1] + sliver)
    for place in reversed(range(1, len(pairs))):
        times[place] = min(times[place], times[place + 1] - sliver)
    return [Phone(start, end, *pair) for start, end, pair in zip(times, times[1:], pairs)]
