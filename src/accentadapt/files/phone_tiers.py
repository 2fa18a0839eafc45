"""A TextGrid as a table of words, each as intended and as produced."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import pandas as pd

from accentadapt.errors import InputError, listing
from accentadapt.files.speakers import (
    LABELLED_BY,
    MODEL,
    MODEL_LABELLED,
    UNKNOWN_SOUNDS,
    Marked,
    Speaker,
    speakers_in,
    split_label,
    spoken_phones,
    spoken_words,
)
from accentadapt.files.textgrid import Interval, TextGrid, Tier

# Columns that say how a row came about: its file; its speaker, where the file has several; which of its sides have an
# interval for each phone; what is wrong with its labels; and where its intended form is from.
FILE = "_file"
SPEAKER = "_speaker"
BY_INTERVAL = "_by_interval"
PROBLEM = "_problem"
BASIS = "_basis"
ABOUT_ROWS = [FILE, SPEAKER, BY_INTERVAL, PROBLEM, BASIS]
# A file's one phone tier has no label that marks an error, or it is from WebMAUS.
UNMARKED = "unmarked"
WEBMAUS = "webmaus"
_COLUMNS = ["word", "intended", "produced", "alignment", BY_INTERVAL, PROBLEM, BASIS]
_SAME_TIME = 0.001


def transcribed_words(grid: TextGrid, path: Path, tiers: Mapping[str, str], look_up: bool) -> pd.DataFrame:
    """From separate `intended` and `produced` tiers, or from one phone tier.

    A phone's label is what was both intended and produced, or L2-ARCTIC's "intended,produced,s|d|a". With
    `look_up`, intended forms come from elsewhere, so one tier gives only what was produced.
    """
    intended, produced = (grid.tier(tiers[s]) if s in tiers else grid.find(s) for s in ("intended", "produced"))
    phone_tier = tiers.get("phone", tiers.get("produced", "produced") if produced else None)
    speakers = speakers_in(grid, tiers.get("word"), phone_tier)
    frames = []
    for speaker in speakers:
        if speaker.words is None or speaker.phones is None:
            raise InputError(
                f"a word tier and a phone tier are needed, and the tiers are {listing(t.name for t in grid.tiers)}. "
                'Name them, as in tiers = { word = "ORT", phone = "MAU" } or --tier word=ORT.'
            )
        canonical = grid.find("KAN-MAU") or grid.find("KAN") if speaker.is_from_webmaus and not look_up else None
        rows = pd.DataFrame(_rows(speaker, intended or canonical, look_up), columns=_COLUMNS, dtype=object)
        rows[SPEAKER] = speaker.name if len(speakers) > 1 else ""
        frames.append(rows.assign(talker=speaker.name) if speaker.name else rows)
    words = pd.concat(frames).assign(item=path.stem, **{FILE: str(path)})
    # The model marks every error that it finds, so a file of its own with no mark has none.
    return words.assign(**{LABELLED_BY: MODEL, BASIS: ""}) if grid.find(MODEL_LABELLED) else words


def _rows(speaker: Speaker, intended: Tier | None, look_up: bool) -> Iterator[tuple[str, ...]]:
    assert speaker.words is not None and speaker.phones is not None
    said = spoken_phones(speaker.phones, speaker.words)
    meant = intended and spoken_phones(intended, speaker.words)
    words = spoken_words(speaker.words, *filter(None, (said, meant)))
    # A tier that is not called a phone tier may have an interval for each whole word.
    sides = {"intended": meant or said, "produced": said}
    has_phones = [
        side
        for side, tier in sides.items()
        if len(tier.intervals) > len(words.intervals)
        or (tier is said and meant is None and "produced" not in tier.name)
    ]
    basis = ""
    if speaker.is_from_webmaus:
        basis = WEBMAUS
    if meant is None and not look_up and not any("," in phone.label for phone in said.intervals):
        basis = UNMARKED

    # Sounds made in a pause are words of their own, of which nothing was intended.
    for word in sorted([*words.intervals, *words.gaps()]):
        phones = said.within(word)
        targets = meant.within(word) if meant else []
        if not (phones or targets or word.label):
            continue
        spelling = "_".join(word.label.split())
        try:
            marked = [split_label(phone.label) for phone in phones]
        except InputError as error:
            yield spelling, "-", "-", "", "", str(error), basis
            continue
        pairs = marked
        intended_labels = [own.intended for own in marked]
        if meant:
            pairs = _by_time(targets, phones) if said.is_timed and meant.is_timed else []
            intended_labels = [target.label for target in targets]
        elif look_up:
            pairs = []
            intended_labels = []
        labels = [own.produced for own in marked]
        is_looked_up = look_up and meant is None
        is_untranscribed = UNKNOWN_SOUNDS in labels or not (phones or targets or is_looked_up)
        yield (
            spelling,
            "" if is_looked_up and word.label else _spaced(intended_labels),
            "" if is_untranscribed else _spaced(labels),
            " ".join(f"{pair.intended or '∅'}→{pair.produced or '∅'}" for pair in pairs if any(pair)),
            " ".join(has_phones),
            "",
            basis,
        )


def _spaced(labels: list[str]) -> str:
    return " ".join(filter(None, labels)) or "-"


def _by_time(meant: list[Interval], said: list[Interval]) -> list[Marked]:
    """The annotator's own alignment, if each interval has the same boundaries as its partner, or has none opposite."""
    pairs = {}
    for side, own, others in ((0, meant, said), (1, said, meant)):
        for interval in own:
            opposite = [other for other in others if interval.overlap(other) > _SAME_TIME]
            if any(abs(a - b) > _SAME_TIME for other in opposite for a, b in zip(interval[:2], other[:2])):
                return []
            if side == 0:
                pairs[interval.start] = Marked(interval.label, opposite[0].label if opposite else "")
            elif not opposite:
                pairs[interval.start] = Marked("", interval.label)
    return [pairs[start] for start in sorted(pairs)]
