"""From a table of transcriptions to aligned words."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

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
from accentadapt.segments.passages import closest_variants, split_passage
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
        frame = table.frame
        hashes = dict(table.hashes)
        notes = []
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
            words = _align_rows(frame, source, _Reader(notation, look_up))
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


class _Reader:
    """Turns the cells of one row into words. Corpora repeat themselves, so each text is parsed once."""

    def __init__(self, notation: Notation, look_up: Callable[[str], tuple[Word, ...]] | None) -> None:
        self._notation = notation
        self._look_up = look_up
        self._parsed = cache(self._parse)
        self._target = cache(self._find_target)

    def words(self, intended: str, written: str, produced: str) -> list["_SaidWord"]:
        target = self._target(intended, written)
        said = self._parsed(produced)
        if len(target.variants) == 1:
            return [_SaidWord(written, target.variants[0], _joined(said))]
        words = []
        for place, segments in split_passage(target.variants, said):
            if place is None:
                words.append(_SaidWord("", ((),), segments))  # an extra word, which nobody intended
            else:
                spelling = target.spellings[place] if target.spellings else ""
                words.append(_SaidWord(spelling, target.variants[place], segments))
        return words

    def _parse(self, text: str) -> list[Word]:
        words = self._notation.words(text) if len(text) < 20 * MAX_SEGMENTS else None
        if words is None or sum(map(len, words)) > MAX_SEGMENTS:
            raise InputError(f"the row is over the limit of {MAX_SEGMENTS:,} segments. Divide it into sentences.")
        return words

    def _find_target(self, intended: str, written: str) -> Target:
        spellings = tuple(spelled_words(written))
        if not intended:
            if self._look_up is None or not spellings:
                raise InputError(
                    f'nothing says what was intended. Fill in intended ("{NOTHING}" for an extra word), '
                    "or give a reference talker who said it, or a dictionary and the word."
                )
            return Target(tuple(map(self._look_up, spellings)), spellings)
        words = self._parsed(intended)
        # Spaces divide the segments of one word, if the row is one word or each part is one segment.
        if len(words) < 2 or len(written.split()) == 1 or all(len(word) == 1 for word in words):
            return Target(((_joined(words),),))
        return Target(tuple((word,) for word in words), spellings if len(spellings) == len(words) else ())


class _SaidWord(NamedTuple):
    spelling: str
    variants: tuple[Word, ...]
    produced: Word


def _align_rows(frame: pd.DataFrame, source: TranscriptionSource, reader: _Reader) -> pd.DataFrame:
    """Rows with the same cells are aligned once."""
    intended = frame.get("intended", [""] * len(frame))
    written = frame.get("word", [source.text or ""] * len(frame))
    distinct: dict[tuple[str, str, str], int] = {}
    code = np.array([distinct.setdefault(cells, len(distinct)) for cells in zip(intended, written, frame["produced"])])

    words: list[_SaidWord] = []
    sizes = np.zeros(len(distinct), dtype=np.intp)
    for number, cells in enumerate(distinct):
        try:
            own = reader.words(*cells)
        except InputError as error:
            raise InputError(f"row {frame.index[np.argmax(code == number)]}: {error}") from None
        words += own
        sizes[number] = len(own)

    word, row = expand(np.cumsum(sizes) - sizes, sizes, code)
    theirs = frame.drop(columns=["word", "intended", "produced"], errors="ignore").iloc[row]
    position = theirs.groupby(["talker", "item"], sort=False).cumcount().to_numpy() + 1
    ours = {name: np.array(values, dtype=object)[word] for name, values in _aligned(words, source).items()}
    return beside_ours(pd.DataFrame(), theirs, pd.DataFrame({"row": frame.index[row], "position": position, **ours}))


def _aligned(words: Sequence[_SaidWord], source: TranscriptionSource) -> dict[str, list[str]]:
    """Each word is set against the variant that is closest to what was produced."""
    produced = [word.produced for word in words]
    intended = closest_variants([(word.variants, word.produced) for word in words])
    alignments = align(list(zip(intended, produced)), feature_costs if source.costs == "features" else unit_costs)
    return {
        "word": [word.spelling for word in words],
        "intended": [" ".join(segments) or NOTHING for segments in intended],
        "produced": [" ".join(segments) or NOTHING for segments in produced],
        "alignment": [" ".join([a if a == b else f"{a}→{b}" for a, b in aligned]) for aligned in alignments],
        "errors": [" ".join(errors_in(aligned)) for aligned in alignments],
    }
