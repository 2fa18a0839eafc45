"""What any account of learning has to beat: responses that are the same in every condition, phase and trial."""

from dataclasses import replace

import numpy as np

from accentadapt.analysis.responses import Responses
from accentadapt.arrays import Floats, Mask
from accentadapt.stats.psychometric import fit_curves, probabilities
from accentadapt.workflows.fit.evaluation import Evaluator
from accentadapt.workflows.fit.fitted import Fitted, Scored, log_mean

_DRAWS = 50


def name_of(responses: Responses) -> str:
    return "a curve that never moves" if responses.outcome.continuum else "each item’s mean in the other conditions"


def expected(responses: Responses, known: Mask) -> Floats:
    """For all the scores, from those that are `known`: one curve, or else each stimulus's mean."""
    scores = responses.scores.reset_index(drop=True)
    if continuum := responses.outcome.continuum:
        x = continuum.centred(scores)
        curves = fit_curves(scores["y"].to_numpy()[known], x[known], np.zeros(known.sum(), int), np.ones(known.sum()))
        return probabilities(curves, x)
    counted = scores[["y", "trials"]].mul(known, axis=0)
    means = counted["y"].sum() / counted["trials"].sum()
    # A stimulus that only the left-out conditions have gets the mean of its category.
    for key in (scores["category"], responses.sounds[scores["cell"]]):
        sums = counted.groupby([key, scores["target"]]).transform("sum")
        means = (sums["y"] / sums["trials"]).fillna(means)
    return np.asarray(means)


def is_any_repeated(responses: Responses) -> bool:
    """Whether any stimulus was answered in two conditions, phases or trials."""
    answered = responses.trials["cell"].unique()
    return len(np.unique(responses.sounds[answered])) < len(answered)


def gain_from_learning(fitted: Fitted, evaluator: Evaluator) -> Floats | None:
    """In each response's log probability, over the better of two listeners that never learn. None if neither differs.

    One gives each stimulus the mean of this listener's own predictions for it. So a listener cannot seem to learn
    just because exposure mends a prior that was misplaced. On a continuum, the other is the best single curve.
    """
    responses = fitted.likelihood.responses
    z = fitted.narrow_draws[:_DRAWS]
    averaged = Scored.of(replace(fitted.likelihood, unmoving=True), z, evaluator)
    moves = not np.allclose(
        averaged.by_participant[0], fitted.likelihood.by_participant(z[:1])[0], rtol=1e-5, atol=1e-4
    )
    rivals = [averaged.shared_out(log_mean(averaged.by_participant))] if moves else []
    schedule = responses.schedule
    could_move = responses.trials.groupby(["condition", "phase"]).ngroups > 1 or (
        schedule.own_trials and len(schedule.heard) > 0
    )
    if responses.outcome.continuum and could_move and (moves or not is_any_repeated(responses)):
        p = expected(responses, np.ones(len(responses.scores), dtype=bool))
        rivals.append(np.log(np.where(responses.scores["y"] == 1, p, 1 - p)))
    return fitted.held_out - max(rivals, key=np.sum) if rivals else None
