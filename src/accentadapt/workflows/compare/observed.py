"""Each effect in the participants' responses, beside what a listener predicts of it."""

from dataclasses import replace

import numpy as np
import pandas as pd

from accentadapt.analysis.effects import effect_models
from accentadapt.analysis.observed import ObservedEffect
from accentadapt.analysis.responses import Responses
from accentadapt.design.continuum import Measure
from accentadapt.design.effects import Effect
from accentadapt.errors import AccentAdaptError
from accentadapt.tasks.links.base import Expectation, Slope

_COLUMNS = [
    *["listener", "condition", "versus", "phase", "versus_phase", "measure"],
    *["observed", "se", "df", "statistic", "p", "low", "high", "singular", "predicted"],
    *["difference", "difference_se", "difference_low", "difference_high", "predicted_difference", "same_items"],
]


def observed_effects(responses: Responses, effects: list[Effect], first: Measure | None) -> list[ObservedEffect]:
    """On a continuum each effect has a shift and a slope, which come from one fit. `first` leads."""
    observed = []
    for effect in effects:
        models = effect_models(responses.task, responses.outcome, effect, first, responses.source.participant_slopes)
        fitted = ObservedEffect.of(responses, models[0])
        observed += [replace(fitted, model=model) for model in models]
    return observed


def failures(observed: list[ObservedEffect]) -> list[str]:
    failed = (own for own in observed if isinstance(own.fit, AccentAdaptError))
    notes = (f"No result for {own.model.effect.described(own.responses.schedule)}: {own.fit}" for own in failed)
    return list(dict.fromkeys(notes))


def beside(observed: list[ObservedEffect], name: str, listener: Expectation, slope: Slope) -> pd.DataFrame:
    """One listener's rows of observed_effects.csv."""
    rows = []
    for own in observed:
        test = own.test
        predicted = slope.estimate * own.conversion * own.predicted(listener)
        halves = {"difference": test.estimate, "difference_se": test.se, "difference_low": test.low}
        halves |= {"difference_high": test.high, "predicted_difference": predicted}
        rows.append(
            {
                "listener": name,
                **own.model.effect.columns,
                "measure": own.model.measure,
                "observed": test.estimate,
                **test._asdict(),
                "singular": np.nan if isinstance(own.fit, AccentAdaptError) else own.fit.singular,
                "predicted": predicted,
                **{column: 2 * half for column, half in halves.items()},
                "same_items": not own.imbalance.in_items,
            }
        )
    return pd.DataFrame(rows, columns=_COLUMNS)
