"""Reading the draws that `fit` stored for a listener."""

from pathlib import Path

import pandas as pd

from accentadapt.design.recipes import Recipe
from accentadapt.design.sources import open_source
from accentadapt.design.spec import Source
from accentadapt.errors import InputError, about, listing, quoted
from accentadapt.files.numbers import read_numbers
from accentadapt.files.tables import Table


def read_draws(recipe: Recipe, folder: Path, needed: list[str]) -> Table:
    """A column for each of the `needed` parameters."""
    table = open_source(Source(file=recipe.parameters["posterior"]), folder, ["listener"])
    listeners = table.frame["listener"]
    rows = table.frame[listeners == recipe.name].drop(columns="listener")
    with about(table.name):
        if rows.empty:
            raise InputError(f"there are no draws of {quoted(recipe.name)}, only of {listing(listeners.unique())}.")
        # The empty columns are other listeners' parameters.
        draws = pd.DataFrame(read_numbers(rows, list(rows), "."), columns=list(rows)).dropna(axis=1)
        if missing := [name for name in needed if name not in draws]:
            raise InputError(f"{quoted(recipe.name)} has no draws of {listing(missing)}. Fit this listener again.")
    return Table(draws[needed], table.name, table.hashes)
