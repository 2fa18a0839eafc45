"""Viterbi's algorithm over chains of states. Each frame stays in its state, or moves on by one, or skips one."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from accentadapt.arrays import Array, Integers

# In place of minus infinity, so that scores can be subtracted.
IMPOSSIBLE = -1e9


class Chain(NamedTuple):
    """Its `states` in order. `skipping` is the cost of reaching each from the state two before it."""

    states: Sequence[int]
    skipping: Sequence[float]


class Tree:
    """Many chains that begin in the same state. Their common beginnings are scored once."""

    def __init__(self, chains: Sequence[Chain]) -> None:
        nodes: dict[tuple[int, int, float], int] = {}
        ends = []
        for chain in chains:
            node = 0
            for state, cost in zip(chain.states[1:], chain.skipping[1:]):
                node = nodes.setdefault((node, state, cost), len(nodes) + 1)
            ends.append(node)
        self._ends = np.array(ends)
        self._parents = np.array([0, *(parent for parent, _, _ in nodes)])
        self._states = np.array([chains[0].states[0], *(state for _, state, _ in nodes)])
        self._skipping = np.array([-IMPOSSIBLE, *(cost for _, _, cost in nodes)], dtype=np.float32)

    def scores(self, frames: Array) -> Array:
        """Each chain's best total of the frames' scores (frames, states)."""
        frames = frames.astype(np.float32)
        best = np.full(len(self._states), IMPOSSIBLE, dtype=np.float32)
        best[0] = frames[0, self._states[0]]
        for frame in frames[1:]:
            moved = best.take(self._parents)
            skipped = moved.take(self._parents)
            skipped -= self._skipping
            np.maximum(best, moved, out=best)
            np.maximum(best, skipped, out=best)
            best += frame.take(self._states)
        return np.maximum(best[self._ends], IMPOSSIBLE)


def best_paths(frames: Array, chains: Sequence[Chain]) -> tuple[Integers, Array]:
    """Each frame's place in each chain (chains, frames), and each chain's total."""
    lengths = np.array([len(chain.states) for chain in chains])
    states = np.zeros((len(chains), lengths.max()), dtype=np.intp)
    skipping = np.zeros(states.shape)
    for row, chain in enumerate(chains):
        states[row, : lengths[row]] = chain.states
        skipping[row, : lengths[row]] = chain.skipping

    # Two places before the first can never be reached.
    best = np.full((len(chains), lengths.max() + 2), IMPOSSIBLE)
    best[:, 2] = frames[0, states[:, 0]]
    steps = np.zeros((len(frames), *states.shape), dtype=np.int8)
    for time in range(1, len(frames)):
        options = np.stack([best[:, 2:], best[:, 1:-1], best[:, :-2] - skipping])
        steps[time] = options.argmax(axis=0)
        best[:, 2:] = options.max(axis=0) + frames[time][states]

    rows = np.arange(len(chains))
    places = np.empty((len(chains), len(frames)), dtype=np.intp)
    place = lengths - 1
    for time in reversed(range(len(frames))):
        places[:, time] = place
        place = np.maximum(place - steps[time, rows, place], 0)
    return places, np.maximum(best[rows, lengths + 1], IMPOSSIBLE)
