"""A listener who hears words: an ideal observer over a lexicon, whose phones move with exposure."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from accentadapt.arrays import Array, Floats, Integers, group_means
from accentadapt.kinds.recordings.collection import Recorded
from accentadapt.speech.adaptation import Beliefs
from accentadapt.speech.hearing import Heard
from accentadapt.speech.recognition import Weights, stacked
from accentadapt.trials import Trials, walk


@dataclass(frozen=True, eq=False)
class WordListener:
    """It takes rows of its study's table of recordings.

    Parameters
    ----------
    kappa
        How slowly its phones move: after this many tokens of one, it has gone halfway to theirs.
    weights
        How much each kind of evidence counts, and how its odds become people's accuracy.
    """

    recorded: Recorded = field(repr=False)
    kappa: float
    weights: Weights
    learned: Beliefs | None = field(default=None, repr=False)

    @property
    def usual(self) -> Weights:
        return self.recorded.usual_weights

    @cached_property
    def _beliefs(self) -> Beliefs:
        space = self.recorded.space
        return self.learned or Beliefs.at_first(space.means, space.classes)

    @cached_property
    def _means(self) -> Array:
        return self._beliefs.means(self.kappa).astype(np.float32)

    def expose(self, exposure: pd.DataFrame) -> Self:
        """The listener after hearing these recordings, and knowing their words."""
        return self._after(self._heard(exposure))

    def predict(self, test: pd.DataFrame) -> pd.DataFrame:
        """The rows, with `p_correct`: the share of each one's keywords that people are expected to get right."""
        heard = self._heard(test)
        return test.assign(p_correct=self._accuracy(self.evidence(heard), [len(own.keywords) for own in heard]))

    def predict_lists(self, trials: Trials) -> Floats:
        """`expose` and `predict` down whole lists at once. See `aa.Trials`."""
        if self.learned is None:
            # `fit` tries many weights with each kappa, and the evidence is the same for all of them.
            found = trials.once(("evidence", self.kappa), lambda: self._down_lists(trials), for_these_lists=True)
        else:
            found = self._down_lists(trials)
        return self._accuracy(*found)[None, None]

    def evidence(self, heard: list[Heard]) -> Floats:
        """(keywords, 4, words), as from `Keyword.evidence`."""
        return stacked([keyword.evidence(self._means) for own in heard for keyword in own.keywords])

    def _down_lists(self, trials: Trials) -> tuple[Floats, list[int]]:
        positions = trials.once("recordings", lambda: self.recorded.positions_of(trials.rows))
        # All are asked for together first, so that they are encoded in batches.
        self.recorded.heard(np.unique(positions[np.concatenate(trials.lists)]).tolist())
        parts: list[Floats] = []
        keywords: list[int] = []
        for which in trials.lists:
            heard = self.recorded.heard(positions[which].tolist())
            parts += walk(
                self,
                trials.steps(which),
                lambda listener, part, heard=heard: listener.evidence(heard[part]),  # type: ignore[misc]
                lambda listener, part, labelled, heard=heard: listener._after(heard[part]),  # type: ignore[misc]
            )
            keywords += [len(own.keywords) for own, is_asked in zip(heard, trials.answered[which]) if is_asked]
        return np.concatenate(parts, dtype=np.float32), keywords

    def _heard(self, rows: pd.DataFrame) -> list[Heard]:
        return self.recorded.heard(self.recorded.positions_of(rows).tolist())

    def _after(self, heard: list[Heard]) -> Self:
        if not heard or self.kappa == np.inf:
            return self
        states: Integers = np.concatenate([own.states for own in heard])
        return replace(self, learned=self._beliefs.after(states, np.concatenate([own.tokens for own in heard])))

    def _accuracy(self, evidence: Floats, keywords: list[int]) -> Floats:
        recording = np.repeat(np.arange(len(keywords)), keywords)
        return group_means(recording, self.weights.accuracy(evidence)[:, None], len(keywords))[:, 0]
