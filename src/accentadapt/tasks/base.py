"""All that workflows know of a task."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from accentadapt.arrays import Floats, Integers, Mask
from accentadapt.design.continuum import Continuum
from accentadapt.design.spec import ResponseSource, TaskName, Variation
from accentadapt.errors import InputError, counted, quoted
from accentadapt.files.numbers import NOT_GIVEN
from accentadapt.stats.formula.matrices import Matrices, model_matrices
from accentadapt.stats.links import Explained
from accentadapt.stats.mixed.fitting import Method, is_logistic
from accentadapt.tasks.links.base import Link
from accentadapt.tasks.outcome import Outcome
from accentadapt.tasks.tally import Tally
from accentadapt.tasks.typed import Marker


@dataclass(frozen=True, eq=False)
class Simulated:
    """Simulated scores `y` of oriented `trials`, each out of `out_of`, and the listener's (outcomes, trials) `p`."""

    trials: pd.DataFrame
    y: Floats
    out_of: int
    p: Floats


class AnswerKey(NamedTuple):
    """What typed responses are scored with, found only when it is needed: each trial's words, and the rules."""

    keywords: Callable[[], pd.Series | None]
    marker: Callable[[], Marker]


class Task(ABC):
    """A scored trial has `y` out of `trials`. What is written here suits a task that is analysed in log odds."""

    name: ClassVar[TaskName]
    # How participants and items vary where there is no pilot. docs/planning.md says how each was measured.
    defaults: ClassVar[Variation]
    # The columns that a response needs beside `response`.
    columns: ClassVar[tuple[str, ...]] = ()
    # Whether an item can be played again without spoiling it.
    may_repeat: ClassVar[bool] = True
    # From a listener's predictions to mean responses, and what those are a curve along, if anything.
    link: Link
    continuum: Continuum | None = None

    # The default analysis: how it is fitted, its scale, and its response.
    method: ClassVar[Method] = "logistic"
    analysis: ClassVar[str] = "logistic mixed model"
    scale: ClassVar[str] = "log odds"
    response: ClassVar[str] = "y"
    # With the condition and the phase, this makes a cell of the design.
    test_factor: ClassVar[str] = "category"

    def along(self, continuum: Continuum) -> "Task":
        """The task where the test is a continuum. Only choices make a psychometric curve."""
        return self

    # Scoring

    def marked(self, trials: pd.DataFrame, source: ResponseSource, key: AnswerKey, notes: list[str]) -> pd.DataFrame:
        """The trials, with whatever must be worked out from the responses before they are scored."""
        return trials

    def score(
        self, trials: pd.DataFrame, source: ResponseSource, outcome: Outcome, within: bool
    ) -> tuple[pd.DataFrame, list[str]]:
        """The trials that can be scored, oriented and with `y` and `trials`; and notes on those left out.

        With `within`, scores may be put on each participant's own scale.
        """
        is_blank = self.is_blank(trials, outcome)
        reasons = {
            "for having no response": is_blank,
            "because their token has a missing cue": ~trials["scored"] & ~is_blank,
        }
        notes = [f"Left out {why}: {counted(int(rows.sum()), 'trial')}." for why, rows in reasons.items() if rows.any()]
        trials = trials[trials["scored"] & ~is_blank]
        if trials.empty:
            raise InputError("no trial has a response.")
        return self._score(trials, source, outcome, within, notes), notes

    def is_blank(self, trials: pd.DataFrame, outcome: Outcome) -> pd.Series:
        # A category may be called NA.
        return trials["response"].isin(NOT_GIVEN - set(outcome.categories))

    @abstractmethod
    def _score(
        self, trials: pd.DataFrame, source: ResponseSource, outcome: Outcome, within: bool, notes: list[str]
    ) -> pd.DataFrame: ...

    def every_score(self, trials: pd.DataFrame, outcome: Outcome) -> pd.DataFrame:
        """The scored trials, once for each thing that a response tells of. If there are several, `about` names them."""
        return trials.assign(about="")

    @abstractmethod
    def axis_titles(self, outcome: Outcome) -> tuple[str, str]:
        """What a prediction is called, and what a mean score is."""

    def in_words(self, outcome: Outcome) -> str:
        """What an effect is a difference in."""
        return "accuracy" if outcome.labelled else f"the tendency to hear {quoted(outcome.categories[0])}"

    # The default analysis

    def matrices(self, formula: str, trials: pd.DataFrame, outcome: Outcome) -> Matrices:
        named = {"rating": trials["y"], "wrong": trials["trials"] - trials["y"], outcome.unit: trials["unit"]}
        return model_matrices(formula, trials.assign(**named), logistic=is_logistic(self.method))

    @abstractmethod
    def explained(self, trials: pd.DataFrame, outcome: Outcome, by_cell: Floats) -> Explained:
        """The scored trials, given a listener's predictions for each one's `cell` (outcomes, cells)."""

    @abstractmethod
    def explained_by_cells(self, trials: pd.DataFrame, outcome: Outcome, cell: Integers) -> Explained:
        """The scored trials, given only which cell of the design each is in."""

    def df(self, participants: int, conditions: int) -> float | None:
        """For a test of an effect, in place of the model's own. Wald's z rejects too often, so this gives a t."""
        return max(participants - conditions, 1)

    # Simulating

    @property
    def published(self) -> str:
        """What the `defaults` were measured on."""
        return f"published {'continuum' if self.continuum else self.name} data"

    def in_use(self, variation: Variation) -> dict[str, float]:
        """The values that mean something for this task."""
        return variation.model_dump(include={*self.defaults.model_fields_set, "trials"})

    def draw(
        self, means: Floats, lapse: Floats, repeats: Integers, variation: Variation, rng: np.random.Generator
    ) -> Floats:
        """Scores for means (scales, trials) on the analysis's scale. The scales share their noise.

        Each trial has its participant's `lapse` rate, for an analysis that has one.
        """
        chance = rng.random(repeats.sum())
        successes = chance < np.repeat(self._probabilities(means, lapse), repeats, axis=-1)
        return np.add.reduceat(successes, np.cumsum(repeats) - repeats, axis=-1, dtype=float)

    def _probabilities(self, log_odds: Floats, lapse: Floats) -> Floats:
        return expit(log_odds)

    def repeated(self, matrices: Matrices, repeats: Integers) -> Matrices:
        """The matrices for scores that `draw` made with these repeats."""
        return replace(matrices, trials=repeats.astype(float))

    def out_of(self, variation: Variation) -> int:
        """How many things are scored in a single trial."""
        return 1

    def asked(self, trials: pd.DataFrame, outcome: Outcome) -> pd.DataFrame:
        """The `columns` of a list's trials, which say what the participant is asked."""
        return pd.DataFrame(index=trials.index)

    @abstractmethod
    def written(
        self, simulated: Simulated, outcome: Outcome, source: ResponseSource | None, rng: np.random.Generator
    ) -> pd.DataFrame:
        """The `response` that would be given each simulated score, and any column that is needed to score it."""

    # The likelihood

    # How many standard normal variables `link_parameters` takes.
    link_size: ClassVar[int] = 0
    # Whether a participant's responses must be taken together.
    by_participant: ClassVar[bool] = False

    def link_parameters(self, z: Floats) -> dict[str, Floats]:
        """The parameters that stand between a prediction and a response, from standard normals (..., link_size)."""
        return {}

    def linked(self, by_cell: Floats, cells: pd.DataFrame, link: Mapping[str, Floats]) -> Floats:
        """Predictions (members, outcomes, cells) after any part of the link that needs all the `cells` in view."""
        return by_cell

    def tally(self, trials: pd.DataFrame, outcome: Outcome, group: Integers, included: Mask) -> Tally:
        return Tally.of(trials, group, included)

    @abstractmethod
    def log_likelihood(self, tally: Tally, predicted: Floats, link: Mapping[str, Floats]) -> Floats:
        """(members, groups), from each entry's prediction (members, entries) and the link's (members, 1)."""

    def apart(self, link: Mapping[str, Floats]) -> Mapping[str, Floats]:
        """The link without whatever ties a participant's responses together."""
        return link

    @abstractmethod
    def expected(self, predicted: Floats, link: Mapping[str, Floats]) -> Floats:
        """The mean of y over `trials`, for predictions (members, trials)."""


def refuse_responses(trials: pd.DataFrame, is_wrong: Mask, why: str) -> None:
    if is_wrong.any():
        first = trials[is_wrong].iloc[0]
        raise InputError(f"the response {quoted(first['response'])} in row {first.name} {why}.")


def about_category(outcome: Outcome) -> str:
    return "the intended category" if outcome.about_intended else outcome.categories[0]
