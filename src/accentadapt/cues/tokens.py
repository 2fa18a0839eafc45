"""Tokens as arrays: what listeners compute on, and what is resampled thousands of times."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from accentadapt.arrays import Array, group_means
from accentadapt.errors import InputError, listing, nearest, quoted


class Factor(NamedTuple):
    """A column of labels, as codes into its levels. A missing label is the level ""."""

    codes: Array
    levels: tuple[str, ...]

    @classmethod
    def of(cls, frame: pd.DataFrame, name: str) -> "Factor":
        if name not in frame:
            return cls(np.broadcast_to(np.intp(0), len(frame)), ("",))
        codes, values = pd.factorize(frame[name], use_na_sentinel=False)
        texts = ["" if pd.isna(value) else str(value) for value in values]
        levels, order = np.unique(np.array(texts, dtype=object), return_inverse=True)
        return cls(order[codes], tuple(levels))

    def take(self, rows: Array | slice) -> "Factor":
        return Factor(self.codes[rows], self.levels)

    def present(self) -> tuple[str, ...]:
        return tuple(self.levels[i] for i in np.flatnonzero(np.bincount(self.codes)))

    def among(self, levels: Sequence[str]) -> Array:
        """Each row's position in `levels`, or -1."""
        position = {level: i for i, level in enumerate(levels)}
        return np.array([position.get(level, -1) for level in self.levels], dtype=np.intp)[self.codes]

    def join(self, other: "Factor") -> "Factor":
        levels = tuple(sorted({*self.levels, *other.levels}))
        return Factor(np.concatenate([self.among(levels), other.among(levels)]), levels)


BLOCK = "exposure_block"


@dataclass(frozen=True, eq=False)
class Tokens:
    """n tokens with D cues each.

    `priors` are a token's own weights on categories, from columns `prior_<category>`, with NaN where it has none.
    `options` lists the responses that are open for it.
    """

    cues: tuple[str, ...]
    values: Array
    category: Factor
    talker: Factor
    accent: Factor
    options: Factor
    block: Array
    priors: dict[str, Array]

    @classmethod
    def of(cls, rows: "pd.DataFrame | Tokens", cues: Sequence[str], categories: Sequence[str] = ()) -> "Tokens":
        if isinstance(rows, Tokens):
            return rows
        for cue in cues:
            if cue not in rows:
                raise InputError(f"the tokens have no column {quoted(cue)}.{nearest(cue, map(str, rows))}")
        factors = {name: Factor.of(rows, name) for name in _FACTORS}
        block = rows[BLOCK].to_numpy() if BLOCK in rows else np.broadcast_to(0, len(rows))
        priors = {c: _numbers(rows, [f"prior_{c}"])[:, 0] for c in categories if f"prior_{c}" in rows}
        return cls(tuple(cues), _numbers(rows, cues), block=block, priors=priors, **factors)

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: Array | slice) -> Self:
        factors = {name: getattr(self, name).take(rows) for name in _FACTORS}
        priors = {category: weights[rows] for category, weights in self.priors.items()}
        return replace(self, values=self.values[rows], block=self.block[rows], priors=priors, **factors)

    def redrawn(self, rows: Array, draw: Array) -> Self:
        """These rows, with each `draw` of a talker as a talker of its own. The first keeps the talker's name."""
        drawn = self.take(rows)
        source = np.zeros(draw.max() + 1, dtype=np.intp)
        source[draw] = drawn.talker.codes
        first = set(np.unique(source, return_index=True)[1].tolist())
        names = [self.talker.levels[t] + ("" if i in first else f" (draw {i})") for i, t in enumerate(source.tolist())]
        return replace(drawn, talker=Factor(draw, tuple(names)))

    def stretched(self) -> Self:
        """Each talker's tokens of a category, √(n/(n − 1)) times as far from their mean.

        Resamples of n tokens are that much too narrow, however many talkers there are, unless drawn from these.
        """
        _, cell, n = np.unique(
            self.talker.codes * len(self.category.levels) + self.category.codes, return_inverse=True, return_counts=True
        )
        means = group_means(cell, self.values, len(n))[cell]
        return replace(self, values=means + (self.values - means) * np.sqrt(n / np.maximum(n - 1, 1))[cell, None])

    def complete(self) -> Self:
        """The tokens that have every cue."""
        missing = np.isnan(self.values)
        return self.take(np.flatnonzero(~missing.any(axis=1))) if missing.any() else self

    def labelled(self) -> Self:
        """The tokens that have every cue and a category."""
        tokens = self.complete()
        return tokens.take(tokens.category.among([""]) < 0) if "" in tokens.category.present() else tokens

    def unlabelled(self) -> Self:
        return replace(self, category=Factor(np.zeros(len(self), dtype=np.intp), ("",)))

    def voices(self) -> Array:
        """A code for each token's talker and accent together."""
        return self.talker.codes * len(self.accent.levels) + self.accent.codes

    def voice(self, row: int) -> tuple[str, str]:
        return self.talker.levels[self.talker.codes[row]], self.accent.levels[self.accent.codes[row]]

    def log_priors(self, categories: Sequence[str]) -> Array | None:
        """Each token's own log weights (J, n), −∞ for a response that is not open; None if no token has any."""
        if not self.priors and self.options.levels == ("",):
            return None
        weights = np.array([self.priors.get(category, np.full(len(self), np.nan)) for category in categories])
        weights = np.where(np.isnan(weights).all(axis=0), 1, np.nan_to_num(weights))
        named = [
            set(re.split(r"\s*[,;|]\s*" if re.search("[,;|]", text) else " ", text)) for text in self.options.levels
        ]
        named = [{text} if text in categories else names for text, names in zip(self.options.levels, named)]
        if unknown := set().union(*named) - {"", *categories}:
            raise InputError(
                f'the column "options" has {listing(sorted(unknown))}, but the categories are {listing(categories)}.'
            )
        weights *= np.array([[c in names or names == {""} for names in named] for c in categories])[
            :, self.options.codes
        ]
        if (weights < 0).any() or not weights.any(axis=0).all():
            raise InputError("a token's prior_ columns cannot be negative, and must leave one of its options possible.")
        with np.errstate(divide="ignore"):
            return np.log(weights)


_FACTORS = ("category", "talker", "accent", "options")


def _numbers(rows: pd.DataFrame, names: Sequence[str]) -> Array:
    try:
        values = rows[list(names)].to_numpy(dtype=float, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise InputError(f"the columns {listing(names)} must hold numbers only ({error}).") from None
    if np.isinf(values).any():
        raise InputError(f"the columns {listing(names)} hold an infinite value. Make it missing instead.")
    return values
