"""IPA text to letters, each with its own marks in their written order."""

import re
import unicodedata
from functools import cache
from typing import NamedTuple

from ipatok import ipa

from accentadapt.errors import InputError, quoted
from accentadapt.segments.alphabets import INDETERMINATE, unknown_symbol
from accentadapt.segments.trigraphs import without_trigraphs

TIE = "\u0361"
BOUNDARY = "."
RHOTIC = "˞"
NON_SYLLABIC = "\u032f"
_SYLLABIC = "\u0329"

_SPELLINGS = str.maketrans(
    {
        **{"g": "ɡ", ":": "ː", "ɚ": "ə˞", "ɝ": "ɜ˞", "ɫ": "lˠ", "ǝ": "ə", "ε": "ɛ", "ɩ": "ɪ", "ɷ": "ʊ", "ꞵ": "β"},
        **{"ʧ": "t͡ʃ", "ʤ": "d͡ʒ", "ʦ": "t͡s", "ʣ": "d͡z", "ʨ": "t͡ɕ", "ʥ": "d͡ʑ", "ˁ": "ˤ"},
        # Marks that move above a letter with a descender, and the tie bar below.
        **{"\u030a": "\u0325", "\u030d": _SYLLABIC, "\u0311": NON_SYLLABIC, "\u035c": TIE},
        # Marks that are written beside their letter.
        **{"˺": "\u031a", "˔": "\u031d", "˕": "\u031e", "˖": "\u031f", "˗": "\u0320", "˳": "\u0325"},
    }
)
_NOT_SOUNDS = frozenset("ˈˌ'‘’.·/[]()⟨⟩‿|‖#↗↘-‐–—,;…\"“”")
_MORE_VOWELS = frozenset("ᵻᵿ")
_TONES = frozenset("˥˦˧˨˩⁰¹²³⁴⁵⁶⁷⁸⁹⁻")
_SONORANTS = frozenset("mɱnɳɲŋɴlɭʎʟrɹɻʀɾɽʋ")
GLIDES = frozenset("jwɥɰ")
# After a vowel or a sonorant, these say how the next obstruent begins: prenasalized or preaspirated.
_MAY_COME_FIRST = frozenset("ⁿᵐᵑᶬᶮᶯᶰʰʱ")
_APOSTROPHE_AFTER_VOICELESS = re.compile(r"(?<=[ptʈckqfθsʃʂɕçxχɬʧʦʨ])([\u0300-\u036fʷʲ]*)(['’])(?=(.?))")


class Letter(NamedTuple):
    """`link` is what stands between it and the letter before: a TIE, a BOUNDARY, or nothing."""

    base: str
    before: str = ""
    after: str = ""
    link: str = ""


def letters_of(word: str) -> list[Letter]:
    """A tone that is written apart from any letter is a letter with no base."""
    symbols = _APOSTROPHE_AFTER_VOICELESS.sub(_ejective_or_stress, without_trigraphs(word))
    symbols = _decomposed(_decomposed(symbols).translate(_SPELLINGS))
    letters: list[Letter] = []
    link = ""
    early = ""
    for place, symbol in enumerate(symbols):
        if symbol in _NOT_SOUNDS:
            link = BOUNDARY
        elif symbol == TIE:
            link = TIE if letters else ""
        elif _is_letter(symbol):
            letters.append(Letter(symbol, before=early, link=link))
            link = ""
            early = ""
        elif not _is_mark(symbol):
            raise unknown_symbol(symbol, "the IPA")
        elif not letters or _belongs_to_next(letters[-1], link, symbol, symbols[place + 1 : place + 2]):
            early += symbol
        else:
            letters[-1] = letters[-1]._replace(after=letters[-1].after + symbol)
    if early and _TONES.issuperset(early):
        return [Letter("", after=early)]
    if early:
        raise InputError(f"the diacritic {quoted(early)} (U+{ord(early[0]):04X}) has no letter. Join it to one.")
    return letters


def _ejective_or_stress(match: re.Match[str]) -> str:
    marks, apostrophe, following = match.groups()
    if not following or following in _NOT_SOUNDS:
        return marks + "ʼ"
    if apostrophe == "'" and not is_vowel(following):
        return match[0]
    raise InputError(
        f"the apostrophe in {quoted(match.string)} may mark an ejective or a stress. Write ʼ (U+02BC) for an ejective, "
        "or ˈ (U+02C8) for stress."
    )


def _belongs_to_next(last: Letter, link: str, mark: str, following: str) -> bool:
    if not following or not _is_letter(following) or unicodedata.category(mark) != "Lm" or mark in "ːˑ":
        return False
    if link:
        return True
    return mark in _MAY_COME_FIRST and sound_class(last.base) != "obstruent" and sound_class(following) == "obstruent"


def sound_class(letter: str) -> str:
    if is_vowel(letter):
        return "vowel"
    if letter in GLIDES:
        return "glide"
    return "sonorant" if letter in _SONORANTS else "obstruent"


def _decomposed(text: str) -> str:
    # ç is the one IPA letter that Unicode takes apart.
    return re.sub("c([\u0334-\u0338]*)\u0327", r"ç\1", unicodedata.normalize("NFD", text))


@cache
def _is_letter(symbol: str) -> bool:
    return ipa.is_letter(symbol, strict=True) or symbol in _MORE_VOWELS or symbol == INDETERMINATE


@cache
def _is_mark(symbol: str) -> bool:
    """Any combining mark, superscript letter or tone."""
    return symbol in _TONES or (not symbol.isascii() and unicodedata.category(symbol) in ("Mn", "Lm", "Sk"))


@cache
def plain_letters(segment: str) -> str:
    return "".join(filter(_is_letter, _decomposed(segment).translate(_SPELLINGS)))


@cache
def is_vowel(segment: str) -> bool:
    """A diphthong may begin with its glide."""
    letters = plain_letters(segment)
    first = letters.lstrip("".join(GLIDES))[:1]
    return bool(first) and (ipa.is_vowel(first) or first in _MORE_VOWELS)


def is_syllabic(segment: str) -> bool:
    return any(
        _SYLLABIC in letter.after or (is_vowel(letter.base) and NON_SYLLABIC not in letter.after)
        for letter in letters_of(segment)
    )
