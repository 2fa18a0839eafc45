import numpy as np
import pandas as pd
import pytest
from simulated import example, experiment, responses, study

import accentadapt as aa
from accentadapt.analysis.responses import Responses
from accentadapt.papers.hosier_bicknell import simulate_listeners


@pytest.fixture(scope="module")
def predictions():
    return study().predict(resamples=100).predictions


@pytest.fixture(scope="module")
def segments():
    both = example("segments").tables["conditions"]
    listeners = {"h": {"prior_mean": -3, "overall_variance": 4, "accent_variance": 4, "talker_variance": 4}}
    return example("segments").replace(
        conditions={c: both[c] for c in ("multi-talker", "multi-accent")}, listeners=listeners
    )


def test_english_gives_the_known_effects(shared):
    english = aa.Study.from_file(shared / "studies" / "english.toml")
    effect = english.compare().observed_effects.iloc[0]
    assert tuple(effect[["observed", "se", "p", "predicted"]]) == pytest.approx((0.0416, 0.017, 0.02, 0.075), abs=0.003)
    fit = (
        english.replace(responses={"file": "english-identification.csv", "task": "categorization"})
        .compare()
        .comparison.iloc[0]
    )
    assert (fit["r_squared"], fit["noise_ceiling"]) == pytest.approx((0.10, 0.93), abs=0.01)


def test_swedish_shows_no_effect_and_its_ratings_are_coded_as_the_reference(shared):
    swedish = aa.Study.from_file(shared / "studies" / "swedish.toml")
    assert "did not differ significantly" in swedish.compare().answer[0]
    reference = pd.read_csv(shared / "reference" / "ratings-coded.csv").query("language == 1")
    np.testing.assert_allclose(
        sorted(Responses.read(swedish.experiment()).trials["y"]), sorted(reference["rating"]), atol=1e-8
    )


@pytest.mark.parametrize("task", ["rating", "categorization"])
@pytest.mark.parametrize("pairs", [True, False])
def test_listeners_who_follow_the_predictions_are_found_to(predictions, task, pairs):
    tokens = experiment() if pairs else experiment().drop(columns="pair")
    result = study(tokens, responses=responses(predictions, task)).compare()
    effect = result.observed_effects.iloc[0]
    assert effect["low"] > 0 and effect["low"] < effect["predicted"]
    # Z-scoring stretches the ratings of a group that hears little difference, which shrinks the observed effect.
    assert task == "rating" or effect["predicted"] < effect["high"]
    assert (result.bayes_factors["two_log_b"] > 6).all() and (result.folds["difference"] > 0).all()


def test_ratings_of_one_category_keep_the_difference_between_groups():
    one = study(test={"where": {"block": "test", "category": "a"}})
    effect = (
        one.replace(responses=responses(one.predict(resamples=100).predictions, "rating"))
        .compare()
        .observed_effects.iloc[0]
    )
    assert 0 < effect["low"] < effect["predicted"] < effect["high"]


def test_a_pretest_that_the_study_lacks_is_refused(predictions):
    given = responses(predictions, "categorization")
    given["file"]["phase"] = np.resize(["pretest", "test"], len(given["file"]))
    with pytest.raises(aa.InputError, match="one test"):
        study(responses=given).compare()


def test_swapped_conditions_favour_the_mismatching_listener(predictions):
    given = responses(predictions, "categorization")
    given["file"]["condition"] = given["file"]["condition"].map({"exposed": "control", "control": "exposed"})
    result = study(responses=given).compare()
    assert (result.bayes_factors["two_log_b"] < -6).all() and '"control" did better' in result.answer[0]


@pytest.mark.parametrize(("truth", "favoured"), [("model", True), ("labels", False)])
def test_the_bayes_factor_finds_what_made_the_transcriptions(segments, truth, favoured):
    answers = simulate_listeners(segments.predict().predictions, truth, np.random.default_rng(0))
    factor = (
        segments.replace(responses={"file": answers, "task": "transcription"}).compare().comparison["bayes_factor"][0]
    )
    assert factor > 20 if favoured else factor < 1 / 20


@pytest.mark.parametrize(
    ("columns", "score", "expected"),
    [
        ({"response": [1, 0, 1]}, "keywords", [[1, 1], [0, 1], [1, 1]]),
        ({"response": [2, 0, 3], "keywords": 3}, "keywords", [[2, 3], [0, 3], [3, 3]]),
        ({"response": [2, 0, 3], "keywords": 3}, "all", [[0, 1], [0, 1], [1, 1]]),
        (
            {"response": ["The DOG’S big.", "", "big big dog's"], "keywords": "big, big, dog's"},
            "keywords",
            [[2, 3], [0, 3], [3, 3]],
        ),
    ],
)
def test_three_ways_of_scoring_transcriptions(segments, columns, score, expected):
    file = pd.DataFrame(
        {"participant": 1, "condition": "multi-talker", "talker": "A1", "item": ["s01", "s02", "s03"], **columns}
    )
    given = segments.replace(responses={"file": file, "task": "transcription", "score": score})
    assert Responses.read(given.experiment()).trials[["y", "trials"]].to_numpy().tolist() == expected


@pytest.mark.parametrize(
    ("column", "values", "message"),
    [
        ("item", ["zed", "zee"], 'item "zed", "zee"'),
        ("condition", ["ctrl", "ctrl"], 'condition "ctrl"'),
        ("participant", ["exposed1", "exposed1"], "two conditions"),
        ("response", [8, 1], "outside the scale"),
        ("rated_as", ["c", "a"], 'rated_as "c"'),
    ],
)
def test_responses_outside_the_study_are_listed(predictions, column, values, message):
    given = responses(predictions, "rating")
    given["file"].loc[:1, column] = values
    with pytest.raises(aa.InputError, match=message):
        study(responses=given).compare()


def test_a_model_that_cannot_be_fitted_gives_no_number(predictions):
    given = responses(predictions, "categorization")
    exposed = given["file"]["condition"] == "exposed"
    given["file"].loc[exposed, "response"] = given["file"]["item"].str[-1]
    result = study(responses=given).compare()
    assert result.observed_effects["p"].isna().all() and "separation" in result.notes[0]


def test_the_bootstrap_widens_as_it_samples_down(predictions):
    whole = study(responses=responses(predictions, "rating"))
    full, small = (whole.bootstrap(draws=100, **sizes).replicates for sizes in ({}, {"participants": 3, "items": 5}))
    assert full["estimate"].mean() == pytest.approx(whole.compare().observed_effects["observed"][0], abs=0.02)
    assert small["estimate"].std() > 1.5 * full["estimate"].std()


def test_the_reports_draw(open_report, predictions):
    given = responses(predictions, "rating") | {
        "categorization": {"file": responses(predictions, "categorization")["file"]}
    }
    whole = study(responses=given, listeners={"adaptor": {"kappa": [1, 100], "nu": [10, 100]}})
    assert "Are ratings linear in categorization?" in open_report(whole.compare()).locator("h2").all_inner_texts()
    assert "resamples" in open_report(whole.bootstrap(draws=10)).locator(".answer").inner_text()


def test_every_pair_of_many_conditions_is_tested():
    whole = study(experiment(pairs=4), conditions={f"c{i}": {} for i in range(11)})
    given = responses(whole.predict(resamples=100).predictions, "rating", people=3)
    assert len(whole.replace(responses=given).compare().observed_effects) == 55


def test_an_easier_test_is_not_reported_as_an_effect_of_exposure():
    easier = {"easy": {"test": {"where": {"talker": "n0"}}}, "control": {}}
    whole = study(conditions=easier)
    whole = whole.replace(responses=responses(whole.predict(resamples=100).predictions, "categorization"))
    compared = whole.compare()
    effect = compared.observed_effects.iloc[0]
    assert effect["p"] < 0.001 and effect["predicted"] == 0 and not effect["same_items"]
    assert "need not be due to exposure" in compared.answer[0]
    assert "The tests differ" in compared.notes[0] and "The tests differ" in whole.bootstrap(draws=10).notes[0]
