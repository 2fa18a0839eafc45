"""From a table of transcriptions to aligned words."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from accentadapt.arrays import expand
from accentadapt.design.sources import open_source
from accentadapt.design.spec import TranscriptionSource
from accentadapt.design.stimuli import beside_ours
from accentadapt.errors import InputError, about, counted, listing, nearest, quoted
from accentadapt.files.dictionary import CMUDICT, read_dictionary, spelled_words
from accentadapt.files.tables import require_filled
from accentadapt.segments.alignment import align, errors_in, unit_costs
from accentadapt.segments.alphabets import arpabet_to_ipa, is_arpabet
from accentadapt.segments.counts import check_accents
from accentadapt.segments.features import feature_costs
from accentadapt.segments.passages import Spoken, closest_variants, split_passage
from accentadapt.segments.symbols import NOTHING, Notation, Word

MAX_SEGMENTS = 5000


class Target(NamedTuple):
    """What a row was meant to be: each word's variants, and its spelling where known."""

    variants: tuple[tuple[Word, ...], ...]
    spellings: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Corpus:
    """One row for each word. `intended` and `produced` are spaced IPA segments, and `row` is the file's row."""

    words: pd.DataFrame
    hashes: dict[Path, str]
    notes: list[str]

    @classmethod
    def read(cls, source: TranscriptionSource, folder: Path, others: Collection[str] = ()) -> "Corpus":
        required = [
            "talker",
            "produced",
            *([] if source.accents else ["accent"]),
            *([] if source.reference or source.dictionary else ["intended"]),
        ]
        table = open_source(source, folder, required, ["item", "word", "intended"], others=others)
        frame, hashes, notes = table.frame, dict(table.hashes), []
        if "item" not in frame:
            frame["item"] = "passage"
        with about(table.name):
            if source.accents:
                frame["accent"] = frame["talker"].map(source.accents).fillna(frame.get("accent", "")).astype(object)
            require_filled(frame, ["talker", "accent", "item"])
            check_accents(frame["talker"].to_numpy(), frame["accent"].to_numpy())
            alphabet = source.alphabet or ("arpabet" if is_arpabet(" ".join(frame["produced"][:50])) else "ipa")
            notation = Notation(alphabet, source.diacritics, source.units)
            if source.reference:
                frame = _with_reference(frame, source.reference)
            if blank := list(frame.index[frame["produced"] == ""]):
                notes.append(
                    f"Left out as not transcribed: {counted(len(blank), 'row')} "
                    f"({listing((f'row {row}' for row in blank), quote=False)})."
                )
                frame = frame.drop(index=blank)
            if frame.empty:
                raise InputError("no row has a transcription in produced.")
            look_up = None
            if source.dictionary:
                path = None if source.dictionary == CMUDICT else folder / source.dictionary
                look_up = _dictionary(path, notation)
                hashes |= {path: sha256(path.read_bytes()).hexdigest()} if path else {}
            words = _align_rows(frame, source, notation, look_up)
        return cls(words, hashes, notes)


def _with_reference(frame: pd.DataFrame, talker: str) -> pd.DataFrame:
    """Take empty intended forms from what one talker said at the same place, and leave that talker out."""
    own = frame["talker"] == talker
    if not own.any():
        talkers = frame["talker"].unique()
        raise InputError(
            f"there is no reference talker {quoted(talker)}.{nearest(talker, talkers)} The talkers are "
            f"{listing(talkers)}."
        )
    keys = ["item", "word"] if "word" in frame else ["item"]
    groups = frame.groupby(["talker", *keys])
    # Without spellings, rows can be matched only where both talkers have equally many.
    sizes = [] if "word" in frame else [groups["item"].transform("size")]
    place = pd.MultiIndex.from_arrays([*(frame[key] for key in keys), groups.cumcount(), *sizes])
    said = pd.Series(frame["produced"].to_numpy()[own], place[own]).reindex(place).fillna("").to_numpy()
    given = frame.get("intended", pd.Series("", frame.index))
    return frame.assign(intended=given.where(given != "", said))[~own]


def _dictionary(path: Path | None, notation: Notation) -> Callable[[str], tuple[Word, ...]]:
    entries = read_dictionary(path)

    @cache
    def look_up(word: str) -> tuple[Word, ...]:
        if word not in entries:
            raise InputError(f"the dictionary lacks {quoted(word)}. Add the word, or fill in intended for this row.")
        if path is None:
            reduced = notation.alphabet != "arpabet"
            return tuple(_joined(notation.ipa_words(arpabet_to_ipa(text, reduced))) for text in entries[word])
        with about(f"{path}, {quoted(word)}"):
            return tuple(_joined(notation.words(text)) for text in entries[word])

    return look_up


def _joined(words: Sequence[Word]) -> Word:
    return tuple(segment for word in words for segment in word)


def _align_rows(frame: pd.DataFrame, source: TranscriptionSource, notation: Notation, look_up: Any) -> pd.DataFrame:
    @cache
    def parse(text: str) -> list[Word]:
        words = notation.words(text) if len(text) < 20 * MAX_SEGMENTS else None
        if words is None or sum(map(len, words)) > MAX_SEGMENTS:
            raise InputError(f"the row is over the limit of {MAX_SEGMENTS:,} segments. Divide it into sentences.")
        return words

    @cache
    def target(intended: str, written: str) -> Target:
        spellings = tuple(spelled_words(written))
        if not intended:
            if look_up is None or not spellings:
                raise InputError(
                    f'nothing says what was intended. Fill in intended ("{NOTHING}" for an extra word), '
                    "or give a reference talker who said it, or a dictionary and the word."
                )
            return Target(tuple(map(look_up, spellings)), spellings)
        words = parse(intended)
        # Spaces divide the segments of one word, if the row is one word or each part is one segment.
        if len(words) < 2 or len(written.split()) == 1 or all(len(word) == 1 for word in words):
            return Target(((_joined(words),),))
        return Target(tuple((word,) for word in words), spellings if len(spellings) == len(words) else ())

    blank = [""] * len(frame)
    cells = zip(frame.get("intended", blank), frame.get("word", [source.text or ""] * len(frame)), frame["produced"])
    codes: dict[tuple[str, str, str], int] = {}
    kind = np.array([codes.setdefault(row, len(codes)) for row in cells])
    found, sizes, spellings = [], [], []
    for k, (intended, written, produced) in enumerate(codes):
        try:
            wanted, said = target(intended, written), parse(produced)
        except InputError as error:
            raise InputError(f"row {frame.index[np.argmax(kind == k)]}: {error}") from None
        single = len(wanted.variants) == 1
        spoken = [Spoken(0, _joined(said))] if single else split_passage(wanted.variants, said)
        found += [(((),) if w is None else wanted.variants[w], segments) for w, segments in spoken]
        spellings += [
            written if single else "" if w is None or not wanted.spellings else wanted.spellings[w] for w, _ in spoken
        ]
        sizes.append(len(spoken))

    pairs = list(zip(closest_variants(found), (said for _, said in found)))
    alignments = align(pairs, feature_costs if source.costs == "features" else unit_costs)
    columns = {
        "word": spellings,
        "intended": [" ".join(intended) or NOTHING for intended, _ in pairs],
        "produced": [" ".join(produced) or NOTHING for _, produced in pairs],
        "alignment": [" ".join([a if a == b else f"{a}→{b}" for a, b in aligned]) for aligned in alignments],
        "errors": [" ".join(errors_in(aligned)) for aligned in alignments],
    }
    which, row = expand(np.cumsum(sizes) - sizes, np.array(sizes), kind)
    ours = {name: np.array(values, dtype=object)[which] for name, values in columns.items()}
    theirs = frame.drop(columns=["word", "intended", "produced"], errors="ignore").iloc[row]
    position = theirs.groupby(["talker", "item"], sort=False).cumcount().to_numpy() + 1
    return beside_ours(pd.DataFrame(), theirs, pd.DataFrame({"row": frame.index[row], "position": position, **ours}))
