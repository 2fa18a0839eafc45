import json

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats
from scipy.special import expit, logsumexp

import accentadapt as aa


def simulated(seed=0, people=20, lapse=0.1, repeats=8):
    rng = np.random.default_rng(seed)
    person, step, _ = np.indices((people, 7, repeats)).reshape(3, -1)
    x = step - 3.0
    log_odds = rng.normal(0.5, 1, people)[person] + rng.normal(1.8, 0.4, people)[person] * x
    y = rng.random(len(x)) < lapse / 2 + (1 - lapse) * expit(log_odds)
    return pd.DataFrame({"y": y.astype(int), "x": x, "person": person, "word": rng.integers(6, size=len(x))})


def test_it_finds_the_maximum_of_the_likelihood_on_a_dense_grid():
    data = simulated()
    u = np.linspace(-7, 7, 281)
    log_weights = stats.norm.logpdf(u) + np.log(u[1] - u[0])

    def cost(parameters):
        a, b, sd, lapse = parameters
        p = lapse / 2 + (1 - lapse) * expit(a + b * data[["x"]].to_numpy() + sd * u)
        each = pd.DataFrame(np.log(np.where(data[["y"]], p, 1 - p))).groupby(data["person"]).sum()
        return -logsumexp(each + log_weights, axis=1).sum()

    best = optimize.minimize(cost, [0, 1, 1, 0.05], bounds=[(None, None)] * 3 + [(0.001, 0.5)], method="L-BFGS-B")
    model = aa.glmer("y ~ x + (1 | person)", data, lapse=True)
    sd = model.covariances["person"].iloc[0, 0] ** 0.5
    assert [*model.estimates, sd, model.lapse] == pytest.approx(best.x, abs=0.01)
    assert model.log_likelihood == pytest.approx(-best.fun, abs=0.002) and model.n_parameters == 4

    def slope(at):
        return optimize.approx_fprime(at, cost, 1e-5)

    errors = np.sqrt(np.diag(np.linalg.inv(optimize.approx_fprime(best.x, slope, 1e-4))))
    assert model.coefficients["se"].to_numpy() == pytest.approx(errors[:2], rel=0.02)


def test_clayards_agrees_with_dense_quadrature(shared):
    reference = json.loads((shared / "reference" / "continua.json").read_text())["clayards"]
    data = aa.load(shared / "data" / "clayards2008.txt")
    model = aa.glmer("response ~ 0 + condition + condition:VOT + (1 + VOT | subject)", data, lapse=True)
    slopes = model.coefficients.iloc[2:][["estimate", "se"]].to_numpy()
    np.testing.assert_allclose(slopes, [reference["cells"][name]["slope"] for name in "NW"], rtol=0.01)
    assert model.lapse == pytest.approx(reference["lapse"][0], abs=1e-4)
    assert model.log_likelihood == pytest.approx(reference["log_likelihood"], abs=0.01)


def test_ignoring_lapses_flattens_the_curve_and_crossed_factors_do_not():
    data = simulated(people=60)
    formula = "y ~ x + (1 + x | person) + (1 | word)"
    crossed = aa.glmer(formula, data, lapse=True)
    assert not crossed.by_quadrature and crossed.estimates[1] == pytest.approx(1.8, abs=0.25)
    assert crossed.lapse_interval()[0] < 0.1 < crossed.lapse_interval()[1]
    assert aa.glmer(formula, data).estimates[1] < 1.3


def test_without_lapses_the_rate_may_be_zero_and_the_models_agree():
    data = simulated(seed=2, lapse=0)
    plain, lapsing = (aa.glmer("y ~ x + (1 + x | person)", data, lapse=lapse) for lapse in (False, True))
    assert lapsing.lapse_interval()[0] == 0
    assert (abs(lapsing.estimates - plain.estimates) < plain.coefficients["se"]).all()
    assert aa.anova(plain, lapsing)["p"].iloc[1] > 0.05


def test_predictions_and_simulations_have_the_lapses():
    model = aa.glmer("y ~ x + (1 | person)", simulated(), lapse=True)
    far = pd.DataFrame({"x": [-50, 50]})
    assert model.predict(far, random_effects=False, scale="response") == pytest.approx(
        [model.lapse / 2, 1 - model.lapse / 2]
    )
    assert model.refit(model.simulate(0)).lapse == pytest.approx(model.lapse, abs=0.05)
    assert list(model.random_effects["person"].index) == list(range(20))
    np.testing.assert_allclose(model.confint(method="profile"), model.confint(), atol=0.1)
    assert "Lapse rate" in repr(model)


def test_a_rate_is_not_taken_for_true():
    with pytest.raises(aa.InputError, match="estimated"):
        aa.glmer("y ~ x + (1 | person)", simulated(), lapse=0.05)
