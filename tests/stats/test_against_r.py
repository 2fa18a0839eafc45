"""Formulas, and questions put to a fitted model, against R's answers for the simulated data in from_r/."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import accentadapt as aa

FOLDER = Path(__file__).parent / "from_r"
*FITS, ANSWERS = map(json.loads, (FOLDER / "values.jsonl").read_text().splitlines())
DATA = aa.load(FOLDER / "simulated.csv")
NEW = pd.DataFrame(
    {"who": ["p1", "p9", "new"], "a": ["low", "High", "low"], "b": "z", "x": [0, 2.5, 7], "z": [1, 2, 3], "w": 2}
)

pytestmark = pytest.mark.filterwarnings("ignore:Left out")


@pytest.mark.parametrize("r", FITS, ids=lambda r: r["formula"])
def test_a_formula_means_what_it_means_in_r(r):
    model = (aa.glmer if r["logistic"] else aa.lmer)(r["formula"], DATA, weights=r["weights"])
    table = model.coefficients
    assert (list(table.index), model.n) == (r["names"], r["n"])
    assert model.log_likelihood == pytest.approx(r["log_likelihood"], abs=1e-4)
    assert model.sigma == pytest.approx(r["sigma"], rel=1e-3)
    assert (np.abs(table["estimate"] - r["estimate"]) < 0.002 * table["se"]).all()
    np.testing.assert_allclose(table["se"], r["se"], rtol=1e-3)


def full(**options):
    return aa.lmer("y ~ a*b + a*x + I(x^2) + (1 + z | who) + (1 | what)", DATA, **options)


def smaller():
    return aa.lmer("y ~ a + x + (1 | who) + (1 | what)", DATA)


def curved():
    return aa.lmer("y ~ a*poly(x, 2) + scale(z) + offset(w / 5) + (1 | who)", DATA, weights="w")


def choices():
    return aa.glmer("cbind(k, w - k) ~ a*b + x + (1 | who)", DATA)


def fewer():
    return aa.glmer("cbind(k, w - k) ~ a + x + (1 | who)", DATA)


INTERVAL = ["estimate", "se", "df", "low", "high"]
QUESTIONS = {
    "f_table": lambda: full(coding="helmert").anova(),
    "f_table_curved": lambda: curved().anova(),
    "ratio": lambda: aa.anova(full(), smaller()),
    "ratio_logistic": lambda: aa.anova(fewer(), choices()),
    "means": lambda: full().marginal_means("a", by="b")[INTERVAL],
    "means_at": lambda: curved().marginal_means("a", by="x", at={"x": [2, 4]})[["x", *INTERVAL]],
    "differences": lambda: full().simple_effects("a", by="x", at={"x": [2, 4]}).drop(columns="a"),
    "slopes": lambda: full().simple_effects("x", by="a", level=0.95)[INTERVAL],
    "slopes_curved": lambda: curved().simple_effects("x", by="a", at={"x": 4}, level=0.95)[INTERVAL],
    "predicted": lambda: curved().predict(NEW, allow_new_levels=True),
    "predicted_fixed": lambda: full().predict(NEW, random_effects=False),
    "predicted_logistic": lambda: choices().predict(NEW, allow_new_levels=True, scale="response"),
    "profile": lambda: smaller().confint(method="profile"),
    "profile_logistic": lambda: fewer().confint(method="profile"),
    "wald_logistic": lambda: fewer().confint(0.9),
}


@pytest.mark.parametrize("question", QUESTIONS)
def test_a_model_answers_as_r_does(question):
    ours = np.asarray(QUESTIONS[question](), dtype=float)
    np.testing.assert_allclose(ours, np.array(ANSWERS[question], dtype=float), rtol=2e-3, atol=5e-4)


def test_a_logistic_models_means_have_probabilities():
    ours = choices().marginal_means("b")[["probability", "probability_low", "probability_high"]]
    np.testing.assert_allclose(ours, np.array(ANSWERS["means_logistic"], dtype=float)[:, [0, 3, 4]], rtol=2e-3)


def test_models_that_are_not_nested_get_no_p():
    with pytest.warns(UserWarning, match="does not contain"):
        table = aa.anova(aa.lmer("y ~ z + (1 | who)", DATA), smaller())
    assert table["p"].isna().all()


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda: aa.anova(smaller(), aa.lmer("y ~ gaps + (1 | who)", DATA)), "rows"),
        (lambda: aa.anova(smaller(), aa.lmer("log(y) ~ x + (1 | who)", DATA)), "different responses"),
        (lambda: aa.anova(smaller(), fewer()), "linear and a logistic"),
        (lambda: curved().predict(NEW), 'level "new"'),
        (lambda: full().predict(NEW.assign(b="q"), random_effects=False), 'not "q"'),
        (lambda: full().marginal_means("bb"), 'Did you mean "b"'),
        (lambda: full().simple_effects("I(x^2)"), "cannot change alone"),
        (lambda: smaller().simple_effects("a:x"), "no term"),
        (lambda: smaller().confint(95), "0.95"),
    ],
)
def test_a_question_without_an_answer_is_refused(ask, message):
    with pytest.raises(aa.InputError, match=message):
        ask()


def test_an_r_file_keeps_its_types():
    table = aa.load(FOLDER / "typed.rds")
    assert list(table["level"].cat.categories) == ["2", "10", "1"]
    assert list(table["level"].isna()) == [False, False, True, False]
    assert table["rank"].cat.ordered and list(table["rank"].cat.categories) == ["lo", "mid", "hi"]
    assert list(table["word"].isna()) == [False, True, False, False]
    np.testing.assert_allclose(table["z"], np.array([-2, -1, 0, 3]) / (14 / 3) ** 0.5)
    assert list(table["both.wrong"]) == [4, 3, 2, 1]
    assert table.attrs["contrasts"]["level"]["1"] == {"2": 1, "10": 0, "1": -1}
