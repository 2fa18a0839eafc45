"""Phones as Gaussians in a speech model's space: one for the beginning, the middle and the end of each.

They share one covariance. Its discriminant axes make that the identity, so a frame's log-likelihood is just half its
squared distance from a mean.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from accentadapt.arrays import Array, Integers
from accentadapt.speech.trellis import IMPOSSIBLE, Chain, best_paths

Pronunciation = tuple[str, ...]
PARTS = 3
# The first two states are the silence before speech, and the silence after or within it.
BEFORE = 0
AFTER = 1
SILENCES = 2
# In log-likelihood. Quick speech has phones of fewer than three frames.
SKIPPING = 20.0


class Alignment(NamedTuple):
    """For each place in a sentence's chain: its state, its two `contexts`, and its word, or −1 for a silence."""

    states: Integers
    contexts: Integers
    words: Integers
    # Each frame's place, and whether the frames are enough for the words at all.
    places: Integers
    is_possible: bool


@dataclass(frozen=True, eq=False)
class PhoneSpace:
    """
    Attributes
    ----------
    phones, is_vowel
        In the order of their states.
    centre, axes
        What takes the model's features (size) to this space: (size), and (size, axes).
    means
        (states, axes).
    context_effects
        (contexts, axes): how far a part of a vowel or a consonant moves with the phone before it, or after it.
    native_share
        From 0 to 1: how much it owes to the study's own native recordings.
    """

    phones: Array
    is_vowel: Array
    centre: Array
    axes: Array
    means: Array
    context_effects: Array
    native_share: Array

    def arrays(self) -> dict[str, Array]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self:
        return cls(**arrays)

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {phone: number for number, phone in enumerate(self.phones.tolist())}

    @property
    def classes(self) -> Integers:
        """For each state: 0 for a silence, 1 for a consonant, and 2 for a vowel."""
        return np.append([0] * SILENCES, 1 + np.repeat(self.is_vowel, PARTS))

    def project(self, features: Array) -> Array:
        return (features.astype(np.float32) - self.centre) @ self.axes

    def chain(self, word: Pronunciation) -> Chain:
        """With silence on each side."""
        states = [SILENCES + PARTS * self.numbers[phone] + part for phone in word for part in range(PARTS)]
        return Chain([BEFORE, *states, AFTER], [-IMPOSSIBLE, -IMPOSSIBLE, *[SKIPPING] * len(states)])

    def contexts(self, word: Pronunciation) -> list[tuple[int, int]]:
        """For each state of its `chain`, two rows of `context_effects`. A silence has the last, which is 0."""
        edge = len(self.phones)
        numbers = [edge, *(self.numbers[phone] for phone in word), edge]
        rows = [(-1, -1)]
        for before, own, after in zip(numbers, numbers[1:], numbers[2:]):
            for part in range(PARTS):
                first = 2 * (edge + 1) * (PARTS * int(self.is_vowel[own]) + part)
                rows.append((first + before, first + edge + 1 + after))
        return [*rows, (-1, -1)]

    def align(self, frames: Array, words: Sequence[Pronunciation]) -> Alignment:
        """For projected frames. There may be a pause between any two words."""
        states = [BEFORE]
        skipping = [-IMPOSSIBLE]
        contexts = [(-1, -1)]
        owners = [-1]
        for number, word in enumerate(words):
            chain = self.chain(word)
            states += chain.states[1:]
            skipping += [0 if number else -IMPOSSIBLE, *chain.skipping[2:]]
            contexts += self.contexts(word)[1:]
            owners += [*[number] * (PARTS * len(word)), -1]
        places, totals = best_paths(frame_scores(frames, self.means), [Chain(states, skipping)])
        return Alignment(np.array(states), np.array(contexts), np.array(owners), places[0], totals[0] > IMPOSSIBLE / 2)

    def tokens(self, frames: Array, alignment: Alignment) -> tuple[Integers, Array]:
        """Each part of a phone that has frames: its place in the chain, and their mean."""
        places, first, sizes = np.unique(alignment.places, return_index=True, return_counts=True)
        means = np.add.reduceat(frames, first) / sizes[:, None]
        is_speech = alignment.words[places] >= 0
        return places[is_speech], means[is_speech]


def context_count(phones: int) -> int:
    return 2 * 2 * PARTS * (phones + 1) + 1


def frame_scores(frames: Array, means: Array) -> Array:
    """Log-likelihoods (frames, states), but for a term that is the same for all the states of a frame."""
    return frames @ means.T - np.einsum("sd,sd->s", means, means) / 2
