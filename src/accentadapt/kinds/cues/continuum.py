"""Whether a study's test tokens are a continuum, and which category lies at its high end."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from accentadapt.arrays import Floats
from accentadapt.cues.gaussians import Gaussians
from accentadapt.design.continuum import FEWEST_STEPS, Continuum
from accentadapt.design.spec import TokenSource
from accentadapt.errors import InputError, about, listing, quoted
from accentadapt.files.numbers import read_numbers


def step_column(source: TokenSource) -> str | None:
    """The column that the steps would be in."""
    if source.continuum is None:
        return source.cues[0] if len(source.cues) == 1 else None
    return source.continuum or None


def steps_in(tokens: pd.DataFrame, column: str, decimal: str | None) -> Floats:
    if column not in tokens:
        return np.full(len(tokens), np.nan)
    with about("tokens.continuum"):
        return read_numbers(tokens, [column], decimal)[:, 0]


def is_continuum(source: TokenSource, tested: pd.DataFrame, categories: Sequence[str]) -> bool:
    """A study that names its continuum is told why it has none."""
    if step_column(source) is None:
        return False
    problem = None
    steps = tested.groupby(["condition", "phase"])["step"].nunique()
    if len(categories) != 2:
        problem = f"a continuum runs between two categories, and the prior has {listing(categories)}."
    elif tested["step"].isna().any():
        item = tested.loc[tested["step"].isna(), "item"].iloc[0]
        problem = f"the test item {quoted(item)} has no number in a column {quoted(source.continuum)}."
    elif steps.min() < FEWEST_STEPS:
        problem = f"a curve takes {FEWEST_STEPS} steps, and a test of {quoted(steps.idxmin()[0])} has {steps.min()}."
    if source.continuum is None:
        return problem is None and bool((tested["category"] == "").all())
    if problem:
        raise InputError(f"tokens.continuum: {problem} Correct that, or remove the key.")
    return True


def continuum_of(source: TokenSource, steps: Floats, cues: Floats, prior: Gaussians) -> Continuum:
    """`steps` and `cues` are those of the test trials. The prior says which category the cues move toward."""
    name = step_column(source)
    assert name is not None
    toward_first = cues @ np.linalg.solve(prior.within, prior.means[0] - prior.means[1])
    first_is_high = (steps - steps.mean()) @ toward_first > 0
    return Continuum(
        name=name,
        unit=source.cue_units.get(name, ""),
        high=prior.categories[0 if first_is_high else 1],
        sign=1 if first_is_high else -1,
        centre=float(steps.mean()),
        spread=float(steps.std()),
    )
