"""Each listener is fitted, and then judged: against the noise, against never learning, and against the others.

`likelihood` has the responses' probability, and `sampling` its posterior. `fitted` makes intervals and held-out scores
of that. `means` and `unmoving` say whether a listener is any good, and `left_out` whether it carries to other designs.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from accentadapt.analysis.experiment import Experiment
from accentadapt.analysis.findings import Findings
from accentadapt.analysis.responses import Responses
from accentadapt.analysis.runner import Runner
from accentadapt.errors import about, quoted
from accentadapt.stats.clustered import TTest, crossed_sum
from accentadapt.stats.posterior import R_HAT
from accentadapt.workflows.fit import left_out, participants
from accentadapt.workflows.fit.answer import fit_answer
from accentadapt.workflows.fit.evaluation import Evaluator
from accentadapt.workflows.fit.fitted import Fitted
from accentadapt.workflows.fit.likelihood import Likelihood
from accentadapt.workflows.fit.means import Means
from accentadapt.workflows.fit.ranking import is_clear, ranking
from accentadapt.workflows.fit.sampling import Sampler, likely_work, require_within_limits
from accentadapt.workflows.fit.unmoving import gain_from_learning
from accentadapt.workflows.fit.workers import Workers


@dataclass(frozen=True, eq=False)
class Fit:
    experiment: Experiment
    responses: Responses
    listeners: dict[str, Fitted]


def fit(experiment: Experiment, runner: Runner, ess: int, leave_out: Sequence[str | Sequence[str]]) -> Findings:
    responses = Responses.read(experiment, within=False)
    likelihoods = _likelihoods(experiment, responses)
    groups = left_out.groups_of(leave_out, responses)
    means = Means.of(responses)
    planned = [likely_work(own, ess) for own in likelihoods.values()]
    planned += [likely_work(own, left_out.ESS) for own in likelihoods.values()] * len(groups)

    listeners = {}
    adequacy = {}
    people = {}
    with Workers(runner.jobs) as workers:
        evaluator = Evaluator(workers, runner.progress, planned)
        sampler = Sampler(evaluator, experiment.seed)
        for name, likelihood in likelihoods.items():
            evaluator.begin_fit()
            with about(f"fitting {quoted(name)}"):
                listeners[name] = fitted = Fitted.of(likelihood, sampler, ess)
            if likelihood.free.varying:
                people[name] = participants.participant_table(fitted, evaluator, experiment.seed)
            adequacy[name] = _adequacy(fitted, means, evaluator)
        refined = {name: own.likelihood for name, own in listeners.items()}
        carried = left_out.left_out_table(refined, responses, groups, sampler)

    ranked = ranking({name: own.held_out for name, own in listeners.items()}, responses)
    draws = {name: pd.DataFrame(own.likelihood.named(own.draws)) for name, own in listeners.items()}
    tables = {
        "parameters": _by_listener({name: own.parameters for name, own in listeners.items()}),
        "comparison": ranked,
        "adequacy": _by_listener({name: adequacy[name] for name in ranked["listener"]}),
        "misses": _by_listener({name: means.beside(own.best_guess) for name, own in listeners.items()}),
        "draws": _by_listener(draws),
    }
    if people:
        tables["participants"] = _by_listener(people)
    if groups:
        tables["left_out"] = carried
    return Findings(
        command="fit",
        title=experiment.spec.title,
        answer=fit_answer(tables, listeners, responses),
        tables=tables,
        notes=[*_not_fitted(experiment, responses), *responses.notes],
        settings={"ess": ess, "r_hat_below": R_HAT, "leave_out": groups},
        evidence=Fit(experiment, responses, listeners),
        changes=_changes(experiment, responses, tables["draws"]),
    )


def _likelihoods(experiment: Experiment, responses: Responses) -> dict[str, Likelihood]:
    likelihoods = {}
    for recipe in experiment.recipes:
        likelihoods[recipe.name] = Likelihood.of(experiment, recipe, responses)
        with about(f"fitting {quoted(recipe.name)}"):
            require_within_limits(likelihoods[recipe.name])
    return likelihoods


def _adequacy(fitted: Fitted, means: Means, evaluator: Evaluator) -> pd.DataFrame:
    misfit = means.misfit(fitted.best_guess)._asdict()
    misfit["misfit_p"] = misfit.pop("p")
    gains = gain_from_learning(fitted, evaluator)
    participant, unit = fitted.likelihood.responses.clusters
    gain = TTest() if gains is None else crossed_sum(gains, participant, unit)
    on_these = TTest() if gains is None else crossed_sum(gains, participant, participant)
    learning = {
        "learning": gain.estimate,
        "learning_se": gain.se,
        "learning_is_clear": is_clear(gain),
        "clear_on_these_items": is_clear(on_these),
    }
    return pd.DataFrame([misfit | learning])


def _by_listener(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    named = [table.assign(listener=name)[["listener", *table]] for name, table in tables.items()]
    return pd.concat([table for table in named if len(table)] or named[:1], ignore_index=True)


def _changes(experiment: Experiment, responses: Responses, draws: pd.DataFrame) -> dict[str, object]:
    """The study's own listeners, with what they were fitted to."""
    listeners = dict(experiment.spec.listeners)
    for recipe in experiment.recipes:
        given = listeners.get(recipe.family)
        if recipe.is_to_be_fitted and isinstance(given, dict):
            exposure = experiment.kind.exposure_range(recipe, responses.schedule.only(responses.conditions))
            fitted = {"posterior": draws, "fitted_to": responses.fingerprint, "fitted_on": exposure or None}
            listeners[recipe.family] = given | fitted
    return {"listeners": listeners}


def _not_fitted(experiment: Experiment, responses: Responses) -> list[str]:
    notes = []
    if not any(recipe.lender or recipe.is_to_be_fitted for recipe in experiment.recipes):
        notes.append("No parameter is free, so listeners were scored as they are. To fit some, name them in free.")
    for recipe in experiment.recipes:
        if recipe.lender is None:
            continue
        note = f"{quoted(recipe.name)} is from {recipe.lender.name}, and nothing of it was refitted."
        if responses.task.link_size:
            note += " Only the line from its predictions to these responses was."
        if recipe.parameters.get("fitted_to") == responses.fingerprint:
            note += " It was fitted to these same responses, which flatters its scores."
        notes.append(note)
    return notes
