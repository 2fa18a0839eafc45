"""The hierarchical bootstrap of a mixed model, over participants and items."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from accentadapt.arrays import Array, Integers, expand
from accentadapt.errors import AccentAdaptError
from accentadapt.stats.formula.matrices import Matrices
from accentadapt.stats.mixed.model import TEST_COLUMNS, Method, MixedModel


class Units(NamedTuple):
    """A grouping factor to resample: `size` of its levels (or as many as it has) within each row's `stratum`.

    Each draw is a new level.
    """

    factor: str
    stratum: Array
    size: int | None = None


@dataclass(frozen=True, eq=False)
class CrossedBootstrap:
    matrices: Matrices
    method: Method
    contrasts: Array
    participants: Units
    # None where they are fixed, as a continuum's steps are.
    items: Units | None
    df: float | None = None

    def __call__(self, rng: np.random.Generator) -> Array:
        """The contrasts' tests in one replicate; NaN if its model cannot be fitted."""
        rows, ids = self.draw(rng)
        try:
            return MixedModel.fit(self.matrices.take(rows, ids), self.method).test(self.contrasts, self.df)
        except AccentAdaptError:
            return np.full((len(self.contrasts), len(TEST_COLUMNS)), np.nan)

    def draw(self, rng: np.random.Generator) -> tuple[Integers, dict[str, Integers]]:
        """The rows of one replicate, and their new codes for both factors."""
        order, starts, sizes, strata = self._layout
        participants = _draw(self.participants, strata[0], rng)
        items = _draw(self.items, strata[1], rng) if self.items else np.zeros(1, dtype=int)
        cells = (participants[:, None] * sizes.shape[1] + items).ravel()
        positions, cell = expand(starts, sizes.ravel(), cells)
        return order[positions], {units.factor: own for units, own in zip(self._drawn, np.divmod(cell, len(items)))}

    @property
    def _drawn(self) -> list[Units]:
        return [self.participants, self.items] if self.items else [self.participants]

    @cached_property
    def _layout(self) -> tuple[Array, Array, Array, list[list[Array]]]:
        """Rows sorted into participant-by-item cells, and each stratum's levels."""
        codes = {grouping.name: grouping.codes for grouping in self.matrices.groupings}
        who = codes[self.participants.factor]
        what = codes[self.items.factor] if self.items else np.zeros_like(who)
        cell = who * (what.max() + 1) + what
        sizes = np.bincount(cell, minlength=(who.max() + 1) * (what.max() + 1))
        strata = [
            [np.unique(codes[units.factor][units.stratum == s]) for s in np.unique(units.stratum)]
            for units in self._drawn
        ]
        return np.argsort(cell, kind="stable"), np.cumsum(sizes) - sizes, sizes.reshape(who.max() + 1, -1), strata


def _draw(units: Units, strata: list[Integers], rng: np.random.Generator) -> Integers:
    return np.concatenate([rng.choice(levels, units.size or len(levels)) for levels in strata])
