"""Reading the draws that `fit` stored for a listener."""

from pathlib import Path
from typing import Any

import pandas as pd

from accentadapt.design.recipes import Fittable, Recipe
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


def with_fitted_medians(recipe: Recipe, folder: Path) -> tuple[dict[str, Any], dict[Path, str]]:
    """The model's own parameters, with any fitted ones at their medians; and the files that were read for those."""
    given = {name: value for name, value in recipe.parameters.items() if name not in Fittable.model_fields}
    if not recipe.is_fitted:
        return given, {}
    draws = read_draws(recipe, recipe.lender.folder if recipe.lender else folder, recipe.parameters["free"])
    return given | draws.frame.median().to_dict(), draws.hashes
