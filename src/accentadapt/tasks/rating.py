"""Participants rate how good an example of a category they heard."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from accentadapt.arrays import Floats, Integers
from accentadapt.design.sources import require_known
from accentadapt.design.spec import ResponseSource, Variation
from accentadapt.errors import InputError, listing, quoted
from accentadapt.files.numbers import read_numbers
from accentadapt.stats.formula.matrices import Matrices
from accentadapt.stats.links import Explained, normal_cells, normal_line
from accentadapt.tasks.base import Simulated, Task, about_category, refuse_responses
from accentadapt.tasks.links.lines import RatingLine
from accentadapt.tasks.outcome import Outcome
from accentadapt.tasks.tally import Tally

_USUAL_SCALE = (1.0, 7.0)
# A simulated participant's ratings span the scale in this many SDs.
_SDS_IN_SCALE = 5


class Rating(Task):
    name = "rating"
    defaults = Variation(
        intercept=-0.45,
        slope=0.86,
        participant_sd=0,
        sensitivity_sd=0.097,
        change_sd=0.097,
        item_sd=0.38,
        item_category_sd=0.25,
        item_condition_sd=0.023,
        item_effect_sd=0.016,
        residual_sd=0.76,
    )
    link = RatingLine(defaults.slope)
    columns = ("rated_as",)
    method = "REML"
    analysis = "linear mixed model"
    scale = "SDs of the ratings"
    response = "rating"
    link_size = 4
    by_participant = True

    def _score(
        self, trials: pd.DataFrame, source: ResponseSource, outcome: Outcome, within: bool, notes: list[str]
    ) -> pd.DataFrame:
        require_known(trials, "rated_as", outcome.categories, "the categories")
        trials = outcome.oriented(trials).assign(trials=1)
        assert source.scale is not None
        low, high = source.scale
        given = read_numbers(trials, ["response"], source.decimal)[:, 0]
        refuse_responses(trials, (given < low) | (given > high), f"is outside the scale of {low:g} to {high:g}")
        rating = pd.Series(np.where(trials["mirrored"], low + high - given, given), trials.index)
        if not rating.std() > 0:
            raise InputError("every rating is the same, so there is nothing to analyse.")

        # Z-scoring each participant takes out any difference between the groups' means. That is harmless only where
        # the effect is a contrast within participants.
        if not (outcome.crossed and within):
            return trials.assign(y=(rating - rating.mean()) / rating.std())
        own = rating.groupby(trials["participant"])
        spread = own.transform("std")
        varies = spread > 0
        if not varies.all():
            flat = trials["participant"][~varies].unique()
            notes.append(f"Left out because ratings that never vary cannot be z-scored: participant {listing(flat)}.")
        return trials.assign(y=(rating - own.transform("mean")) / spread)[varies]

    def axis_titles(self, outcome: Outcome) -> tuple[str, str]:
        return f"predicted probability of {about_category(outcome)}", f"rating as {about_category(outcome)} (z)"

    def in_words(self, outcome: Outcome) -> str:
        return f"goodness as {'the intended category' if outcome.labelled else quoted(outcome.categories[0])}"

    def explained(self, trials: pd.DataFrame, outcome: Outcome, by_cell: Floats) -> Explained:
        return normal_line(trials["y"].to_numpy(), outcome.predicted(trials, by_cell))

    def explained_by_cells(self, trials: pd.DataFrame, outcome: Outcome, cell: Integers) -> Explained:
        return normal_cells(trials["y"].to_numpy(), cell)

    def df(self, participants: int, conditions: int) -> float | None:
        """Satterthwaite's."""
        return None

    def draw(
        self, means: Floats, lapse: Floats, repeats: Integers, variation: Variation, rng: np.random.Generator
    ) -> Floats:
        """Each score is the mean of its repeats."""
        return means + rng.normal(0, variation.residual_sd / np.sqrt(repeats))

    def repeated(self, matrices: Matrices, repeats: Integers) -> Matrices:
        return replace(matrices, weights=repeats.astype(float)) if np.ptp(repeats) else matrices

    def asked(self, trials: pd.DataFrame, outcome: Outcome) -> pd.DataFrame:
        target = outcome.oriented(trials)["target"]
        return pd.DataFrame({"rated_as": np.array(outcome.categories)[target]}, trials.index)

    def written(
        self, simulated: Simulated, outcome: Outcome, source: ResponseSource | None, rng: np.random.Generator
    ) -> pd.DataFrame:
        low, high = (source and source.scale) or _USUAL_SCALE
        rating = (low + high) / 2 + simulated.y * (high - low) / _SDS_IN_SCALE
        # A scale such as 0 to 1 is a slider, and any other has whole steps.
        steps = rating.round(0 if high - low >= 3 else 2).clip(low, high)
        return pd.DataFrame({"response": [f"{step:zg}" for step in steps]}, simulated.trials.index)

    def link_parameters(self, z: Floats) -> dict[str, Floats]:
        return {
            "rating_intercept": z[..., 0],
            "rating_slope": np.exp(z[..., 1]),
            "rating_sd": np.exp(z[..., 2] / 2),
            "rating_participant_sd": 0.3 * np.exp(z[..., 3]),
        }

    def log_likelihood(self, tally: Tally, predicted: Floats, link: Mapping[str, Floats]) -> Floats:
        """Ratings are normal around a line in p, and each participant has a normal intercept of their own."""
        mean = self.expected(predicted, link)
        n = tally.count.sum(axis=0)
        residual_sum = tally.total.sum(axis=0) - mean @ tally.count
        residual_squares = tally.squares.sum(axis=0) - 2 * mean @ tally.total + mean**2 @ tally.count

        # Integrating the intercept out forgives some of a participant's mean residual, at a price.
        sd = link["rating_sd"]
        ratio = (link["rating_participant_sd"] / sd) ** 2
        forgiven = ratio * residual_sum**2 / (1 + n * ratio)
        price = np.log1p(n * ratio) / 2
        return -(residual_squares - forgiven) / (2 * sd**2) - n * np.log(sd * np.sqrt(2 * np.pi)) - price

    def apart(self, link: Mapping[str, Floats]) -> Mapping[str, Floats]:
        return {**link, "rating_participant_sd": np.zeros(1)}

    def expected(self, predicted: Floats, link: Mapping[str, Floats]) -> Floats:
        return link["rating_intercept"] + link["rating_slope"] * predicted
