"""The log probability of several sentences' errors together.

For a listener who is unsure of a talker's rates, it is not the sum over the sentences: each sentence says something
about the next. Such a listener marks the table that it predicts, and is then asked about the sentences as one item.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from accentadapt.arrays import Integers
from accentadapt.listener import Listener
from accentadapt.segments.counts import POOLED_FROM
from accentadapt.segments.listeners import POOLS
from accentadapt.trials import Trials


def pools(listener: Listener, sentence: pd.DataFrame) -> bool:
    """Whether the listener is one of those, going by its prediction for any sentence."""
    return bool(listener.predict(sentence).attrs.get(POOLS))


@dataclass
class Passages:
    """Builds lists whose trials are any sets of the `words`, each heard or answered at once."""

    words: pd.DataFrame
    # Whether each test trial is given a name of its own, which makes it one item.
    renaming: bool = True
    _pieces: list[Integers] = field(default_factory=list)
    _is_test: list[bool] = field(default_factory=list)
    _known: dict[tuple[bool, bytes], int] = field(default_factory=dict)

    def trial(self, words: Integers, *, is_test: bool) -> int:
        """The number of the trial that has the words at these positions. A test's must be by one talker."""
        key = (is_test, words.tobytes())
        if key not in self._known:
            self._known[key] = len(self._pieces)
            self._pieces.append(words)
            self._is_test.append(is_test)
        return self._known[key]

    def trials(self, lists: Sequence[Sequence[int]], names: Sequence[str]) -> Trials:
        sizes = [len(piece) for piece in self._pieces]
        is_test = np.array(self._is_test)
        rows = self.words.iloc[np.concatenate(self._pieces)]
        if self.renaming:
            pooled_names = np.array([f"pooled {number}" for number in range(len(sizes))], dtype=object)
            items = np.where(np.repeat(is_test, sizes), np.repeat(pooled_names, sizes), rows["item"].to_numpy(object))
            rows = rows.assign(**{POOLED_FROM: rows["item"], "item": items})
        return Trials(rows, np.cumsum([0, *sizes]), is_test, ~is_test, [np.array(own) for own in lists], names)
