"""Participants type what they heard, and the listener gives the probability that they get it right."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.special import logit

from accentadapt.arrays import Floats, Integers
from accentadapt.design.spec import Variation
from accentadapt.stats.links import Explained, logistic
from accentadapt.tasks.links.choices import Choices
from accentadapt.tasks.outcome import Outcome
from accentadapt.tasks.transcription import Transcription

_LEAST = 1e-4


class Recognition(Transcription):
    # From the test words of Alexander & Nygaard (2019). Items vary this much beyond what is predicted of them.
    defaults = Variation(
        bias=0,
        sharpness=1,
        lapse=0,
        participant_sd=0.3,
        sensitivity_sd=0.1,
        change_sd=0.1,
        item_sd=2.0,
        item_effect_sd=0.24,
    )
    link = Choices()
    link_size = 2

    def axis_titles(self, outcome: Outcome) -> tuple[str, str]:
        return "predicted share correct", "share correct"

    def explained(self, trials: pd.DataFrame, outcome: Outcome, by_cell: Floats) -> Explained:
        predicted = _log_odds(outcome.predicted(trials, by_cell))
        return logistic(trials["y"].to_numpy(), trials["trials"].to_numpy(), np.ones((len(trials), 1)), predicted)

    def explained_by_cells(self, trials: pd.DataFrame, outcome: Outcome, cell: Integers) -> Explained:
        return logistic(trials["y"].to_numpy(), trials["trials"].to_numpy(), np.eye(cell.max() + 1)[cell])

    def link_parameters(self, z: Floats) -> dict[str, Floats]:
        """A line from the listener's log odds to people's. At z = 0, the listener is right as it is."""
        return {"recognition_intercept": z[..., 0], "recognition_slope": np.exp(z[..., 1] / 2)}

    def linked(self, by_cell: Floats, cells: pd.DataFrame, link: Mapping[str, Floats]) -> Floats:
        return (link["recognition_intercept"] + link["recognition_slope"] * _log_odds(by_cell[:, 0]))[:, None]


def _log_odds(p: Floats) -> Floats:
    return logit(np.clip(p, _LEAST, 1 - _LEAST))
