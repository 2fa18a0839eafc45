"""Transcriptions to segments, with one spelling for each sound."""

import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Literal

from ipatok import ipa

from accentadapt.errors import InputError, quoted
from accentadapt.segments.alphabets import DEVIANT, INDETERMINATE, arpabet_to_ipa, unknown_symbol, xsampa_to_ipa

Word = tuple[str, ...]
Alphabet = Literal["ipa", "arpabet", "xsampa"]

NOTHING = "-"
# The affricates and diphthongs that ARPAbet writes as one symbol.
UNITS = ("tʃ", "dʒ", "aɪ", "aʊ", "ɔɪ", "eɪ", "oʊ")

_TIE = "\u0361"
_RHOTIC = "˞"
_NON_SYLLABIC = "\u032f"
_SPELLINGS = str.maketrans(
    {
        **{"g": "ɡ", ":": "ː", "ɚ": "ə˞", "ɝ": "ɜ˞", "ɫ": "lˠ", "ǝ": "ə", "ε": "ɛ", "ɩ": "ɪ", "ɷ": "ʊ", "ꞵ": "β"},
        **{"ʧ": "t͡ʃ", "ʤ": "d͡ʒ", "ʦ": "t͡s", "ʣ": "d͡z", "ʨ": "t͡ɕ", "ʥ": "d͡ʑ", "˺": "\u031a", "ˁ": "ˤ"},
        # Marks that move above a letter with a descender, and the tie bar below.
        **{"\u030a": "\u0325", "\u030d": "\u0329", "\u0311": _NON_SYLLABIC, "\u035c": _TIE},
    }
)
_NOT_SOUNDS = frozenset("ˈˌ'.·/[]()⟨⟩‿|‖↗↘")
_MORE_VOWELS = frozenset("ᵻᵿ")


@dataclass(frozen=True)
class Notation:
    """How transcriptions are read.

    The sequences in `units` are one segment however they are written, and so is anything joined by a tie bar.
    Ignoring diacritics ignores length too, but keeps the rhotic hook of ɚ.
    """

    alphabet: Alphabet = "ipa"
    diacritics: Literal["count", "ignore"] = "count"
    units: Sequence[str] = UNITS

    @cached_property
    def _units(self) -> list[Word]:
        spelled = [tuple(letter for letter, _, _ in _letters(unit)) for unit in self.units]
        return sorted(filter(None, spelled), key=len, reverse=True)

    @cached_property
    def _known(self) -> Callable[[str], Word]:
        return cache(self._segments)

    def words(self, text: str) -> list[Word]:
        """The segments of each word in a transcription."""
        if text.strip("/[] ") in (NOTHING, "∅", "–", "—"):
            return []
        if self.alphabet != "ipa":
            text = arpabet_to_ipa(text) if self.alphabet == "arpabet" else xsampa_to_ipa(text)
        return self.ipa_words(text)

    def ipa_words(self, text: str) -> list[Word]:
        return [word for word in map(self._known, text.split()) if word]

    def _segments(self, word: str) -> Word:
        letters = _letters(word)
        segments = []
        i = 0
        while i < len(letters):
            end = i + next((len(unit) for unit in self._units if _spells(letters[i : i + len(unit)], unit)), 1)
            while end < len(letters) and letters[end][2] == _TIE:
                end += 1
            segments.append(self._spelling(letters[i:end]))
            i = end
        return tuple(segments)

    def _spelling(self, letters: Sequence[tuple[str, str, str]]) -> str:
        spelled = ""
        for letter, written, _ in letters:
            marks = set(written) - ({_NON_SYLLABIC} if len(letters) > 1 else set())
            kept = [mark for mark in written if mark in marks and (self.diacritics == "count" or mark == _RHOTIC)]
            spelled += letter + "".join(sorted(kept, key=lambda mark: (not unicodedata.combining(mark), mark)))
        return unicodedata.normalize("NFC", spelled)


def _spells(letters: Sequence[tuple[str, str, str]], unit: Word) -> bool:
    return tuple(letter for letter, _, _ in letters) == unit and all(link != "." for _, _, link in letters[1:])


def _letters(word: str) -> list[tuple[str, str, str]]:
    """Each letter, its marks, and what stands before it: a tie bar, a boundary (.), or nothing."""
    letters: list[tuple[str, str, str]] = []
    link = early = ""
    for symbol in _decomposed(word).translate(_SPELLINGS):
        if symbol in _NOT_SOUNDS:
            link = "."
        elif symbol == _TIE:
            link = _TIE if letters else ""
        elif _is_letter(symbol):
            letters.append((symbol, early, link))
            link = early = ""
        elif not _is_mark(symbol):
            raise unknown_symbol(symbol, "the IPA")
        elif letters:
            letters[-1] = (letters[-1][0], letters[-1][1] + symbol, letters[-1][2])
        else:
            early += symbol  # as in prenasalized ⁿd
    if early:
        raise InputError(f"the diacritic {quoted(early)} (U+{ord(early[0]):04X}) has no letter. Join it to one.")
    return letters


def _decomposed(text: str) -> str:
    # ç is the one IPA letter that Unicode takes apart.
    return unicodedata.normalize("NFD", text).replace("c\u0327", "ç")


@cache
def _is_letter(symbol: str) -> bool:
    return ipa.is_letter(symbol, strict=True) or symbol in _MORE_VOWELS or symbol == INDETERMINATE


@cache
def _is_mark(symbol: str) -> bool:
    known = ipa.is_diacritic(symbol, strict=True) or ipa.is_length(symbol) or ipa.is_tone(symbol, strict=True)
    return known or symbol in "ʱʳᵊᵐᵑᶿˣˢˀ\u033c\u0346\u0347\u0348\u0349\u034e" + DEVIANT


@cache
def plain_letters(segment: str) -> str:
    return "".join(filter(_is_letter, _decomposed(segment)))


@cache
def is_vowel(segment: str) -> bool:
    letter = plain_letters(segment)[0]
    return ipa.is_vowel(letter) or letter in _MORE_VOWELS


def is_syllabic(segment: str) -> bool:
    marks = unicodedata.normalize("NFD", segment)
    return "\u0329" in marks or (is_vowel(segment) and _NON_SYLLABIC not in marks)
