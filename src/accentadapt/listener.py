"""The protocol that every workflow is written against."""

from typing import Protocol, Self, TypeGuard, runtime_checkable

import pandas as pd

from accentadapt.arrays import Floats
from accentadapt.trials import Trials


@runtime_checkable
class Listener(Protocol):
    """An immutable value that hears speech and predicts what it makes of more.

    One that learns from the rows of a test, during `predict`, should have an attribute `learn_in_test` that is true.
    It is then exposed to those rows afterwards, without their labels, so that it does not forget them.
    """

    def expose(self, exposure: pd.DataFrame, /) -> Self:
        """A new listener of the same kind, who has also heard these rows, in order."""
        ...

    def predict(self, test: pd.DataFrame, /) -> pd.DataFrame:
        """For cues: one row for each test row, in order, with a `p_<category>` column for each category.

        For segments: one row for each test sentence, with its `talker`, `item` and `log_p`.
        For recordings: one row for each test row, in order, with its `p_correct`.
        """
        ...


class BatchedListener(Listener, Protocol):
    """A listener with the one optional method, which is for speed alone."""

    def predict_lists(self, trials: Trials, /) -> Floats:
        """What `expose` and `predict` would give for every answered trial, list after list.

        The result is (members, outcomes, trials). The outcomes are the categories, in alphabetical order, or else
        just log p or `p_correct`. A single listener is one member.
        """
        ...


def is_batched(listener: Listener) -> TypeGuard[BatchedListener]:
    """Whether it has a `predict_lists` that can be trusted. One inherited past a changed `predict` cannot."""
    for parent in type(listener).__mro__:
        if "predict_lists" in vars(parent):
            return True
        if "predict" in vars(parent) or "expose" in vars(parent):
            return False
    return False
