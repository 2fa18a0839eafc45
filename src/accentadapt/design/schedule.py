"""The schedule: a table with a row for every trial of every list. Each participant has one list."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from accentadapt.arrays import Floats, Integers, Mask
from accentadapt.errors import InputError, listing

EXPOSURE = "exposure"
TEST = "test"
BOTH = "both"
# For a study that does not name its only group, or its last phase.
ONLY_CONDITION = "all"
LAST_PHASE = "test"


class Test(NamedTuple):
    """What one group answers in one phase."""

    condition: str
    phase: str


@dataclass(frozen=True, eq=False)
class Schedule:
    """`trials` has each list's rows together and in order, and these columns beside those of its stimuli:

    list, list_name
        The list's number, and its name in the study file, or its participant's.
    condition, trial, phase
        The group that has the list, the trial's place in it, and the name of its test or its exposure.
    role
        EXPOSURE is learned from, TEST is answered, and BOTH is answered and then learned from.
    stimulus
        A position among the kind's stimuli.
    category, label
        The category that was intended, and the one that the listener is led to hear. Either may be "". An uncertain
        label has its weights in columns `prior_<category>`.
    block, shuffled
        The block of exposure, and a number shared by trials that are played in a random order, or −1.

    With `own_trials`, each list is one participant's, as it was really played.
    `row` is then a trial's place in their table.
    """

    trials: pd.DataFrame
    own_trials: bool = False

    @classmethod
    def of(cls, trials: pd.DataFrame, stimuli: pd.DataFrame, own_trials: bool = False) -> Self:
        """Add each trial's stimulus. A `category` or `label` that is missing is the stimulus's own."""
        trials = trials.reset_index(drop=True)
        theirs = stimuli.iloc[trials["stimulus"]].reset_index(drop=True)
        for name in ("category", "label"):
            trials[name] = trials[name].fillna(theirs["category"]) if name in trials else theirs["category"]
        return cls(trials.join(theirs.drop(columns="category")), own_trials)

    @cached_property
    def answered(self) -> pd.DataFrame:
        """The trials that get a response. Predictions are arrays over these."""
        return self.trials[self.trials["role"] != EXPOSURE].reset_index(drop=True)

    @cached_property
    def heard(self) -> pd.DataFrame:
        """The trials that are learned from."""
        return self.trials[self.trials["role"] != TEST]

    @cached_property
    def lists(self) -> list[Integers]:
        """Each list's positions in `trials`."""
        return np.split(np.arange(len(self.trials)), np.flatnonzero(np.diff(self.trials["list"])) + 1)

    @cached_property
    def conditions(self) -> list[str]:
        return list(self.trials["condition"].unique())

    @cached_property
    def exposed(self) -> list[str]:
        """The conditions that have any exposure."""
        return list(self.heard["condition"].unique())

    @cached_property
    def phases(self) -> list[str]:
        """The phases that are answered, in the order in which lists have them on average."""
        met = self.answered[["list", "phase"]].drop_duplicates()
        by_list = met.groupby("list")["phase"]
        still_to_come = by_list.cumcount(ascending=False) / by_list.transform("size")
        average = still_to_come.groupby(met["phase"], sort=False).mean()
        return list(average.sort_values(ascending=False, kind="stable").index)

    @cached_property
    def tests(self) -> dict[Test, Integers]:
        """Each test's positions among the `answered` trials, by condition and then by phase."""
        rows = self.answered.groupby(["condition", "phase"]).indices
        every = (Test(condition, phase) for condition in self.conditions for phase in self.phases)
        return {test: rows[test] for test in every if test in rows}

    @cached_property
    def shares(self) -> dict[Test, Floats]:
        """For each test, the share of its trials that each of the tested recordings has."""
        recording, recordings = pd.factorize(self.answered["recording"])
        counts = {test: np.bincount(recording[rows], minlength=len(recordings)) for test, rows in self.tests.items()}
        return {test: own / own.sum() for test, own in counts.items()}

    @property
    def is_counterbalanced(self) -> bool:
        return not self.own_trials and len(self.lists) > len(self.conditions)

    @property
    def is_shuffled(self) -> bool:
        return bool((self.trials["shuffled"] >= 0).any())

    def example_of(self, condition: str) -> tuple[pd.DataFrame, pd.DataFrame]:
        """What the condition's first list has heard by its end, and its trials in its last phase."""
        own = self.trials[self.trials["condition"] == condition]
        own = own[own["list"] == own["list"].iloc[0]]
        answered = own[own["role"] != EXPOSURE]
        return own[own["role"] != TEST], answered[answered["phase"].isin(answered["phase"][-1:])]

    def tested_and_heard(self) -> dict[str, Integers]:
        """For each condition that has any, the stimuli that one list has both as exposure and as a test."""
        by_role = {role: self.trials.loc[self.trials["role"] == role] for role in (EXPOSURE, TEST)}
        keys = ["condition", "list", "stimulus"]
        both = by_role[TEST][keys].drop_duplicates().merge(by_role[EXPOSURE][keys].drop_duplicates())
        return dict(both.groupby("condition", sort=False)["stimulus"].unique())

    def keeping(self, rows: Mask | pd.Series) -> Self:
        return replace(self, trials=self.trials[rows].reset_index(drop=True))

    def only(self, conditions: Sequence[str]) -> Self:
        return self.keeping(self.trials["condition"].isin(conditions))

    def without_exposure(self) -> Self:
        """The same `answered` trials, for participants who are exposed to nothing."""
        return replace(self, trials=self.answered.assign(role=TEST, block=0))

    def then(self, other: "Schedule") -> Self:
        """These lists, and then another schedule's."""
        more = other.trials.assign(list=other.trials["list"] + self.trials["list"].max() + 1)
        return replace(self, trials=pd.concat([self.trials, more], ignore_index=True))

    def shuffle(self, rows: Integers, seed: Sequence[int]) -> Integers:
        """One list's `rows` in the order in which one participant gets them.

        With the same seed, lists that have the same test get it in the same order, so they differ by less chance.
        """
        groups = self._shuffled[rows]
        is_exposure = self._is_exposure[rows]
        played = rows.copy()
        for role in (0, 1):
            rng = np.random.default_rng([*seed, role])
            for group in np.unique(groups[(groups >= 0) & (is_exposure == role)]):
                played[groups == group] = rng.permutation(rows[groups == group])
        return played

    def require_one_group_each(self) -> None:
        """Effects between conditions are tested between participants."""
        groups = self.trials.drop_duplicates(["list", "condition"])
        twice = groups["list_name"][groups["list"].duplicated()].unique()
        if len(twice):
            raise InputError(
                f"participant {listing(twice)} is in two conditions. Give different people different names. "
                "What differs within a participant is a phase."
            )

    @cached_property
    def _shuffled(self) -> Integers:
        return self.trials["shuffled"].to_numpy()

    @cached_property
    def _is_exposure(self) -> Mask:
        return (self.trials["role"] == EXPOSURE).to_numpy()


@dataclass(frozen=True, eq=False)
class Cells:
    """Trials that count as repeats of one another. `table` has the first of each cell, and `of_trials` each's cell."""

    table: pd.DataFrame
    of_trials: Integers

    @classmethod
    def of(cls, trials: pd.DataFrame, keys: Sequence[str]) -> Self:
        cell = trials.groupby(list(keys), sort=False).ngroup().to_numpy()
        first = np.unique(cell, return_index=True)[1]
        return cls(trials.iloc[first].reset_index(drop=True), cell)

    @cached_property
    def sizes(self) -> Integers:
        return np.bincount(self.of_trials)

    def mean(self, values: Floats) -> Floats:
        """(..., cells), from a value for each trial (..., trials)."""
        if len(self.sizes) == len(self.of_trials):
            return values
        starts = np.cumsum(self.sizes) - self.sizes
        return np.add.reduceat(values[..., self._order], starts, axis=-1) / self.sizes

    @cached_property
    def _order(self) -> Integers:
        return np.argsort(self.of_trials, kind="stable")
