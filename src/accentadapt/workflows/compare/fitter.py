"""Fitting what can be fitted. A model that cannot leaves its cells empty, and says why in a note."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from accentadapt.analysis.responses import Responses
from accentadapt.errors import AccentAdaptError, quoted
from accentadapt.stats.formula.matrices import Matrices
from accentadapt.stats.mixed.model import MixedModel


@dataclass(frozen=True, eq=False)
class Fitter:
    responses: Responses
    notes: list[str] = field(default_factory=list)

    def fit(self, what: str, matrices: Callable[[], Matrices]) -> MixedModel | None:
        try:
            return MixedModel.fit(matrices(), self.responses.task.method)
        except AccentAdaptError as error:
            self.notes.append(f"No result for {what}: {error}")
            return None

    def link_formula(self) -> str:
        responses = self.responses
        return responses.task.link_formula(responses.trials, responses.outcome, responses.source.participant_slopes)

    def link_slope(self, listener: str, trials: pd.DataFrame) -> float:
        """What puts a predicted effect on the scale of the responses. Its SE is too small to test it with."""
        task = self.responses.task
        what = f"the link for {quoted(listener)}"
        model = self.fit(what, lambda: task.matrices(self.link_formula(), trials, self.responses.outcome))
        return model.coefficients.loc[task.predictor, "estimate"] if model else np.nan
