"""Counting the keywords in a typed response, with the rules of Autoscore (Borrie, Barrett & Yoho 2019)."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from accentadapt.design.sources import open_source
from accentadapt.design.spec import Scoring, Source
from accentadapt.errors import about
from accentadapt.files.dictionary import Dictionary, spelled_words

_UNITS = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen".split()
_UNITS += "sixteen seventeen eighteen nineteen".split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
NUMBER_WORDS = frozenset([*_UNITS, *_TENS, "hundred", "thousand"])
_RULES_IN_WORDS = {
    "plurals": "an added or missing -s",
    "tense": "an added or missing -ed",
    "digits": "digits for number words",
    "articles": "a for the",
    "double_letters": "doubled or undoubled letters",
    "root_words": "words that begin with the keyword",
}


class Score(NamedTuple):
    keywords: int
    missed: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Marker:
    """A keyword is right wherever it stands in the response. Each typed word counts for one keyword at most."""

    rules: Scoring = field(default_factory=Scoring)
    dictionaries: Sequence[Dictionary] = ()
    # For a keyword, the other ways to write it.
    spellings: Mapping[str, set[str]] = field(default_factory=dict)
    hashes: dict[Path, str] = field(default_factory=dict)

    @classmethod
    def read(cls, rules: Scoring, studys_dictionaries: Sequence[str], folder: Path = Path()) -> Self:
        names = (rules.dictionary or studys_dictionaries) if rules.homophones else ()
        dictionaries = [Dictionary.read(name, folder) for name in names]
        hashes = {path: digest for own in dictionaries for path, digest in own.hashes.items()}
        if isinstance(rules.spellings, dict):
            listed = [(word, ",".join(others)) for word, others in rules.spellings.items()]
        else:
            with about("responses.scoring.spellings"):
                table = open_source(Source(file=rules.spellings), folder, ["target", "acceptable"])
            listed = list(zip(table.frame["target"], table.frame["acceptable"]))
            hashes |= table.hashes
        spellings: dict[str, set[str]] = {}
        for word, others in listed:
            for keyword in spelled_words(word):
                spellings.setdefault(_bare(keyword), set()).update(map(_bare, spelled_words(others)))
        return cls(rules, dictionaries, spellings, hashes)

    def in_words(self) -> str:
        """What is overlooked, for a note."""
        overlooked = ["case", "punctuation"]
        if self.dictionaries:
            overlooked.append(f"homophones in {', '.join(Path(own.name).name for own in self.dictionaries)}")
        if self.spellings:
            overlooked.append("the listed spellings")
        overlooked += [words for rule, words in _RULES_IN_WORDS.items() if getattr(self.rules, rule)]
        return f"{', '.join(overlooked[:-1])} and {overlooked[-1]}"

    def score(self, keywords: str, response: str) -> Score:
        wanted = self._words(keywords)
        typed = self._words(response)
        if not Counter(wanted) - Counter(typed):
            return Score(len(wanted), ())
        from scipy.optimize import linear_sum_assignment

        # A word that would do for two keywords must go to the one that nothing else does for.
        fits = np.array([[self._does_for(keyword, word) for word in typed] for keyword in wanted], dtype=float)
        places, partners = linear_sum_assignment(fits, maximize=True)
        right = set(places[fits[places, partners] > 0].tolist())
        return Score(len(wanted), tuple(keyword for place, keyword in enumerate(wanted) if place not in right))

    def _words(self, text: str) -> list[str]:
        # PsychoPy writes the Enter key into a typed response.
        words = spelled_words(text.replace("\\n", " "))
        if self.rules.digits:
            return [part for word in words for part in (_in_words(int(word)) if _is_number(word) else [word])]
        return words

    def _does_for(self, keyword: str, word: str) -> bool:
        if self._sounds(keyword) & self._sounds(word):
            return True
        keyword = _bare(keyword)
        word = _bare(word)
        if word == keyword or word in self.spellings.get(keyword, ()):
            return True
        rules = self.rules
        shorter, longer = sorted([keyword, word], key=len)
        ending = longer.removeprefix(shorter) if longer.startswith(shorter) else None
        return (
            (rules.plurals and ending in ("s", "es"))
            or (rules.tense and ending in ("d", "ed"))
            or (rules.articles and {keyword, word} == {"a", "the"})
            or (rules.double_letters and _undoubled(keyword) == _undoubled(word))
            or (rules.root_words and word.startswith(keyword))
        )

    def _sounds(self, word: str) -> set[str]:
        if word not in self._known_sounds:
            texts = [text for own in self.dictionaries for text in own.get(word)]
            self._known_sounds[word] = set(map(_without_minor_stress, texts))
        return self._known_sounds[word]

    @cached_property
    def _known_sounds(self) -> dict[str, set[str]]:
        return {}


def _bare(word: str) -> str:
    return word.replace("'", "")


def _undoubled(word: str) -> str:
    return re.sub(r"(.)\1+", r"\1", word)


def _without_minor_stress(pronunciation: str) -> str:
    """Only the place of the main stress tells words apart, and only if they have several syllables."""
    vowels = re.findall(r"\b[A-Z]{2}[012]\b", pronunciation)
    return re.sub(r"(?<=\b[A-Z]{2})[02]\b" if len(vowels) > 1 else r"(?<=\b[A-Z]{2})[012]\b", "", pronunciation)


def _is_number(word: str) -> bool:
    return word.isascii() and word.isdecimal() and len(word) <= 6


def _in_words(number: int) -> list[str]:
    """In English."""
    if number < 20:
        return [_UNITS[number]]
    if number < 100:
        words = [_TENS[number // 10 - 2]]
        rest = number % 10
    else:
        size, name = (100, "hundred") if number < 1000 else (1000, "thousand")
        words = [*_in_words(number // size), name]
        rest = number % size
    return words + (_in_words(rest) if rest else [])
