"""The things that a participant hears in one trial, and what makes two of them the same."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
import pandas as pd

from accentadapt.arrays import Integers
from accentadapt.design.sources import require_known
from accentadapt.design.where import Clauses
from accentadapt.errors import InputError, listing
from accentadapt.files.tables import Table

# What every stimulus has. A label that does not apply is "".
LABELS = ["talker", "item", "pair", "category"]
# A recording is one talker's item, of one category.
RECORDING = ["talker", "item", "category"]


class Stimuli(Protocol):
    """What a schedule needs of a kind of evidence."""

    # A row for each stimulus, as from `stimulus_table`. A stimulus is known by its position here.
    stimuli: pd.DataFrame
    categories: tuple[str, ...]

    def select(self, where: Clauses) -> Integers:
        """The stimuli that a `where` picks, in file order."""
        ...

    def locate(self, trials: Table) -> Integers:
        """The stimulus of each row in a table of participants' own trials."""
        ...

    def every_stimulus(self) -> pd.DataFrame:
        """What the user's table says of each."""
        ...


def stimulus_table(rows: pd.DataFrame, scored: pd.Series | bool, stratum: pd.Series) -> pd.DataFrame:
    """Stimuli with their LABELS and any other columns of `rows`, and these:

    scored
        Whether a listener can make anything of it. One with a missing cue is played, but not predicted.
    stratum
        What a subset of the exposure is to stay balanced in.
    recording
        A name for its talker, item and category together.
    unit
        The sampling unit: its pair if it has one, and otherwise its recording. Intervals resample units, analyses
        give each a random effect, and `select` takes or leaves them whole.
    """
    table = rows.assign(**{name: "" for name in LABELS if name not in rows}, scored=scored, stratum=stratum)
    table["item"] = table["item"].where(table["item"] != "", "row " + table.index.astype(str))
    table["recording"] = "item " + table["item"] + "\t" + table["talker"] + "\t" + table["category"]
    table["unit"] = table["recording"].where(table["pair"] == "", "pair " + table["pair"])
    return table.reset_index(drop=True)


def find_rows(named: pd.DataFrame, among: pd.DataFrame, keys: Sequence[str], what: str) -> Integers:
    """For each row that names a stimulus, the position in `among` of the one row that it means.

    The `keys` must agree, and so must a talker that both tables have. Category and pair are used only to tell
    namesakes apart. `what` says in a message what `among` is.
    """
    require_known(named, "item", among["item"].unique(), f"the items of {what}")
    keys = list(keys)
    for name in ("talker", "category", "pair"):
        usable = name in named and name not in keys and (among[name] != "").any()
        if usable and (name == "talker" or among.duplicated(keys).any()):
            keys.append(name)

    repeated = among.duplicated(keys).to_numpy()
    namesakes = among.loc[repeated, keys].merge(named[keys].drop_duplicates())
    if len(namesakes):
        raise InputError(
            f"the item {listing(namesakes['item'].unique())} names several rows of {what}. Add a talker or category "
            "column to the responses, or give each row an item of its own."
        )
    places = pd.MultiIndex.from_frame(among.loc[~repeated, keys]).get_indexer(pd.MultiIndex.from_frame(named[keys]))
    if (places < 0).any():
        strays = named.loc[places < 0, keys].drop_duplicates().astype(str)
        raise InputError(
            f"these ({', '.join(keys)}) are not in {what}: {listing(map(', '.join, strays.to_numpy()))} "
            f"(first in row {strays.index[0]}). Recode them with values, or leave them out with exclude."
        )
    return np.flatnonzero(~repeated)[places]


def beside_ours(before: pd.DataFrame, theirs: pd.DataFrame, after: pd.DataFrame | None = None) -> pd.DataFrame:
    """The user's columns between columns of ours, row by row. One of theirs with one of our names is renamed."""
    ours = [before] if after is None else [before, after]
    renamed = theirs.rename(columns={name: f"{name}_original" for table in ours for name in table})
    return pd.concat([table.reset_index(drop=True) for table in (before, renamed, *ours[1:])], axis=1)
