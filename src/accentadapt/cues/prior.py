"""What a listener heard before the experiment."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from accentadapt.arrays import Array, group_means
from accentadapt.cues.gaussians import Gaussians
from accentadapt.cues.options import Parameter
from accentadapt.cues.tokens import Tokens
from accentadapt.errors import InputError


@dataclass(frozen=True, eq=False)
class Prior:
    """Its categories and, unless those were stated, its labelled tokens. `familiarity` is `familiar`'s share.

    A batch of resamples has the same tokens. Its `counts` (members, tokens) say how often each was drawn, and its
    `centres` (members, D) are the means over the talkers who were drawn.
    """

    gaussians: Gaussians
    tokens: Tokens | None = None
    familiar: Tokens | None = None
    familiarity: Parameter = 0.0
    counts: Array | None = None
    centres: Array | None = None

    @classmethod
    def of(cls, tokens: Tokens) -> Self:
        return cls(Gaussians.estimate(tokens), tokens.labelled())

    def with_familiar(self, rows: pd.DataFrame | Tokens | None, share: Parameter) -> Self:
        if rows is None or not np.all((share >= 0) & (share <= 1)):
            raise InputError(
                "familiarity is a share from 0 to 1, and needs the familiar accented tokens: a prior's familiar."
            )
        familiar = Tokens.of(rows, self.gaussians.cues).labelled()
        blend = self.gaussians.blended(Gaussians.estimate(familiar), share)
        return replace(self, gaussians=blend, familiar=familiar, familiarity=share)

    def expected(self) -> Array:
        """μ₀ for normalization: the mean of the talkers' cue means, or of the stated categories' means."""
        if self.tokens is None:
            return self.gaussians.means.mean(axis=-2)
        own = over_talkers(self.tokens.values, self.tokens.talker.codes) if self.centres is None else self.centres
        if self.familiar is None:
            return own
        share = np.asarray(self.familiarity)[..., None]
        return (1 - share) * own + share * over_talkers(self.familiar.values, self.familiar.talker.codes)

    def require_tokens(self, listener: str) -> Tokens:
        if self.tokens is None:
            raise InputError(f"{listener} needs a prior of tokens, not stated categories. Give the prior a where.")
        return self.tokens


def over_talkers(values: Array, talker: Array) -> Array:
    """The mean of the talkers' own means."""
    sizes = np.bincount(talker)
    return group_means(talker, values, len(sizes))[sizes > 0].mean(axis=0)
