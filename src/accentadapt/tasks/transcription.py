"""Participants type what they heard."""

from collections.abc import Mapping
from functools import cache

import numpy as np
import pandas as pd
from scipy.special import expit, log_expit

from accentadapt.arrays import Floats, Integers, half_normal
from accentadapt.design.spec import ResponseSource, Variation
from accentadapt.errors import InputError
from accentadapt.files.dictionary import spelled_words
from accentadapt.files.numbers import NOT_GIVEN, loose_numbers, read_numbers
from accentadapt.stats.links import Explained, logistic
from accentadapt.tasks.base import AnswerKey, Simulated, Task, refuse_responses
from accentadapt.tasks.links.base import Link
from accentadapt.tasks.links.lines import KeywordLine
from accentadapt.tasks.outcome import Outcome
from accentadapt.tasks.tally import Tally
from accentadapt.tasks.typed import NUMBER_WORDS, Marker

_TRUTH = {"true": "1", "True": "1", "TRUE": "1", "false": "0", "False": "0", "FALSE": "0"}
# With this share of numbers among the responses, any text is a slip among counts.
_MOSTLY = 0.8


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
    link: Link = KeywordLine(defaults.slope)
    response = "cbind(y, wrong)"
    test_factor = "talker"
    link_size = 3
    may_repeat = False

    def marked(self, trials: pd.DataFrame, source: ResponseSource, key: AnswerKey, notes: list[str]) -> pd.DataFrame:
        """With the number `right` of a `total`, which is missing where there is no response."""
        answers = trials["response"].mask(trials["response"].isin(NOT_GIVEN), "")
        numbers = answers.replace(_TRUTH)
        share_of_numbers = np.isfinite(loose_numbers(numbers[answers != ""])).mean() if (answers != "").any() else 0
        if "keywords" not in trials and share_of_numbers < 0.5:
            spoken = key.keywords()
            if spoken is not None and (spoken != "").all():
                trials = trials.assign(keywords=spoken.to_numpy(object))
                notes.append("The responses have no keywords, so they were scored on the stimuli's own words.")
        if not _lists_words(trials):
            return _counted(trials, numbers, source)
        if share_of_numbers < _MOSTLY or _are_about_numbers(trials["keywords"]):
            return _typed(trials, answers, key.marker(), notes)

        total = trials["keywords"].map(lambda words: len(spelled_words(words)))
        if set(numbers) <= {"", "0", "1"} and total.median() > 1:
            if source.score != "all":
                raise InputError(
                    "every response is 0 or 1, though there are several keywords. If 1 means that all were right, "
                    'set score = "all".'
                )
            total[:] = 1
        notes.append("The responses are numbers, so they were taken as counts of the keywords that were right.")
        return _counted(trials.assign(keywords=total), numbers, source).assign(keywords=trials["keywords"])

    def is_blank(self, trials: pd.DataFrame, outcome: Outcome) -> pd.Series:
        return trials["right"].isna()

    def _score(
        self, trials: pd.DataFrame, source: ResponseSource, outcome: Outcome, within: bool, notes: list[str]
    ) -> pd.DataFrame:
        trials = outcome.oriented(trials.drop(columns="rated_as", errors="ignore"))
        if source.score == "all":
            return trials.assign(y=(trials["right"] == trials["total"]).astype(float), trials=1)
        return trials.assign(y=trials["right"], trials=trials["total"])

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


def _lists_words(trials: pd.DataFrame) -> bool:
    """Whether `keywords` has the words themselves, and not their number."""
    return "keywords" in trials and bool(np.isfinite(loose_numbers(trials["keywords"])).mean() <= 0.5)


def _are_about_numbers(keywords: pd.Series) -> bool:
    """Where digits were spoken, a typed number is no count."""
    words = spelled_words(" ".join(keywords.unique()))
    return sum(word.isdecimal() or word in NUMBER_WORDS for word in words) * 2 > len(words)


def _counted(trials: pd.DataFrame, numbers: pd.Series, source: ResponseSource) -> pd.DataFrame:
    is_given = (numbers != "").to_numpy()
    right = loose_numbers(numbers)
    total = np.ones(len(trials))
    why = 'is not 0 or 1. For counts or typed text, name the column with their number or the words as "keywords"'
    if "keywords" in trials:
        total = read_numbers(trials, ["keywords"], source.decimal)[:, 0]
        why = "is not a whole number from 0 to its keywords. For typed text, keywords must list the words"
    is_count = (right >= 0) & (right <= total) & (right % 1 == 0) & (total % 1 == 0) & (total > 0)
    refuse_responses(trials, is_given & ~is_count, why)
    return trials.assign(right=right, total=total)


def _typed(trials: pd.DataFrame, answers: pd.Series, marker: Marker, notes: list[str]) -> pd.DataFrame:
    """Typing nothing is a response, and a wrong one."""
    scores = list(map(cache(marker.score), trials["keywords"], answers))
    total = np.array([score.keywords for score in scores], dtype=float)
    if not total.all():
        raise InputError(f"row {trials.index[total.argmin()]} has no keywords. Leave such rows out with where.")
    notes.append(
        f"Typed responses were scored overlooking {marker.in_words()}. To check them, see compare's scores.csv."
    )
    right = total - [len(score.missed) for score in scores]
    return trials.assign(right=right, total=total, missed=[" ".join(score.missed) for score in scores])
