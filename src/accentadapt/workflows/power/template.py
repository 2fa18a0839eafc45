"""The trials that every simulated experiment is made of, and what the listener expects of them."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from accentadapt.analysis.expectations import Expectations
from accentadapt.analysis.experiment import Experiment
from accentadapt.analysis.pilot import planned_variation
from accentadapt.analysis.population import Population
from accentadapt.arrays import Floats, Integers
from accentadapt.design.schedule import EXPOSURE, Cells, Schedule
from accentadapt.design.spec import Variation
from accentadapt.tasks.links.base import Expectation

_LISTENERS = 200
_SUBSETS = 10


class Template:
    """`trials` has each list's answered trials in some conditions and phases. A participant gets one list's.

    With `merging`, a stimulus's repeats in a phase are one row, and its `repeats` says how many it stands for.
    """

    def __init__(
        self, experiment: Experiment, conditions: Sequence[str], phases: Sequence[str], *, merging: bool
    ) -> None:
        self.experiment = experiment
        self.schedule = experiment.schedule.only(conditions)
        self.outcome = experiment.outcome(experiment.schedule, experiment.planned_task)
        answered = self.schedule.answered
        self._used = np.flatnonzero(answered["scored"] & answered["phase"].isin(phases))
        keys = ["list", "phase", "stimulus", "category"] if merging else ["list", "trial"]
        self._cells = Cells.of(answered.iloc[self._used], keys)
        self.trials = self.outcome.oriented(self._cells.table).assign(
            cell=np.arange(len(self._cells.table)),
            repeats=self._cells.sizes,
            participant=self._cells.table["list"],
            # A model's matrices are made before there are responses to fit.
            y=0.0,
            trials=1,
        )

    @cached_property
    def lists(self) -> list[list[Integers]]:
        """For each condition, each of its lists' rows."""
        by_condition: dict[str, list[Integers]] = {}
        for (condition, _), rows in self.trials.groupby(["condition", "list"]).indices.items():
            by_condition.setdefault(condition, []).append(rows)
        return list(by_condition.values())

    @property
    def units(self) -> int:
        return self.trials["unit"].nunique()

    @property
    def has_exposure_trials(self) -> bool:
        return bool((self.schedule.trials["role"] == EXPOSURE).any())

    @cached_property
    def _expectations(self) -> Expectations:
        return Expectations(self.experiment, self.schedule)

    @cached_property
    def _whole(self) -> Expectation:
        return self._expectations.expected()

    @cached_property
    def expected(self) -> Expectation:
        """The listener's own."""
        return self._of_rows(self._whole)

    def p(self) -> Floats:
        """(outcomes, rows): all that the listener predicts, and not just for what each trial asks about."""
        return self._cells.mean(self._whole.at(1)[:, self._used])

    def population(self, measured: Variation | None, *, with_spread: bool = True) -> Population:
        """Those who vary as a pilot `measured`, or by default, wherever the study does not say."""
        variation = planned_variation(self.experiment, measured, self.expected, self.trials)
        people = self._expectations.of_participants() if with_spread else None
        task = self.experiment.planned_task
        return Population.of(
            task, variation, self.outcome, self.trials, self.expected, people and self._of_rows(people)
        )

    def listeners(self, *, vary: bool) -> Expectation:
        """(listeners, rows). Those that `vary` are from resamples of the prior, or a fit's draws."""
        return self._listeners([self.schedule], _LISTENERS * vary)

    def with_less_exposure(self, share: float, *, vary: bool) -> Expectation:
        """The same, with several random subsets of each exposure."""
        rng = np.random.default_rng([self.experiment.seed, 2])
        subsets = [_subset(self.schedule, share, rng) for _ in range(_SUBSETS)]
        return self._listeners(subsets, _LISTENERS // _SUBSETS * vary)

    def _listeners(self, schedules: Sequence[Schedule], count: int) -> Expectation:
        parts: list[Expectation] = []
        for number, schedule in enumerate(schedules):
            expectations = Expectations(self.experiment, schedule)
            listeners = (
                expectations.plausible(count, self.experiment.seed + number) if count else [expectations.expected()]
            )
            parts += map(self._of_rows, listeners)
        return Expectation(*map(np.vstack, zip(*parts)))

    def _of_rows(self, expectation: Expectation) -> Expectation:
        def of_rows(values: Floats) -> Floats:
            return self.outcome.predicted(self.trials, self._cells.mean(values[..., self._used]))

        return Expectation(*map(of_rows, expectation))


def _subset(schedule: Schedule, share: float, rng: np.random.Generator) -> Schedule:
    """A random share of each list's exposure, which stays balanced in its strata."""
    trials = schedule.trials
    strata = [trials[name] for name in ("list", "role", "stratum")]
    rank = pd.Series(rng.random(len(trials))).groupby(strata).rank(pct=True)
    return schedule.keeping((trials["role"] != EXPOSURE) | (rank <= share + 1e-9))
