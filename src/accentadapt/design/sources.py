"""Opening the tables that a study names: from one file, or from several that each have their own ways."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from accentadapt.design.exports import filled_down, in_long_form
from accentadapt.design.spec import Part, Source, TokenSource
from accentadapt.design.where import Clauses, columns_of, matching, require_column
from accentadapt.errors import InputError, about, counted, listing, quoted
from accentadapt.files.headers import Incomplete
from accentadapt.files.limits import check_shape
from accentadapt.files.names import matching_files, name_columns
from accentadapt.files.numbers import loose_numbers, read_numbers
from accentadapt.files.tables import Table, Wanted, as_text, is_frame, read_table, refuse_lookalikes
from accentadapt.files.textgrid import TextGrid

FOLDER = "_folder"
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
    kept: Collection[str] = (),
    *,
    annotated: Callable[[TextGrid, Path], pd.DataFrame] | None = None,
    items: Collection[str] = (),
    of_people: bool = False,
    with_folder: bool = False,
) -> Table:
    """Read a table in which `labels` must be present as text, and `numbers` as floats.

    Parameters
    ----------
    others, kept
        Further columns that the study selects by, and those that it may need as they are.
    annotated
        Makes a table of a TextGrid.
    items
        The study's items, if the table may have a column for each.
    of_people
        Whether each file may be a participant's, and so may have been abandoned before the first trial.
    with_folder
        Whether to add a column FOLDER, with the folder that any paths in a row start from.
    """
    optional = [
        *optional_labels,
        *others,
        *columns_of([source.where, source.exclude]),
        *source.values,
        *source.fill_down,
    ]
    files = list(_files(source, folder))
    tables = []
    incomplete = []
    for part, file in files:
        with about("" if is_frame(file) else str(file)):
            constants = part.constants | ({} if is_frame(file) else name_columns(file, part.pattern))
        if with_folder:
            constants[FOLDER] = str(folder if is_frame(file) else file.parent)
        wanted = Wanted([*labels, *numbers], optional, part.columns, constants, part.sheet, part.encoding, kept)
        if annotated:
            wanted = replace(wanted, annotated=annotated)
        if items or source.wide:
            known = [*items, *part.values.get("item", ())]
            header = part.columns.get("item", "item")
            wanted = replace(
                wanted, reshaped=partial(in_long_form, pattern=source.wide, items=known, item_header=header)
            )
        try:
            tables.append(_prepared(read_table(file, wanted), source, part))
        except Incomplete as error:
            if not of_people or len(files) == 1:
                raise
            incomplete.append((part, file, error))
    notes = _abandoned(incomplete, tables)

    tables = _chosen_rows(tables, source.where)
    for table, part in tables:
        if numbers:
            factors = [_factor(name, part.units.get(name), source) for name in numbers]
            with about(table.name):
                table.frame[list(numbers)] = read_numbers(table.frame, numbers, part.decimal) * factors
    table = tables[0].table if len(tables) == 1 else _joined([own.table for own in tables], numbers)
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
    return replace(table, frame=frame, notes=[*table.notes, *notes])


class _Read(NamedTuple):
    table: Table
    part: Part


def _prepared(table: Table, source: Source, part: Part) -> _Read:
    with about(table.name):
        for name in [*source.fill_down, *columns_of([source.where])]:
            require_column(table.frame, name)
        frame = filled_down(table.frame, source.fill_down) if source.fill_down else table.frame
        _recode(frame, part.values)
    return _Read(replace(table, frame=frame), part)


def _abandoned(incomplete: Sequence[tuple[Part, Path, Incomplete]], whole: Sequence[_Read]) -> list[str]:
    """A file that lacks a column is passed over only if it is far shorter than the others. It may just be misnamed."""
    usual = np.median([len(own.table.frame) for own in whole]) if whole else 0
    for part, file, error in incomplete:
        rows = 0
        with suppress(Incomplete):
            rows = len(read_table(file, Wanted(optional=["item"], sheet=part.sheet, encoding=part.encoding)).frame)
        if 3 * rows >= usual:
            raise error
    names = [Path(str(file)).name for _, file, _ in incomplete]
    return [f"Left out for ending before the first trial: {listing(names)}."] if names else []


def _chosen_rows(tables: list[_Read], where: Clauses | None) -> list[_Read]:
    """One file may have none of the rows that are wanted, but all the files together must."""
    if where is None:
        return tables
    names = list(dict.fromkeys(columns_of([where])))
    with about(tables[0].table.name if len(tables) == 1 else counted(len(tables), "file")), about("where"):
        matching(pd.concat([own.table.frame[names].apply(as_text).drop_duplicates() for own in tables]), where)
    frames = [table.frame[matching(table.frame, where, strict=False)].copy() for table, _ in tables]
    return [_Read(replace(table, frame=frame), part) for (table, part), frame in zip(tables, frames)]


def require_known(frame: pd.DataFrame, column: str, known: Iterable[str], what: str) -> None:
    """Refuse any value in the column that is not `known`. `what` says what the known ones are."""
    known = list(known)
    unknown = frame[column][~frame[column].isin(known)]
    if len(unknown):
        raise InputError(
            f"{column} {listing(unknown.unique(), 40)} (first in row {unknown.index[0]}) is not among {what}: "
            f"{listing(known)}. Recode it, as in values = {{ {column} = {{ {quoted(unknown.iloc[0])} = "
            f"{quoted(next(iter(known), ''))} }} }}, or leave such rows out with where or exclude."
        )


def _files(source: Source, folder: Path) -> Iterator[tuple[Part, Path | pd.DataFrame]]:
    """Each file, with its own settings laid over those of the table."""
    shared = {key: getattr(source, key) for key in ("sheet", "decimal", "pattern", "encoding")}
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
    notes = list(dict.fromkeys(note for table in tables for note in table.notes))
    return Table(frame, counted(len(tables), "file"), dict(hashes), notes[:3])
