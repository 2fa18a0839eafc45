"""Data frames in RDS and RData files."""

import bz2
import gzip
import io
import lzma
import warnings
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from accentadapt.files.binary import chosen, reading
from accentadapt.files.limits import MAX_BYTES, check_size

_UNPACKERS: dict[bytes, Callable[..., Any]] = {b"\x1f\x8b": gzip.open, b"BZ": bz2.open, b"\xfd7": lzma.open}


class _CodedFactor(NamedTuple):
    """A factor, and the contrasts that it was given in R: a coding's name, or each contrast's weights by level."""

    values: pd.Categorical
    contrasts: str | dict[str, dict[str, float]] | None


def r_frame(data: bytes, name: str | None) -> pd.DataFrame:
    """The data frame in an RDS file, or the one that is named, or the only one, in an RData file.

    Contrasts that were set on its factors are in `attrs["contrasts"]`, where `lmer` and `glmer` look for them.
    """
    import rdata

    constructors: dict[str | bytes, Callable[..., object]] = {
        **rdata.conversion.DEFAULT_CLASS_MAP,
        "factor": partial(_factor, ordered=False),
        "ordered": partial(_factor, ordered=True),
        "data.frame": _data_frame,
    }
    with reading("R data"), warnings.catch_warnings():
        # rdata warns of every class that it does not know, such as a tibble's, and reads them all the same.
        warnings.simplefilter("ignore")
        if data[:2] in _UNPACKERS:
            data = _UNPACKERS[data[:2]](io.BytesIO(data)).read(MAX_BYTES + 1)
            check_size(len(data), "unpacked, the file")
        found = rdata.conversion.convert(rdata.parser.parse_data(data), constructors, default_encoding="utf-8")
    if isinstance(found, pd.DataFrame):
        return found
    objects = found if isinstance(found, Mapping) else {}
    frames = {str(key): value for key, value in objects.items() if isinstance(value, pd.DataFrame)}
    wanted = {key: frame for key, frame in frames.items() if name in (None, key)}
    return chosen(wanted, name, list(frames), "data frame")


def _factor(codes: np.ndarray, attributes: Mapping[str, Any], ordered: bool) -> _CodedFactor:
    levels = [None if level is None else str(level) for level in attributes["levels"]]
    labels = np.array([None, *levels], dtype=object)[np.ma.filled(codes, 0)]
    values = pd.Categorical(labels, [level for level in levels if level is not None], ordered)
    contrasts = attributes.get("contrasts")
    if contrasts is None:
        return _CodedFactor(values, None)
    if np.ndim(contrasts) == 1:
        return _CodedFactor(values, str(contrasts[0]).removeprefix("contr."))
    weights = {name: dict(zip(values.categories, column.tolist())) for name, column in _matrix_columns(contrasts)}
    return _CodedFactor(values, weights)


def _data_frame(columns: Mapping[str, Any], attributes: Mapping[str, Any]) -> pd.DataFrame:
    """Matrices and data frames within it are spread over several columns, as write.csv would."""
    from rdata.conversion import dataframe_constructor

    flat = {}
    contrasts = {}
    for key, column in columns.items():
        name = str(key)
        if isinstance(column, _CodedFactor):
            flat[name] = column.values
            if column.contrasts is not None:
                contrasts[name] = column.contrasts
        elif isinstance(column, pd.DataFrame):
            flat.update({f"{name}.{inner}": own.array for inner, own in column.items()})
        elif getattr(column, "ndim", 1) == 2:
            parts = dict(_matrix_columns(column))
            flat.update({name if len(parts) == 1 else f"{name}.{inner}": own for inner, own in parts.items()})
        else:
            # A vector with names, as from tapply, comes as a labelled array.
            flat[name] = getattr(column, "values", column)
    frame = dataframe_constructor(flat, attributes)
    if contrasts:
        frame.attrs["contrasts"] = contrasts
    return frame


def _matrix_columns(matrix: Any) -> Iterator[tuple[str, np.ndarray]]:
    """Each column with its name or number. A matrix that has any names comes as a labelled array."""
    values = getattr(matrix, "values", matrix)
    names = dict(getattr(matrix, "coords", {})).get(getattr(matrix, "dims", [None])[-1])
    for place in range(values.shape[1]):
        name = "" if names is None else str(names.values[place])
        yield name or str(place + 1), values[:, place]
