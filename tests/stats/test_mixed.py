import json

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats
from scipy.special import expit

import accentadapt as aa
from accentadapt.stats.mixed import linear
from accentadapt.stats.mixed.balanced import Balance
from accentadapt.stats.mixed.structure import Structure


def crossed(seed, people=14, items=8, keep=0.9):
    rng = np.random.default_rng(seed)
    who, what = (a.ravel() for a in np.mgrid[:people, :items].repeat(2, axis=1))
    x = rng.normal(size=len(who))
    eta = (
        0.5 * x
        + rng.normal(0, 0.8, people)[who]
        + rng.normal(0, 0.5, people)[who] * x
        + rng.normal(0, 0.5, items)[what]
    )
    data = pd.DataFrame({"who": who, "what": what, "x": x, "g": np.array(["b", "C", "a"])[who % 3], "h": what % 2 == 0})
    data = data.assign(y=eta + rng.normal(size=len(x)), k=rng.binomial(3, expit(eta)), hit=rng.binomial(1, expit(eta)))
    return data[rng.random(len(data)) < keep]


@pytest.mark.parametrize("case", range(7))
def test_reference_models_agree_with_lme4(shared, case):
    lme4 = json.loads((shared / "reference" / "mixed-models.json").read_text())[case]
    data, formula = pd.read_csv(shared / lme4["data"]), lme4["formula"]
    model = (
        aa.glmer(formula, data)
        if lme4["method"] == "logistic"
        else aa.lmer(formula, data, reml=lme4["method"] == "REML")
    )
    table = model.coefficients
    assert list(table.index) == lme4["terms"] and model.singular == lme4["singular"]
    assert (model.log_likelihood, model.bic) == pytest.approx((lme4["log_likelihood"], lme4["bic"]), abs=1e-3)
    np.testing.assert_allclose(table["estimate"], lme4["estimate"], atol=1e-3)
    np.testing.assert_allclose(table["se"], lme4["se"], rtol=0.01)
    np.testing.assert_allclose(table["df"], lme4.get("df", np.inf), rtol=0.05)


@pytest.mark.parametrize(("seed", "reml", "people"), [(0, True, 14), (1, False, 14), (2, True, 5), (3, False, 5)])
def test_no_dense_optimizer_beats_the_linear_fit(seed, reml, people):
    data = crossed(seed, people, items=6)
    X, y = np.column_stack([np.ones(len(data)), data["x"]]), data["y"].to_numpy()
    same = {name: data[name].to_numpy()[:, None] == data[name].to_numpy() for name in ("who", "what")}

    def deviance(by_who, by_what, residual):
        V = same["who"] * (X @ by_who @ X.T) + same["what"] * by_what + residual * np.eye(len(y))
        solved = np.linalg.solve(V, X)
        r = y - X @ np.linalg.solve(X.T @ solved, solved.T @ y)
        extra = np.linalg.slogdet(X.T @ solved)[1] - 2 * np.log(2 * np.pi) if reml else 0
        return np.linalg.slogdet(2 * np.pi * V)[1] + r @ np.linalg.solve(V, r) + extra

    model = aa.lmer("y ~ x + (1 + x | who) + (1 | what)", data, reml=reml)
    ours = deviance(model.covariances["who"].to_numpy(), model.covariances["what"].iloc[0, 0], model.sigma**2)
    best = optimize.minimize(
        lambda t: deviance(t[:4].reshape(2, 2) @ t[:4].reshape(2, 2).T, t[4] ** 2, t[5] ** 2), [1, 0, 0, 1, 1, 1]
    )
    assert -2 * model.log_likelihood == pytest.approx(ours) and ours < best.fun + 1e-6


@pytest.mark.parametrize("people", [6, 40])
@pytest.mark.parametrize("reml", [True, False])
def test_the_linear_hessian_is_the_derivative_of_the_gradient(people, reml):
    fit = aa.lmer("y ~ x + (1 + x | who) + (1 | what) + (1 | g:h)", crossed(0, people), reml=reml)._fit
    steps, theta = np.eye(len(fit.theta)) * 1e-5, fit.theta + 0.1
    up, down = ([linear.LinearFit(fit._sums, theta + sign * step) for step in steps] for sign in (1, -1))
    gradient, hessian = linear.LinearFit(fit._sums, theta)._slopes[:2]
    np.testing.assert_allclose([(a.deviance - b.deviance) / 2e-5 for a, b in zip(up, down)], gradient, atol=1e-5)
    np.testing.assert_allclose([(a._slopes[0] - b._slopes[0]) / 2e-5 for a, b in zip(up, down)], hessian, atol=1e-4)


def test_a_balanced_design_gives_the_t_test_on_means():
    data = crossed(4, people=20, keep=1).assign(group=lambda d: d["who"] % 2)
    means = data.groupby(["group", "who"])["y"].mean()
    row, test = aa.lmer("y ~ group + (1 | who)", data).coefficients.loc["group"], stats.ttest_ind(means[1], means[0])
    assert (row["statistic"], row["df"], row["p"]) == pytest.approx((test.statistic, 18, test.pvalue), rel=1e-4)


def test_the_logistic_fit_maximizes_a_dense_laplace_approximation():
    data = crossed(5)
    X, Z, k = (
        np.column_stack([np.ones(len(data)), data["x"]]),
        pd.get_dummies(data[["who", "what"]].astype(str)),
        data["k"].to_numpy(),
    )

    def deviance(t):
        A, u = Z.to_numpy(float) * np.repeat(t[2:], [14, 8]), np.zeros(22)
        for _ in range(12):
            p = expit(X @ t[:2] + A @ u)
            H = A.T * (3 * p * (1 - p)) @ A + np.eye(22)
            u += np.linalg.solve(H, A.T @ (k - 3 * p) - u)
        return -2 * stats.binom.logpmf(k, 3, p).sum() + u @ u + np.linalg.slogdet(H)[1]

    best, model = (
        optimize.minimize(deviance, [0, 0, 1, 1]),
        aa.glmer("cbind(k, 3 - k) ~ x + (1 | who) + (1 | what)", data),
    )
    assert model.log_likelihood == pytest.approx(-best.fun / 2, abs=1e-5)
    np.testing.assert_allclose(model.estimates, best.x[:2], atol=1e-3)


@pytest.mark.parametrize(
    ("formula", "terms", "parameters"),
    [
        ("y ~ g + (1 + x || who)", ["(Intercept)", "gb", "gC"], 6),
        ("y ~ (1 | g/who) + 0 + g", ["ga", "gb", "gC"], 6),
        ("y ~ h/x + (x | who)", ["(Intercept)", "hTRUE", "hFALSE:x", "hTRUE:x"], 8),
        ("y ~ x + I(x^2) + (0 + x | who) - 1", ["x", "I(x^2)"], 4),
        ("y ~ (1 | who)", ["(Intercept)"], 3),
    ],
)
def test_formulas_have_rs_terms_and_parameter_counts(formula, terms, parameters):
    model = aa.lmer(formula, crossed(0))
    assert (list(model.coefficients.index), model.n_parameters) == (terms, parameters)
    assert model.aic == pytest.approx(2 * parameters - 2 * model.log_likelihood)


def test_simple_effects_do_not_depend_on_the_coding_and_equal_the_contrast():
    data, formula = crossed(0), "y ~ g*h + x + (1 | who)"
    treatment, summed = aa.lmer(formula, data), aa.lmer(formula, data, coding="sum")
    effects = treatment.simple_effects("h", by="g")
    pd.testing.assert_frame_equal(effects, summed.simple_effects("h", by="g"), rtol=1e-4)
    np.testing.assert_allclose(effects.iloc[1, 2:].astype(float), treatment.contrast({"hTRUE": 1, "gb:hTRUE": 1}))
    assert treatment.simple_effects("h")["estimate"][0] == pytest.approx(-2 * summed.coefficients.loc["h1", "estimate"])


def test_simulated_responses_give_the_model_back_and_refits_equal_fits():
    data, formula = crossed(6, people=30, items=12), "y ~ x + (1 + x | who) + (1 | what)"
    model = aa.lmer(formula, data)
    refits = [model.refit(model.simulate(seed)) for seed in range(150)]
    np.testing.assert_allclose(
        np.std([refit.estimates for refit in refits], axis=0), model.coefficients["se"], rtol=0.2
    )
    np.testing.assert_allclose(
        np.mean([r.covariances["who"] for r in refits], axis=0), model.covariances["who"], atol=0.05
    )
    assert refits[0].bic == pytest.approx(aa.lmer(formula, data.assign(y=model.simulate(0))).bic)


def test_random_effects_are_the_shrunken_group_means():
    data = crossed(0, keep=1)
    model = aa.lmer("y ~ 1 + (1 | who)", data)
    variance, means = model.covariances["who"].iloc[0, 0], data.groupby("who")["y"].mean()
    expected = (means - means.mean()) * variance / (variance + model.sigma**2 / 16)
    np.testing.assert_allclose(model.random_effects["who"]["(Intercept)"], expected)


def test_a_variance_of_zero_is_flagged():
    data = crossed(0, keep=1)
    assert aa.lmer("y ~ 1 + (1 | who)", data.assign(y=data["y"] - data.groupby("who")["y"].transform("mean"))).singular
    assert not aa.lmer("y ~ 1 + (1 | who)", data).singular


@pytest.mark.parametrize(
    ("fit", "formula", "change", "message"),
    [
        (aa.lmer, "y ~ x + z + (1 | who)", lambda d: {"z": 2 * d["x"]}, 'rank deficient: "z"'),
        (aa.lmer, "y ~ xx + (1 | who)", lambda d: {}, 'Did you mean "x"'),
        (aa.lmer, "y ~ x", lambda d: {}, "random effect"),
        (aa.lmer, "y ~ x + (1 | row)", lambda d: {"row": d.index}, "as many as the rows"),
        (aa.lmer, "y ~ x + (1 | who)", lambda d: {"y": d["who"] ** 2}, "did not converge"),
        (aa.glmer, "y ~ x + (1 | who)", lambda d: {}, "0 or 1"),
        (aa.glmer, "hit ~ g + (1 | who)", lambda d: {"hit": d["hit"].where(d["g"] != "a", 1)}, "separation"),
        (aa.glmer, "hit ~ x + (1 | who)", lambda d: {"hit": d["x"] > 0}, "separation"),
        (aa.glmer, "hit ~ 1 + (1 | who)", lambda d: {"hit": d["who"] % 2}, "separation"),
    ],
)
def test_what_cannot_be_estimated_is_an_error(fit, formula, change, message):
    data = crossed(0)
    with pytest.raises(aa.AccentAdaptError, match=message):
        fit(formula, data.assign(**change(data)))


def test_rows_with_missing_values_are_counted():
    data = crossed(0)
    with pytest.warns(UserWarning, match="1 row"):
        assert aa.lmer("y ~ x + (1 | who)", data.assign(x=data["x"].shift())).n == len(data) - 1


@pytest.mark.parametrize("bar", ["|", "||"])
@pytest.mark.parametrize("seed", range(4))
def test_the_closed_form_for_a_balanced_design_is_what_the_search_finds(seed, bar, monkeypatch):
    rng = np.random.default_rng(seed)
    person, item, b = np.indices((12, 9, 2)).reshape(3, -1)
    data = pd.DataFrame({"person": person, "item": item, "a": person % 2 * 2 - 1, "b": b * 2 - 1})
    data["y"] = rng.normal(size=len(data)) + rng.normal(size=9)[item] + rng.normal(0, 0.3, 12)[person] * data["b"]
    formula = f"y ~ a*b + (1 + b {bar} person) + (1 + a*b {bar} item)"
    with monkeypatch.context() as patch:
        patch.setattr("accentadapt.stats.mixed.linear.LinearFit.moved", None)
        solved = aa.lmer(formula, data)
    monkeypatch.setattr("accentadapt.stats.mixed.balanced.Balance.of", lambda *_: None)
    searched = aa.lmer(formula, data)
    assert solved.log_likelihood == pytest.approx(searched.log_likelihood, abs=1e-5)
    pd.testing.assert_frame_equal(solved.coefficients, searched.coefficients, rtol=0.01)
    np.testing.assert_allclose(solved.random_effects["item"], searched.random_effects["item"], atol=0.002)


@pytest.mark.parametrize("flaw", ["a covariate", "a missing row", "a missing main effect"])
def test_a_design_that_is_nearly_balanced_is_searched(flaw):
    rng = np.random.default_rng(0)
    person, item, b = np.indices((12, 9, 2)).reshape(3, -1)
    data = pd.DataFrame({"person": person, "item": item, "b": b * 2 - 1, "x": rng.normal(size=len(b))})
    data["y"] = rng.normal(size=len(data)) + rng.normal(size=9)[item]
    fixed = {"a covariate": "b + x", "a missing row": "b", "a missing main effect": "1"}[flaw]
    rows = data[1:] if flaw == "a missing row" else data
    assert Balance.of(Structure(aa.lmer(f"y ~ {fixed} + (1 + b | person) + (1 | item)", rows).matrices)) is None
    assert Balance.of(Structure(aa.lmer("y ~ b + (1 + b | person) + (1 | item)", data).matrices)) is not None
