"""A likelihood's posterior, on a lattice of participants that is fine enough for it."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from accentadapt.arrays import Floats
from accentadapt.errors import InputError, listing
from accentadapt.stats.posterior import Draws, bulk_sample, likely_evaluations, rough_sample, sample
from accentadapt.workflows.fit.evaluation import Evaluator
from accentadapt.workflows.fit.likelihood import Likelihood

MAX_FREE = 60
MAX_VARYING = 4
_FEWEST_PEOPLE = 3
_MOST_NODES = 5000
_CHAINS = 256
# Where each chain costs this much work, a few long ones are cheaper than many.
_SLOW_WORK = 1000
_SLOW_CHAINS = 48
_NEAR_DRAWS = 1000
_CHECKED_DRAWS = 12
# A lattice's error in the log-likelihood may vary by this much over the posterior, which moves no estimate by more than
# that share of its SD. One participant's may be half as large. Draws that are already made are kept at twice that.
_LATTICE_ERROR = 0.1
# What is computed from the draws afterwards takes about so many more evaluations.
_AFTERWARDS = 700


def require_within_limits(likelihood: Likelihood) -> None:
    if likelihood.size > MAX_FREE:
        raise InputError(f"{likelihood.size} free parameters are over the limit of {MAX_FREE}. Free fewer.")
    if likelihood.free.varying and likelihood.responses.participants < _FEWEST_PEOPLE:
        raise InputError(f"by_participant needs {_FEWEST_PEOPLE} participants or more, to tell how they differ.")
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
        near = None
        if likelihood.free.varying:
            # The coarsest lattice leads most of the way there, and the next one says how fine it must be.
            for allowed in (4 * _LATTICE_ERROR, _LATTICE_ERROR):
                near = rough_sample(self._evaluated(likelihood), likelihood.size, self.seed, near)
                likelihood = _refined(likelihood, near, allowed)
        while True:
            chains = self.draws(likelihood, ess, near)
            near = chains.thinned(_NEAR_DRAWS)
            if _refined(likelihood, near, 2 * _LATTICE_ERROR) is likelihood:
                return likelihood, chains
            likelihood = _refined(likelihood, near, _LATTICE_ERROR)

    def draws(self, likelihood: Likelihood, ess: int, near: Floats | None = None) -> Draws:
        """On the lattice as it is."""

        def expect(evaluations: float) -> None:
            self.evaluator.expect((evaluations + _AFTERWARDS) * likelihood.work)

        chains = _SLOW_CHAINS if likelihood.work > _SLOW_WORK else _CHAINS
        return sample(self._evaluated(likelihood), likelihood.size, self.seed, ess, chains, expect, near)

    def bulk(self, likelihood: Likelihood, ess: int) -> Floats:
        """(draws, size), as cheaply as will do for a mean prediction."""
        z = bulk_sample(self._evaluated(likelihood), likelihood.size, self.seed, ess)
        return self.draws(likelihood, ess).thinned(ess) if z is None else z

    def _evaluated(self, likelihood: Likelihood) -> partial[Floats]:
        return partial(self.evaluator.rows, _quietly, likelihood)


def _refined(likelihood: Likelihood, draws: Floats, allowed: float) -> Likelihood:
    """Moving a lattice by half a step turns its error round, so half the change measures that error."""
    if not (dimensions := len(likelihood.free.varying)):
        return likelihood
    # Rough draws have strays, which would ask for far too fine a lattice.
    z = draws[: 3 * _CHECKED_DRAWS // 2]
    z = z[np.argsort(-_quietly(likelihood, z))[:_CHECKED_DRAWS]]
    while True:
        lattice = likelihood.lattice
        moved = [likelihood.by_participant(z, nodes) for nodes in lattice.shifted(np.eye(dimensions) / 2)]
        errors = (np.array(moved) - likelihood.by_participant(z)) / 2
        of_all = errors.sum(axis=2).std(axis=1)
        of_each = np.sqrt(np.mean(errors**2, axis=(1, 2)))
        too_coarse = np.flatnonzero(np.maximum(of_all, 2 * of_each) > allowed).tolist()
        if not too_coarse:
            return likelihood
        for dimension in too_coarse:
            lattice = lattice.finer(dimension)
        if len(lattice.nodes) > _MOST_NODES:
            raise InputError(
                f"participants differ so much in {listing(likelihood.free.varying)} that it would take over "
                f"{_MOST_NODES:,} kinds of participant to cover them. Let fewer vary in by_participant."
            )
        likelihood = replace(likelihood, lattice=lattice)


def _quietly(likelihood: Likelihood, z: Floats) -> Floats:
    """A sampler tries values that overflow."""
    with np.errstate(all="ignore"):
        return likelihood(z)
