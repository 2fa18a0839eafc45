"""What a corpus's phone labels mean, and what a phone tier says about a token's surroundings."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Self

from accentadapt.errors import InputError
from accentadapt.files.textgrid import Interval, Tier
from accentadapt.segments.alphabets import is_arpabet
from accentadapt.segments.letters import is_syllabic
from accentadapt.segments.symbols import Alphabet, Notation, joined
from accentadapt.segments.trigraphs import without_trigraphs
from accentadapt.workflows.measure.settings import Measuring

EDGE = "#"
_OF_CONSONANTS = ("closure", "burst", "vot")
_STRESS = {"arpabet": r"1(_[BIES])?$", "ipa": "^[ˈ']", "xsampa": "^[\"']"}
_MARKS = {"arpabet": r"[012]?(_[BIES])?$", "ipa": "^[ˈˌ']", "xsampa": "^[\"%']"}
# With more than this share of its labels unknown, a corpus has labels of its own, and not slips in an alphabet.
_MOST_SLIPS = 0.25


@dataclass(frozen=True, eq=False)
class PhoneSet:
    """`alphabet` is None where the labels are the corpus's own. An `unknown` one may or may not be a vowel."""

    alphabet: Alphabet | None
    nuclei: frozenset[str]
    unknown: list[str]
    marks_stress: bool

    @classmethod
    def of(cls, labels: Collection[str], settings: Measuring, is_from_webmaus: bool) -> Self:
        alphabet: Alphabet | None = settings.alphabet or "ipa"
        if settings.alphabet is None and is_arpabet(labels):
            alphabet = "arpabet"
        elif settings.alphabet is None and is_from_webmaus and "".join(labels).isascii():
            alphabet = "xsampa"
        notation = Notation(alphabet or "ipa")
        nuclei = set()
        unknown = []
        for label in sorted(labels):
            try:
                if any(map(is_syllabic, joined(notation.words(label)))):
                    nuclei.add(label)
            except InputError:
                unknown.append(label)
        if settings.alphabet is None and len(unknown) > max(_MOST_SLIPS * len(labels), 1):
            alphabet = None
            nuclei = set()
            unknown = sorted(labels)
        if settings.vowels:
            nuclei = {label for label in labels if {label, label.rstrip("012")} & set(settings.vowels)}
            unknown = []
        marks_stress = alphabet is not None and any(re.search(_STRESS[alphabet], label) for label in labels)
        return cls(alphabet, frozenset(nuclei), unknown, marks_stress)

    def plain(self, label: str) -> str:
        """Without its stress mark."""
        if self.alphabet == "ipa":
            label = without_trigraphs(label)
        return re.sub(_MARKS[self.alphabet], "", label, count=1) if self.alphabet else label

    def is_stressed(self, label: str) -> bool:
        return self.alphabet is not None and bool(re.search(_STRESS[self.alphabet], label))


@dataclass(frozen=True, eq=False)
class Context:
    """`phones` are those that were intended."""

    phones: Tier
    labels: PhoneSet

    def target(self, word: Interval, parts: dict[str, Interval]) -> Interval | None:
        """The phone that the last of the intervals belongs to."""
        if not parts:
            return None
        name, last = max(parts.items(), key=lambda part: part[1])
        phones = self.phones.within(word)
        # An aligner often gives a stop's release to the vowel beside it.
        consonants = [x for x in phones if x.label not in self.labels.nuclei and name.casefold() in _OF_CONSONANTS]
        return max(consonants or phones, key=last.overlap, default=None)

    def of(self, word: Interval, phone: Interval | None) -> dict[str, object]:
        span = self.phones.span(word)
        phones = [self.phones.intervals[i] for i in span]
        nuclei = [i for i, x in enumerate(phones) if x.label in self.labels.nuclei]
        is_understood = bool(word.label) and not any(x.label in self.labels.unknown for x in phones)
        columns: dict[str, object] = {}
        if phones and word.label:
            columns["segments"] = len(phones)
        if phones and is_understood:
            columns["syllables"] = len(nuclei)
        if phone is None:
            return columns
        at = phones.index(phone)
        columns["category"] = self.labels.plain(phone.label)
        columns["previous"], columns["next"] = self._neighbours(span[at])
        if nuclei and is_understood and self.labels.marks_stress:
            # A consonant between vowels is taken as the onset of the next.
            nucleus = next((i for i in nuclei if i >= at), nuclei[-1])
            onset = max([i + 1 for i in nuclei if i < nucleus], default=0)
            columns["stressed"] = int(any(self.labels.is_stressed(x.label) for x in phones[onset : nucleus + 1]))
        return columns

    def _neighbours(self, at: int) -> Iterator[str]:
        """Across word boundaries, with EDGE for a pause."""
        phones = self.phones.intervals
        for i in (at - 1, at + 1):
            adjoins = 0 <= i < len(phones) and phones[i].overlap(phones[at]) > -1e-4
            yield self.labels.plain(phones[i].label) if adjoins else EDGE
