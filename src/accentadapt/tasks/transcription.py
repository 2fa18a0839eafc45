"""Participants type what they heard."""

import re
from collections import Counter
from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.special import expit, log_expit

from accentadapt.arrays import Floats, Integers, half_normal
from accentadapt.design.spec import ResponseSource, Variation
from accentadapt.files.dictionary import spelled_words
from accentadapt.files.numbers import loose_numbers, read_numbers
from accentadapt.files.tables import require_filled
from accentadapt.stats.links import Explained, logistic
from accentadapt.tasks.base import Simulated, Task, refuse_responses
from accentadapt.tasks.links.lines import KeywordLine
from accentadapt.tasks.outcome import Outcome
from accentadapt.tasks.tally import Tally


class Transcription(Task):
    name = "transcription"
    defaults = Variation(
        intercept=-0.52,
        slope=0.054,
        participant_sd=0.82,
        sensitivity_sd=0.17,
        change_sd=0.17,
        item_sd=2.05,
        item_effect_sd=0.34,
    )
    link = KeywordLine(defaults.slope)
    response = "cbind(y, wrong)"
    test_factor = "talker"
    link_size = 3

    def _is_blank(self, trials: pd.DataFrame, outcome: Outcome) -> pd.Series:
        # Typing nothing is a response.
        return pd.Series(False, trials.index) if _is_typed(trials) else super()._is_blank(trials, outcome)

    def _score(
        self, trials: pd.DataFrame, source: ResponseSource, outcome: Outcome, within: bool, notes: list[str]
    ) -> pd.DataFrame:
        right, total = _typed(trials) if _is_typed(trials) else _counted(trials, source)
        trials = outcome.oriented(trials.drop(columns="rated_as", errors="ignore"))
        if source.score == "all":
            return trials.assign(y=(right == total).astype(float), trials=1)
        return trials.assign(y=right, trials=total)

    def axis_titles(self, outcome: Outcome) -> tuple[str, str]:
        return "predicted log p", "share correct"

    def explained(self, trials: pd.DataFrame, outcome: Outcome, by_cell: Floats) -> Explained:
        free = _with_errors(np.ones((len(trials), 1)), trials)
        return logistic(trials["y"].to_numpy(), trials["trials"].to_numpy(), free, outcome.predicted(trials, by_cell))

    def explained_by_cells(self, trials: pd.DataFrame, outcome: Outcome, cell: Integers) -> Explained:
        free = _with_errors(np.eye(cell.max() + 1)[cell], trials)
        return logistic(trials["y"].to_numpy(), trials["trials"].to_numpy(), free)

    def out_of(self, variation: Variation) -> int:
        return variation.trials

    def written(
        self, simulated: Simulated, outcome: Outcome, source: ResponseSource | None, rng: np.random.Generator
    ) -> pd.DataFrame:
        return pd.DataFrame({"response": simulated.y.astype(int), "keywords": simulated.out_of}, simulated.trials.index)

    def link_parameters(self, z: Floats) -> dict[str, Floats]:
        """The log odds of a keyword at the mean, and for each SD of log p and of the sentence's number of errors."""
        return {
            "transcription_intercept": 1.5 * z[..., 0],
            "transcription_slope": half_normal(z[..., 1]),
            "transcription_errors": z[..., 2],
        }

    def linked(self, by_cell: Floats, cells: pd.DataFrame, link: Mapping[str, Floats]) -> Floats:
        """Log odds. As in `explained`, no listener wins just by counting errors."""
        from_listener = link["transcription_slope"] * _standardized(by_cell[:, 0])
        from_errors = link["transcription_errors"] * _standardized(cells["errors"].to_numpy(float))
        return (link["transcription_intercept"] + from_listener + from_errors)[:, None]

    def log_likelihood(self, tally: Tally, predicted: Floats, link: Mapping[str, Floats]) -> Floats:
        return predicted @ tally.total + log_expit(-predicted) @ tally.count

    def expected(self, predicted: Floats, link: Mapping[str, Floats]) -> Floats:
        return expit(predicted)


def _with_errors(columns: Floats, trials: pd.DataFrame) -> Floats:
    """Every model may know how many errors a sentence has, so that none wins just by counting them."""
    errors = trials["errors"].to_numpy(float)
    if not np.ptp(errors):
        return columns
    return np.column_stack([columns, _standardized(errors)])


def _standardized(values: Floats) -> Floats:
    centred = values - values.mean(axis=-1, keepdims=True)
    return centred / np.maximum(centred.std(axis=-1, keepdims=True), 1e-9)


def _is_typed(trials: pd.DataFrame) -> bool:
    return "keywords" in trials and bool(np.isnan(loose_numbers(trials["keywords"])).any())


def _counted(trials: pd.DataFrame, source: ResponseSource) -> tuple[Floats, Floats]:
    if "keywords" in trials:
        right, total = read_numbers(trials, ["response", "keywords"], source.decimal).T
        why = "is not a whole number from 0 to its keywords. For typed text, keywords must list the words"
    else:
        right = loose_numbers(trials["response"])
        total = np.ones(len(trials))
        why = 'is not 0 or 1. For counts or typed text, add a "keywords" column with their number or the words'
    is_count = (right >= 0) & (right <= total) & (right % 1 == 0) & (total % 1 == 0) & (total > 0)
    refuse_responses(trials, ~is_count, why)
    return right, total


def _typed(trials: pd.DataFrame) -> tuple[Floats, Floats]:
    """A keyword is right if typed exactly, in any case and place. A repeated keyword must be typed again."""
    require_filled(trials, ["keywords"])
    if np.isfinite(loose_numbers(trials["keywords"])).mean() > 0.5:
        read_numbers(trials, ["keywords"])  # most are counts, so this names the cell that is not
    wanted = [Counter(spelled_words(re.sub(r"[_;,|]", " ", keywords))) for keywords in trials["keywords"]]
    right = [(keywords & Counter(spelled_words(text))).total() for keywords, text in zip(wanted, trials["response"])]
    return np.array(right, dtype=float), np.array([keywords.total() for keywords in wanted], dtype=float)
