"""Transcriptions to segments, with one spelling for each sound."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from typing import Literal

from accentadapt.segments.alphabets import arpabet_to_ipa, xsampa_to_ipa
from accentadapt.segments.letters import BOUNDARY, NON_SYLLABIC, RHOTIC, TIE, Letter, letters_of, sound_class

Word = tuple[str, ...]
Alphabet = Literal["ipa", "arpabet", "xsampa"]
# What the spaces in a transcription divide. By default, its tokens tell.
Spacing = Literal["segments", "words"] | None

NOTHING = "-"
# The affricates and diphthongs that ARPAbet writes as one symbol.
UNITS = ("tʃ", "dʒ", "aɪ", "aʊ", "ɔɪ", "eɪ", "oʊ")

_WORD_DIVIDER = re.compile(r"\s[|‖#]\s")
# These patterns are over a token's letters, as the initials of their classes: vowel, glide, sonorant or obstruent.
_HAS_ONSET = re.compile("[so].*v")
_CONSONANT = re.compile("[gso]{1,3}")
_NUCLEUS = re.compile("g*v[vg]*s?")


@dataclass(frozen=True)
class Notation:
    """How transcriptions are read.

    The sequences in `units` are one segment however they are written. So is anything joined by a tie bar, and each
    token of a transcription with spaces between its segments.
    Ignoring diacritics ignores length and tone too, but keeps the rhotic hook of ɚ.
    """

    alphabet: Alphabet = "ipa"
    diacritics: Literal["count", "ignore"] = "count"
    units: Sequence[str] = UNITS

    def words(self, text: str, spacing: Spacing = None) -> list[Word]:
        """The segments of each word in a transcription."""
        if text.strip("/[] ") in (NOTHING, "∅", "–", "—"):
            return []
        if self.alphabet == "arpabet":
            return self.ipa_words(arpabet_to_ipa(text), "words")
        return self.ipa_words(xsampa_to_ipa(text) if self.alphabet == "xsampa" else text, spacing)

    def ipa_words(self, text: str, spacing: Spacing = None) -> list[Word]:
        tokens = [token for token in text.split() if token != "∅"]
        if spacing == "segments" or (spacing is None and self._are_segments(tokens)):
            parts = _WORD_DIVIDER.split(" ".join(tokens))
            words = [joined([self._of_token(token) for token in part.split()]) for part in parts]
        else:
            words = list(map(self._of_word, tokens))
        return list(filter(None, words))

    def written(self, word: Word) -> str:
        """Spaced segments that read back as the same ones. They have tie bars only where it takes those."""
        text = " ".join(word)
        if joined(self.ipa_words(text)) != word:
            text = " ".join(TIE.join(map(_text_of, _letters(segment))) for segment in word)
        return unicodedata.normalize("NFC", text) or NOTHING

    @cached_property
    def _units(self) -> list[Word]:
        spelled = [tuple(letter.base for letter in _letters(unit)) for unit in self.units]
        return sorted(filter(None, spelled), key=len, reverse=True)

    @cached_property
    def _of_word(self) -> Callable[[str], Word]:
        return cache(self._segments)

    @cached_property
    def _of_token(self) -> Callable[[str], Word]:
        return cache(self._one_segment)

    def _are_segments(self, tokens: Sequence[str]) -> bool:
        """Whether each token could be one segment, and they could not just as well be words, such as "ju ɑɹ"."""
        classes = [own for token in tokens if (own := _classes(token))]
        if len(classes) < 2:
            return False
        for token in tokens:
            own = _classes(token)
            if len(self._of_word(token)) > 1 and not (_CONSONANT.fullmatch(own) or _NUCLEUS.fullmatch(own)):
                return False
        return any("v" not in own for own in classes) or all(re.fullmatch("v[vg]*", own) for own in classes)

    def _one_segment(self, token: str) -> Word:
        """A token with a consonant before its vowel is a syllable or a word, wherever it stands."""
        letters = _letters(token)
        if _HAS_ONSET.search(_classes(token)) or any(letter.link == BOUNDARY for letter in letters[1:]):
            return self._segments(token)
        return tuple(filter(None, [self._spelling(letters)]))

    def _segments(self, word: str) -> Word:
        letters = _letters(word)
        segments = []
        start = 0
        while start < len(letters):
            sizes = (len(unit) for unit in self._units if _spells(letters[start : start + len(unit)], unit))
            end = start + next(sizes, 1)
            while end < len(letters) and letters[end].link == TIE:
                end += 1
            segments.append(self._spelling(letters[start:end]))
            start = end
        return tuple(filter(None, segments))

    def _spelling(self, letters: Sequence[Letter]) -> str:
        spelled = ""
        for place, letter in enumerate(letters):
            if self.diacritics == "ignore":
                letter = Letter(letter.base, after=RHOTIC * (RHOTIC in letter.after))
            if place:
                # A diphthong is taken to end in its glide, whether or not that is marked.
                letter = letter._replace(after=letter.after.replace(NON_SYLLABIC, ""))
            spelled += _text_of(letter)
        return unicodedata.normalize("NFC", spelled)


def joined(words: Sequence[Word]) -> Word:
    return tuple(segment for word in words for segment in word)


_letters = lru_cache(maxsize=10_000)(letters_of)


def _text_of(letter: Letter) -> str:
    return letter.before + letter.base + letter.after


def _classes(token: str) -> str:
    return "".join(sound_class(letter.base)[0] for letter in _letters(token))


def _spells(letters: Sequence[Letter], unit: Word) -> bool:
    return tuple(letter.base for letter in letters) == unit and all(own.link != BOUNDARY for own in letters[1:])
