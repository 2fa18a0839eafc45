"""Responses summed for a likelihood, which is then evaluated for thousands of listeners."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from accentadapt.arrays import Floats, Integers, Mask

# Sums over more entries than this would gather too much rounding error in single precision.
_SHORT = 5000


@dataclass(frozen=True, eq=False)
class Tally:
    """Trials that get the same prediction make one entry: a `target` category in a `cell`, perhaps `mirrored`.

    `count`, `total` and `squares` (entries, groups) sum those trials' `trials`, `y` and y² within each group.
    """

    target: Integers
    cell: Integers
    mirrored: Mask
    count: sparse.csc_array | Floats
    total: sparse.csc_array | Floats
    squares: sparse.csc_array | Floats

    @classmethod
    def of(cls, trials: pd.DataFrame, group: Integers, included: Mask) -> Self:
        keys = trials[["target", "cell", "mirrored"]].to_numpy(np.intp).T
        _, first, entry = np.unique(
            np.ravel_multi_index(keys, keys.max(axis=1) + 1), return_index=True, return_inverse=True
        )

        def summed(values: pd.Series) -> sparse.csc_array | Floats:
            sums = sparse.csc_array((values.to_numpy(float) * included, (entry, group)))
            return sums.toarray() if sums.shape[1] == 1 else sums

        target, cell, mirrored = keys[:, first]
        return cls(target, cell, mirrored == 1, summed(trials["trials"]), summed(trials["y"]), summed(trials["y"] ** 2))

    def in_single_precision(self) -> Self:
        """If its sums are short. That is twice as quick, and off by about a millionth."""
        if len(self.cell) > _SHORT:
            return self
        count, total, squares = (own.astype(np.float32) for own in (self.count, self.total, self.squares))
        return replace(self, count=count, total=total, squares=squares)

    def predicted(self, by_cell: Floats) -> Floats:
        """(members, entries), from predictions (members, outcomes, cells)."""
        values = by_cell.astype(self.count.dtype, copy=False)[:, self.target, self.cell]
        return np.where(self.mirrored, 1 - values, values) if self.mirrored.any() else values
