"""Evaluating likelihoods on every core, and keeping count of the work that is left."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from accentadapt.arrays import Floats
from accentadapt.progress import Progress
from accentadapt.workflows.fit.likelihood import Likelihood
from accentadapt.workflows.fit.workers import Workers

Method = Callable[[Likelihood, Floats], Floats]
# Progress is counted in so many numbers computed.
_UNIT = 100_000


@dataclass(eq=False)
class Evaluator:
    """`planned` has the work that each fit is expected to take, in their order, until it begins."""

    workers: Workers
    progress: Progress | None
    planned: list[float] = field(default_factory=list)
    _done: float = 0.0
    _left_of_this: float = 0.0
    _plan_so_far: float = 0.0

    def begin_fit(self) -> None:
        self._left_of_this = self.planned.pop(0)
        self._plan_so_far += self._left_of_this

    def expect(self, work: float) -> None:
        """The fit in hand now looks to need this much more."""
        self._left_of_this = work

    def rows(self, method: Method, likelihood: Likelihood, z: Floats) -> Floats:
        """For a method that gives a row for each row of z."""
        return np.concatenate(self._pieces(method, likelihood, z))

    def mean(self, method: Method, likelihood: Likelihood, z: Floats) -> Floats:
        """For a method that gives a sum over the rows of z."""
        return np.sum(self._pieces(method, likelihood, z), axis=0) / len(z)

    def _pieces(self, method: Method, likelihood: Likelihood, z: Floats) -> list[Floats]:
        results = self.workers.map(method, likelihood, likelihood.pieces(z))
        work = len(z) * likelihood.work
        self._done += work
        self._left_of_this = max(self._left_of_this - work, 0)
        if self.progress:
            # If the fits so far were harder than planned, the rest probably are too.
            this_far = self._done + self._left_of_this
            total = this_far + sum(self.planned) * max(this_far / max(self._plan_so_far, 1), 1)
            self.progress(int(self._done // _UNIT), int(total // _UNIT) + 1)
        return results
