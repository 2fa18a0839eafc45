"""Needleman-Wunsch alignment (1970) of many words at once."""

from collections.abc import Callable, Sequence
from itertools import chain

import numpy as np

from accentadapt.arrays import Array
from accentadapt.segments.symbols import Word

GAP = "∅"
# Costs are whole numbers, so that ties are exact. An insertion or a deletion costs UNIT.
UNIT = 1000
_CELLS = 2_000_000

Alignment = list[tuple[str, str]]
Costs = Callable[[Sequence[str]], Array]


def unit_costs(segments: Sequence[str]) -> Array:
    return UNIT * (1 - np.eye(len(segments), dtype=np.int32))


def align(pairs: Sequence[tuple[Word, Word]], costs: Costs = unit_costs) -> list[Alignment]:
    """For each (intended, produced) word, its (intended, produced) segments, with GAP opposite an unmatched one.

    Ties are broken from the end of the word: substitution or match, then deletion, then insertion.
    """
    done: dict[tuple[Word, Word], Alignment] = {}
    batches: dict[tuple[int, int], list[tuple[Word, Word]]] = {}
    for pair in dict.fromkeys(pairs):
        if pair[0] == pair[1]:
            done[pair] = list(zip(*pair))
        else:
            batches.setdefault((len(pair[0]) // 3, len(pair[1]) // 6), []).append(pair)
    segments = sorted(set(chain.from_iterable(a + b for batch in batches.values() for a, b in batch)))
    substitution = np.pad(costs(segments), (0, 1)).astype(np.int32)
    for (rows, columns), batch in batches.items():
        step = max(_CELLS // (18 * (rows + 1) * (columns + 1)), 1)
        for start in range(0, len(batch), step):
            part = batch[start : start + step]
            done.update(zip(part, _align_batch(part, [*segments, GAP], substitution)))
    return [done[pair] for pair in pairs]


def errors_in(alignment: Alignment) -> list[str]:
    return [f"{intended}→{produced}" for intended, produced in alignment if intended != produced]


def _coded(words: Sequence[Word], code: dict[str, int]) -> tuple[Array, Array]:
    """Segment codes (longest + 1, words) from row 1 on, with GAP elsewhere; and each word's length."""
    lengths = np.fromiter(map(len, words), np.intp, len(words))
    codes = np.full((len(words), lengths.max() + 1), code[GAP])
    codes[:, 1:][np.arange(lengths.max()) < lengths[:, None]] = [code[s] for s in chain.from_iterable(words)]
    return codes.T, lengths


def _align_batch(pairs: Sequence[tuple[Word, Word]], segments: list[str], substitution: Array) -> list[Alignment]:
    code = {segment: k for k, segment in enumerate(segments)}
    (a, i), (b, j) = (_coded(words, code) for words in zip(*pairs))
    insertions = np.arange(len(b), dtype=np.int32)[:, None] * UNIT
    cost = np.empty((len(a), len(b), len(pairs)), dtype=np.int32)
    cost[0] = insertions
    for row in range(1, len(a)):
        best = cost[row - 1] + UNIT
        np.minimum(best[1:], cost[row - 1, :-1] + substitution[a[row], b[1:]], out=best[1:])
        # A run of insertions is a running minimum, once their cost is taken off.
        cost[row] = np.minimum.accumulate(best - insertions) + insertions

    word = np.arange(len(pairs))
    steps = []
    while i.any() or j.any():
        here = cost[i, j, word]
        x = a[i, word]
        y = b[j, word]
        diagonal = (i > 0) & (j > 0) & (here == cost[i - 1, j - 1, word] + substitution[x, y])
        up = diagonal | ((i > 0) & (here == cost[i - 1, j, word] + UNIT))
        left = diagonal | (~up & (j > 0))
        steps.append(np.where(up, x, code[GAP]) * len(code) + np.where(left, y, code[GAP]))
        i = i - up
        j = j - left
    path = np.stack(steps[::-1], axis=1)
    used = path != len(code) ** 2 - 1
    kinds, kind = np.unique(path[used], return_inverse=True)
    columns = [(segments[k // len(code)], segments[k % len(code)]) for k in kinds.tolist()]
    flat = [columns[k] for k in kind.tolist()]
    ends = np.cumsum(used.sum(axis=1)).tolist()
    return [flat[start:end] for start, end in zip([0, *ends], ends)]
