"""Reading a study's table of recordings, or making one from their files' names."""

from collections.abc import Collection
from dataclasses import replace
from hashlib import sha256
from pathlib import Path

import pandas as pd

from accentadapt.design.sources import FOLDER, open_source
from accentadapt.design.spec import Part, RecordingSource
from accentadapt.errors import InputError, about
from accentadapt.files.annotations import read_annotation
from accentadapt.files.audio import sound_files
from accentadapt.files.names import name_columns
from accentadapt.files.speakers import speakers_in, spoken_words
from accentadapt.files.tables import Table, as_text, is_frame, require_filled
from accentadapt.files.text import decode, read_bytes, require_certain, tidy

_LABELS = ["talker", "accent", "item", "pair", "text", "keywords"]


def read_recordings(
    source: RecordingSource, folder: Path, others: Collection[str] = (), kept: Collection[str] = ()
) -> tuple[Table, list[Path]]:
    """A row for each recording, with its `talker`, `item` and `text`; and each one's file."""
    parts = [_as_table(part, source, folder) for part in source.files or [Part(file=source.file)]]
    source = source.model_copy(update={"file": None, "files": parts})
    table = open_source(source, folder, ["audio"], _LABELS, others=others, kept=kept, with_folder=True)
    frame = table.frame
    name = "the recordings" if all(is_frame(part.file) for part in parts) else table.name
    hashes = dict(table.hashes)
    with about(name):
        require_filled(frame, ["audio"])
        # A table may have been written on Windows.
        paths = [
            Path(own) / Path(file.replace("\\", "/")).expanduser() for own, file in zip(frame[FOLDER], frame["audio"])
        ]
        frame = frame.drop(columns=FOLDER)
        if "talker" not in frame:
            frame["talker"] = as_text(pd.Series([path.absolute().parent.name for path in paths], frame.index))
        require_filled(frame, ["talker"])
        stems = as_text(pd.Series([path.stem for path in paths], frame.index))
        if "text" not in frame:
            written = [_text_beside(path, source.encoding, hashes) for path in paths]
            frame["text"] = as_text(pd.Series(written, frame.index, object).fillna(frame.get("item", stems)))
        if "item" not in frame:
            # Two takes of one word are two items.
            is_named_by_text = (
                not frame.duplicated(["talker", "text"]).any() and not frame["text"].str.contains(" ").any()
            )
            frame["item"] = frame["text"] if is_named_by_text else stems
        require_filled(frame, ["item", "text"])
    return replace(table, frame=frame, name=name, hashes=hashes), paths


def _as_table(part: Part, source: RecordingSource, folder: Path) -> Part:
    """A part that names sound files becomes a table of them, with the fields of the pattern."""
    files = [] if is_frame(part.file) else sound_files(folder, part.file)
    if not files:
        return part
    rows = []
    for file in files:
        with about(str(file)):
            audio = file.relative_to(folder) if file.is_relative_to(folder) else file
            rows.append({"audio": audio.as_posix(), **name_columns(file, part.pattern or source.pattern)})
    return part.model_copy(update={"file": pd.DataFrame(rows)})


def _text_beside(sound: Path, encoding: str | None, hashes: dict[Path, str]) -> str | None:
    """The words of a TextGrid with the recording's name, or of a text file such as aligners take."""
    for suffix in (".TextGrid", ".textgrid", ".lab", ".txt"):
        if not (path := sound.with_suffix(suffix)).is_file():
            continue
        with about(str(path)):
            data = read_bytes(path)
            hashes[path] = sha256(data).hexdigest()
            if suffix in (".lab", ".txt"):
                require_certain(text := tidy(decode(data, encoding)))
                return text
            grid = read_annotation(data, suffix, encoding)
            speaker, *others = speakers_in(grid)
            words = speaker.words or (grid.tiers[0].certain() if len(grid.tiers) == 1 else None)
            if others or words is None:
                raise InputError('it needs one tier called "words". Or give the words in a column "text".')
            return " ".join(word.label for word in spoken_words(words, *filter(None, [speaker.phones])).intervals)
    return None
