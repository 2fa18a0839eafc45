"""One effect in the participants' responses, and what a listener predicts of it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from accentadapt.analysis.effects import EffectModel, EffectTest
from accentadapt.analysis.responses import Responses
from accentadapt.arrays import Floats, Mask
from accentadapt.design.effects import Imbalance
from accentadapt.errors import AccentAdaptError
from accentadapt.phrases import with_interval
from accentadapt.stats.formula.matrices import Matrices
from accentadapt.stats.mixed.model import MixedModel
from accentadapt.tasks.links.base import Expectation


@dataclass(frozen=True, eq=False)
class ObservedEffect:
    """`used` says which responses test it. If the model could not be fitted, `fit` is the error."""

    responses: Responses
    model: EffectModel
    used: Mask
    matrices: Matrices
    fit: MixedModel | AccentAdaptError

    @classmethod
    def of(cls, responses: Responses, model: EffectModel) -> Self:
        used = responses.for_effect(model.effect)
        matrices = model.matrices(responses.trials[used])
        try:
            return cls(responses, model, used, matrices, MixedModel.fit(matrices, model.method(matrices)))
        except AccentAdaptError as error:
            return cls(responses, model, used, matrices, error)

    @cached_property
    def rows(self) -> pd.DataFrame:
        return self.responses.trials[self.used]

    @cached_property
    def test(self) -> EffectTest:
        if isinstance(self.fit, AccentAdaptError):
            return EffectTest()
        return self.model.test(self.fit, self.rows["participant"].nunique())

    @property
    def in_words(self) -> str:
        """The whole difference, with its interval."""
        return with_interval(2 * self.test.estimate, 2 * self.test.low, 2 * self.test.high, self.model.scale)

    @cached_property
    def imbalance(self) -> Imbalance:
        if self.responses.outcome.continuum:
            # A curve is the same whichever steps it is measured on.
            return Imbalance(in_items=False, in_shares=True)
        planned = self.model.effect.imbalance(self.responses.schedule)
        if not planned.in_items and self.responses.shared_stimuli(self.model.effect).empty:
            return Imbalance(in_items=True, in_shares=True)
        return planned

    def in_rows(self, listener: Expectation) -> Expectation:
        """From its expectations of all the responses."""
        return Expectation(listener.unexposed[self.used], listener.gain[self.used])

    def predicted(self, listener: Expectation) -> float:
        """The listener's own effect, before any slope, from its expectations of all the responses."""
        return float(self._weights @ self.model.task.link.gains(self.in_rows(listener), self.rows))

    @cached_property
    def _weights(self) -> Floats:
        if self.imbalance.in_shares:
            return self.model.weights(self.matrices)
        # The responses may be spread less evenly than the plan, so each stimulus is set against itself.
        X = self.matrices.X
        of_stimulus = pd.DataFrame(X).groupby(self.rows["stimulus"].to_numpy()).transform("mean").to_numpy()
        return self.model.weights(replace(self.matrices, X=X - of_stimulus))

    @cached_property
    def conversion(self) -> float:
        """From the units of a predicted effect to those of the analysis: log odds for each share of responses.

        The same model, fitted as a linear one, gives this effect as a share. Where the effect is clear, the two
        estimates give the rate of exchange, and where it is not, their standard errors do.
        """
        if not self.model.task.link.predicts_shares:
            return 1.0
        try:
            linear = MixedModel.fit(self.matrices, "REML")
        except AccentAdaptError:
            return np.nan
        share = self.model.test(linear, self.rows["participant"].nunique())
        in_log_odds = abs(self.test.estimate * share.estimate) + self.test.se * share.se
        return in_log_odds / (share.estimate**2 + share.se**2)
