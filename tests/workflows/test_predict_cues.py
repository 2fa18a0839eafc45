from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from simulated import experiment, study

import accentadapt as aa


def predict(*args, **tables):
    return study(*args, **tables).predict(resamples=200)


@pytest.mark.parametrize(
    ("name", "phrases"),
    [
        ("english", ["Exposure helps", ".553", ".727"]),
        ("swedish", ["not predicted to help", ".927", ".873", "drop", "already recognised"]),
    ],
)
def test_published_studies_match_the_reference(shared, name, phrases):
    result = aa.Study.from_file(shared / "studies" / f"{name}.toml").predict(resamples=200)
    reference = pd.read_csv(shared / "reference" / "cue-posteriors.csv").query("study == @name")
    for listener, rows in result.predictions.groupby("listener"):
        both = rows.merge(reference, on=["condition", "item", "category"], validate="1:1")
        assert len(both) == len(reference) == len(rows)
        np.testing.assert_allclose(both["p_d"], both[f"{listener}_p_d"], atol=1e-6, rtol=0)
    assert all(phrase in " ".join(result.answer) for phrase in phrases)


@pytest.mark.parametrize(
    ("exposure", "test", "phrases"),
    [
        (2.5, 2.5, ["Exposure helps"]),
        (0, 0, ["not predicted to help", "already recognised"]),
        (2.5, 0, ["not predicted to help", "already recognised", "drop"]),
        (-2, 2, ["not predicted to help", "misleading", "drop"]),
    ],
)
def test_the_answer_gives_the_reason(exposure, test, phrases):
    answer = " ".join(predict(experiment(exposure_shift=exposure, test_shift=test)).answer)
    assert all(phrase in answer for phrase in phrases)


def test_with_a_stated_prior_the_interval_is_that_of_a_paired_mean():
    stated = {c: {"mean": [m, 0], "covariance": [[1, 0], [0, 1]]} for c, m in (("a", 0), ("b", 4))}
    result = study(experiment(pairs=100), prior={"categories": stated}).predict()
    rows = result.predictions.assign(right=lambda r: r["p_a"].where(r["category"] == "a", r["p_b"]))
    gains = rows.pivot_table("right", "pair", "condition").eval("exposed - control")
    effect = result.effects.iloc[0]
    assert effect["difference"] == pytest.approx(gains.mean())
    assert effect["high"] - effect["low"] == pytest.approx(2 * 1.96 * gains.sem(), rel=0.1)


def test_prior_talkers_who_differ_widen_the_interval():
    alike, unlike = experiment(), experiment()
    unlike["c0"] += unlike["talker"].map({"n0": -2, "n1": 0, "n2": 2, "x": 0})
    narrow, wide = (predict(rows).effects.eval("high - low")[0] for rows in (alike, unlike))
    assert wide > 1.5 * narrow


@pytest.mark.parametrize("listener", [{}, {"normalization": 1000}])
def test_resampling_few_tokens_a_talker_does_not_shrink_the_categories(listener):
    rows = experiment(pairs=600)
    rows["talker"] = rows["talker"].where(rows["block"] != "prior", "n" + (rows.index // 6).astype(str))
    design = study(rows, listeners={"observer": listener}).experiment()
    drawn = [x.covariances.reshape(-1, 2, 2, 2) for x, _ in design.kind.plausible(design.recipes[0], 100, 0, 1)]
    np.testing.assert_allclose(
        np.concatenate(drawn).mean(axis=0), design.kind.listeners.prior.gaussians.covariances, atol=0.04
    )


def test_a_seed_fixes_the_intervals():
    first, again, other = (study().predict(seed=seed, resamples=100).effects for seed in (1, 1, 2))
    assert first.equals(again) and not first.equals(other)


def test_rows_with_a_missing_cue_are_left_out_and_counted():
    rows, gaps = experiment(), [3, 130, 199]
    holed = rows.copy()
    holed.loc[gaps, "c1"] = np.nan
    result, without = (predict(r, correction={"center_talkers": True}) for r in (holed, rows.drop(index=gaps)))
    pd.testing.assert_frame_equal(result.summary, without.summary)
    assert "3 rows" in result.notes[0] and "3 rows" in result.html()
    assert result.predictions["p_a"].isna().sum() == 2


@pytest.mark.parametrize(("column", "typo"), [("talker", "N0"), ("block", "prior.")])
def test_a_name_spelled_two_ways_is_refused(column, typo):
    rows = experiment()
    rows.loc[5, column] = typo
    with pytest.raises(aa.InputError, match=f'"{typo}" .row 6'):
        predict(rows)


def test_unlabelled_tests_give_mean_posteriors():
    rows = experiment()
    result = predict(rows.assign(category=rows["category"].mask(rows["block"] == "test")))
    assert list(result.summary)[3:] == ["p_a", "p_b"] and "no accuracy" in result.answer[0]


def test_a_list_of_numbers_is_a_grid():
    result = predict(listeners={"slow": {"model": "adaptor", "kappa": [1, 1000], "nu": 1000}})
    accuracy = result.summary.query("condition == 'exposed'").set_index("listener")["accuracy"]
    assert accuracy["slow (kappa=1)"] > accuracy["slow (kappa=1000)"] + 0.1


@dataclass(frozen=True)
class Boundary:
    at: float

    def expose(self, exposure):
        return Boundary(exposure["c0"].mean())

    def predict(self, test):
        return pd.DataFrame({"p_a": test["c0"] < self.at, "p_b": test["c0"] >= self.at})


@pytest.mark.parametrize("own", [Boundary(2), lambda prior: Boundary(prior["c0"].mean())])
def test_a_users_own_listener_works(own):
    result = predict(listeners={"mine": own})
    assert result.answer[0].startswith("Exposure helps") and "mine" in result.html()


class Guesser(aa.IdealObserver):
    def predict(self, test):
        return test.assign(p_a=0.5, p_b=0.5)


def test_a_users_variant_of_our_listener_is_run_as_they_wrote_it():
    prior = experiment().query("block == 'prior'")
    own = {
        "guesser": Guesser.from_tokens(prior, ["c0", "c1"]),
        "reversed": aa.IdealObserver.from_tokens(prior, ["c1", "c0"]),
    }
    accuracy = predict(listeners=own | {"observer": {}}).summary.pivot_table("accuracy", "condition", "listener")
    np.testing.assert_allclose(accuracy["reversed"], accuracy["observer"])
    assert (accuracy["guesser"] == 0.5).all()


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({"test": {"where": {"block": "tset"}}}, 'no row has block = "tset".*"prior", "exposure", "test"'),
        ({"test": {"where": {"blok": "test"}}}, 'no column "blok". Did you mean "block"'),
        ({"test": {"where": {"block": "test", "talker": "n0"}}}, "together"),
        ({"test": {"were": {}}}, 'test: unknown key "were". Did you mean "where"'),
        ({"listeners": {"a": {"model": "adapter"}}}, 'Did you mean "adaptor"'),
        ({"listeners": {"a": {"model": "adaptor", "kappa": -1, "nu": 9}}}, "listeners.a.kappa"),
        ({"listeners": {"a": {"model": "adaptor", "kappa": 1, "nu": 3}}}, "nu above 3"),
        ({"prior": {"where": {"block": "prior", "category": "a"}}}, '"b".*which the prior lacks'),
        ({"conditions": {"few": {"where": {"pair": "exposure1"}}}}, '"few".*too few'),
    ],
)
def test_bad_settings_name_the_cause(tables, message):
    with pytest.raises(aa.InputError, match=message):
        predict(**tables)


def test_a_planned_contrast_and_a_harmed_category_are_reported():
    conditions = {
        "b only": {"where": {"block": "exposure", "category": "b"}},
        "a only": {"where": {"block": "exposure", "category": "a"}},
        "control": {},
    }
    answer = predict(experiment(pairs=60), conditions=conditions, power={"contrast": ["b only", "a only"]}).answer
    assert any('in "a only" to' in line and 'in "b only"' in line for line in answer)
    del conditions["b only"]
    assert (
        'accuracy drops for "b"'
        in predict(experiment(pairs=60, exposure_shift=2, test_shift=2), conditions=conditions).answer[-1]
    )


def test_the_gains_by_word_are_the_predictions_differences_and_average_to_the_effect():
    result = study().predict(resamples=100)
    rows = result.predictions.assign(right=lambda own: own["p_a"].where(own["category"] == "a", own["p_b"]))
    right = rows.pivot(index="item", columns="condition", values="right")
    gains = result.gains.set_index("words")["gain"]
    assert gains.is_monotonic_decreasing and len(gains) == len(right)
    np.testing.assert_allclose(gains, (right["exposed"] - right["control"])[gains.index])
    assert gains.mean() == pytest.approx(result.effects["difference"][0])


@pytest.mark.parametrize(
    "listener",
    [
        {"model": "exemplar"},
        {"model": "exemplar", "learn_in_test": True, "sensitivity": 30, "exponent": 2},
        {"model": "exemplar", "relax": 1.5, "noise": 0.5, "minkowski": 1, "normalization": 10, "memory": 20},
        {"model": "fixed", "normalization": 10},
    ],
)
def test_resamples_in_a_batch_on_all_cores_equal_resamples_one_by_one(listener):
    options = {key: value for key, value in listener.items() if key != "model"}
    kind = aa.ExemplarListener if listener["model"] == "exemplar" else aa.FixedListener
    frame = experiment(pairs=5)
    steps = []
    ours = study(frame, listeners={"one": listener}).predict(resamples=100, progress=lambda *step: steps.append(step))
    own = study(frame, listeners={"one": lambda prior: kind.from_tokens(prior, ["c0", "c1"], **options)})
    pd.testing.assert_frame_equal(ours.effects, own.predict(resamples=100, jobs=1).effects, rtol=1e-9)
    assert steps[-1] == (100, 100)
