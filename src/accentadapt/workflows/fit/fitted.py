"""One listener, fitted: its draws, and how well it predicts participants that it was not fitted to."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import logsumexp

from accentadapt.analysis.responses import Responses
from accentadapt.arrays import Floats, group_sums
from accentadapt.errors import InputError
from accentadapt.stats.posterior import FURTHEST
from accentadapt.stats.widening import Influences, Widening
from accentadapt.workflows.fit.evaluation import Evaluator
from accentadapt.workflows.fit.likelihood import Likelihood
from accentadapt.workflows.fit.sampling import Sampler

_KEPT_DRAWS = 1000
_SCORED_DRAWS = 500
_EXPECTED_DRAWS = 100
_REFIT_ESS = 400
_TRUSTED_K = 0.7
# Weights whose logs have a smaller SD than this are harmless, whatever the shape of their tail.
_HARMLESS_SD = 0.3
_FOLDS = 5
COLUMNS = ["parameter", "median", "low", "high", "ess", "r_hat"]


@dataclass(frozen=True, eq=False)
class Fitted:
    """
    Attributes
    ----------
    draws
        As standard normals, (draws, size). They allow for participants and items that differ.
    narrow_draws
        The same, as the likelihood alone gives them.
    parameters
        The rows of parameters.csv.
    held_out
        Each response's part of its participant's log probability, under a fit to the other participants.
    best_guess, expected
        What it expects of each score, and the same (draws, scores) for a few of the draws.
    """

    likelihood: Likelihood
    draws: Floats
    narrow_draws: Floats
    parameters: pd.DataFrame
    held_out: Floats
    best_guess: Floats
    expected: Floats

    @classmethod
    def of(cls, likelihood: Likelihood, sampler: Sampler, ess: int) -> Self:
        evaluator = sampler.evaluator
        chains = None
        narrow = np.zeros((1, 0))
        if likelihood.size:
            # Reported parameters are functions of several sampled ones, so they get a margin.
            likelihood, chains = sampler.posterior(likelihood, int(1.25 * ess))
            narrow = chains.thinned(_KEPT_DRAWS)
            if np.abs(narrow).max() > FURTHEST - 1:
                raise InputError(
                    "the responses pull it far beyond anything that its priors allow. Give it a larger leeway, or "
                    "free what else might explain them, such as lapse, noise or category_priors."
                )
        scored = Scored.of(likelihood, narrow[:_SCORED_DRAWS], evaluator)
        draws = narrow
        rows = []
        if chains is not None:
            widened = scored.widening()
            draws = widened(narrow)
            rows = [(name, *_summary(own)) for name, own in likelihood.named(widened(chains.z)).items()]
        held_out = scored.shared_out(_held_out(likelihood, scored.by_participant.T, narrow, sampler))
        best_guess = evaluator.rows(Likelihood.expected, likelihood, narrow[:_EXPECTED_DRAWS]).mean(axis=0)
        expected = evaluator.rows(Likelihood.expected, likelihood, draws[:_EXPECTED_DRAWS])
        return cls(likelihood, draws, narrow, pd.DataFrame(rows, columns=COLUMNS), held_out, best_guess, expected)


@dataclass(frozen=True, eq=False)
class Scored:
    """The responses' log probabilities under some draws `z`.

    Attributes
    ----------
    by_participant
        (draws, participants).
    by_response, with_z
        Each response's mean (responses), and its covariance with the draws (responses, size). They matter only where
        items are a sample, and are 0 on a continuum.
    """

    responses: Responses
    z: Floats
    by_participant: Floats
    by_response: Floats
    with_z: Floats

    @classmethod
    def of(cls, likelihood: Likelihood, z: Floats, evaluator: Evaluator) -> Self:
        responses = likelihood.responses
        means = np.zeros((len(responses.trials), 1 + likelihood.size))
        if not responses.outcome.continuum:
            means = evaluator.mean(Likelihood.by_response, likelihood, z)
        by_participant = evaluator.rows(Likelihood.by_participant, likelihood, z)
        return cls(responses, z, by_participant, means[:, 0], means[:, 1:] - means[:, :1] * z.mean(axis=0))

    def widening(self) -> Widening:
        """What makes the draws allow for participants and items that differ."""
        participant, unit = self.responses.clusters
        of_participants = self.by_participant.T @ (self.z - self.z.mean(axis=0)) / len(self.z)
        group = np.zeros(self.responses.participants, dtype=int)
        group[participant] = pd.factorize(self.responses.trials["condition"])[0]
        # An endless experiment would have a continuum's same steps.
        sampled = None if self.responses.outcome.continuum else unit
        return Widening.of(self.z, Influences(of_participants, self.with_z), group, participant, sampled)

    def shared_out(self, totals: Floats) -> Floats:
        """Each participant's total as a part for each response. The sharing matters only to an SE over items."""
        participant, _ = self.responses.clusters
        left = totals - group_sums(participant, self.by_response, len(totals))
        return self.by_response + (left / np.bincount(participant))[participant]


def _held_out(likelihood: Likelihood, log_p: Floats, draws: Floats, sampler: Sampler) -> Floats:
    """Each participant's log probability under the posterior from the others, from `log_p` (participants, draws).

    Pareto-smoothed importance sampling gives it without refitting (Vehtari, Gelman & Gabry 2017). Participants who
    sway the fit too much for that are left out of real refits, in a few folds.
    """
    from arviz_stats.base import array_stats

    scores = log_p[:, 0].copy()
    varied = np.flatnonzero(np.ptp(log_p, axis=1) > 1e-6)
    if not len(varied):
        return scores
    with np.errstate(all="ignore"):
        weights, k = array_stats.psislw(log_p[varied])
    scores[varied] = logsumexp(weights + log_p[varied], axis=1) - logsumexp(weights, axis=1)
    swaying = varied[~(k <= _TRUSTED_K) & (log_p[varied].std(axis=1) > _HARMLESS_SD)]
    participant, _ = likelihood.responses.clusters
    for fold in filter(len, (swaying[start::_FOLDS] for start in range(_FOLDS))):
        z = sampler.draws(likelihood.without(np.isin(participant, fold)), _REFIT_ESS, near=draws).thinned(_SCORED_DRAWS)
        scores[fold] = log_mean(sampler.evaluator.rows(Likelihood.by_participant, likelihood, z)[:, fold])
    return scores


def log_mean(log_p: Floats) -> Floats:
    """The log of the mean probability, over the draws on the first axis."""
    return logsumexp(log_p, axis=0) - np.log(len(log_p))


def _summary(chains: Floats) -> tuple[float, ...]:
    """The median and 90% limits, the effective draws, and R-hat."""
    from arviz_stats.base import array_stats

    return (*np.quantile(chains, [0.5, 0.05, 0.95]), float(array_stats.ess(chains)), float(array_stats.rhat(chains)))
