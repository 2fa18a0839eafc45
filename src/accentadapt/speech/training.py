"""Learning phones from recordings and their words, by aligning and averaging in turn (Viterbi training)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy import linalg, sparse

from accentadapt.arrays import Array, Integers, group_means, group_sums
from accentadapt.speech.ear import FRAME, SILENCE
from accentadapt.speech.phones import AFTER, BEFORE, PARTS, SILENCES, PhoneSpace, Pronunciation, context_count

_AXES = 64
# The share of the covariance that is replaced by a sphere.
_SHRINKAGE = 0.5
_ROUNDS = 6
# With so many frames of single words, alignments that begin from nothing end better than the built-in phones' do.
_ENOUGH_ALONE = 5000
# How many frames of native speech the built-in phones are worth: for a state's mean, and for the covariance.
_MEAN_WORTH = 10
_COVARIANCE_WORTH = 1500
# How many tokens it takes for half of a context's effect to be believed.
_CONTEXT_RIDGE = 20


class Utterance(NamedTuple):
    features: Array
    words: Sequence[Pronunciation]


@dataclass(frozen=True, eq=False)
class PhoneStatistics:
    """In the model's own features: each state's `means` and its number of `frames`, and the shared `covariance`."""

    phones: tuple[str, ...]
    means: Array
    frames: Array
    covariance: Array

    @classmethod
    def of(cls, utterances: Sequence[Utterance], states: Sequence[Integers], phones: tuple[str, ...]) -> Self:
        features = np.concatenate([own.features for own in utterances], dtype=np.float32)
        state = np.concatenate(states)
        count = SILENCES + PARTS * len(phones)
        frames = np.bincount(state, minlength=count)
        belongs = sparse.csr_array(
            (np.ones(len(state), np.float32), (state, np.arange(len(state)))), (count, len(state))
        )
        means = belongs @ features / np.maximum(frames, 1)[:, None].astype(np.float32)
        is_speech = state >= SILENCES
        means[frames == 0] = features[is_speech].mean(axis=0)
        features -= means[state]
        features[~is_speech] = 0
        return cls(phones, means, frames, features.T @ features / max(is_speech.sum(), 1))

    def arrays(self) -> dict[str, Array]:
        """To be stored. Half precision, and half of the covariance, are enough."""
        triangle = self.covariance[np.tril_indices(len(self.covariance))]
        halves = {"means": self.means.astype(np.float16), "covariance": triangle.astype(np.float16)}
        return {"phones": np.array(self.phones), "frames": self.frames, **halves}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self:
        means = arrays["means"].astype(np.float32)
        lower = np.zeros((means.shape[1],) * 2, dtype=np.float32)
        lower[np.tril_indices(len(lower))] = arrays["covariance"]
        return cls(tuple(arrays["phones"].tolist()), means, arrays["frames"], lower + np.tril(lower, -1).T)

    def over(self, phones: tuple[str, ...]) -> Self:
        """For other phones. One that is new has no frames."""
        first = {phone: SILENCES + PARTS * number for number, phone in enumerate(self.phones)}
        rows = [first[phone] + part if phone in first else -1 for phone in phones for part in range(PARTS)]
        means = np.vstack([self.means, self.means[SILENCES:].mean(axis=0)])[[BEFORE, AFTER, *rows]]
        return replace(self, phones=phones, means=means, frames=np.append(self.frames, 0)[[BEFORE, AFTER, *rows]])

    @property
    def native_share(self) -> float:
        """Of the covariance, if these are from native recordings and are `backed_by` the built-in phones."""
        frames = self.frames[SILENCES:].sum()
        return float(frames / (frames + _COVARIANCE_WORTH))

    def backed_by(self, built_in: Self) -> Self:
        """The built-in phones fill in for what few recordings show, moved by how the two differ on the whole."""
        both = np.minimum(self.frames, built_in.frames).astype(np.float32)
        both[:SILENCES] = 0
        offset = both @ (self.means - built_in.means) / max(both.sum(), 1)
        worth = _MEAN_WORTH * (built_in.frames > 0)
        own = (self.frames / np.maximum(self.frames + worth, 1))[:, None].astype(np.float32)
        means = own * self.means + (1 - own) * (built_in.means + offset)
        covariance = self.native_share * self.covariance + (1 - self.native_share) * built_in.covariance
        return replace(self, means=means, frames=self.frames + worth, covariance=covariance)

    def space(self, vowels: Sequence[bool], native_share: float) -> PhoneSpace:
        covariance = (1 - _SHRINKAGE) * self.covariance.astype(float)
        covariance += _SHRINKAGE * np.diag(self.covariance).mean() * np.eye(len(covariance))
        centre = np.average(self.means[SILENCES:], axis=0, weights=self.frames[SILENCES:] + 1e-9)
        root = np.linalg.cholesky(covariance)
        whitened = linalg.solve_triangular(root, (self.means - centre).T, lower=True)
        directions = np.linalg.svd(whitened, full_matrices=False)[0][:, :_AXES]
        axes = linalg.solve_triangular(root.T, directions)
        return PhoneSpace(
            phones=np.array(self.phones),
            is_vowel=np.array(vowels),
            centre=centre.astype(np.float32),
            axes=axes.astype(np.float32),
            means=((self.means - centre) @ axes).astype(np.float32),
            context_effects=np.zeros((context_count(len(self.phones)), axes.shape[1]), dtype=np.float32),
            native_share=np.array(native_share),
        )


def train(
    utterances: Sequence[Utterance], vowels: Mapping[str, bool], built_in: PhoneStatistics | None
) -> tuple[PhoneSpace, PhoneStatistics]:
    """From native recordings, built-in phones, or both. `vowels` has every phone, and says whether it is one."""
    phones = tuple(vowels)
    is_vowel = list(vowels.values())
    built_in = built_in and built_in.over(phones)
    # An even guess is too rough for a sentence.
    frames = sum(len(own.features) for own in utterances if len(own.words) == 1)
    if built_in and frames < _ENOUGH_ALONE:
        statistics = built_in
    else:
        statistics = PhoneStatistics.of(utterances, [_evenly(own, phones) for own in utterances], phones)
    space = statistics.space(is_vowel, 0)
    if not utterances:
        return space, statistics
    for _ in range(_ROUNDS):
        alignments = [space.align(space.project(own.features), own.words) for own in utterances]
        own = PhoneStatistics.of(utterances, [found.states[found.places] for found in alignments], phones)
        statistics = own.backed_by(built_in) if built_in else own
        space = statistics.space(is_vowel, own.native_share if built_in else 1)
    return replace(space, context_effects=_context_effects(space, utterances)), statistics


def _evenly(utterance: Utterance, phones: tuple[str, ...]) -> Integers:
    """A first guess at each frame's state: the phones share the time between the silences equally."""
    numbers = np.array([phones.index(phone) for word in utterance.words for phone in word])
    states = (SILENCES + PARTS * numbers[:, None] + np.arange(PARTS)).ravel()
    silent = int(SILENCE / FRAME)
    spoken = max(len(utterance.features) - 2 * silent, 0)
    guess = np.concatenate(
        [[BEFORE] * silent, states[np.arange(spoken) * len(states) // max(spoken, 1)], [AFTER] * silent]
    )
    return guess[: len(utterance.features)]


def _context_effects(space: PhoneSpace, utterances: Sequence[Utterance]) -> Array:
    """A ridge regression of what the states' means leave unexplained."""
    states = []
    contexts = []
    tokens = []
    for utterance in utterances:
        frames = space.project(utterance.features)
        alignment = space.align(frames, utterance.words)
        places, values = space.tokens(frames, alignment)
        states.append(alignment.states[places])
        contexts.append(alignment.contexts[places])
        tokens.append(values)
    state = np.concatenate(states)
    residuals = np.concatenate(tokens)
    residuals = residuals - group_means(state, residuals, len(space.means))[state]

    before, after = np.concatenate(contexts).T
    count = len(space.context_effects)
    together = np.zeros((count, count))
    for first in (before, after):
        for second in (before, after):
            np.add.at(together, (first, second), 1)
    sums = group_sums(before, residuals, count) + group_sums(after, residuals, count)
    return np.linalg.solve(together + _CONTEXT_RIDGE * np.eye(count), sums).astype(np.float32)
