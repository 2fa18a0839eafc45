"""A language's words, with their pronunciations and frequencies."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from importlib.metadata import version
from pathlib import Path

from accentadapt.design.sources import open_source
from accentadapt.design.spec import RecordingSource, Source
from accentadapt.errors import InputError, about, listing, optional, quoted
from accentadapt.files.cache import key_of
from accentadapt.files.dictionary import CMUDICT, Dictionary, dictionary_words, spelled_words
from accentadapt.segments.alphabets import arpabet_to_ipa, is_arpabet
from accentadapt.segments.letters import is_syllabic
from accentadapt.segments.symbols import Notation, joined
from accentadapt.speech.hearing import Spoken
from accentadapt.speech.phones import Pronunciation

# About as many words as an adult knows. Rarer entries of a frequency list are mostly names and misspellings.
_KNOWN_WORDS = 40_000
# A word of one or two letters that is rarer than this is an abbreviation.
_SHORT_WORDS_FREQUENCY = 5e-5


class Vocabulary:
    """Frequencies are shares of all the words in a corpus. Phones are in the IPA."""

    def __init__(self, source: RecordingSource, folder: Path) -> None:
        self._source = source
        self._folder = folder
        self._dictionaries = [Dictionary.read(name, folder, source.encoding) for name in source.dictionary]
        self._looked_up: dict[str, tuple[Pronunciation, ...]] = {}
        self.is_english = CMUDICT in source.dictionary and source.frequencies == "en"
        self.hashes = {path: digest for own in self._dictionaries for path, digest in own.hashes.items()}
        self._is_from_a_file = (folder / Path(source.frequencies).expanduser()).is_file()
        if self._is_from_a_file:
            self._counts = self._read_counts()
            versions = []
        else:
            versions = [source.frequencies, version("wordfreq")]
        versions += [version(CMUDICT)] * (CMUDICT in source.dictionary)
        self.key = key_of(versions, list(self.hashes.values()), _KNOWN_WORDS)

    def spoken(self, text: str, keywords: str = "") -> list[Spoken]:
        """A text's words. One that the dictionary lacks has no variants. With no `keywords`, every word is one."""
        written = dictionary_words(text, self._dictionaries)
        words = [word.casefold() for word in written]
        variants = list(map(self.variants, written))
        listed = dictionary_words(re.sub("[,;|]", " ", keywords), self._dictionaries)
        wanted = [word.casefold() for word in listed]
        found = []
        for word, own in zip(words, variants):
            found.append(Spoken(word, own, not keywords or word in wanted))
            if word in wanted:
                wanted.remove(word)
        if wanted:
            raise InputError(f"its keywords {listing(wanted)} are not in its text")
        if not found:
            raise InputError(f"its text {quoted(text)} has no word")
        return found

    def frequency(self, word: str) -> float:
        """A word that is rarer than all the known ones counts as the rarest of them."""
        return self._known.get(word, self._rarest)

    def words(self) -> Iterator[tuple[str, Pronunciation, float]]:
        """Each known word that has a pronunciation, with its usual one."""
        for word, frequency in self._known.items():
            is_a_word = spelled_words(word) == [word] and "'" not in word and not word.isdecimal()
            is_abbreviation = len(word) < 3 and word.isascii() and frequency < _SHORT_WORDS_FREQUENCY
            if is_a_word and (self._is_from_a_file or not is_abbreviation) and (variants := self.variants(word)):
                yield word, variants[0], frequency

    def phones(self, also: Sequence[Pronunciation]) -> dict[str, bool]:
        """Every phone of the known words and of some others, and whether it makes a syllable."""
        words = [*(pronunciation for _, pronunciation, _ in self.words()), *also]
        return {phone: is_syllabic(phone) for phone in sorted({phone for word in words for phone in word})}

    def variants(self, word: str) -> tuple[Pronunciation, ...]:
        if word not in self._looked_up:
            self._looked_up[word] = self._variants(word)
        return self._looked_up[word]

    def _variants(self, word: str) -> tuple[Pronunciation, ...]:
        found = []
        for dictionary, has_arpabet in zip(self._dictionaries, self._have_arpabet):
            with about(f"{dictionary.name}, {quoted(word)}"):
                found += [self._pronunciation(text, has_arpabet) for text in dictionary.get(word)]
        return tuple(filter(None, dict.fromkeys(found)))

    def _pronunciation(self, text: str, is_in_arpabet: bool) -> Pronunciation:
        if is_in_arpabet:
            return joined([self._arpabet_phone(symbol) for symbol in text.split()])
        return joined(Notation().words(text))

    @staticmethod
    @cache
    def _arpabet_phone(symbol: str) -> Pronunciation:
        return joined(Notation().ipa_words(arpabet_to_ipa(symbol, reduced=True), "words"))

    @cached_property
    def _have_arpabet(self) -> list[bool]:
        return [is_arpabet(dictionary.sample()) for dictionary in self._dictionaries]

    @cached_property
    def _known(self) -> dict[str, float]:
        if self._is_from_a_file:
            counts = self._counts
        else:
            try:
                counts = optional("wordfreq", "speech").get_frequency_dict(self._source.frequencies)
            except (LookupError, ValueError):
                raise InputError(
                    f"recordings.frequencies: {quoted(self._source.frequencies)} is neither a file nor the code of a "
                    'language that wordfreq has, such as "en".'
                ) from None
        return {word: counts[word] for word in sorted(counts, key=counts.__getitem__, reverse=True)[:_KNOWN_WORDS]}

    @cached_property
    def _rarest(self) -> float:
        return min(self._known.values())

    def _read_counts(self) -> dict[str, float]:
        source = Source(file=self._source.frequencies, encoding=self._source.encoding)
        with about("recordings.frequencies"):
            table = open_source(source, self._folder, ["word"], numbers=["frequency"])
            counts = table.frame["frequency"].groupby(table.frame["word"].str.casefold()).sum()
            if (counts < 0).any() or not counts.any():
                raise InputError(f"{table.name}: frequencies are counts or shares, not logs. Some must be above 0.")
        self.hashes |= table.hashes
        return (counts[counts > 0] / counts.sum()).to_dict()
