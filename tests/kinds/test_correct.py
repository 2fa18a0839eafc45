import numpy as np
import pandas as pd
import pytest
from simulated import experiment, study

import accentadapt as aa


@pytest.fixture
def frame():
    rng, rows = np.random.default_rng(1), experiment(pairs=60)
    rows = rows.assign(length=rng.integers(1, 6, len(rows)), onset=rng.choice(["l", "n", "r"], len(rows)))
    rows = rows.assign(**{f"noise{i}": rng.normal(size=len(rows)) for i in range(6)})
    rows["c1"] += 2 * rows["length"] + 3 * (rows["onset"] == "r") + 5 * (rows["talker"] == "n1")
    return rows


def corrected(frame, **correction):
    return study(frame, correction=correction).experiment().kind


def test_a_step_equals_least_squares_with_talker_intercepts_and_corrects_every_row(frame):
    design = corrected(frame, steps=[{"where": {"block": "prior"}, "predictors": ["length", "onset"]}])
    X = np.column_stack([frame["length"], frame["onset"] == "n", frame["onset"] == "r"])
    full = np.column_stack([X, pd.get_dummies(frame["talker"]).iloc[:, :3]])[frame["block"] == "prior"].astype(float)
    slopes, rss, *_ = np.linalg.lstsq(full, frame.query("block == 'prior'")["c1"])
    se = np.sqrt(rss / (len(full) - 6) * np.diag(np.linalg.inv(full.T @ full)))
    effects = design.context_effects.query("cue == 'c1'")
    np.testing.assert_allclose(effects[["estimate", "se"]].T, [slopes[:3], se[:3]])
    np.testing.assert_allclose(design.tokens["c1"], frame["c1"] - (X - X.mean(axis=0)) @ slopes[:3])


def test_selection_keeps_real_predictors_and_drops_most_noise(frame):
    names = ["length", "onset", *(f"noise{i}" for i in range(6))]
    kept = set(corrected(frame, steps=[{"predictors": {"c1": names}, "select": True}]).context_effects["predictor"])
    assert {"length", "onset"} <= kept and len(kept) <= 4


def test_apply_to_leaves_other_rows_alone(frame):
    tokens = corrected(frame, steps=[{"apply_to": {"talker": "x"}, "predictors": "length"}]).tokens
    changed = ~np.isclose(tokens["c1"], frame["c1"], atol=1e-12)
    np.testing.assert_array_equal(changed, frame["talker"] == "x")


def test_centring_gives_every_talker_the_grand_mean(frame):
    means = corrected(frame, center_talkers=True).tokens.groupby("talker")["c1"].mean()
    np.testing.assert_allclose(means, frame["c1"].mean())


def test_equal_categories_makes_centring_independent_of_how_many_tokens_each_has(frame):
    doubled = pd.concat([frame, frame.query("talker == 'x' and category == 'b'")])

    def change(centering):
        once, twice = (corrected(rows, center_talkers=centering).tokens["c0"] for rows in (frame, doubled))
        return np.ptp(once - twice[: len(frame)])

    assert change({"equal_categories": True}) < 1e-10 < 0.1 < change(True)


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [("length", "3o", '"3o" in column "length"'), ("length", "", "no value"), ("onset", "w", "effect is unknown")],
)
def test_a_doubtful_predictor_is_refused(frame, column, value, message):
    frame = frame.astype({column: str})
    frame.loc[len(frame) - 1, column] = value
    with pytest.raises(aa.InputError, match=message):
        corrected(frame, steps=[{"where": {"block": "prior"}, "predictors": [column]}])


def test_a_predictor_that_follows_from_the_talker_is_refused(frame):
    with pytest.raises(aa.InputError, match='"talker" does not vary'):
        corrected(frame, steps=[{"predictors": ["talker"]}])


@pytest.mark.parametrize("trial_by_trial", [False, True])
def test_a_listeners_own_correction_gives_what_a_study_with_that_correction_would(trial_by_trial):
    corrections = {"plain": {}, "centred": {"center_talkers": True}, "scored": {"lobanov": True}}
    adaptor = {"model": "adaptor", "kappa": 30, "nu": 30, "memory": 50}
    tables = {}
    if trial_by_trial:
        trials = study().lists(2).lists[["participant", "condition", "trial", "item"]]
        tables = {"conditions": None, "responses": {"file": trials, "task": "categorization", "trial_by_trial": True}}
    listeners = {name: adaptor | {"correction": own} for name, own in corrections.items()}
    together = study(correction={"lobanov": ["c1"]}, listeners=listeners, **tables).predict(resamples=100)
    assert (
        "center_talkers" in together.html()
        and together.run()["settings"]["listeners"]["scored"]["correction"]["lobanov"]
    )
    for name, correction in corrections.items():
        alone = study(correction=correction, listeners={name: adaptor}, **tables).predict(resamples=100).means
        pd.testing.assert_frame_equal(together.means[together.means["listener"] == name].reset_index(drop=True), alone)
