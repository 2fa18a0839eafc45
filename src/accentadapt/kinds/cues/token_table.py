"""Reading and checking a study's tokens."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from accentadapt.cues.gaussians import check_spread
from accentadapt.design.sources import open_source
from accentadapt.design.spec import Correction, Source, StudySpec, TokenSource
from accentadapt.errors import InputError, about, listing, quoted
from accentadapt.files.numbers import read_numbers, without_zero_hertz
from accentadapt.files.tables import Table, require_filled
from accentadapt.kinds.cues.correct import correction_columns


def read_tokens(spec: StudySpec, source: TokenSource, folder: Path, corrections: Iterable[Correction]) -> Table:
    labels = ["talker", "accent", "item", "pair", "options"]
    if taken := {"category", *labels} & set(source.cues):
        raise InputError(f"tokens.cues: {listing(taken)} is a label, not a measurement. Leave it out of the cues.")
    others = [*spec.selecting_columns(), *(name for own in corrections for name in correction_columns(own))]
    if source.continuum:
        others.append(source.continuum)
    if source.has_file:
        table = open_source(source, folder, ["category"], labels, source.cues, others, spec.columns_named())
    else:
        # The trials carry their cues, so their table is read as the tokens too.
        assert spec.responses is not None
        reading = {key: getattr(spec.responses, key) for key in Source.model_fields}
        reading["columns"] = source.columns | spec.responses.columns
        source = source.model_copy(update=reading)
        table = open_source(
            source, folder, [], ["category", *labels], source.cues, others, spec.columns_named(), of_people=True
        )
        table.frame["category"] = table.frame.get("category", "")
    frame = table.frame
    for cue in source.cues:
        frame[cue] = without_zero_hertz(frame[cue].to_numpy(), cue, source.cue_units.get(cue))
    with about(table.name):
        require_filled(frame, [name for name in ["talker"] if name in frame])
        if "pair" in frame:
            frame["pair"] = frame["pair"].mask(frame["pair"] == "NA", "")  # how R writes that there is no pair
        if "talker" in frame:
            _check_units(frame, source.cues)
        if len(empty := frame[source.cues].columns[frame[source.cues].isna().all()]):
            raise InputError(f"the cue {listing(empty)} has no values. Leave it out of the cues.")
        # Correction can disguise a collinear cue, so look before it.
        values = frame[source.cues].dropna().to_numpy()
        if len(values) > len(source.cues):
            spread = np.atleast_2d(np.cov(values, rowvar=False))
            check_spread(source.cues, ["the whole table"], values.mean(axis=0)[None], spread[None])
    return table


def with_categories(tokens: pd.DataFrame, categories: Sequence[str], decimal: str | None) -> pd.DataFrame:
    """Read the columns whose meaning depends on which categories there are."""
    if "NA" not in categories:
        # This is how R writes that there is no label. A category called NA would be in the prior.
        tokens = tokens.assign(category=tokens["category"].mask(tokens["category"] == "NA", ""))
    weights = [name for name in (f"prior_{category}" for category in categories) if name in tokens]
    return tokens.assign(**dict(zip(weights, read_numbers(tokens, weights, decimal).T))) if weights else tokens


def _check_units(frame: pd.DataFrame, cues: list[str]) -> None:
    """No voice is hundreds of times another, but seconds are a thousand milliseconds."""
    own = frame[cues].abs().groupby(frame["talker"])
    for cue, sizes in own.quantile(0.75).where(own.count() > 2).items():
        sizes = sizes[sizes > 0]
        if len(sizes) and sizes.max() > 300 * sizes.min():
            raise InputError(
                f"{quoted(cue)} is around {sizes.max():.3g} for talker {quoted(sizes.idxmax())} "
                f"but {sizes.min():.3g} for {quoted(sizes.idxmin())}. Their units seem to differ, "
                "such as milliseconds and seconds. Convert one, or give each file its units."
            )
