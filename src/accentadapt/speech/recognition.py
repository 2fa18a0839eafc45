"""From the evidence for a word and its rivals to how often people will get it right."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit, logsumexp, softmax

from accentadapt.arrays import Floats
from accentadapt.speech.hearing import RIVALS
from accentadapt.speech.trellis import IMPOSSIBLE


class Weights(NamedTuple):
    """log p(word | sound) is a weighted sum of log p(sound | phones), log p(spelling | sound) and log frequency,
    less a cost for each consonant in which it differs from the word that was meant.

    People's accuracy is floor + (1 − floor) · logistic(intercept + slope · log odds of the right word). The floor is
    there because people hear some words well that the model gets badly wrong.
    """

    sound_weight: float
    spelling_weight: float
    frequency_weight: float
    consonant_cost: float
    intercept: float
    slope: float
    floor: float

    @classmethod
    def usual(cls, native_share: float, spells: bool) -> Self:
        """Phones that were learned from real speech deserve more trust than the built-in ones."""
        if not spells:
            return cls(*_WITHOUT_SPELLING)
        return cls(*(native_share * np.array(_WITH_NATIVES) + (1 - native_share) * np.array(_BUILT_IN)).tolist())

    def accuracy(self, evidence: Floats) -> Floats:
        """For each keyword, from `stacked` evidence."""
        scores = self._scores(evidence)
        log_odds = scores[:, 0] - logsumexp(scores[:, 1:], axis=1)
        return self.floor + (1 - self.floor) * expit(self.intercept + self.slope * log_odds)

    def mishearings(self, evidence: Floats) -> Floats:
        """(keywords, rivals): the share of responses that each rival is expected to take."""
        errors = _AMONG_RIVALS * (1 - self.accuracy(evidence))
        return errors[:, None] * softmax(_ERRORS_SHARPNESS * self._scores(evidence)[:, 1:], axis=1)

    def _scores(self, evidence: Floats) -> Floats:
        scores = (
            np.array([self.sound_weight, self.spelling_weight, self.frequency_weight, self.consonant_cost]) @ evidence
        )
        return np.where(evidence[:, 0] > IMPOSSIBLE / 2, scores, IMPOSSIBLE)


# Fitted to the training words of Alexander & Nygaard (2019). The last three are for people's first hearing of a word.
_WITH_NATIVES = (0.0085, 0.20, 0.38, 2.67, -0.32, 0.54, 0.20)
_BUILT_IN = (0.012, 0.30, 0.37, 3.69, -0.34, 0.46, 0.22)
_WITHOUT_SPELLING = (0.011, 0, 0.55, 2.71, -0.20, 0.63, 0.25)
# From the same words: people's errors are more scattered than the scores, and this share of them are among the rivals.
_ERRORS_SHARPNESS = 0.6
_AMONG_RIVALS = 0.85


def stacked(evidence: Sequence[Floats]) -> Floats:
    """Keywords' evidence as (keywords, 4, words). A small lexicon's missing rivals are impossible."""
    table = np.full((len(evidence), 4, 1 + RIVALS), IMPOSSIBLE)
    for row, own in zip(table, evidence):
        row[:, : own.shape[1]] = own
    return table
