"""What one recording is to a listener: tokens of phones to learn from, and for each keyword its likeliest rivals.

Each rival is aligned once, with the phones as they are before any exposure. Exposure then only moves the phones'
means, so scoring a word again is a sum along the same path. That is what makes thousands of trials quick.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from accentadapt.arrays import Array, Floats, Integers
from accentadapt.speech.ear import Encoded
from accentadapt.speech.lexicon import Entry, Lexicon, Rivals
from accentadapt.speech.phones import AFTER, BEFORE, SILENCES, Alignment, PhoneSpace, Pronunciation, frame_scores
from accentadapt.speech.trellis import best_paths

RIVALS = 40
# Roughly a listener's weights for each kind of evidence. They only choose the rivals to keep, from a short list.
_ROUGH_WEIGHTS = np.array([0.009, 0.2, 0.38, 2.7])
_SHORT_LIST = 300
# In a sentence, a rival may reach this many frames into the neighbouring words.
_REACH = 4
# A spelling is never taken as less likely than this, below the likeliest. A model may lack one of its letters.
_WORST_SPELLING = 60


class Spoken(NamedTuple):
    """A word of a recording's text, with its pronunciations, the usual one first."""

    spelling: str
    variants: tuple[Pronunciation, ...]
    is_keyword: bool


class Keyword(NamedTuple):
    """The word itself, and then its rivals.

    Attributes
    ----------
    frames, paths
        The sound (frames, axes), and each word's state in each frame (words, frames).
    fixed
        (4, words): what no exposure changes. That is the rest of the phones' log-likelihood, the log probability of
        the spelling, the log frequency, and minus the number of consonants in which it differs from the word.
    spellings
        Each word's, with spaces between its homophones.
    """

    frames: Array
    paths: Array
    fixed: Array
    spellings: Array

    def evidence(self, means: Array) -> Floats:
        """As `fixed`, with the phones' whole log-likelihood under these means."""
        scores = frame_scores(self.frames.astype(np.float32), means)
        evidence = self.fixed.astype(float)
        evidence[0] += scores[np.arange(len(scores)), self.paths].sum(axis=1, dtype=float)
        return evidence


@dataclass(frozen=True, eq=False)
class Heard:
    """`tokens` (n, axes) are parts of phones, with their contexts' effects taken out, and `states` say which."""

    states: Integers
    tokens: Array
    keywords: list[Keyword]

    def arrays(self) -> dict[str, Array]:
        named = {"states": self.states, "tokens": self.tokens}
        for number, keyword in enumerate(self.keywords):
            named |= {f"{name} {number}": array for name, array in keyword._asdict().items()}
        return named

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self:
        count = (len(arrays) - 2) // len(Keyword._fields)
        keywords = [Keyword(*(arrays[f"{name} {number}"] for name in Keyword._fields)) for number in range(count)]
        return cls(arrays["states"], arrays["tokens"], keywords)


def aligned(frames: Array, words: Sequence[Spoken], space: PhoneSpace) -> tuple[Alignment, list[Pronunciation]]:
    """With each word in the variant that suits its stretch of the recording best."""
    chosen = [word.variants[0] for word in words]
    alignment = space.align(frames, chosen)
    scores = frame_scores(frames, space.means)
    for number, word in enumerate(words):
        if len(word.variants) > 1 and alignment.is_possible:
            around = Surroundings.of(scores, alignment, number)
            chosen[number] = word.variants[best_paths(around.scores, list(map(space.chain, word.variants)))[1].argmax()]
    return alignment if chosen == [word.variants[0] for word in words] else space.align(frames, chosen), chosen


class Surroundings(NamedTuple):
    """A word's `frames`, with a few to each side. In their `scores`, whatever is said there counts as silence."""

    frames: slice
    scores: Array
    is_neighbours: Array

    @classmethod
    def of(cls, scores: Array, alignment: Alignment, number: int) -> Self:
        owners = alignment.words[alignment.places]
        own = np.flatnonzero(owners == number)
        start = max(own[0] - _REACH, 0) if number else 0
        end = own[-1] + 1 + _REACH if number < owners.max() else len(owners)
        frames = slice(start, end)
        is_neighbours = (owners[frames] >= 0) & (owners[frames] != number)
        around = scores[frames].copy()
        theirs = around[np.arange(len(around)), alignment.states[alignment.places[frames]]]
        around[is_neighbours, BEFORE] = around[is_neighbours, AFTER] = theirs[is_neighbours]
        return cls(frames, around, is_neighbours)


def hear(encoded: Encoded, words: Sequence[Spoken], lexicon: Lexicon, frequencies: Sequence[float]) -> Heard | None:
    """None if the recording is too short for so many phones. `frequencies` are those of the `words`."""
    space = lexicon.space
    frames = space.project(encoded.features).astype(np.float16).astype(np.float32)
    alignment, chosen = aligned(frames, words, space)
    if not alignment.is_possible:
        return None
    places, tokens = space.tokens(frames, alignment)
    tokens -= space.context_effects[alignment.contexts[places]].sum(axis=1)

    scores = frame_scores(frames, space.means)
    keywords = []
    for number, word in enumerate(words):
        if word.is_keyword:
            around = Surroundings.of(scores, alignment, number)
            itself = lexicon.entry(chosen[number], word.spelling, frequencies[number])
            letters = _letters_around(encoded.letters[around.frames], around, lexicon)
            entries, other_evidence = _with_rivals(itself, word.variants, around, letters, lexicon)
            keywords.append(_keyword(frames[around.frames], around, entries, other_evidence, space))
    return Heard(alignment.states[places], tokens.astype(np.float16), keywords)


def _letters_around(letters: Array, around: Surroundings, lexicon: Lexicon) -> Array:
    """A gap between words, and any letter of a neighbour, is as good as a blank."""
    letters = letters.astype(np.float32)
    if alphabet := lexicon.alphabet:
        if alphabet.gap is not None:
            letters[:, alphabet.blank] = np.logaddexp(letters[:, alphabet.blank], letters[:, alphabet.gap])
        letters[around.is_neighbours, alphabet.blank] = 0
    return letters


def _with_rivals(
    itself: Entry, variants: Sequence[Pronunciation], around: Surroundings, letters: Array, lexicon: Lexicon
) -> tuple[list[Entry], Floats]:
    """The word and its likeliest rivals, and all the evidence for them but their phones'."""
    rivals = lexicon.rivals_of(itself.pronunciation)
    spelling = np.append(
        Rivals([itself], lexicon.space, lexicon.alphabet).spelling_scores(letters), rivals.spelling_scores(letters)
    )
    spelling = np.maximum(spelling - spelling.max(), -_WORST_SPELLING)
    rough = _ROUGH_WEIGHTS[:3] @ [rivals.sound_scores(around.scores), spelling[1:], rivals.log_frequencies]
    # Another way to say the word is no rival of it.
    same = {rivals.places.get(variant) for variant in variants}
    listed = [place for place in np.argsort(-rough)[:_SHORT_LIST].tolist() if place not in same]
    listed = [place for place in listed if itself.spellings[0] not in rivals.entries[place].spellings]
    changes = lexicon.consonant_changes(itself.pronunciation, [rivals.entries[place] for place in listed])
    order = np.argsort(_ROUGH_WEIGHTS[3] * changes - rough[listed], kind="stable")[:RIVALS]
    best = np.array(listed, dtype=int)[order]

    entries = [itself, *(rivals.entries[place] for place in best)]
    frequencies = np.log([entry.frequency for entry in entries])
    return entries, np.array([spelling[np.append(0, best + 1)], frequencies, np.append(0, -changes[order])])


def _keyword(
    frames: Array, around: Surroundings, entries: list[Entry], other_evidence: Floats, space: PhoneSpace
) -> Keyword:
    chains = [space.chain(entry.pronunciation) for entry in entries]
    places, totals = best_paths(around.scores, chains)
    paths = np.array([np.take(chain.states, own) for chain, own in zip(chains, places)])
    contexts = np.array([np.take(space.contexts(e.pronunciation), own, axis=0) for e, own in zip(entries, places)])

    # What a word gains by expecting its phones to be coloured by their neighbours.
    effects = space.context_effects[contexts].sum(axis=2)
    gains = np.sum((frames - space.means[paths] - effects / 2) * effects * (paths >= SILENCES)[..., None], axis=(1, 2))
    along_path = frame_scores(frames, space.means)[np.arange(len(frames)), paths].sum(axis=1, dtype=float)
    fixed = [totals - along_path + gains, *other_evidence]
    spellings = np.array([" ".join(entry.spellings[:4]) for entry in entries])
    return Keyword(frames.astype(np.float16), paths.astype(np.int16), np.array(fixed, dtype=np.float32), spellings)
