"""Lists of trials as listeners meet them, and the one way in which a listener goes down a list."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple, TypeVar, cast

import numpy as np
import pandas as pd

from accentadapt.arrays import Floats, Integers, Mask, expand
from accentadapt.errors import about

L = TypeVar("L")
T = TypeVar("T")


class Step(NamedTuple):
    """A `part` of a list that a listener takes at once. It is `answered` first, and then `heard` with its labels."""

    part: slice
    answered: bool
    heard: bool


@dataclass(frozen=True, eq=False)
class Trials:
    """What a listener's optional `predict_lists` is given.

    Attributes
    ----------
    rows, starts
        The rows that `expose` and `predict` would get. Trial i has those from `starts[i]` to `starts[i + 1]`: one
        token, or the words of a sentence.
    answered, heard
        For each trial, whether the listener responds to it, and whether it is then exposed to it.
    lists
        Each list's trials, in order. A trial may be in several lists.
    names
        What to call each list in a message.
    """

    rows: pd.DataFrame
    starts: Integers
    answered: Mask
    heard: Mask
    lists: Sequence[Integers]
    names: Sequence[str]
    _about_rows: dict[Hashable, object] = field(default_factory=dict, repr=False)
    _about_lists: dict[Hashable, object] = field(default_factory=dict, repr=False, init=False)

    def rows_of(self, which: Integers) -> pd.DataFrame:
        """The rows of these trials."""
        return self.rows.iloc[self._positions(which)]

    def key_of(self, which: Integers) -> bytes:
        """The same for any trials that are made of the same rows of the user's table."""
        origin = self.once("origin", lambda: pd.factorize(self.rows.index)[0])
        return self.sizes[which].tobytes() + origin[self._positions(which)].tobytes()

    @property
    def sizes(self) -> Integers:
        """How many rows each trial has."""
        return self.once("sizes", lambda: np.diff(self.starts))

    def _positions(self, which: Integers) -> Integers:
        return expand(self.starts, self.sizes, which)[0]

    def steps(self, which: Integers) -> list[Step]:
        """One list as steps. What follows its last response changes nothing, and is left out."""
        answered = self.answered[which]
        if not answered.any():
            return []
        answered = answered[: len(answered) - answered[::-1].argmax()]
        heard = self.heard[which[: len(answered)]]
        # A trial that is both answered and heard changes the listener for the next one, so it is a step alone.
        ends = (answered[1:] != answered[:-1]) | (heard[1:] != heard[:-1]) | (answered & heard)[1:]
        edges = [0, *(np.flatnonzero(ends) + 1).tolist(), len(answered)]
        return [Step(slice(start, end), bool(answered[start]), bool(heard[start])) for start, end in pairwise(edges)]

    def each_list(
        self, listener: L, answer: Callable[[L, Integers], Floats], hear: Callable[[L, Integers, bool], L]
    ) -> Floats:
        """`walk` down every list from the start, with callbacks that take trials. The answers are joined."""
        answers: list[Floats] = []
        for which, name in zip(self.lists, self.names):
            with about(name):
                answers += _walk_trials(listener, which, self.steps(which), answer, hear)
        return joined(answers)

    def once(self, key: Hashable, compute: Callable[[], T], *, for_these_lists: bool = False) -> T:
        """Something computed from the rows, or from the lists too, and kept for the next listener."""
        kept = self._about_lists if for_these_lists else self._about_rows
        if key not in kept:
            kept[key] = compute()
        return cast(T, kept[key])


def walk(
    listener: L, steps: Sequence[Step], answer: Callable[[L, slice], Floats], hear: Callable[[L, slice, bool], L]
) -> Iterator[Floats]:
    """The listener's answers in each step that has any. `hear` is told whether the listener gets the labels."""
    for step in steps:
        if step.answered:
            yield answer(listener, step.part)
        if step is steps[-1]:
            return
        if step.heard:
            listener = hear(listener, step.part, True)
        elif getattr(listener, "learn_in_test", False):
            # `predict` returns no listener, so what was learned during a test is learned again here, to keep it.
            listener = hear(listener, step.part, False)


def joined(answers: Sequence[Floats]) -> Floats:
    """Answers (..., outcomes, trials) as one array (members, outcomes, trials). Some may be the same for all."""
    members = max(1 if answer.ndim == 2 else len(answer) for answer in answers)
    return np.concatenate([np.broadcast_to(answer, (members, *answer.shape[-2:])) for answer in answers], axis=-1)


def _walk_trials(
    listener: L,
    which: Integers,
    steps: Sequence[Step],
    answer: Callable[[L, Integers], Floats],
    hear: Callable[[L, Integers, bool], L],
) -> Iterator[Floats]:
    return walk(
        listener,
        steps,
        lambda current, part: answer(current, which[part]),
        lambda current, part, labelled: hear(current, which[part], labelled),
    )
