"""The trials that every simulated experiment is made of, and what the listener expects of them."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from accentadapt.analysis.experiment import Experiment
from accentadapt.analysis.population import Expectation, Expectations
from accentadapt.arrays import Floats, Integers
from accentadapt.design.schedule import EXPOSURE, Cells, Schedule
from accentadapt.tasks.outcome import Outcome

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
        self.outcome = Outcome.of(experiment.schedule.answered, experiment.kind.categories)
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

    def expected(self) -> Expectation:
        """The listener's own."""
        return self._of_rows(Expectations(self.experiment, self.schedule).expected())

    def p(self) -> Floats:
        """(outcomes, rows): all that the listener predicts, and not just for what each trial asks about."""
        unexposed, gain = Expectations(self.experiment, self.schedule).expected()
        return self._cells.mean((unexposed + gain)[:, self._used])

    def plausible(self) -> Expectation:
        """(listeners, rows), for listeners from resamples of the prior or from a fit's draws."""
        return self._plausible([self.schedule], _LISTENERS)

    def with_less_exposure(self, share: float) -> Expectation:
        """The same, with several random subsets of each exposure."""
        rng = np.random.default_rng([self.experiment.seed, 2])
        return self._plausible([_subset(self.schedule, share, rng) for _ in range(_SUBSETS)], _LISTENERS // _SUBSETS)

    def _plausible(self, schedules: Sequence[Schedule], count: int) -> Expectation:
        parts: list[Expectation] = []
        for number, schedule in enumerate(schedules):
            listeners = Expectations(self.experiment, schedule).plausible(count, self.experiment.seed + number)
            parts += map(self._of_rows, listeners)
        return Expectation(*map(np.concatenate, zip(*parts)))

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
