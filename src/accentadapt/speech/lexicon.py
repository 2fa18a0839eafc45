"""The words that a listener might hear."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from accentadapt.arrays import Array, Integers
from accentadapt.errors import optional
from accentadapt.speech.phones import PhoneSpace, Pronunciation
from accentadapt.speech.trellis import IMPOSSIBLE, Chain, Tree

_VOICELESS = {"b": "p", "d": "t", "ɡ": "k", "v": "f", "ð": "θ", "z": "s", "ʒ": "ʃ", "dʒ": "tʃ"}


class Entry(NamedTuple):
    """Homophones are one word. Its `spellings` come with the commonest first, and their frequencies add up."""

    pronunciation: Pronunciation
    spellings: tuple[str, ...]
    frequency: float


@dataclass(frozen=True)
class Alphabet:
    """The letters of a model that spells. It writes a `blank` between them, and may mark the gaps between words."""

    letters: Mapping[str, int]
    blank: int
    gap: int | None

    def chain(self, word: str) -> Chain | None:
        """None if the model lacks one of its letters. A blank can be skipped, except between two like letters."""
        if not all(letter in self.letters for letter in word):
            return None
        states = [self.blank]
        skipping = [-IMPOSSIBLE]
        for place, letter in enumerate(word):
            states += [self.letters[letter], self.blank]
            skipping += [0 if place and word[place - 1] != letter else -IMPOSSIBLE, -IMPOSSIBLE]
        return Chain(states, skipping)


class Rivals:
    """Some entries, ready to be scored together. Without an `alphabet`, none has a score for its spelling."""

    def __init__(self, entries: Sequence[Entry], space: PhoneSpace, alphabet: Alphabet | None) -> None:
        self.entries = entries
        self.log_frequencies = np.log([entry.frequency for entry in entries])
        self._sounds = Tree([space.chain(entry.pronunciation) for entry in entries])
        self._alphabet = alphabet

    @cached_property
    def places(self) -> dict[Pronunciation, int]:
        return {entry.pronunciation: place for place, entry in enumerate(self.entries)}

    def sound_scores(self, frames: Array) -> Array:
        """From the frames' scores for each state."""
        return self._sounds.scores(frames)

    def spelling_scores(self, letters: Array) -> Array:
        """The log probability of each entry's likeliest spelling."""
        scores = np.full(len(self.entries), IMPOSSIBLE if self._alphabet else 0.0)
        if self._spellings:
            tree, owners = self._spellings
            np.maximum.at(scores, owners, tree.scores(letters))
        return scores

    @cached_property
    def _spellings(self) -> tuple[Tree, Array] | None:
        if self._alphabet is None:
            return None
        spelt = [
            (place, self._alphabet.chain(word)) for place, own in enumerate(self.entries) for word in own.spellings
        ]
        chains = [chain for _, chain in spelt if chain]
        return (Tree(chains), np.array([place for place, chain in spelt if chain])) if chains else None


class Lexicon:
    """A word's rivals are the words with as many syllables."""

    def __init__(
        self, words: Iterable[tuple[str, Pronunciation, float]], space: PhoneSpace, alphabet: Alphabet | None
    ) -> None:
        self.space = space
        self.alphabet = alphabet
        self._vowels = set(space.phones[space.is_vowel].tolist())
        self._homophones: dict[Pronunciation, dict[str, float]] = {}
        for spelling, pronunciation, frequency in words:
            self._homophones.setdefault(pronunciation, {})[spelling] = frequency
        self._rivals: dict[int, Rivals] = {}

    def entry(self, pronunciation: Pronunciation, spelling: str = "", frequency: float = 0) -> Entry:
        """With one more spelling, if that is given and new."""
        own = ({spelling: frequency} if spelling else {}) | self._homophones.get(pronunciation, {})
        return Entry(pronunciation, tuple(sorted(own, key=own.__getitem__, reverse=True)), sum(own.values()))

    def rivals_of(self, word: Pronunciation) -> Rivals:
        """A word that is longer than nearly all others has those of the nearest length that has a few."""
        usual = [count for count, words in self._by_syllables.items() if len(words) > 2] or list(self._by_syllables)
        count = min(usual, key=lambda count: abs(count - self._syllables(word)))
        if count not in self._rivals:
            entries = [self.entry(own) for own in self._by_syllables[count]]
            self._rivals[count] = Rivals(entries, self.space, self.alphabet)
        return self._rivals[count]

    def consonant_changes(self, word: Pronunciation, rivals: Sequence[Entry]) -> Integers:
        """How many consonants must be added, dropped or replaced to get each rival. Voicing in a final coda is free.

        People take an accented word for one with another vowel or other final voicing about as readily as the model
        does, but far less readily for one with other consonants.
        """
        distance = optional("rapidfuzz", "speech").distance.Levenshtein.distance
        own = self._consonants(word)
        return np.array([distance(own, self._consonants(rival.pronunciation)) for rival in rivals], int)

    def _consonants(self, word: Pronunciation) -> list[str]:
        """With a V in place of its last vowel."""
        last = max((place for place, phone in enumerate(word) if phone in self._vowels), default=0)
        before = [phone for phone in word[: last + 1] if phone not in self._vowels]
        return [*before, "V", *(_VOICELESS.get(phone, phone) for phone in word[last + 1 :])]

    def _syllables(self, word: Pronunciation) -> int:
        return sum(phone in self._vowels for phone in word)

    @cached_property
    def _by_syllables(self) -> dict[int, list[Pronunciation]]:
        groups: dict[int, list[Pronunciation]] = {}
        for word in self._homophones:
            groups.setdefault(self._syllables(word), []).append(word)
        return groups
