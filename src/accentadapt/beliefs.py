"""The step that every ideal adaptor takes, whatever its categories are categories of."""

from accentadapt.arrays import Array


def moved_means(means: Array, kappa: Array | float, tokens: Array, centres: Array) -> tuple[Array, Array]:
    """Means (..., categories, cues) that were worth `kappa` tokens, after so many more `tokens` around these centres.

    With them comes the share of the way that each has moved: n / (κ + n).
    """
    share = tokens / (kappa + tokens)
    return means + share[..., None] * (centres - means), share
