"""`transcribe`: a model's guess at the phones of each recording, as a table and as TextGrids to correct."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from accentadapt.analysis.findings import Findings
from accentadapt.design.stimuli import beside_ours
from accentadapt.errors import InputError, counted, listing
from accentadapt.files.annotations import textgrid_text
from accentadapt.files.audio import COPIES
from accentadapt.files.speakers import LABELLED_BY, MODEL, MODEL_LABELLED
from accentadapt.files.textgrid import Interval, TextGrid, Tier
from accentadapt.kinds.recordings.collection import Recorded
from accentadapt.phrases import percent
from accentadapt.segments.alignment import GAP, errors_in
from accentadapt.segments.symbols import Notation
from accentadapt.speech.ear import FRAME
from accentadapt.speech.transcribing import Phone

_CAUTION = (
    "These are a model's labels, which no person has checked. Correct the TextGrids before you publish any error rate "
    f'from them, and then delete each one\'s tier "{MODEL_LABELLED}".'
)
_COLUMNS = ["word", "intended", "produced", "alignment", "errors", LABELLED_BY]


class Transcribed:
    """Marks the result for its report, which needs only the table."""


def transcribe(recorded: Recorded, textgrids: Path | None) -> Findings:
    found = recorded.transcribed(range(len(recorded.rows)))
    notation = Notation()
    places = []
    words = []
    for row, (own, _) in found.items():
        for spoken, phones in zip(recorded.words[row], own):
            pairs = [(phone.intended or GAP, phone.produced or GAP) for phone in phones]
            intended, produced = (notation.written(tuple(one for one in side if one != GAP)) for side in zip(*pairs))
            alignment = " ".join(a if a == b else f"{a}→{b}" for a, b in pairs)
            places.append(row)
            words.append((spoken.spelling, intended, produced, alignment, " ".join(errors_in(pairs)), MODEL))
    table = beside_ours(pd.DataFrame(), recorded.rows.iloc[places], pd.DataFrame(words, columns=_COLUMNS))

    errors = table["errors"].str.split().explode().dropna().value_counts()
    answer = [
        f"Model-labelled phones for {counted(len(table), 'word')} in {counted(len(found), 'recording')}. "
        f"{percent((table['errors'] != '').mean())} of the words differ from the dictionary's."
    ]
    if len(errors):
        answer.append(f"The most frequent: {', '.join(f'{error} ({n:,})' for error, n in errors[:5].items())}.")
    notes = list(recorded.table.notes)
    if textgrids:
        kept = _write_textgrids(recorded, found, textgrids)
        answer.append(f"The TextGrids are in {textgrids}, each beside a copy of its recording.")
        if kept:
            notes.append(f"Left as they were, in case you corrected them: {listing(kept)}.")
    return Findings(
        command="transcribe",
        title="Model-labelled transcriptions",
        answer=[*answer, _CAUTION],
        tables={"transcriptions": table},
        notes=notes,
        evidence=Transcribed(),
    )


def _write_textgrids(recorded: Recorded, found: dict[int, tuple[list[list[Phone]], float]], folder: Path) -> list[str]:
    """In folders like those of the recordings, so that one pattern serves both. Returns any that were kept."""
    paths = [sound.audio.path.absolute() for sound in recorded.sounds]
    parents = {path.parent for path in paths}
    root = Path(os.path.commonpath(parents)) if len(parents) > 1 else paths[0].parent.parent
    if any((folder / path.relative_to(root)).resolve() == path.resolve() for path in paths):
        raise InputError(f"{folder}: the recordings are in this folder. Choose another for their TextGrids.")
    kept = []
    try:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / COPIES).write_text(f"{_CAUTION}\n", "utf-8")
        for row, (words, start) in found.items():
            copy = folder / paths[row].relative_to(root)
            target = copy.with_suffix(".TextGrid")
            duration = recorded.sounds[row].audio.duration
            text = textgrid_text(_textgrid(recorded, row, words, start), duration).encode()
            copy.parent.mkdir(parents=True, exist_ok=True)
            if not copy.exists():
                shutil.copyfile(paths[row], copy)
            if not target.exists():
                target.write_bytes(text)
            elif target.read_bytes() != text:
                kept.append(target.name)
    except OSError as error:
        raise InputError(f"{folder}: cannot write the TextGrids ({error.strerror}). Choose another folder.") from None
    return kept


def _textgrid(recorded: Recorded, row: int, words: Sequence[Sequence[Phone]], start: float) -> TextGrid:
    duration = recorded.sounds[row].audio.duration
    # The first and last phones may reach into the silence that was added. They are squeezed into the recording.
    edges = sorted({edge for word in words for phone in word for edge in phone[:2]})
    times = [
        min(max(start + FRAME * edge, 1e-3 * place), duration - 1e-3 * (len(edges) - 1 - place))
        for place, edge in enumerate(edges)
    ]
    time_of = {edge: round(time, 6) for edge, time in zip(edges, times)}

    spellings = [word.spelling for word in recorded.words[row]]
    word_tier = [Interval(time_of[own[0].start], time_of[own[-1].end], name) for own, name in zip(words, spellings)]
    phones = [Interval(time_of[own.start], time_of[own.end], _label(own)) for word in words for own in word]
    talker = recorded.rows["talker"].iloc[row]
    source = Interval(0, duration, recorded.encoder.model.name)
    return TextGrid(
        [Tier(f"{talker} - words", word_tier), Tier(f"{talker} - phones", phones), Tier(MODEL_LABELLED, [source])]
    )


def _label(phone: Phone) -> str:
    """As L2-ARCTIC marks errors."""
    if phone.intended == phone.produced:
        return phone.intended
    kind = "a" if not phone.intended else "s" if phone.produced else "d"
    return f"{phone.intended or 'sil'},{phone.produced or 'sil'},{kind}"
