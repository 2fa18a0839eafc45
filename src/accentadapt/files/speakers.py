"""Each speaker's words and phones in a TextGrid, without the pauses and noises that aligners write."""

import re
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from accentadapt.errors import InputError, counted, quoted
from accentadapt.files.textgrid import Interval, TextGrid, Tier

# What an aligner writes for the sounds of a word that it could not transcribe.
UNKNOWN_SOUNDS = "spn"
# A TextGrid with a tier of this name is a model's work. In a table, that is said by a column and a value.
MODEL_LABELLED = "model-labelled"
LABELLED_BY = "labelled_by"
MODEL = "model"
_UNKNOWN_WORD = "<unk>"
_PAUSES = frozenset({"sil", "sp", "pau", "h#", "epi"})
# Buckeye's labels.
_NOISES = frozenset({"NOISE", "VOCNOISE", "LAUGH", "IVER", "UNKNOWN"})
# As in <p:>, <usb> and {LG}. In X-SAMPA, a brace alone is a vowel.
_BRACKETED = re.compile(r"<[A-Za-z].*>|\{[A-Za-z_]{2,}\}")
_ROLES = {"word": r"words?|ort(?:-mau)?|orthography", "phone": r"phones?|phonemes?|segments?|mau"}
_WEBMAUS_PHONES = "mau"


@dataclass(frozen=True, eq=False)
class Speaker:
    """`name` is empty unless the tiers give one, as MFA's "Anna - words" and ELAN's "words@Anna" do."""

    name: str
    words: Tier | None
    phones: Tier | None

    @property
    def is_from_webmaus(self) -> bool:
        return self.phones is not None and self.phones.name.casefold() == _WEBMAUS_PHONES


def speakers_in(grid: TextGrid, word_tier: str | None = None, phone_tier: str | None = None) -> list[Speaker]:
    """The tiers that are named, or else those with usual names."""
    given = {"word": word_tier, "phone": phone_tier}
    candidates = {role: _named_like(grid, role) if name is None else [grid.tier(name)] for role, name in given.items()}
    # A tier that is named says whose tiers are wanted.
    deciding = "phone" if phone_tier and not word_tier else "word"
    speakers = []
    for name in dict.fromkeys(map(_speaker_of, candidates[deciding])) or [""]:
        own = {}
        for role, tiers in candidates.items():
            theirs = [tier for tier in tiers if _speaker_of(tier) == name]
            is_alone = len(set(map(_speaker_of, candidates[deciding]))) < 2
            own[role] = grid.only(theirs or (tiers if is_alone else []), role)
        speakers.append(Speaker(name, own["word"], own["phone"]))
    return speakers


def _named_like(grid: TextGrid, role: str) -> list[Tier]:
    usual = re.compile(rf"(.*[\s_-])?({_ROLES[role]})(@.+)?", re.IGNORECASE)
    # WebMAUS ends the names of its other tiers with -MAU too.
    others = re.compile(r"(?!ort-)\w+-mau" if role == "word" else r"\w+-mau", re.IGNORECASE)
    return [tier for tier in grid.tiers if usual.fullmatch(tier.name) and not others.fullmatch(tier.name)]


def _speaker_of(tier: Tier) -> str:
    return tier.name.rpartition(" - ")[0] or tier.name.partition("@")[2]


def model_labelled_note(rows: pd.DataFrame, noun: str) -> list[str]:
    """For any table that may have been made from `transcribe`'s labels."""
    count = int((rows[LABELLED_BY] == MODEL).sum()) if LABELLED_BY in rows else 0
    return [f"Model-labelled, and not checked by a person: {count:,} of {counted(len(rows), noun)}."] if count else []


def is_pause(label: str) -> bool:
    return label.casefold() in _PAUSES or label in _NOISES or bool(_BRACKETED.fullmatch(label))


def spoken_words(words: Tier, *phone_tiers: Tier) -> Tier:
    """A word that is spelt like a pause or a noise, such as "pau", is still a word if it has sounds."""

    def is_spoken(word: Interval) -> bool:
        in_brackets = bool(phone_tiers) and word.label.startswith("[") and word.label.endswith("]")
        if word.label == _UNKNOWN_WORD or not (is_pause(word.label) or in_brackets):
            return True
        return any(_is_sound(phone, word) for tier in phone_tiers for phone in tier.within(word))

    return Tier(words.name, list(filter(is_spoken, words.intervals)), words.is_timed)


def spoken_phones(phones: Tier, words: Tier) -> Tier:
    """`words` is the whole word tier. The sounds of an unknown word are kept, so that it can be left out."""
    noises = {
        place
        for word in [*words.intervals, *words.gaps()]
        if not word.label or (is_pause(word.label) and word.label != _UNKNOWN_WORD) or word.label.startswith("[")
        for place in phones.span(word)
        if not _is_sound(phones.intervals[place], word)
    }
    kept = [x for place, x in enumerate(phones.intervals) if place not in noises and not is_pause(x.label)]
    return Tier(phones.name, kept, phones.is_timed)


def _is_sound(phone: Interval, word: Interval) -> bool:
    """FAVE writes a noise twice: as the word {LG}, and as the phone lg."""
    is_echo = f"{{{phone.label}}}".casefold() == word.label.casefold()
    return not (is_pause(phone.label) or phone.label == UNKNOWN_SOUNDS or is_echo)


class Marked(NamedTuple):
    """What a phone's label says was intended and produced. Either is empty where there was nothing."""

    intended: str
    produced: str


def split_label(label: str) -> Marked:
    """L2-ARCTIC writes "intended,produced,s" for a substitution, d for a deletion and a for an addition."""
    if "," not in label:
        return Marked(label, label)
    parts = [part.strip() for part in label.split(",")]
    if len(parts) != 3 or parts[2].lower() not in ("s", "d", "a") or not all(parts):
        raise InputError(f'the phone label {quoted(label)} is not "intended,produced,s", nor the same with d or a.')
    return Marked(*("" if is_pause(part) else part for part in parts[:2]))
