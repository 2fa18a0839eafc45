"""`fit`: which parameters, and which listener, explain the responses?"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from accentadapt.analysis.experiment import Experiment
from accentadapt.analysis.findings import Findings
from accentadapt.analysis.likelihood import Likelihood
from accentadapt.analysis.ranking import held_out, ranking, verdict
from accentadapt.analysis.responses import Responses
from accentadapt.analysis.runner import Progress
from accentadapt.arrays import Floats
from accentadapt.design.schedule import BOTH
from accentadapt.errors import InputError, about, counted, quoted
from accentadapt.phrases import significant
from accentadapt.stats.posterior import R_HAT, Draws, sample

MAX_FREE = 60
_KEPT_DRAWS = 1000
_REFIT_DRAWS = 400
_WALKERS = 256
# Where every trial has beliefs of its own, each walker costs far more.
_SLOW_WALKERS = 32
_COLUMNS = ["listener", "parameter", "median", "low", "high", "ess", "r_hat"]


@dataclass(frozen=True, eq=False)
class Fit:
    """Each listener's likelihood, and its draws as standard normals."""

    experiment: Experiment
    responses: Responses
    likelihoods: dict[str, Likelihood]
    draws: dict[str, Floats]


def fit(experiment: Experiment, ess: int, progress: Progress | None) -> Findings:
    responses = Responses.read(experiment, within=False)
    likelihoods = {recipe.name: Likelihood.of(experiment, recipe, responses) for recipe in experiment.recipes}
    if len(likelihoods) == 1 and not any(likelihood.free.size for likelihood in likelihoods.values()):
        raise InputError('there is nothing to fit. Name parameters in the listener, as in free = ["lapse"].')

    def draw(likelihood: Likelihood, effective: int) -> Draws:
        is_slow = (responses.schedule.trials["role"] == BOTH).any() or len(likelihood.run.columns) > 1
        walkers = _SLOW_WALKERS if is_slow else _WALKERS
        return sample(likelihood, likelihood.size, experiment.seed, effective, walkers, progress)

    rows = []
    draws = {}
    scores = {}
    kept = []
    for name, likelihood in likelihoods.items():
        with about(f"fitting {quoted(name)}"):
            if likelihood.size > MAX_FREE:
                raise InputError(f"{likelihood.size} free parameters are over the limit of {MAX_FREE}. Free fewer.")
            draws[name] = independent = np.zeros((1, 0))
            if likelihood.size:
                # Reported parameters are functions of several sampled ones, so they get a margin.
                chains = draw(likelihood, int(1.25 * ess))
                independent = chains.thinned(_KEPT_DRAWS)
                widened = likelihood.widening(independent)
                draws[name] = widened(independent)
                named = likelihood.named(widened(chains.z))
                rows += [(name, parameter, *_summary(own)) for parameter, own in named.items()]
                kept.append(pd.DataFrame({"listener": name, **likelihood.named(draws[name])}))
            scores[name] = held_out(likelihood, independent, lambda rest: draw(rest, _REFIT_DRAWS).thinned(_KEPT_DRAWS))

    parameters = pd.DataFrame(rows, columns=_COLUMNS)
    ranked = ranking(scores, responses)
    posterior = pd.concat(kept, ignore_index=True) if kept else pd.DataFrame(columns=["listener"])
    fitted = {"posterior": posterior, "fitted_to": responses.fingerprint}
    listeners = {
        name: given | fitted if isinstance(given, dict) and given.get("free") else given
        for name, given in experiment.spec.listeners.items()
    }
    return Findings(
        command="fit",
        title=experiment.spec.title,
        answer=[*verdict(ranked), *_estimates(parameters, ranked, responses)],
        tables={"parameters": parameters, "comparison": ranked, "draws": posterior},
        notes=responses.notes,
        settings={"ess": ess, "r_hat_below": R_HAT},
        evidence=Fit(experiment, responses, likelihoods, draws),
        changes={"listeners": listeners},
    )


def _summary(chains: Floats) -> tuple[float, ...]:
    """The median and 90% limits, the effective draws, and R-hat."""
    from arviz_stats.base import array_stats

    return (*np.quantile(chains, [0.5, 0.05, 0.95]), float(array_stats.ess(chains)), float(array_stats.rhat(chains)))


def _estimates(parameters: pd.DataFrame, ranked: pd.DataFrame, responses: Responses) -> list[str]:
    people = counted(responses.trials["participant"].nunique(), "participant")
    if len(responses.schedule.phases) > 1:
        people += " in all phases"
    lines = []
    for name in ranked["listener"][:4]:
        rows = parameters[parameters["listener"] == name]
        shown = [
            f"{row.parameter} {significant(row.median)} ({significant(row.low)} to {significant(row.high)})"
            for row in rows[:8].itertuples()
        ]
        if len(rows) > 8:
            shown.append(f"and {len(rows) - 8} more")
        if shown:
            lines.append(f"{quoted(name)} fitted to {people}, with 90% intervals: {'; '.join(shown)}.")
    return lines
