"""Fitting what can be fitted. A model that cannot leaves its cells empty, and says why in a note."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from accentadapt.analysis.responses import Responses
from accentadapt.errors import AccentAdaptError, quoted
from accentadapt.stats.formula.matrices import Matrices
from accentadapt.stats.mixed.fitting import Method
from accentadapt.stats.mixed.model import TEST_COLUMNS, MixedModel


@dataclass(frozen=True, eq=False)
class Fitter:
    responses: Responses
    notes: list[str] = field(default_factory=list)

    def fit(self, what: str, matrices: Callable[[], Matrices], method: Method | None = None) -> MixedModel | None:
        try:
            return MixedModel.fit(matrices(), method or self.responses.task.method)
        except AccentAdaptError as error:
            self.notes.append(f"No result for {what}: {error}")
            return None

    def link_formula(self, control: str = "") -> str:
        responses = self.responses
        slopes = responses.source.participant_slopes
        return responses.task.link_formula(responses.trials, responses.outcome, slopes, control)

    def link(self, listener: str, trials: pd.DataFrame) -> dict[str, float]:
        """The slope of responses on the listener's predictions, alone and with condition as a control."""
        alone = self._slope(f"the link for {quoted(listener)}", self.link_formula(), trials)
        controlled = pd.Series(np.nan, TEST_COLUMNS)
        if trials["condition"].nunique() > 1:
            what = f"{quoted(listener)} with condition as a control"
            controlled = self._slope(what, self.link_formula(" + condition"), trials)
        tests = alone.rename({"estimate": "slope"}).to_dict()
        return tests | {"controlled_slope": controlled["estimate"], "controlled_p": controlled["p"]}

    def bic(self, what: str, fixed: str, trials: pd.DataFrame) -> float:
        """Of a model with random intercepts only."""
        task = self.responses.task
        formula = task.intercepts_formula(fixed, trials, self.responses.outcome)
        model = self._fit_formula(what, formula, trials, "ML" if task.method == "REML" else task.method)
        return model.bic if model else np.nan

    def _slope(self, what: str, formula: str, trials: pd.DataFrame) -> pd.Series:
        model = self._fit_formula(what, formula, trials)
        return model.coefficients.loc[self.responses.task.predictor] if model else pd.Series(np.nan, TEST_COLUMNS)

    def _fit_formula(
        self, what: str, formula: str, trials: pd.DataFrame, method: Method | None = None
    ) -> MixedModel | None:
        return self.fit(what, lambda: self.responses.task.matrices(formula, trials, self.responses.outcome), method)
