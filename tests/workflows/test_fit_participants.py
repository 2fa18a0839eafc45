"""Parameters that vary between people."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from scipy.stats import norm
from simulated import VOT_PRIOR, shifted_vot, vot_responses

import accentadapt as aa
from accentadapt.analysis.responses import Responses
from accentadapt.stats.lattice import Lattice
from accentadapt.workflows.fit.likelihood import Likelihood
from accentadapt.workflows.power.template import Template

VARYING = {"adaptor": {"nu": 300, "by_participant": ["lapse", "kappa"]}}


@pytest.fixture(scope="module")
def truth():
    rng = np.random.default_rng(0)
    return pd.DataFrame({"kappa": 30 * np.exp(rng.normal(0, 1.2, 60)), "lapse": expit(rng.normal(-2.5, 1, 60))})


@pytest.fixture(scope="module")
def result(truth):
    design = shifted_vot([-15, 20], listeners=VARYING)
    return design.replace(responses=vot_responses(design, truth.to_dict("records"), repeats=20)).fit(ess=300)


def test_the_spread_and_each_person_are_recovered(result, truth, open_report):
    found = result.parameters.set_index("parameter")
    for name, scale in (("kappa", np.log), ("lapse", logit)):
        low, high = found.loc[f"spread of {name}", ["low", "high"]]
        assert low < scale(truth[name]).std() < high < 2 * low
        own = result.participants.query("parameter == @name").astype({"participant": int}).set_index("participant")
        assert np.corrcoef(scale(own["median"].sort_index()), scale(truth[name]))[0, 1] > 0.8
        assert 0.8 <= truth[name].between(own["low"].sort_index(), own["high"].sort_index()).mean() < 1
    assert "nine in ten" in result.answer[-1]
    assert "Each participant’s own value" in open_report(result).inner_text("main")


def test_people_who_are_alike_get_hardly_any_spread():
    design = shifted_vot([-15, 20], listeners=VARYING)
    alike = vot_responses(design, [{"kappa": 30, "lapse": 0.1}] * 60, repeats=20)
    assert (design.replace(responses=alike).fit(ess=100).parameters["high"][-2:] < 0.5).all()


@pytest.mark.parametrize("more", [{}, {"lapses_in_exposure": True}])
def test_a_participants_probability_is_the_integral_over_people(more):
    design = shifted_vot([10], listeners={"adaptor": VARYING["adaptor"] | more})
    given = vot_responses(design, [{"kappa": 10, "lapse": 0.2}, {"kappa": 200, "lapse": 0.01}], repeats=2)
    experiment = design.replace(responses=given).experiment()
    likelihood = Likelihood.of(experiment, experiment.recipes[0], Responses.read(experiment))
    z = np.array([[0.2, -0.1, -0.3, 0.1]])
    values = {name: own.item() for name, own in likelihood.named(z).items()}

    first, second = np.meshgrid(*[norm.ppf((np.arange(150) + 0.5) / 150)] * 2)
    people = aa.IdealAdaptor.from_categories(
        VOT_PRIOR,
        ["vot"],
        nu=300,
        kappa=values["kappa"] * np.exp(values["spread of kappa"] * first.ravel()),
        lapse=expit(logit(values["lapse"]) + values["spread of lapse"] * second.ravel()),
        **more,
    ).expose(design.tokens().query("block == '10'"))
    expected = []
    for _, own in given["file"].groupby("participant"):
        chosen = people.probabilities(own)[:, 1 * (own["response"] == "p"), np.arange(len(own))]
        expected.append(np.log(chosen.prod(axis=1).mean()))
    assert replace(likelihood, lattice=Lattice((0.5, 0.5))).by_participant(z)[0] == pytest.approx(expected, abs=0.01)


def with_spread(kappa_sd, **tables):
    draws = pd.DataFrame({"listener": "adaptor", "kappa": [60.0] * 4, "spread of kappa": kappa_sd})
    fitted = {"nu": 300, "lapse": 0.02, "by_participant": "kappa", "posterior": draws}
    return shifted_vot([0, 20], listeners={"adaptor": fitted}, **tables)


def test_a_prediction_is_the_mean_over_people_and_its_interval_is_not_their_spread():
    design = with_spread(1.5)
    result = design.predict(resamples=100)
    kappa = 60 * np.exp(1.5 * norm.ppf((np.arange(2000) + 0.5) / 2000))
    people = aa.IdealAdaptor.from_categories(VOT_PRIOR, ["vot"], kappa=kappa, nu=300, lapse=0.02)
    tokens = design.tokens()
    expected = people.expose(tokens.query("block == '20'")).predict(tokens.query("block == 'test'"))["p_b"]
    assert list(result.predictions.query("condition == '20'")["p_b"]) == pytest.approx(list(expected), abs=0.01)
    boundaries = result.boundaries
    assert (boundaries["boundary_high"] - boundaries["boundary_low"] < 1).all()


def test_power_draws_its_participants_from_the_spread():
    plan = {"variation": {"participant_sd": 0, "sensitivity_sd": 0}, "effect_scales": 0.6, "participants": 5}
    plan |= {"simulations": 40, "exposure": [], "target": 0.06}
    test = {"where": {"block": "test"}, "repeat": 40}
    alike, different = (with_spread(sd, power=plan, test=test).power(jobs=1) for sd in (0.01, 2.5))
    assert alike.power["power"][0] > different.power["power"][0] + 0.2
    assert "their own kappa" in " ".join(different.notes)


def test_the_spread_is_not_counted_again_in_the_usual_variation():
    experiment = with_spread(1.0).experiment()
    population = Template(experiment, ["0", "20"], ["test"], merging=True).population(None)
    by_condition = population.spread.departures.reshape(256, 2, -1).mean(axis=2)
    left = population.beyond_spread.participant_sd
    assert left < population.variation.participant_sd
    assert by_condition.var(axis=0).mean() + left**2 == pytest.approx(population.variation.participant_sd**2)


def test_simulated_people_who_lean_far_apart_have_the_predicted_mean_responses():
    draws = {"category_priors[b]": 0.5, "category_priors[p]": 0.5, "spread of category_priors[p]": 4.0}
    draws = pd.DataFrame([draws] * 4).assign(listener="adaptor")
    fitted = {"kappa": 30, "nu": 300, "lapse": 0.1, "by_participant": "category_priors", "posterior": draws}
    design = shifted_vot([-10, 25], listeners={"adaptor": fitted}, power={"variation": {"sensitivity_sd": 0}})
    result = design.predict(resamples=100)
    predicted = result.predictions.groupby("condition")["p_b"].mean()
    trials = design.lists(1000, simulate=True).lists.query("role == 'test'")
    simulated = (trials["response"] == "b").groupby(trials["condition"]).mean()
    # People's shares have an SD of .3 or more, so this is four standard errors.
    assert list(simulated) == pytest.approx(list(predicted), abs=0.04)
    effects = result.effects
    assert (effects["difference"] - effects["difference"].clip(effects["low"], effects["high"])).abs().max() < 1e-9


def test_the_range_of_people_leaves_out_the_doubt_about_the_typical_one():
    design = shifted_vot([-15, 20], listeners={"adaptor": {"nu": 300, "by_participant": "kappa"}})
    result = design.replace(responses=vot_responses(design, [{"kappa": 30}] * 6)).fit(ess=200)
    kappa, sd = result.parameters["median"]
    low, high = (float(word.rstrip(".")) for word in result.answer[-1].split("lie from ")[1].split()[:3:2])
    assert [low, high] == pytest.approx(kappa * np.exp(sd * norm.ppf([0.05, 0.95])), rel=0.05)


def test_too_many_varying_values_are_refused():
    design = shifted_vot([0], listeners={"fixed": {"by_participant": ["means", "covariances", "lapse"]}})
    with pytest.raises(aa.InputError, match=r"5 values .* limit of 4"):
        design.replace(responses=vot_responses(design, [{"kappa": 9}] * 3)).fit()
    with pytest.raises(aa.InputError, match=r'by_participant names "laps". Did you mean "lapse"'):
        shifted_vot([0], listeners={"fixed": {"by_participant": "laps"}}).experiment()
