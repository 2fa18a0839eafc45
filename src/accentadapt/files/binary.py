"""Workbooks and Parquet files. Each is compressed, so its size is checked before it is unpacked."""

import io
import re
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeVar

import pandas as pd

from accentadapt.errors import InputError, listing, nearest, optional, quoted
from accentadapt.files.limits import check_shape, check_size

T = TypeVar("T")
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!/)>')


def workbook_rows(data: bytes, sheet: str | None, fits: Callable[[list[list[Any]]], bool]) -> list[list[Any]]:
    """The cells of the sheet that is named, or else of the only one that `fits`."""
    from python_calamine import CalamineWorkbook

    with reading("a workbook"):
        if zipfile.is_zipfile(io.BytesIO(data)):
            _check_workbook(zipfile.ZipFile(io.BytesIO(data)))
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False)
            for name in book.sheet_names
            if sheet in (None, name)
        }
        if sheet is None:
            filled = {name: own for name, own in sheets.items() if own.height}
            sheets = {
                n: own for n, own in filled.items() if fits(own.to_python(skip_empty_area=False, nrows=30))
            } or filled
        return chosen(sheets, sheet, book.sheet_names, "sheet").to_python(skip_empty_area=False)


def parquet_frame(data: bytes) -> pd.DataFrame:
    parquet = optional("pyarrow.parquet", "parquet")
    with reading("Parquet"):
        file = parquet.ParquetFile(io.BytesIO(data))
        check_shape(file.metadata.num_rows, file.metadata.num_columns)
        check_size(
            sum(file.metadata.row_group(i).total_byte_size for i in range(file.num_row_groups)), "unpacked, the file"
        )
        return file.read().to_pandas()


def _check_workbook(book: zipfile.ZipFile) -> None:
    check_size(sum(part.file_size for part in book.infolist()), "unpacked, the workbook")
    # One cell in a far corner makes the reader lay out every cell before it.
    for part in book.namelist():
        if "worksheets/" in part and (cells := _FILLED_CELL.findall(book.read(part))):
            letters, rows = (max(set(values), key=lambda value: (len(value), value)) for values in zip(*cells))
            check_shape(int(rows), sum((letter - 64) * 26**i for i, letter in enumerate(letters[::-1])))


def chosen(found: Mapping[str, T], wanted: str | None, names: list[str], what: str) -> T:
    if len(found) == 1:
        return next(iter(found.values()))
    if wanted is not None:
        raise InputError(f"there is no {what} {quoted(wanted)}.{nearest(wanted, names)} There are: {listing(names)}.")
    if not found:
        raise InputError(f"the file has no {what} with data.")
    raise InputError(
        f'the file has more than one {what}: {listing(found)}. Choose one, as in sheet = "{next(iter(found))}".'
    )


@contextmanager
def reading(what: str) -> Iterator[None]:
    try:
        yield
    except (InputError, KeyboardInterrupt):
        raise
    except BaseException as error:  # these libraries raise anything on a damaged file, Rust's panics included
        raise InputError(f"this cannot be read as {what} ({str(error)[:200]}). Save it again, or as CSV.") from None
