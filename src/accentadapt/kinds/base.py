"""All that workflows know of a kind of evidence."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Literal, NamedTuple

import numpy as np
import pandas as pd

from accentadapt.arrays import Floats, Integers, Mask
from accentadapt.design.continuum import Continuum
from accentadapt.design.recipes import Recipe
from accentadapt.design.schedule import Schedule
from accentadapt.design.spec import TaskName
from accentadapt.design.where import Clauses
from accentadapt.errors import InputError, quoted
from accentadapt.files.tables import Table
from accentadapt.listener import Listener, is_batched
from accentadapt.tasks import TASKS, Task
from accentadapt.trials import Trials

if TYPE_CHECKING:
    from accentadapt.kinds.forecast import Forecast


class Plausible(NamedTuple):
    """A listener that stands for some `draws`: a batch with that many members, or one that is drawn every time."""

    listener: Listener
    draws: int


class Free:
    """What `fit` estimates of a listener, as functions of `size` standard normal variables z (members, size).

    This one has nothing free. A participant is known by `departures` (members, varying) from the typical one, in SDs.
    """

    size = 0
    # How many numbers one member of a batch needs for each trial.
    cost = 1
    # The values that vary between participants, each with the scale on which it is normal.
    varying: Mapping[str, str] = {}

    def __init__(self, listener: Listener) -> None:
        self._listener = listener

    def named(self, z: Floats, departures: Floats | None = None) -> dict[str, Floats]:
        """Each parameter's values. Without departures, they are the typical participant's."""
        return {}

    def listener(self, z: Floats) -> Listener:
        """The typical participant before exposure: a batch with a member for each z, if there can be one."""
        return self._listener

    def predictions(self, z: Floats, departures: Floats, run: Callable[[Listener], Floats]) -> Floats:
        """(members, outcomes, cells), where `run` gives that for a batch of listeners."""
        return run(self._listener)

    def meaning(self, name: str) -> tuple[str, str]:
        """A parameter in words: those before its value, and those after."""
        raise KeyError(name)


@dataclass(frozen=True, eq=False)
class Scores:
    """How well one listener does in each of a schedule's tests.

    Attributes
    ----------
    predicted
        (outcomes, answered trials).
    summary
        The rows of summary.csv, from `condition` on.
    measures
        A row that names each thing that is measured.
    headline
        The measures that an answer speaks of, by position, in words.
    estimates, replicates
        (tests, measures), and the same (replicates, tests, measures) for other samples. NaN where there is none.
    limits
        The 95% limits (2, measures) of a score or a difference of scores, from its estimates and replicates.
    """

    predicted: Floats
    summary: pd.DataFrame
    measures: pd.DataFrame
    headline: Mapping[int, str]
    estimates: Floats
    replicates: Floats
    limits: Callable[[Floats, Floats], Floats]
    notes: Sequence[str] = ()


@dataclass(frozen=True, eq=False)
class Predicted:
    """The tables that a prediction is put into words from, for the last phase alone.

    If the conditions' tests differ, `baselines` names each one's counterpart without exposure. `planned` is the pair
    of conditions that the study is about, if it says. If it `has_curves`, their effects are told elsewhere.
    """

    schedule: Schedule
    means: pd.DataFrame
    effects: pd.DataFrame
    baselines: Mapping[str, str]
    planned: tuple[str, str] | None
    has_curves: bool


class Kind(ABC):
    """A study's stimuli, its listeners, and how unsure those are."""

    # The tasks that participants can be given. The first is the default.
    tasks: ClassVar[tuple[TaskName, ...]]
    # What another study like this one would have otherwise: the listener, or the stimuli of the exposure.
    uncertain_in: ClassVar[Literal["listener", "exposure"]]
    # What one stimulus is called, and how many decimals a score is worth.
    noun: ClassVar[str]
    digits: ClassVar[int]

    # Whether predictions are probabilities of responses, and not log probabilities of the evidence.
    predicts_probabilities: ClassVar[bool] = True
    # Why no number of participants should rest on a listener's effect alone, if none should.
    unchecked_effect: ClassVar[str] = ""

    recipes: list[Recipe]
    # The outcomes that listeners choose among. None, where a prediction is a single number.
    categories: tuple[str, ...] = ()
    # The table that a `where` selects from, and the positions in it of what listeners heard before.
    rows: pd.DataFrame
    prior_rows: Mask
    # As from `design.stimuli.stimulus_table`. `select` and `locate` may add to it.
    stimuli: pd.DataFrame

    def task(self, name: TaskName) -> Task:
        """One of its `tasks`, as it takes this kind's predictions."""
        return TASKS[name]

    def provenance(self) -> dict[str, object]:
        """For run.json: whatever results depend on, beside the study's files and settings."""
        return {}

    # Stimuli

    @abstractmethod
    def select(self, where: Clauses) -> Integers:
        """The stimuli that a `where` picks, in file order."""

    @abstractmethod
    def locate(self, trials: Table) -> Integers:
        """The stimulus of each row in a table of participants' own trials."""

    @property
    def describing_columns(self) -> list[str]:
        """The columns, beside its labels, with which such a row may describe its stimulus."""
        return []

    @abstractmethod
    def rows_of(self, stimuli: Integers) -> Integers:
        """The positions in `rows` that these stimuli are made of."""

    @abstractmethod
    def described(self, stimuli: Integers) -> pd.DataFrame:
        """A row for each of these stimuli, with what the user's table says of it."""

    def every_stimulus(self) -> pd.DataFrame:
        return self.described(np.arange(len(self.stimuli)))

    def words(self, stimuli: Integers) -> list[str]:
        """What each says, as far as the user's table tells: its text, its word, or else its item."""
        described = self.described(stimuli)
        words = self.stimuli["item"].to_numpy(object)[stimuli]
        for name in described.columns.intersection(["word", "text"]):
            own = described[name].fillna("").astype(str).to_numpy(object)
            words = np.where(own == "", words, own)
        return list(words)

    def keywords(self, stimuli: Integers) -> pd.Series | None:
        """The words that a typed response to each is scored on, if the study has them."""
        return None

    def sounds(self, stimuli: Integers) -> Integers:
        """Numbers from 0, which are the same for stimuli that differ in nothing that can be heard."""
        return pd.factorize(stimuli)[0]

    def continuum(self, schedule: Schedule) -> Continuum | None:
        """What the schedule's tests are steps along, if anything."""
        return None

    @abstractmethod
    def check(self, schedule: Schedule) -> None:
        """Refuse a schedule that listeners could not follow. The first to be checked is the study's own."""

    @abstractmethod
    def notes(self, schedule: Schedule) -> list[str]:
        """What was left out, and what would flatter a prediction."""

    @property
    @abstractmethod
    def hashes(self) -> dict[Path, str]:
        """The files that have been read."""

    # Listeners

    @abstractmethod
    def listener(self, recipe: Recipe) -> Listener:
        """The listener at the start of the experiment."""

    def varies(self, recipe: Recipe) -> bool:
        """Whether the `plausible` listeners differ."""
        return False

    def plausible(self, recipe: Recipe, count: int, seed: int, trials: int) -> Iterator[Plausible]:
        """`count` listeners that the evidence leaves plausible, in batches that suit that many `trials`."""
        yield Plausible(self.listener(recipe), count)

    def halved(self, recipe: Recipe, rng: np.random.Generator) -> list[Listener]:
        """The listener from each half of its earlier experience. None, if that is not a sample to be halved."""
        return []

    def free(self, recipe: Recipe) -> Free:
        """What `fit` estimates of the listener."""
        return Free(self.listener(recipe))

    def exposure_range(self, recipe: Recipe, schedule: Schedule) -> dict[str, tuple[float, float]]:
        """The least and the most, over the lists, of whatever describes an exposure as this listener hears it."""
        return {}

    def cautions(self, schedule: Schedule) -> list[str]:
        """For the answer: how far to trust it, as where a fitted listener meets an unfamiliar exposure."""
        return []

    def settings(self, recipe: Recipe) -> dict[str, object]:
        """For run.json."""
        return recipe.describe()

    # Listening

    @abstractmethod
    def presented(self, trials: pd.DataFrame) -> tuple[pd.DataFrame, Integers]:
        """A schedule's trials as the `rows` and `starts` of `Trials`."""

    @abstractmethod
    def answer(self, listener: Listener, trials: Trials, which: Integers) -> Floats:
        """(outcomes, trials), from the listener's `predict`, which is checked."""

    def run(self, listener: Listener, trials: Trials) -> Floats:
        """(members, outcomes, answered trials): any listener's predictions down every list."""
        if is_batched(listener) and self.is_in_its_terms(listener):
            return listener.predict_lists(trials)

        def hear(current: Listener, which: Integers, labelled: bool) -> Listener:
            rows = trials.rows_of(which)
            exposed = current.expose(rows if labelled or not self.categories else rows.assign(category=""))
            if not hasattr(exposed, "predict"):
                raise InputError(f"expose must return the new listener, not {quoted(exposed)}.")
            return exposed

        return trials.each_list(listener, lambda current, which: self.answer(current, trials, which), hear)

    def is_in_its_terms(self, listener: Listener) -> bool:
        """Whether the listener's outcomes are the study's, so that they need no matching by name."""
        return getattr(listener, "categories", self.categories) == self.categories

    # Predicting

    @abstractmethod
    def scores(self, recipe: Recipe, forecast: "Forecast", resamples: int) -> Scores:
        """The listener's score in each test, and how sure that is."""

    @abstractmethod
    def prediction_table(self, stimuli: Integers, predicted: Floats) -> tuple[pd.DataFrame, pd.DataFrame]:
        """For predictions.csv: the columns about these stimuli, and those with their (outcomes, stimuli)."""

    def comparable(self, measures: pd.DataFrame, tests: Sequence[pd.DataFrame]) -> Mask:
        """The measures on which groups can be compared, given each group's test trials."""
        return np.ones(len(measures), dtype=bool)

    @abstractmethod
    def details(self, schedule: Schedule) -> tuple[dict[str, pd.DataFrame], list[str]]:
        """The tables of `predict` that only this kind has, and any notes on them."""

    @abstractmethod
    def verdict(self, predicted: Predicted) -> list[str]:
        """How the conditions compare, in plain words."""

    @abstractmethod
    def disagreement(self, first: Floats, second: Floats, signs: Floats) -> Floats:
        """(members, stimuli): how far two listeners' predictions (members, outcomes, tests, stimuli) differ.

        Only what responses could reveal counts. The effect is the sum of the tests with these `signs`.
        """
