import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax
from simulated import experiment, responses, study, tokens

import accentadapt as aa
from accentadapt.stats.evidence import CANNOT_TELL


def test_english_ratings_follow_the_observer_only_through_the_category(shared):
    compared = aa.Study.from_file(shared / "studies" / "english.toml").compare()
    row = compared.comparison.iloc[0]
    tests = row[["slope", "beyond_category_slope", "beyond_category_p", "exposure_slope", "exposure_p"]]
    assert tuple(tests) == pytest.approx((0.88, 0.28, 0.11, 0.08, 0.35), abs=0.005) and row["p"] < 0.0001
    assert "knows only each trial's condition and intended category" in compared.answer[-1]


@pytest.mark.parametrize("task", ["rating", "categorization"])
def test_a_larger_group_that_suits_everyone_is_no_evidence_of_exposure(task):
    predictions = study().predict(resamples=100).predictions
    given = responses(predictions.query("condition == 'exposed'"), task, people=40)
    is_moved = given["file"]["participant"].isin([f"exposed{i}" for i in range(6)])
    given["file"].loc[is_moved, "condition"] = "control"
    factor = study(responses=given).compare().bayes_factors.set_index("against").loc["mismatching exposure"]
    assert factor["two_log_b"] > 10 and factor["evidence"] == CANNOT_TELL


def test_the_order_of_many_categories_does_not_matter():
    rng = np.random.default_rng(0)
    prior = tokens(categories="abcde").assign(block="prior")
    grid = pd.DataFrame(rng.normal(0, 2, (30, 2)), columns=["c0", "c1"])
    grid = grid.assign(talker="x", category="", block="test", item=np.arange(30).astype(str))
    frame = pd.concat([prior.assign(item="prior"), grid])
    p = study(frame, conditions={"only": {}}).predict(resamples=100).predictions.filter(regex="^p_[a-e]$").to_numpy()
    p = softmax(0.5 * np.log(p + 1e-4) + rng.normal(size=p.shape), axis=1)
    chosen = [rng.choice(list("abcde"), p=own) for own in np.tile(p, (12, 1))]
    given = pd.DataFrame({"participant": np.repeat(range(12), 30), "item": np.tile(grid["item"], 12)})

    def compared(names):
        file = given.assign(response=pd.Series(chosen).replace(names))
        renamed = frame.replace({"category": names}).sort_values("category")
        whole = study(renamed, conditions={"only": {}}, responses={"file": file, "task": "categorization"})
        return whole.compare().comparison[["slope", "p", "r_squared", "noise_ceiling", "bic"]].iloc[0].to_numpy()

    np.testing.assert_allclose(compared({}), compared({"a": "z"}), rtol=1e-4)


def test_groups_that_heard_different_parts_of_a_continuum_are_compared_on_the_same_steps():
    steps = pd.DataFrame({"c0": np.arange(-4, 10.0), "c1": 0, "talker": "x", "category": "", "block": "test"})
    steps["item"] = [f"step{i}" for i in range(len(steps))]
    whole = study(pd.concat([experiment().query("block != 'test'"), steps]))
    rng = np.random.default_rng(0)
    parts = []
    # The exposed group's boundary is higher, and its steps are higher still.
    for condition, boundary, heard in (("control", 2, steps["c0"] <= 5), ("exposed", 4, steps["c0"] >= 2)):
        for person in range(10):
            own = pd.concat([steps[heard]] * 6)
            is_a = rng.random(len(own)) < expit(boundary + rng.normal(0, 0.3) - own["c0"])
            columns = {"condition": condition, "participant": f"{condition}{person}"}
            parts.append(own[["item"]].assign(**columns, response=np.where(is_a, "a", "b")))
    whole = whole.replace(responses={"file": pd.concat(parts, ignore_index=True), "task": "categorization"})
    effect = whole.compare().observed_effects.iloc[0]
    assert effect["difference"] == pytest.approx(2, abs=0.5) and effect["predicted"] > 0.5
    assert whole.bootstrap(draws=20).replicates["estimate"].median() == pytest.approx(1, abs=0.3)


def test_an_earlier_boundary_gives_more_p_in_every_pair_of_real_groups(shared):
    effects = aa.Study.from_file(shared / "studies" / "vot.toml").compare().observed_effects
    assert (effects.query("measure == 'shift'")[["observed", "predicted"]] > 0).all(axis=None)


def test_a_fitted_listener_pays_for_its_parameters_only_on_the_responses_that_it_was_fitted_to():
    predictions = study().predict(resamples=100).predictions
    first, second = (responses(predictions, "categorization", seed, people=4) for seed in (0, 1))
    fitted = (
        study(responses=first, listeners={"adaptor": {"kappa": 5, "nu": 9, "free": ["kappa", "lapse"]}})
        .fit(ess=100)
        .study
    )
    unsaid = {"adaptor": fitted.tables["listeners"]["adaptor"] | {"fitted_to": None}}

    def saved(given):
        bics = [
            own.replace(responses=given).compare().comparison["bic"][0]
            for own in (fitted.replace(listeners=unsaid), fitted)
        ]
        return (bics[0] - bics[1]) / np.log(len(given["file"]))

    assert saved(first | {"file": first["file"][::-1]}) == 0 and saved(second) == pytest.approx(2)


def test_listeners_that_disagree_on_the_best_condition_say_so():
    frame = experiment()
    # The exposure's labels mislead, but its cues still show where the talker's sounds lie.
    frame.loc[frame["block"] == "exposure", "category"] = frame["category"].map({"a": "b", "b": "a"})
    listeners = {"observer": {}, "centring": {"model": "fixed", "normalization": 1}, "fixed": {}}
    line = study(frame, listeners=listeners).predict(resamples=100).answer[1]
    assert 'highest accuracy: "control" for "observer"; "exposed" for "centring"' in line
    assert "disagree" not in " ".join(study(listeners=listeners).predict(resamples=100).answer)


def test_a_participant_that_only_compare_leaves_out_does_not_make_the_responses_new():
    given = responses(study().predict(resamples=100).predictions, "rating", people=4)
    given["file"].loc[given["file"]["participant"] == "control0", "response"] = 4
    listeners = {"adaptor": {"kappa": 5, "nu": 9, "free": ["kappa"]}}
    fitted = study(responses=given, listeners=listeners).fit(ess=100).study
    unsaid = fitted.replace(listeners={"adaptor": fitted.tables["listeners"]["adaptor"] | {"fitted_to": None}})
    assert fitted.compare().comparison["bic"][0] == unsaid.compare().comparison["bic"][0]
