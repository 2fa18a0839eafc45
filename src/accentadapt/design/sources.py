"""Opening the tables that a study names: from one file, or from several that each have their own ways."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from accentadapt.design.spec import Part, Source, TokenSource, TranscriptionSource
from accentadapt.design.where import columns_of, matching, require_column
from accentadapt.errors import InputError, about, counted, listing, quoted
from accentadapt.files.limits import check_shape
from accentadapt.files.names import matching_files, name_columns
from accentadapt.files.numbers import loose_numbers, read_numbers
from accentadapt.files.tables import Table, as_text, is_frame, read_table, refuse_lookalikes

# Case can be phonemic in sounds and words, and in any short label, but not in the names of people and groups.
_NAMES = ["talker", "accent", "condition", "phase"]
_PHONEMIC = ["category", "item", "pair", "word", "intended", "produced"]
_UNITS = [{"s": 1e6, "ms": 1e3, "us": 1, "µs": 1}, {"Hz": 1, "kHz": 1e3}]


def open_source(
    source: Source,
    folder: Path,
    labels: Sequence[str],
    optional_labels: Sequence[str] = (),
    numbers: Sequence[str] = (),
    others: Collection[str] = (),
) -> Table:
    """Read a table in which `labels` must be present as text, and `numbers` as floats."""
    tables = []
    optional = [*optional_labels, *others, *columns_of([source.exclude]), *source.values]
    for part, file in _files(source, folder):
        with about("" if is_frame(file) else str(file)):
            constants = {} if is_frame(file) else name_columns(file, part.pattern)
        textgrid = None
        if isinstance(source, TranscriptionSource):
            textgrid = (
                {str(role): name for role, name in source.tiers.items()},
                bool(source.dictionary or source.reference),
            )
        table = read_table(
            file, [*labels, *numbers], optional, part.columns, part.sheet, part.constants | constants, textgrid
        )
        with about(table.name):
            _recode(table.frame, part.values)
            if numbers:
                factors = [_factor(name, part.units.get(name), source) for name in numbers]
                table.frame[list(numbers)] = read_numbers(table.frame, numbers, part.decimal) * factors
        tables.append(table)
    table = tables[0] if len(tables) == 1 else _joined(tables, numbers)
    frame = table.frame
    with about(table.name):
        for name in frame.columns.intersection([*labels, *optional_labels]):
            frame[name] = frame[name] if frame[name].dtype == object else as_text(frame[name])
        if source.exclude:
            with about("exclude"):
                frame = frame[~matching(frame, source.exclude)].copy()
        for name in frame.columns.intersection(_NAMES):
            refuse_lookalikes(frame[name])
        for name in frame.columns.intersection(list(others)).difference(_PHONEMIC):
            refuse_lookalikes(frame[name], shortest=4)
    return Table(frame, table.name, table.hashes)


def require_known(frame: pd.DataFrame, column: str, known: Iterable[str], what: str) -> None:
    """Refuse any value in the column that is not `known`. `what` says what the known ones are."""
    known = list(known)
    unknown = frame[column][~frame[column].isin(known)]
    if len(unknown):
        raise InputError(
            f"{column} {listing(unknown.unique(), 40)} (first in row {unknown.index[0]}) is not among {what}: "
            f"{listing(known)}. Correct it, recode it with values, or remove those rows."
        )


def _files(source: Source, folder: Path) -> Iterator[tuple[Part, Path | pd.DataFrame]]:
    """Each file, with its own settings laid over those of the table."""
    shared = {key: getattr(source, key) for key in ("sheet", "decimal", "pattern")}
    seen = set()
    for part in source.files or [Part(file=source.file)]:
        merged = {key: value for key, value in shared.items() if getattr(part, key) is None}
        merged |= {key: getattr(source, key) | getattr(part, key) for key in ("columns", "constants", "values")}
        if isinstance(source, TokenSource):
            merged["units"] = source.by_cue(part.units)
        for file in [part.file] if is_frame(part.file) else matching_files(folder, part.file):
            if not is_frame(file) and (identity := file.resolve()) in seen:
                raise InputError(f"{file}: this file is named twice, so its rows would count twice. Name it once.")
            seen.add(None if is_frame(file) else identity)
            yield part.model_copy(update=merged), file


def _recode(frame: pd.DataFrame, values: Mapping[str, Mapping[str, object]]) -> None:
    """Replace cells as `values` says, all at once, so that two codes can be swapped. Other cells stay."""
    for name, replacements in values.items():
        with about("values"):
            require_column(frame, name)
        codes, cells = pd.factorize(as_text(frame[name]))
        numbers = loose_numbers(pd.Series(cells))
        recoded = np.array(cells, dtype=object)
        for old, new in zip(replacements, as_text(pd.Series(list(replacements.values()), dtype=object))):
            # As in a `where`, 1 is also 1.0. An exact match comes first, in case the keys have both.
            exact = np.asarray(cells == old)
            same_number = (numbers == loose_numbers(pd.Series([old]))[0]) & ~cells.isin(list(replacements))
            recoded[exact | same_number] = new
            # A value may well not occur, but one that occurs in another case is a slip.
            unlisted = cells[~cells.isin(list(replacements))]
            if not exact.any() and len(alike := unlisted[unlisted.str.casefold() == old.casefold()]):
                raise InputError(f"values: no row has {name} = {quoted(old)}. Did you mean {quoted(alike[0])}?")
        frame[name] = pd.Series(recoded[codes], frame.index, object)


def _factor(cue: str, unit: str | None, source: Source) -> float:
    """What turns one file's unit into the table's."""
    common = source.cue_units.get(cue) if isinstance(source, TokenSource) else None
    if unit is None or unit == common:
        return 1
    for sizes in _UNITS:
        if unit in sizes and common in sizes:
            return sizes[unit] / sizes[common]
    known = listing([name for sizes in _UNITS for name in sizes], quote=False)
    raise InputError(
        f"{quoted(cue)} cannot be converted from {quoted(unit)} to {quoted(common)}. The units that can be are {known}."
    )


def _joined(tables: Sequence[Table], numbers: Sequence[str]) -> Table:
    """One table, whose row numbers say which file they are in. A column that a file lacks is empty there."""
    check_shape(sum(len(table.frame) for table in tables), 1)
    names = [Path(table.name).name for table in tables]
    names = (
        names if len(set(names)) == len(names) else [f"{table.name} (file {i})" for i, table in enumerate(tables, 1)]
    )
    frames = [
        table.frame.set_axis([f"{row} of {name}" for row in table.frame.index]) for table, name in zip(tables, names)
    ]
    frame = pd.concat(frames)
    for name in frame.columns.difference(numbers):
        frame[name] = as_text(frame[name])
    hashes: Mapping[Path, str] = {path: digest for table in tables for path, digest in table.hashes.items()}
    return Table(frame, counted(len(tables), "file"), dict(hashes))
