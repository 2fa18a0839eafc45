"""Substitution costs from articulatory features."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from accentadapt.arrays import Array
from accentadapt.errors import optional
from accentadapt.segments.alignment import UNIT
from accentadapt.segments.letters import plain_letters

# PanPhon lacks these letters, so their nearest neighbours stand in.
_NEAREST = str.maketrans("ʢʡʜⱱᵻᵿ◯", "ʕʔħʋɨʉə")
# Sounds that differ in this many of the 24 features are as far apart as a deletion and an insertion.
_FARTHEST = 12


def feature_costs(segments: Sequence[str]) -> Array:
    """Costs that grow with the number of PanPhon features (Mortensen et al. 2016) in which two segments differ."""
    features = np.array([_features(segment) for segment in segments]).reshape(len(segments), 24)
    differing = np.abs(features[:, None] - features).sum(axis=2) / 2
    # Two spellings are never free to swap, even where their features agree.
    costs = np.clip(np.round(2 * UNIT * differing / _FARTHEST), UNIT // 20, 2 * UNIT)
    return costs * (1 - np.eye(len(segments)))


@cache
def _table() -> Any:
    return optional("panphon", "features").FeatureTable()


def _features(segment: str) -> Array:
    """A diphthong or affricate has the mean of its letters' features."""
    parts = _table().word_to_vector_list(segment.translate(_NEAREST), numeric=True)
    parts = parts or _table().word_to_vector_list(plain_letters(segment).translate(_NEAREST), numeric=True)
    # A tone has none.
    return np.mean(parts, axis=0) if parts else np.zeros(24)
