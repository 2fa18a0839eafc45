"""Dividing a transcribed sentence or passage among its intended words."""

from collections.abc import Sequence
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from accentadapt.arrays import Array
from accentadapt.segments.alignment import align, errors_in
from accentadapt.segments.letters import is_vowel, plain_letters
from accentadapt.segments.symbols import Word

# Costs in tenths of an insertion. The transcriber's spaces are good evidence, but can be outweighed.
_GAP = 10
_SPLIT = 7
_MERGE = 7
_EXTRA_WORD = 5
_EXTRA_SEGMENT = 5
_NEVER = 10_000
_SAME_LETTER = 1
_SAME_CLASS = 6
_OTHER_CLASS = 15
# A path's cost is kept in the high bits and the position it started from in the low ones, so minima carry both.
_SHIFT = 1 << 20


class Spoken(NamedTuple):
    """What was said for one intended word. `word` is None for an extra one, such as a repetition."""

    word: int | None
    produced: Word


def split_passage(intended: Sequence[Sequence[Word]], produced: Sequence[Word]) -> list[Spoken]:
    """Give every produced segment to an intended word (each a list of variants) or to an extra word."""
    said = [" ", *(segment for word in produced for segment in (*word, " "))]
    is_space = np.array(said) == " "
    position = np.arange(len(said) + 1)
    spaces = np.flatnonzero(is_space)
    inserting = np.append(0, np.cumsum(np.where(is_space, _SPLIT, _GAP))) * _SHIFT
    skipping = np.cumsum(np.where(is_space, _EXTRA_WORD, _EXTRA_SEGMENT))[spaces] * _SHIFT
    substituting = _substitutions({s for variants in intended for word in variants for s in word}, said)

    def between_words(cost: Array) -> Array:
        start = (cost + _MERGE) * _SHIFT + position
        skipped = np.minimum.accumulate(cost[spaces] * _SHIFT + spaces - skipping) + skipping
        start[spaces + 1] = np.minimum(start[spaces + 1], skipped)
        return start

    def through_word(cost: Array, word: Word) -> Array:
        row = np.minimum.accumulate(cost * _SHIFT + position - inserting) + inserting
        for segment in word:
            best = row + _GAP * _SHIFT
            np.minimum(best[1:], row[:-1] + substituting[segment], out=best[1:])
            row = np.minimum.accumulate(best - inserting) + inserting
        # An omitted word has no space of its own, which is not a merge.
        omitted = cost + _EXTRA_WORD + _EXTRA_SEGMENT * len(word) - _MERGE
        return np.minimum(row, omitted * _SHIFT + position)

    cost = np.where(position == 0, 0, _NEVER * _SHIFT)
    origins = []
    for variants in intended:
        cost, gap_from = np.divmod(between_words(cost), _SHIFT)
        cost, word_from = np.divmod(np.min([through_word(cost, word) for word in variants], axis=0), _SHIFT)
        origins.append((gap_from, word_from))

    def extras(start: int, end: int) -> list[Spoken]:
        words = "\t".join(said[start:end]).split(" ")
        return [Spoken(None, tuple(word.split())) for word in reversed(words) if word.strip()]

    end = between_words(cost)[-1] % _SHIFT
    spoken = extras(end, len(said))
    for w in reversed(range(len(intended))):
        start = origins[w][1][end]
        spoken.append(Spoken(w, tuple(segment for segment in said[start:end] if segment != " ")))
        end = origins[w][0][start]
        spoken += extras(end, start)
    return spoken[::-1]


def closest_variants(words: Sequence[tuple[Sequence[Word], Word]]) -> list[Word]:
    """For each (variants, produced), the variant with the fewest errors; the first of any that tie."""
    pairs = list({(v, produced) for variants, produced in words if len(variants) > 1 for v in variants})
    errors = {pair: len(errors_in(alignment)) for pair, alignment in zip(pairs, align(pairs))}
    return [min(variants, key=lambda v: errors.get((v, produced), 0)) for variants, produced in words]


def _substitutions(segments: set[str], said: Sequence[str]) -> dict[str, Array]:
    kinds, kind = np.unique(said, return_inverse=True)
    costs = np.array([_substitution(a, b) for a, b in product(segments, kinds.tolist())], dtype=np.int64)
    return dict(zip(segments, costs.reshape(-1, len(kinds))[:, kind] * _SHIFT))


@cache
def _substitution(a: str, b: str) -> int:
    if a == b or b == " ":
        return 0 if a == b else _NEVER
    if plain_letters(a) == plain_letters(b):
        return _SAME_LETTER
    return _SAME_CLASS if is_vowel(a) == is_vowel(b) else _OTHER_CLASS
