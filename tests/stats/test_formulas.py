"""A formula either means what it means in R, or is refused by name."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import accentadapt as aa

pytestmark = pytest.mark.filterwarnings("ignore:Left out")

rng = np.random.default_rng(0)
DATA = pd.DataFrame({"who": np.arange(60) % 6, "x": rng.uniform(0.5, 2, 60), "z": rng.uniform(0.5, 2, 60)})
DATA["y"] = DATA["x"] + DATA["who"] / 3 + rng.normal(size=60)

# Python's own parser is the reference: it ranks + - * / ** and the unary minus as R does.
ARITHMETIC = st.recursive(
    st.sampled_from(["x", "z", "x", "z", "2", "0.5", "3"]),
    lambda inner: st.one_of(
        st.tuples(inner, st.sampled_from([" + ", " - ", "*", "/", "^"]), inner).map("".join),
        st.tuples(st.sampled_from(["({})", "-{}", "abs({})", "log({})", "sqrt({})"]), inner).map(
            lambda parts: parts[0].format(parts[1])
        ),
    ),
    max_leaves=8,
)


@settings(max_examples=200)
@given(ARITHMETIC)
def test_arithmetic_gives_the_fit_of_the_same_column_computed_beforehand(text):
    names = {"x": DATA["x"].to_numpy(), "z": DATA["z"].to_numpy(), "log": np.log, "sqrt": np.sqrt}
    numbers = {"two": np.float64(2), "half": np.float64(0.5), "three": np.float64(3)}
    python = text.replace("^", "**").replace("0.5", "half").replace("2", "two").replace("3", "three")
    with np.errstate(all="ignore"):
        column = eval(python, names | numbers) + names["x"] / 7
    assume(np.isfinite(column).all() and column.std() > 1e-3 and np.abs(column).max() < 1e3)
    inside = aa.lmer(f"y ~ I({text} + x/7) + (1 | who)", DATA)
    before = aa.lmer("y ~ column + (1 | who)", DATA.assign(column=column))
    np.testing.assert_allclose(inside.coefficients, before.coefficients, rtol=1e-6)


@pytest.mark.parametrize(
    ("formula", "named"),
    [
        ("y ~ bs(x, 4) + (1 | who)", '"bs"'),
        ("y ~ . + (1 | who)", '"."'),
        ("y ~ x + 2 + (1 | who)", '"2"'),
        ("y ~ x^0.5 + (1 | who)", r"I\(x\^0.5\)"),
        ("y ~ x:(1 | who)", r"1 \| who"),
        ("y ~ x + diag(1 + x | who)", "diag"),
        ("y ~ x[1] + (1 | who)", r'"\["'),
        ("y ~ scale(x, centre = FALSE) + (1 | who)", "scale"),
        ("y ~ y + (1 | who)", '"y"'),
        ("y ~ I(1 / (x - x)) + (1 | who)", "not finite"),
        ("y ~ log(x + (1 | who)", "not closed"),
    ],
)
def test_what_is_not_understood_is_refused_by_name(formula, named):
    with pytest.raises(aa.InputError, match=named):
        aa.lmer(formula, DATA)


def test_a_stray_cell_does_not_turn_numbers_into_levels():
    spoilt = DATA.assign(x=["#DIV/0!", *DATA["x"][1:].round(1).astype(str)])
    with pytest.raises(aa.InputError, match="#DIV/0!"):
        aa.lmer("y ~ x + (1 | who)", spoilt)
    assert len(aa.lmer("y ~ factor(x) + (1 | who)", spoilt).estimates) > 10


@pytest.mark.parametrize("mark", ["", "NA"])
def test_a_missing_label_in_a_file_is_not_a_level(tmp_path, mark):
    labelled = DATA.assign(group=np.where(DATA["z"] > 1, "b", "c"))
    labelled.loc[:4, "group"] = mark
    labelled.to_csv(tmp_path / "data.csv", index=False)
    loaded = aa.lmer("y ~ group + (1 | who)", aa.load(tmp_path / "data.csv"))
    pd.testing.assert_frame_equal(loaded.coefficients, aa.lmer("y ~ group + (1 | who)", labelled[5:]).coefficients)


@pytest.fixture(scope="module")
def reference(shared):
    folder = shared / "reference" / "formulas"
    stored = json.loads((folder / "lme4.json").read_text("utf-8"))
    tables = {}
    for name in {case["data"] for case in stored["cases"]}:
        factors = stored["factors"].get(name) or {}
        tables[name] = pd.read_csv(folder / f"{name}.csv", dtype=dict.fromkeys(factors, str))
        for column, factor in factors.items():
            tables[name][column] = pd.Categorical(tables[name][column], factor["levels"], factor["ordered"])
    return stored["cases"], tables


def test_the_reference_formulas_agree_with_lme4(reference):
    cases, tables = reference
    refused = []
    better = []
    for r in cases:
        try:
            model = getattr(aa, r["kind"])(r["formula"], tables[r["data"]])
        except aa.InputError as error:
            assert "rank deficient" in str(error)
            refused.append(r["formula"])
            continue
        table = model.coefficients
        assert (list(table.index), model.n) == (r["names"], r["n"]), r["formula"]
        assert model.log_likelihood > r["logLik"] - 0.01, r["formula"]
        if r["warnings"]:
            continue
        if model.log_likelihood > r["logLik"] + 0.05:
            better.append(r["formula"])
            continue
        assert (np.abs(table["estimate"] - r["estimate"]) < 0.02 * table["se"]).all(), r["formula"]
        np.testing.assert_allclose(table["se"], r["se"], rtol=0.02, err_msg=r["formula"])
        np.testing.assert_allclose(table["df"], r.get("df") or np.inf, rtol=0.05, err_msg=r["formula"])
    assert len(refused) == 6
    # lme4's default optimizer stops short on these two. Its others reach our likelihood.
    assert better == ["rt ~ b + (b||subj)", "rt ~ year + (year|subj)"]


@pytest.mark.parametrize("predictor", ["freq", "year", "time"])
def test_a_predictors_units_change_no_test(reference, predictor):
    """lme4 warns of these predictors' scales, and its tests then differ from those of the standardized predictor."""
    psy = reference[1]["psy"]
    for fit, response in ((aa.lmer, "rt"), (aa.glmer, "acc")):
        raw, standardized = (
            fit(f"{response} ~ {term} + (1|subj) + (1|item)", psy).coefficients.iloc[1]
            for term in (predictor, f"scale({predictor})")
        )
        np.testing.assert_allclose(raw[["df", "statistic"]], standardized[["df", "statistic"]], rtol=1e-4)


def test_an_rds_file_gives_the_fit_of_its_csv_in_rs_order_of_levels(shared, reference):
    loaded = aa.load(shared / "reference" / "formulas" / "psy.rds")
    ordered = reference[1]["psy"].astype({"b": pd.CategoricalDtype(["filler", "amb", "Unamb"])})
    formula = "rt ~ b + ana + flagna + (1 | subj)"
    pd.testing.assert_frame_equal(aa.lmer(formula, loaded).coefficients, aa.lmer(formula, ordered).coefficients)
