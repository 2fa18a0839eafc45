"""Counting errors, and the amount of speech that they occurred in."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd
from scipy import sparse

from accentadapt.arrays import Array, Integers
from accentadapt.errors import InputError, listing, quoted
from accentadapt.segments.alignment import GAP
from accentadapt.segments.letters import TIE
from accentadapt.segments.symbols import NOTHING

Amount = Literal["opportunities", "lists"]
# Where several sentences are scored as one item, this column says which sentence each word is from.
POOLED_FROM = "pooled_from"


@dataclass(frozen=True, eq=False)
class Counts:
    """`counts` and `amounts` (rows, types). Each row is some speech of one talker, who has one accent."""

    talkers: Array
    accents: Array
    counts: Array
    amounts: Array

    def __len__(self) -> int:
        return len(self.talkers)

    def take(self, rows: Array | Sequence[int]) -> "Counts":
        return Counts(self.talkers[rows], self.accents[rows], self.counts[rows], self.amounts[rows])

    def join(self, other: "Counts") -> "Counts":
        fields = ("talkers", "accents", "counts", "amounts")
        return Counts(*(np.concatenate([getattr(self, name), getattr(other, name)]) for name in fields))

    def by_talker(self) -> "Counts":
        talker = pd.factorize(self.talkers)[0]
        first = np.unique(talker, return_index=True)[1]
        check_accents(self.talkers, self.accents)
        if len(first) == len(self):
            return self
        total = summing(talker, len(first))
        return Counts(self.talkers[first], self.accents[first], total @ self.counts, total @ self.amounts)


def summing(group: Array, size: int) -> sparse.csr_array:
    """The matrix that sums rows within groups."""
    return sparse.csr_array((np.ones(len(group)), (group, np.arange(len(group)))), shape=(size, len(group)))


def check_accents(talkers: Array, accents: Array) -> None:
    known: dict[str, str] = {}
    for talker, accent in dict.fromkeys(zip(talkers, accents)):
        if known.setdefault(talker, accent) != accent:
            raise InputError(
                f"talker {quoted(talker)} has two accents, {quoted(known[talker])} and {quoted(accent)}. "
                "Give each talker one accent, or different talkers different names."
            )


@dataclass(frozen=True, eq=False)
class Inventory:
    """The error types that are scored, such as "ð→d", and how speech is measured."""

    types: tuple[str, ...]
    amount: Amount = "opportunities"
    list_size: int = 16

    @classmethod
    def of(cls, words: pd.DataFrame, amount: Amount = "opportunities", list_size: int = 16) -> "Inventory":
        if missing := {"talker", "accent", "item", "intended", "errors"} - set(words):
            raise InputError(f"the words have no column {listing(missing)}. Pass them through aa.align first.")
        if amount not in ("opportunities", "lists") or list_size < 1:
            raise InputError('amount must be "opportunities" or "lists", and list_size at least 1.')
        types = sorted({error for errors in words["errors"].unique() for error in errors.split()})
        if not types:
            raise InputError("every word was produced as intended, so there are no errors to learn about.")
        return cls(tuple(types), amount, list_size)

    @cached_property
    def _sources(self) -> tuple[dict[str, int], Array]:
        """The intended segments, and each type's position among them. Insertions come after them all."""
        sources = [error.split("→")[0] for error in self.types]
        position = {segment: k for k, segment in enumerate(sorted(set(sources) - {GAP}))}
        return position, np.array([position.get(source, len(position)) for source in sources])

    def count(self, words: pd.DataFrame, by: Sequence[str] = ("talker",)) -> tuple[pd.DataFrame, Counts]:
        """The groups of aligned words, in order of appearance, and their counts."""
        keys = list(dict.fromkeys([*by, "talker", "accent"]))
        group = _groups(words, keys)
        groups = words[keys].iloc[np.unique(group, return_index=True)[1]].reset_index(drop=True)
        total = summing(group, len(groups))
        counts = _tally(words["errors"], {error: k for k, error in enumerate(self.types)}, total)
        if counts[:, -1].any():
            unknown = {error for errors in words["errors"].unique() for error in errors.split()} - {*self.types}
            raise InputError(
                f"the listener does not know the error {listing(sorted(unknown))}. Make it from all the words, "
                "test included: log probabilities over different sets of errors cannot be compared."
            )
        counts = counts[:, :-1]
        if self.amount == "lists":
            amounts = np.broadcast_to((total @ _sentence_shares(words))[:, None] / self.list_size, counts.shape)
        else:
            segments = _tally(words["intended"], self._sources[0], total)
            segments[:, -1] = segments.sum(axis=1)
            amounts = segments[:, self._sources[1]]
        for row, k in np.argwhere((counts > 0) & (amounts <= 0)):
            raise InputError(
                f"{listing(groups.iloc[row][list(by)])} has the error {self.types[k]} but no opportunity for it: "
                "nothing was intended there. Add the intended word."
            )
        return groups, Counts(groups["talker"].to_numpy(object), groups["accent"].to_numpy(object), counts, amounts)


def _groups(words: pd.DataFrame, keys: Sequence[str]) -> Integers:
    """As groupby's ngroup, in order of appearance. For a few sentences, this is several times as quick."""
    group = np.zeros(len(words), dtype=np.intp)
    for key in keys:
        codes, values = pd.factorize(words[key].array, use_na_sentinel=False)
        group = pd.factorize(group * len(values) + codes)[0]
    return group


def _tally(texts: pd.Series, position: dict[str, int], total: sparse.csr_array) -> Array:
    """How often each token in `position` occurs in each group, with a last column for all others."""
    text, distinct = pd.factorize(texts)
    tokens: list[list[str]] = [[] if cell == NOTHING else cell.replace(TIE, "").split() for cell in distinct.tolist()]
    columns = [position.get(token, len(position)) for cell in tokens for token in cell]
    starts = np.cumsum([0, *map(len, tokens)])
    occurs = sparse.csr_array((np.ones(len(columns)), columns, starts), shape=(len(tokens), len(position) + 1))
    return (total @ occurs[text]).toarray()


def _sentence_shares(words: pd.DataFrame) -> Array:
    """Each word's share of its sentence. A sentence that is played twice adds up to 2."""
    keys = ["talker", POOLED_FROM if POOLED_FROM in words else "item"]
    sentence = _groups(words, keys)
    first = ~words.duplicated([*keys, "position"]) if "position" in words else ~words.index.duplicated()
    return 1 / np.bincount(sentence, first)[sentence]
