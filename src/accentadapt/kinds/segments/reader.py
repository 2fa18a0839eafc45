"""The cells of one row of transcriptions, as words: what each was meant to be, and what was said."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from accentadapt.errors import InputError, about, quoted
from accentadapt.files.dictionary import Dictionary, dictionary_words, spelled_words
from accentadapt.segments.alignment import GAP, Alignment
from accentadapt.segments.alphabets import arpabet_to_ipa, is_arpabet
from accentadapt.segments.letters import plain_letters
from accentadapt.segments.passages import split_passage
from accentadapt.segments.symbols import NOTHING, Notation, Spacing, Word, joined

MAX_SEGMENTS = 5000


class UnknownWords(InputError):
    """Its arguments are the words that no dictionary has."""


class Cells(NamedTuple):
    """`by_interval` names the sides, "intended" and "produced", that have a token for each interval of a tier."""

    intended: str
    written: str
    produced: str
    alignment: str = ""
    by_interval: str = ""


class SaidWord(NamedTuple):
    """`alignment` is the annotator's own, if there is one."""

    spelling: str
    variants: tuple[Word, ...]
    produced: Word
    alignment: Alignment | None = None


class _Target(NamedTuple):
    """What a row was meant to be: each word's variants, and its spelling where known."""

    variants: tuple[tuple[Word, ...], ...]
    spellings: tuple[str, ...] = ()


class Reader:
    """Corpora repeat themselves, so each text is parsed once. `texts` are all the transcriptions of the corpus."""

    def __init__(self, notation: Notation, dictionaries: Sequence[Dictionary], texts: Iterable[str]) -> None:
        self._notation = notation
        self._dictionaries = dictionaries
        self._start_caches()
        # The longer segments that the corpus's own spacing shows, such as aj.
        self._spaced_segments: set[str] = set()
        for text in texts if notation.alphabet != "arpabet" else ():
            with suppress(InputError):
                self._spaced_segments.update(self._longer(self._parsed(text)) if " " in text else ())

    def _start_caches(self) -> None:
        self._parsed: Callable[..., list[Word]] = cache(self._parse)
        self._target = cache(self._find_target)
        self._looked_up = cache(self._look_up)
        self._notation_of = cache(self._dictionarys_notation)
        self._with_units = cache(lambda units: replace(self._notation, units=(*self._notation.units, *units)))

    def __getstate__(self) -> tuple[Notation, Sequence[Dictionary], set[str]]:
        """Caches cannot be sent to another process."""
        return self._notation, self._dictionaries, self._spaced_segments

    def __setstate__(self, state: tuple[Notation, Sequence[Dictionary], set[str]]) -> None:
        self._notation, self._dictionaries, self._spaced_segments = state
        self._start_caches()

    def each(self, rows: Sequence[tuple[str, ...]]) -> list[list[SaidWord] | InputError]:
        """The words of each row, or what is wrong with it. A row is its `Cells` and then any fault that is known."""
        found: list[list[SaidWord] | InputError] = []
        for *cells, problem in rows:
            try:
                found.append(InputError(problem) if problem else self.words(Cells(*cells)))
            except InputError as error:
                found.append(error)
        return found

    def words(self, cells: Cells) -> list[SaidWord]:
        spacings: dict[str, Spacing] = dict.fromkeys(cells.by_interval.split(), "segments")
        target = self._target(cells.intended, cells.written, spacings.get("intended"))
        if len(cells.produced.split()) <= len(target.variants) > 1:
            spacings.setdefault("produced", "words")
        said = self._parsed(cells.produced, spacings.get("produced"))

        # What is one segment on one side of a row is one on the other.
        if units := self._longer([*said, *(word for variants in target.variants for word in variants)]):
            target = self._target(cells.intended, cells.written, spacings.get("intended"), units)
            said = self._parsed(cells.produced, spacings.get("produced"), units)

        if len(target.variants) == 1:
            word = SaidWord(cells.written, target.variants[0], joined(said))
            return [word._replace(alignment=self._given_alignment(cells, word))]
        words = []
        for place, segments in split_passage(target.variants, said):
            if place is None:
                words.append(SaidWord("", ((),), segments))  # an extra word, which nobody intended
            else:
                spelling = target.spellings[place] if target.spellings else ""
                words.append(SaidWord(spelling, target.variants[place], segments))
        return words

    def _longer(self, words: Sequence[Word]) -> tuple[str, ...]:
        """The segments of several letters among these that are not already units."""
        if self._notation.alphabet == "arpabet":
            return ()
        letters = {plain_letters(segment) for word in words for segment in word if len(segment) > 1}
        return tuple(sorted(own for own in letters if len(own) > 1 and own not in self._notation.units))

    def _parse(self, text: str, spacing: Spacing = None, units: tuple[str, ...] = ()) -> list[Word]:
        words = self._with_units(units).words(text, spacing) if len(text) < 20 * MAX_SEGMENTS else None
        if words is None or sum(map(len, words)) > MAX_SEGMENTS:
            raise InputError(f"the row is over the limit of {MAX_SEGMENTS:,} segments. Divide it into sentences.")
        if " " not in text and plain_letters("".join(joined(words))) in self._spaced_segments:
            return self._notation.words(text, "segments")
        return words

    def _find_target(self, intended: str, written: str, spacing: Spacing, units: tuple[str, ...] = ()) -> _Target:
        if not intended:
            return self._from_dictionaries(written)
        words = self._parsed(intended, spacing, units)
        # Spaces divide the segments of one word, if the row is one word.
        if len(words) < 2 or len(written.split()) == 1:
            return _Target(((joined(words),),))
        spellings = tuple(spelled_words(written))
        return _Target(tuple((word,) for word in words), spellings if len(spellings) == len(words) else ())

    def _from_dictionaries(self, written: str) -> _Target:
        spellings = dictionary_words(written, self._dictionaries)
        if not self._dictionaries or not spellings:
            raise InputError(
                "nothing says what was intended. Give a dictionary and the word, or a reference talker who said it, "
                f'or fill in intended ("{NOTHING}" for an extra word).'
            )
        variants = tuple(map(self._looked_up, spellings))
        if unknown := [word for word, own in zip(spellings, variants) if not own]:
            raise UnknownWords(*unknown)
        return _Target(variants, tuple(word.casefold() for word in spellings))

    def _look_up(self, word: str) -> tuple[Word, ...]:
        """The variants in all the dictionaries."""
        variants = []
        for dictionary in self._dictionaries:
            notation = self._notation_of(dictionary)
            with about(f"{dictionary.name}, {quoted(word)}"):
                variants += [self._pronunciation(text, notation) for text in dictionary.get(word)]
        return tuple(dict.fromkeys(variants))

    def _dictionarys_notation(self, dictionary: Dictionary) -> Notation:
        sample = dictionary.sample()
        if is_arpabet(sample):
            return replace(self._notation, alphabet="arpabet")
        is_xsampa = self._notation.alphabet == "xsampa" and "".join(sample).isascii()
        return replace(self._notation, alphabet="xsampa" if is_xsampa else "ipa")

    def _pronunciation(self, text: str, notation: Notation) -> Word:
        if notation.alphabet == "arpabet":
            # Transcribers in the IPA tell ə from ʌ, as ARPAbet does only by stress.
            return joined(notation.ipa_words(arpabet_to_ipa(text, self._notation.alphabet != "arpabet"), "words"))
        return joined(self._parsed(text) if notation == self._notation else notation.words(text))

    def _given_alignment(self, cells: Cells, word: SaidWord) -> Alignment | None:
        """From the row's alignment, or from dashes for its gaps. None unless it has just the word's own segments."""
        pairs = [(token.partition("→")[0], token.rpartition("→")[2]) for token in cells.alignment.split()]
        sides = [cells.intended.split(), cells.produced.split()]
        if not pairs and len(sides[0]) == len(sides[1]) and {NOTHING, GAP} & {*sides[0], *sides[1]}:
            pairs = list(zip(*sides))
        if not pairs or len(word.variants) > 1:
            return None
        try:
            parsed = [[joined(self._parsed(side, "segments")) for side in pair] for pair in pairs]
        except InputError:
            return None
        meant, said = (joined(side) for side in zip(*parsed))
        if (meant, said) != (word.variants[0], word.produced) or any(len(own) > 1 for pair in parsed for own in pair):
            return None
        return [
            ("".join(intended) or GAP, "".join(produced) or GAP)
            for intended, produced in parsed
            if intended or produced
        ]
