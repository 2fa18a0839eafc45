import numpy as np
import pandas as pd
import pytest
from scipy.stats import multivariate_normal, norm
from simulated import experiment, predictions, responses, study

import accentadapt as aa
from accentadapt.analysis.responses import Responses
from accentadapt.cues.parameters import SCALARS
from accentadapt.workflows.fit.likelihood import Likelihood

STATED = {"categories": {c: {"mean": [m], "covariance": [[1]]} for c, m in (("a", -1.5), ("b", 1.5))}}
MECHANISMS = {
    "categories": {"model": "adaptor", "kappa": 20, "nu": 1000, "free": ["kappa", "lapse"]},
    "normalization": {"model": "fixed", "normalization": 20, "free": ["normalization", "lapse"]},
    "bias": {"model": "fixed", "bias_rate": 0.2, "free": ["bias_rate", "lapse"]},
}


def separating(listeners):
    """One exposure shifts both categories; one only relabels ambiguous tokens; one has a single clear category."""
    heard = {
        "shifted": [(0, "a"), (3, "b")],
        "relabelled": [(0, "b"), (-1.5, "a"), (1.5, "b")],
        "one-sided": [(2.5, "b")],
    }
    rows = [(name, name, x, category) for name, pairs in heard.items() for x, category in pairs * 8]
    rows += [("test", f"x{x}", x, "") for x in np.linspace(-3, 3, 9)]
    tokens = pd.DataFrame(rows, columns=["block", "item", "c0", "category"])
    return study(
        tokens, prior=STATED, conditions={name: {"where": {"block": name}} for name in heard}, listeners=listeners
    )


def choices(truth, rng, people=20, repeats=4):
    whole = separating({"truth": truth})
    rows = whole.experiment().schedule.answered[["condition", "item"]].assign(p_a=predictions(whole)[0])
    trials = pd.concat([rows.assign(participant=rows["condition"] + str(i % people)) for i in range(people * repeats)])
    return {
        "file": trials.assign(response=np.where(rng.random(len(trials)) < trials["p_a"], "a", "b")),
        "task": "categorization",
    }


def coverage(name, runs):
    """How often 90% intervals hold parameters that were drawn from their priors."""
    rng, held = np.random.default_rng(0), []
    for seed in range(runs):
        truth = {key: float(SCALARS[key](rng.normal())) for key in MECHANISMS[name]["free"]}
        data = separating({name: MECHANISMS[name]}).replace(responses=choices(MECHANISMS[name] | truth, rng))
        found = data.fit(seed=seed, ess=100).parameters
        held += list((found["low"] < list(truth.values())) & (found["high"] > list(truth.values())))
    return np.mean(held)


@pytest.mark.parametrize("name", MECHANISMS)
def test_each_mechanism_is_recovered(name):
    data = choices(MECHANISMS[name] | {"lapse": 0.05}, np.random.default_rng(1))
    ranked = separating(MECHANISMS).replace(responses=data).fit(ess=100).comparison
    assert ranked["listener"][0] == name and ranked["clearly_worse"][1:].all()


def test_intervals_cover_the_truth():
    assert 0.78 <= coverage("categories", 25) <= 0.98


def test_ratings_give_back_a_shift_of_the_whole_group():
    truth = {"model": "fixed", "normalization": 10}
    ratings = responses(study(listeners={"n": truth}).predict(resamples=100).predictions, "rating", people=40)
    result = study(listeners={"n": truth | {"free": ["normalization"]}}, responses=ratings).fit(ess=100)
    assert result.parameters["median"][0] == pytest.approx(10, rel=0.15)
    # The same value, given and not fitted, explains as much and pays nothing for it.
    given = study(listeners={"n": truth | {"normalization": result.parameters["median"][0]}}, responses=ratings)
    before, after = (s.compare().comparison["bic"][0] for s in (given, result.study))
    assert after == pytest.approx(before + np.log(len(ratings["file"])), abs=3)


def test_a_free_parameter_without_a_value_cannot_predict():
    with pytest.raises(aa.InputError, match="no value yet"):
        study(listeners={"fixed": {"free": ["normalization"]}}).predict()


def test_twins_cannot_be_told_apart():
    twins = {"first": MECHANISMS["categories"], "second": MECHANISMS["categories"] | {"nu": 2000}}
    result = separating(twins).replace(responses=choices(twins["first"], np.random.default_rng(2))).fit(ess=100)
    assert any(line.startswith('The data cannot tell "') for line in result.answer)


def test_the_held_out_score_equals_refitting_without_the_participant():
    data = choices(MECHANISMS["normalization"] | {"lapse": 0.1}, np.random.default_rng(3), people=2)
    result = separating({"n": MECHANISMS["normalization"]}).replace(responses=data).fit()
    z = np.stack(np.meshgrid(*[np.linspace(-5, 5, 150)] * 2), axis=-1).reshape(-1, 2)
    each = result.evidence.listeners["n"].likelihood.by_participant(z)
    joint = each.sum(axis=1, keepdims=True) + norm.logpdf(z).sum(axis=1, keepdims=True)
    exact = np.log(np.exp(joint).sum() / np.exp(joint - each).sum(axis=0)).sum()
    assert result.comparison["elpd"][0] == pytest.approx(exact, abs=0.3)


def test_vot_agrees_with_mvbeliefupdatr_and_its_study_file_predicts(shared, tmp_path, open_report):
    result = aa.Study.from_file(shared / "studies" / "vot.toml").fit()
    found = result.parameters.set_index("parameter")
    assert found["ess"].min() >= 1000 and found.loc["lapse", "median"] == pytest.approx(0.043, abs=0.003)
    assert list(found.loc[["mean[b, vot]", "mean[p, vot]"], "median"]) == pytest.approx([-20, 81], abs=6)
    result.save(tmp_path)
    saved = aa.Study.from_file(tmp_path / "fitted.toml").predict(resamples=100)
    pd.testing.assert_frame_equal(saved.summary, result.study.predict(resamples=100).summary)
    assert open_report(result).locator("#categories-during-the-exposure input").count() == 1


@pytest.mark.parametrize("task", ["categorization", "rating"])
def test_the_likelihood_is_that_of_predicts_probabilities(task):
    free = ["kappa", "nu", "noise", "means", "covariances", "category_priors"]
    data = responses(study().predict(resamples=100).predictions, task)
    design = study(responses=data, listeners={"adaptor": {"free": free}}).experiment()
    likelihood = Likelihood.of(design, design.recipes[0], Responses.read(design))
    z = np.random.default_rng(0).normal(0, 0.4, (100, likelihood.size))
    draw = pd.DataFrame({"listener": "adaptor", **likelihood.named(z[:1])})
    predicted = study(listeners={"adaptor": {"free": free, "posterior": draw}}).predict(resamples=100).predictions
    trials = likelihood.responses.trials.merge(predicted[["condition", "item", "p_a", "p_b"]])
    if task == "rating":
        intercept, slope, sd, between = draw.filter(like="rating_").iloc[0]
        residuals = (trials["y"] - intercept - slope * trials["p_a"]).groupby(trials["participant"])
        expected = residuals.agg(lambda r: multivariate_normal(cov=sd**2 * np.eye(len(r)) + between**2).logpdf(r))
    else:
        expected = np.log(np.maximum(trials["p_a"].where(trials["response"] == "a", trials["p_b"]), 1e-9))
    assert likelihood(z)[0] == pytest.approx(expected.sum())


@pytest.mark.parametrize("labelled", [True, False])
def test_trial_by_trial_each_participant_hears_their_own_earlier_trials(labelled, open_report):
    rng = np.random.default_rng(0)
    trials = pd.DataFrame(
        [(f"p{i}", t, rng.normal(0, 2), *rng.choice(["a", "b"], 2)) for i in range(3) for t in range(8 + i)]
    )
    trials = trials.set_axis(["participant", "trial", "c0", "category", "response"], axis=1).sample(
        frac=1, random_state=0
    )
    source = {"file": trials, "task": "categorization", "trial_by_trial": True, "labelled": labelled}
    whole = aa.Study(
        tokens=trials, cues=["c0"], prior=STATED, responses=source, listeners={"adaptor": {"nu": 9, "free": "kappa"}}
    )
    design = whole.experiment()
    start, expected = aa.IdealAdaptor.from_categories(STATED["categories"], ["c0"], kappa=30, nu=9), []
    for _, own in trials.sort_values("trial").groupby("participant"):
        states = start.history(own if labelled else own.drop(columns="category"))
        expected.append(
            sum(np.log(states[i].predict(own[i : i + 1])[f"p_{r}"].item()) for i, r in enumerate(own["response"]))
        )
    ours = Likelihood.of(design, design.recipes[0], Responses.read(design)).by_participant(np.zeros((1, 1)))[0]
    assert sorted(ours) == pytest.approx(sorted(expected))
    assert "Learning over trials" in open_report(whole.fit(ess=100)).inner_text("main")


def test_saving_a_fit_keeps_an_edited_study_file(tmp_path):
    result = (
        separating({"n": MECHANISMS["normalization"]})
        .replace(responses=choices(MECHANISMS["bias"], np.random.default_rng(0)))
        .fit(ess=100)
    )
    (tmp_path / "fitted.toml").write_text("mine")
    result.save(tmp_path)
    assert (tmp_path / "fitted.toml").read_text() == "mine"
    assert len(aa.Study.from_file(tmp_path / "fitted-2.toml").predict(resamples=100).summary) == 3


def test_an_unknown_free_parameter_is_named():
    with pytest.raises(aa.InputError, match='Did you mean "kappa"'):
        study(experiment(), listeners={"adaptor": {"free": ["kapa"]}}).experiment()


def test_five_accounts_of_normalization_are_ranked_in_one_run(shared):
    ranked = aa.Study.from_file(shared / "studies" / "vowels.toml").fit(ess=100).comparison
    assert list(ranked["listener"]) == ["nearey", "lobanov", "centred", "hertz", "bark"]
    assert list(ranked["elpd"]) == pytest.approx([-3100, -3260, -3280, -4300, -4390], abs=15)
