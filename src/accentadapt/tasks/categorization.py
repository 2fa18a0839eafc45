"""Participants choose a category."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from accentadapt.arrays import Floats, Integers, Mask
from accentadapt.design.continuum import Continuum
from accentadapt.design.sources import require_known
from accentadapt.design.spec import ResponseSource, Variation
from accentadapt.stats.links import Explained, choice_cells, choice_link
from accentadapt.stats.mixed.logistic.binomial import with_lapses
from accentadapt.tasks.base import Simulated, Task, about_category
from accentadapt.tasks.links.base import Link
from accentadapt.tasks.links.choices import Choices
from accentadapt.tasks.links.curves import AlongContinuum
from accentadapt.tasks.outcome import Outcome
from accentadapt.tasks.tally import Tally

# No response counts as less likely than this, so that one stray click cannot rule a listener out.
_LEAST = 1e-9


class Categorization(Task):
    name = "categorization"
    defaults = Variation(
        bias=-0.65,
        sharpness=0.64,
        lapse=0.72,
        participant_sd=0.63,
        sensitivity_sd=0.44,
        change_sd=0.44,
        item_sd=1.3,
        item_category_sd=0.73,
        item_condition_sd=0.095,
        item_effect_sd=0.061,
    )
    link: Link = Choices()

    def along(self, continuum: Continuum) -> Task:
        return ChoicesAlongContinuum(continuum)

    def _score(
        self, trials: pd.DataFrame, source: ResponseSource, outcome: Outcome, within: bool, notes: list[str]
    ) -> pd.DataFrame:
        require_known(trials, "response", outcome.categories, "the categories")
        trials = outcome.oriented(trials.drop(columns="rated_as", errors="ignore"))
        chose_target = trials["response"] == np.array(outcome.categories)[trials["target"]]
        return trials.assign(y=chose_target.astype(float), trials=1)

    def every_score(self, trials: pd.DataFrame, outcome: Outcome) -> pd.DataFrame:
        """Among three or more categories with none intended, the first is no more telling than the others."""
        if outcome.labelled or len(outcome.categories) < 3:
            return super().every_score(trials, outcome)
        each = [
            trials.assign(about=name, target=position, y=(trials["response"] == name).astype(float))
            for position, name in enumerate(outcome.categories)
        ]
        return pd.concat(each, ignore_index=True)

    def axis_titles(self, outcome: Outcome) -> tuple[str, str]:
        return f"predicted probability of {about_category(outcome)}", f"share heard as {about_category(outcome)}"

    def explained(self, trials: pd.DataFrame, outcome: Outcome, by_cell: Floats) -> Explained:
        return choice_link(_chosen(trials, outcome), trials["cell"].to_numpy(), by_cell)

    def explained_by_cells(self, trials: pd.DataFrame, outcome: Outcome, cell: Integers) -> Explained:
        return choice_cells(_chosen(trials, outcome), cell, len(outcome.categories))

    def written(
        self, simulated: Simulated, outcome: Outcome, source: ResponseSource | None, rng: np.random.Generator
    ) -> pd.DataFrame:
        """Who does not choose the target chooses among the others, as often as the listener would."""
        target = simulated.trials["target"].to_numpy()
        is_target = np.arange(len(outcome.categories))[:, None] == target
        others = np.where(is_target, 0, simulated.p + _LEAST).cumsum(axis=0)
        other = (rng.random(len(target)) * others[-1] < others).argmax(axis=0)
        chosen = np.where(simulated.y == 1, target, other)
        return pd.DataFrame({"response": np.array(outcome.categories)[chosen]}, simulated.trials.index)

    def tally(self, trials: pd.DataFrame, outcome: Outcome, group: Integers, included: Mask) -> Tally:
        """What counts is the probability of the category that was chosen."""
        return Tally.of(
            trials[["cell", "mirrored", "y", "trials"]].assign(target=_chosen(trials, outcome)), group, included
        )

    def log_likelihood(self, tally: Tally, predicted: Floats, link: Mapping[str, Floats]) -> Floats:
        bounded = np.maximum(predicted, _LEAST)
        return np.log(bounded, out=bounded) @ tally.count

    def expected(self, predicted: Floats, link: Mapping[str, Floats]) -> Floats:
        return predicted


class ChoicesAlongContinuum(Categorization):
    """The listener is taken at its word, so the lapse rate and the spread of slopes follow from its own curve."""

    defaults = Variation(
        bias=0, sharpness=1, lapse=0, participant_sd=2.2, sensitivity_sd=0, change_sd=0.56, sensitivity_change_sd=0
    )
    analysis = "logistic mixed model with lapses"

    def __init__(self, continuum: Continuum) -> None:
        self.continuum = continuum
        self.link = AlongContinuum(continuum)

    def _probabilities(self, log_odds: Floats, lapse: Floats) -> Floats:
        return with_lapses(log_odds, lapse)


def _chosen(trials: pd.DataFrame, outcome: Outcome) -> Integers:
    return pd.Index(outcome.categories).get_indexer(trials["response"])
