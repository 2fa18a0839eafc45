"""A likelihood's posterior, on a lattice of participants that is fine enough for it."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from accentadapt.arrays import Floats
from accentadapt.errors import InputError, listing
from accentadapt.stats.posterior import Draws, likely_evaluations, rough_sample, sample
from accentadapt.workflows.fit.evaluation import Evaluator
from accentadapt.workflows.fit.likelihood import Likelihood

MAX_FREE = 60
MAX_VARYING = 4
_MOST_NODES = 5000
_CHAINS = 256
# Where each chain costs this much work, a few long ones are cheaper than many.
_SLOW_WORK = 5000
_SLOW_CHAINS = 48
_CHECKED_DRAWS = 6
# A participant's log probability may be off by this much for each SD of a step. That moves no estimate by a tenth of
# its own SD. A posterior that is already drawn is kept at twice as much.
_LATTICE_ERROR = 0.012
# What is computed from the draws afterwards takes about so many more evaluations.
_AFTERWARDS = 700


def require_within_limits(likelihood: Likelihood) -> None:
    if likelihood.size > MAX_FREE:
        raise InputError(f"{likelihood.size} free parameters are over the limit of {MAX_FREE}. Free fewer.")
    if len(varying := likelihood.free.varying) > MAX_VARYING:
        raise InputError(
            f"by_participant names {len(varying)} values ({listing(varying)}), over the limit of {MAX_VARYING}. "
            "Let fewer vary."
        )


def likely_work(likelihood: Likelihood, ess: int) -> float:
    """A lattice is usually refined once or twice in each dimension."""
    if not likelihood.size:
        return likelihood.work
    refining = 1.6 ** len(likelihood.free.varying)
    return (likely_evaluations(likelihood.size, ess) + _AFTERWARDS) * likelihood.work * refining


@dataclass(frozen=True, eq=False)
class Sampler:
    evaluator: Evaluator
    seed: int

    def posterior(self, likelihood: Likelihood, ess: int) -> tuple[Likelihood, Draws]:
        """The likelihood comes back with the lattice that the draws were made on."""
        if likelihood.free.varying:
            rough = rough_sample(self._evaluated(likelihood), likelihood.size, self.seed, _CHECKED_DRAWS)
            likelihood = self._refined(likelihood, rough, _LATTICE_ERROR)
        while True:
            chains = self.draws(likelihood, ess)
            checked = chains.thinned(_CHECKED_DRAWS)
            if self._refined(likelihood, checked, 2 * _LATTICE_ERROR) is likelihood:
                return likelihood, chains
            likelihood = self._refined(likelihood, checked, _LATTICE_ERROR)

    def draws(self, likelihood: Likelihood, ess: int) -> Draws:
        """On the lattice as it is."""

        def expect(evaluations: float) -> None:
            self.evaluator.expect((evaluations + _AFTERWARDS) * likelihood.work)

        chains = _SLOW_CHAINS if likelihood.work > _SLOW_WORK else _CHAINS
        return sample(self._evaluated(likelihood), likelihood.size, self.seed, ess, chains, expect)

    def _evaluated(self, likelihood: Likelihood) -> partial[Floats]:
        return partial(self.evaluator.rows, _quietly, likelihood)

    def _refined(self, likelihood: Likelihood, z: Floats, allowed: float) -> Likelihood:
        """Moving a lattice by half a step turns its error round, so half the change measures that error."""
        while dimensions := len(likelihood.free.varying):
            lattice = likelihood.lattice
            with np.errstate(all="ignore"):
                here = likelihood.by_participant(z)
                moved = [likelihood.by_participant(z, nodes) for nodes in lattice.shifted(np.eye(dimensions) / 2)]
            errors = np.sqrt(np.mean((np.array(moved) - here) ** 2, axis=(1, 2))) / 2
            too_coarse = np.flatnonzero(errors > allowed * np.array(lattice.steps))
            if not len(too_coarse):
                break
            for dimension in too_coarse:
                lattice = lattice.finer(int(dimension))
            if len(lattice.nodes) > _MOST_NODES:
                raise InputError(
                    f"participants differ so much in {listing(likelihood.free.varying)} that it would take over "
                    f"{_MOST_NODES:,} kinds of participant to cover them. Let fewer vary in by_participant."
                )
            likelihood = replace(likelihood, lattice=lattice)
        return likelihood


def _quietly(likelihood: Likelihood, z: Floats) -> Floats:
    """A sampler tries values that overflow."""
    with np.errstate(all="ignore"):
        return likelihood(z)
