"""The options that every listener over cues takes."""

from collections.abc import Mapping, Sequence
from typing import Literal, TypeAlias, TypedDict

import numpy as np
import pandas as pd

from accentadapt.cues.tokens import Tokens

# An array of values makes a batch of listeners, one for each.
Parameter: TypeAlias = np.ndarray | float
Noise: TypeAlias = Parameter | Mapping[str, Parameter] | Sequence[Sequence[float]]
Unlabelled: TypeAlias = Literal["posterior", "sample", "maximum", "uniform"]


class Options(TypedDict, total=False):
    """Each is off unless it is given, or has the default that is named.

    Parameters
    ----------
    category_priors
        How common the listener takes each category to be, as weights. By default, equally.
    familiar, familiarity
        Accented tokens that the listener already knows, and their share of its experience, from 0 to 1.
    normalization
        How slowly the listener re-centres the cues: after this many tokens, it has gone halfway.
    relax
        Once exposure begins, every category's SD is multiplied by this.
    noise
        Perceptual noise: one SD for all cues, an SD for each cue by name, or a covariance matrix.
    percepts
        Also average over this many noisy percepts of each token.
    bias_rate, bias_rule
        How fast the listener comes to favour a category that it failed to expect. The rule is "surprisal" (the
        default) or "weighted".
    shuffles
        Average over this many random orders of each block of exposure.
    decision
        "matching" (the default) responds in proportion to the posterior, and "maximum" with the likeliest category.
    lapse, bias
        The share of responses that are guesses, and a weight for each category in those guesses.
    lapses_in_exposure
        Whether that share of the exposure also goes unheard.
    memory
        How slowly the listener forgets: a token heard this many trials ago counts 37% as much as it did at first.
        Earlier experience does not fade.
    tolerance
        How strange a token the listener will learn from: one this many SDs from its category counts half.
    unlabelled
        How a token with no label counts toward the categories: by its "posterior" (the default), as a "sample" from
        that, as the "maximum", or "uniform".
    learn_in_test
        Whether test tokens are learned from, as unlabelled ones.
    seed
        For `shuffles`, and for "sample".
    """

    category_priors: Mapping[str, Parameter] | None
    familiar: pd.DataFrame | Tokens | None
    familiarity: Parameter | None
    normalization: Parameter | None
    relax: Parameter | None
    noise: Noise | None
    percepts: int
    bias_rate: Parameter | None
    bias_rule: Literal["surprisal", "weighted"]
    shuffles: int
    decision: Literal["matching", "maximum"]
    lapse: Parameter
    bias: Mapping[str, float] | None
    lapses_in_exposure: bool
    memory: Parameter | None
    tolerance: Parameter | None
    unlabelled: Unlabelled
    learn_in_test: bool
    seed: int
