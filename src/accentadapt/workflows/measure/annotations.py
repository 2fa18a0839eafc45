"""The tokens in one annotated recording: their durations, their context, and their acoustics."""

import re
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import Field

from accentadapt.design.schema import Label, Positive, Settings
from accentadapt.errors import InputError, listing, quoted
from accentadapt.files.audio import MEASURES, Recording, recording_of
from accentadapt.files.names import name_columns
from accentadapt.files.phone_tiers import split_label
from accentadapt.files.text import read_bytes
from accentadapt.files.textgrid import Interval, TextGrid, Tier
from accentadapt.segments.alphabets import is_arpabet
from accentadapt.segments.symbols import Alphabet, Notation, is_syllabic

USUAL_INTERVALS = ("vowel", "closure", "burst", "vot")
_OF_CONSONANTS = ("closure", "burst", "vot")
EDGE = "#"


class Measuring(Settings):
    intervals: list[Label] = Field(default=[])
    per: Literal["word", "phone", "vowel"] = "word"
    pattern: str | None = None
    word_tier: str | None = None
    phone_tier: str | None = None
    alphabet: Alphabet | None = None
    audio: list[Label] = Field(default=[])
    pitch_floor: Positive = 75
    pitch_ceiling: Positive = 600
    formant_ceiling: Positive = 5500


def measure_file(path: Path, settings: Measuring) -> tuple[list[dict[str, object]], dict[Path, str]]:
    """A row for each word that has a named interval (or each word, if there are none), or for each phone or vowel."""
    data = read_bytes(path)
    columns = name_columns(path, settings.pattern)
    grid = TextGrid.parse(data)
    hashes = {path: sha256(data).hexdigest()}
    words = grid.role("word", settings.word_tier)
    phones = grid.role("phone", settings.phone_tier)
    if words is None or (phones is None and settings.per != "word"):
        missing = "word" if words is None else "phone"
        raise InputError(
            f"no tier is clearly the {missing} tier: there are {listing(t.name for t in grid.tiers)}. "
            f"Name it with --{missing}-tier."
        )
    words = words.speech()
    context = _Context(phones, settings.alphabet)
    named = _named_intervals(grid, settings.intervals, words)
    recording = None
    if settings.audio:
        sound = recording_of(path)
        recording = Recording(sound, settings.pitch_floor, settings.pitch_ceiling, settings.formant_ceiling)
        hashes[sound] = sha256(read_bytes(sound)).hexdigest()

    rows = []
    for word in words.intervals:
        for token in [word] if settings.per == "word" else context.tokens(word, vowels=settings.per == "vowel"):
            found = {name: _only(tier.within(token), name, token) for name, tier in named.items()}
            parts = {name: interval for name, interval in found.items() if interval}
            if named and not parts and settings.per == "word":
                continue
            phone = token if settings.per != "word" else context.target(word, parts)
            row = {"item": word.label, "start": token.start, **context.of(word, phone), **columns}
            spans = {**found, "phone": phone, "word": word}
            row |= {name: _milliseconds(interval) for name, interval in found.items()}
            for name in ("phone", "word"):
                row[name if name in found else f"{name}_duration"] = _milliseconds(spans[name])
            if recording is not None:
                row |= _acoustics(recording, settings.audio, spans)
            rows.append(row)
    return rows, hashes


def _acoustics(recording: Recording, wanted: list[str], spans: dict[str, Interval | None]) -> dict[str, float]:
    measured: dict[str, float] = {}
    for name in wanted:
        if name not in spans:
            raise InputError(f"--audio takes one of {listing(spans)}, not {quoted(name)}.")
        prefix = f"{name}_" if len(wanted) > 1 else ""
        measured |= {prefix + measure: value for measure, value in zip(MEASURES, recording.measure(spans[name]))}
    return measured


def _named_intervals(grid: TextGrid, names: list[str], words: Tier) -> dict[str, Tier]:
    """For each name, the labelled intervals of the tier so called, or else the intervals with that label."""
    named = {}
    for name in names or USUAL_INTERVALS:
        tier = grid.find(name)
        labelled = [
            x for t in grid.tiers if t.name != words.name for x in t.intervals if x.label.casefold() == name.casefold()
        ]
        if tier or labelled or names:
            named[name] = tier or Tier(name, sorted(labelled))
            covered = {i for word in words.intervals for i in named[name].span(word)}
            for i, x in enumerate(named[name].intervals):
                if i not in covered or x.start == x.end:
                    why = "is a point, which has no duration" if x.start == x.end else "lies under no word"
                    raise InputError(f"the {quoted(name)} at {x.start:g} s {why}. Correct the annotation.")
    return named


def _only(intervals: list[Interval], name: str, token: Interval) -> Interval | None:
    if len(intervals) > 1:
        raise InputError(
            f"{quoted(token.label)} at {token.start:g} s has {len(intervals)} intervals of {quoted(name)}. "
            "Keep one, or measure with --per phone."
        )
    return intervals[0] if intervals else None


def _milliseconds(interval: Interval | None) -> float:
    return round(1000 * (interval.end - interval.start), 9) if interval else np.nan


class _Context:
    """What a phone tier says about a token's surroundings."""

    def __init__(self, tier: Tier | None, alphabet: Alphabet | None) -> None:
        said = [x._replace(label=split_label(x.label)[0]) for x in tier.intervals] if tier else []
        self.phones = Tier("phones", [x for x in Tier("", said).speech().intervals if x.label != "spn"])
        labels = {x.label for x in self.phones.intervals}
        notation = Notation(alphabet or ("arpabet" if is_arpabet(" ".join(labels)) else "ipa"))
        self._arpabet = notation.alphabet == "arpabet"
        self._stress = re.compile({"arpabet": "1$", "ipa": "^[ˈ']", "xsampa": '^"'}[notation.alphabet])
        self._marks = re.compile({"arpabet": "[012]$", "ipa": "^[ˈˌ']", "xsampa": '^["%]'}[notation.alphabet])
        self._nuclei = {
            label for label in labels if any(is_syllabic(s) for word in notation.words(label) for s in word)
        }
        self._stress_is_marked = any(map(self._marks.search, labels))

    def tokens(self, word: Interval, vowels: bool) -> list[Interval]:
        return [phone for phone in self.phones.within(word) if not vowels or phone.label in self._nuclei]

    def target(self, word: Interval, parts: dict[str, Interval]) -> Interval | None:
        """The phone that the last of the intervals belongs to."""
        if not parts:
            return None
        name, last = max(parts.items(), key=lambda part: part[1])
        phones = self.phones.within(word)
        # An aligner often gives a stop's release to the vowel beside it.
        consonants = [x for x in phones if x.label not in self._nuclei and name.casefold() in _OF_CONSONANTS]
        return max(consonants or phones, key=last.overlap, default=None)

    def of(self, word: Interval, phone: Interval | None) -> dict[str, object]:
        span = self.phones.span(word)
        phones = [self.phones.intervals[i] for i in span]
        if not phones:
            return {}
        nuclei = [i for i, x in enumerate(phones) if x.label in self._nuclei]
        counts: dict[str, object] = {"segments": len(phones), "syllables": len(nuclei)}
        if phone is None:
            return counts
        at = phones.index(phone)
        counts |= {"category": self._plain(phone), **dict(zip(("previous", "next"), self._neighbours(span[at])))}
        if nuclei and self._stress_is_marked:
            # A consonant between vowels is taken as the onset of the next.
            nucleus = next((i for i in nuclei if i >= at), nuclei[-1])
            onset = nucleus if self._arpabet else max([i + 1 for i in nuclei if i < nucleus], default=0)
            counts["stressed"] = int(any(self._stress.search(x.label) for x in phones[onset : nucleus + 1]))
        return counts

    def _plain(self, phone: Interval) -> str:
        return self._marks.sub("", phone.label)

    def _neighbours(self, at: int) -> Iterator[str]:
        """Across word boundaries, with EDGE for a pause."""
        phones = self.phones.intervals
        for i in (at - 1, at + 1):
            yield self._plain(phones[i]) if 0 <= i < len(phones) and phones[i].overlap(phones[at]) > -1e-4 else EDGE
