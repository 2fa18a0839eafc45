"""The tokens in one annotated recording: their durations and their context."""

from bisect import bisect_right
from collections import Counter
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

import numpy as np

from accentadapt.errors import InputError, listing, quoted
from accentadapt.files.annotations import read_annotation
from accentadapt.files.names import name_columns
from accentadapt.files.speakers import (
    LABELLED_BY,
    MODEL,
    MODEL_LABELLED,
    UNKNOWN_SOUNDS,
    Speaker,
    speakers_in,
    split_label,
    spoken_phones,
    spoken_words,
)
from accentadapt.files.text import read_bytes
from accentadapt.files.textgrid import Interval, TextGrid, Tier
from accentadapt.segments.trigraphs import without_trigraphs
from accentadapt.workflows.measure.phones import Context, PhoneSet
from accentadapt.workflows.measure.settings import Measuring

USUAL_INTERVALS = ("vowel", "closure", "burst", "vot")
# What a note says of the things that are counted on the way.
UNDER_NO_WORD = "Kept with an empty item, since they lie under no word"
DELETED = "Left out as deleted, by their labels"
ADDED = "Left out as added, by their labels"


class Token(NamedTuple):
    """`spans` has the intervals that acoustics can be measured over, by name."""

    row: dict[str, object]
    spans: dict[str, Interval | None]


@dataclass(frozen=True, eq=False)
class Take:
    """One speaker's part of one file.

    Attributes
    ----------
    columns
        What its name says of it.
    phones, produced
        The phones that were intended. Where labels mark errors, also what each was produced as, by its start.
    named
        The intervals to be timed, by name and by the word that has them.
    remarks
        How many of its things were treated in each unusual way.
    """

    path: Path
    digest: str
    speaker: Speaker
    columns: dict[str, str]
    words: Tier
    phones: Tier
    produced: dict[float, str]
    named: dict[str, dict[Interval, list[Interval]]]
    remarks: Counter[str] = field(default_factory=Counter)

    @property
    def talker(self) -> str:
        """Without a name for the talker, each file is taken as a voice of its own."""
        return self.columns.get("talker", str(self.path))


def takes_in(path: Path, settings: Measuring) -> list[Take]:
    data = read_bytes(path)
    grid = read_annotation(data, path.suffix, settings.encoding)
    speakers = speakers_in(grid, settings.word_tier, settings.phone_tier)
    takes = []
    for speaker in speakers:
        if speaker.words is None or (speaker.phones is None and settings.per != "word"):
            missing = "word" if speaker.words is None else "phone"
            raise InputError(
                f"no tier is clearly the {missing} tier: there are {listing(t.name for t in grid.tiers)}. "
                f"Name it with --{missing}-tier."
            )
        if not (speaker.words.is_timed and (speaker.phones is None or speaker.phones.is_timed)):
            raise InputError("some of its words or phones have no times of their own. Align them in ELAN.")
        columns = name_columns(path, settings.pattern)
        # Two speakers in one file are two talkers, whatever its name says.
        if speaker.name and (len(speakers) > 1 or "talker" not in columns):
            columns["talker"] = speaker.name
        if grid.find(MODEL_LABELLED):
            columns[LABELLED_BY] = MODEL

        said = spoken_phones(speaker.phones or Tier("", []), speaker.words)
        words = spoken_words(speaker.words, *([said] if speaker.phones else []))
        marked = {x: split_label(x.label) for x in said.intervals if x.label != UNKNOWN_SOUNDS}
        phones = Tier("phones", [x._replace(label=own.intended) for x, own in marked.items() if own.intended])
        marks_errors = any("," in x.label for x in marked)
        produced = {x.start: own.produced for x, own in marked.items()} if marks_errors else {}
        remarks = Counter({ADDED: len(marked) - len(phones.intervals)} if settings.per != "word" else {})
        others = [own.words for own in speakers if own.words and own is not speaker]
        named = _named_intervals(grid, settings, speaker, words, others, remarks)
        takes.append(Take(path, sha256(data).hexdigest(), speaker, columns, words, phones, produced, named, remarks))
    return takes


def tokens_in(take: Take, labels: PhoneSet, settings: Measuring) -> list[Token]:
    """One for each word that has a named interval (or each word, if there are none), or for each phone or vowel."""
    context = Context(take.phones, labels)
    tokens = []
    for word in take.words.intervals if settings.per == "word" else sorted([*take.words.intervals, *take.words.gaps()]):
        phones = [x for x in take.phones.within(word) if settings.per == "phone" or x.label in labels.nuclei]
        for token in [word] if settings.per == "word" else phones:
            if settings.per != "word" and take.produced.get(token.start) == "":
                take.remarks[DELETED] += 1
                continue
            found = {name: _only(own.get(word, []), name, token, settings) for name, own in take.named.items()}
            parts = {name: interval for name, interval in found.items() if interval}
            if take.named and not parts and settings.per == "word":
                continue
            phone = token if settings.per != "word" else context.target(word, parts)
            row = {"item": without_trigraphs(word.label), "start": token.start, **context.of(word, phone)}
            if phone and take.produced:
                row["produced"] = labels.plain(take.produced[phone.start])
            row |= take.columns
            row |= {name: _milliseconds(interval) for name, interval in found.items()}
            spans = {**found, "phone": phone, "word": word if word.label else None}
            for name in ("phone", "word"):
                row[name if name in found else f"{name}_duration"] = _milliseconds(spans[name])
            take.remarks[UNDER_NO_WORD] += not word.label
            tokens.append(Token(row, spans))
    return tokens


def _named_intervals(
    grid: TextGrid, settings: Measuring, speaker: Speaker, words: Tier, others: list[Tier], remarks: Counter[str]
) -> dict[str, dict[Interval, list[Interval]]]:
    """For each name, the labelled intervals of the tier so called, or else the intervals with that label.

    A fault in intervals that were not asked for stops only a run that is about them.
    """
    named: dict[str, dict[Interval, list[Interval]]] = {}
    closed: dict[float, Interval] = {}
    tiers = [tier for tier in grid.tiers if tier is not speaker.words and tier not in others]
    for name in sorted(settings.intervals or USUAL_INTERVALS, key=lambda name: name.casefold() != "closure"):
        tier = grid.find(f"{speaker.name} - {name}") or grid.find(name)
        labelled = sorted(x for own in tiers for x in own.intervals if x.label.casefold() == name.casefold())
        by_word: dict[Interval, list[Interval]] = {}
        for x in tier.intervals if tier else labelled:
            word = _word_of(x, words)
            # A release belongs with its closure, even where the aligner has ended the word before it.
            if name.casefold() in ("burst", "vot") and x.start in closed:
                word = closed[x.start]
            if x.start < x.end and word:
                by_word.setdefault(word, []).append(x)
                closed |= {x.end: word} if name.casefold() == "closure" else {}
            elif not any(_word_of(x, other) for other in others):
                why = "is a point, which has no duration" if x.start == x.end else "lies under no word"
                if settings.intervals or (settings.per == "word" and x.start < x.end):
                    raise InputError(f"the {quoted(name)} at {x.start:g} s {why}. Correct the annotation.")
                remarks[f"Not timed, as a {quoted(name)} that {why}"] += 1
        if by_word or settings.intervals or (tier and not tier.intervals):
            named[name] = by_word
    return {name: named[name] for name in settings.intervals or USUAL_INTERVALS if name in named}


def _word_of(interval: Interval, words: Tier) -> Interval | None:
    """The one that it overlaps most."""
    place = bisect_right(words.intervals, interval.middle, key=lambda word: word.start)
    word = max(words.intervals[max(place - 1, 0) : place + 1], key=interval.overlap, default=None)
    return word if word and interval.overlap(word) > 0 else None


def _only(intervals: list[Interval], name: str, token: Interval, settings: Measuring) -> Interval | None:
    """Of a word's intervals, the token's."""
    if settings.per != "word":
        intervals = [x for x in intervals if token.start <= x.middle < token.end]
    if len(intervals) > 1 and (settings.intervals or settings.per == "word"):
        raise InputError(
            f"{quoted(token.label)} at {token.start:g} s has {len(intervals)} intervals of {quoted(name)}. "
            "Measure with --per phone, or keep one."
        )
    return intervals[0] if len(intervals) == 1 else None


def _milliseconds(interval: Interval | None) -> float:
    return round(1000 * (interval.end - interval.start), 9) if interval else np.nan
