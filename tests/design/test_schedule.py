"""From blocks, or from a table of trials, to a schedule; and what a listener makes of it."""

import numpy as np
import pandas as pd
import pytest
from simulated import example, experiment, p, predictions, study

import accentadapt as aa

EXPOSURE = {"block": "exposure"}
CUES = ["c0", "c1"]
TOKENS = experiment(pairs=4)
PRIOR, HEARD, TESTED = (TOKENS[TOKENS["block"] == name] for name in ("prior", "exposure", "test"))
LEARNER = {"kappa": 3, "nu": 6, "learn_in_test": True}


def schedule_of(conditions, **tables):
    return study(TOKENS, conditions=conditions, **tables).experiment().schedule


def test_blocks_become_named_phases_each_with_its_own_test():
    blocks = [
        {"name": "pre", "test": {"where": {"pair": "test0"}}},
        {"name": "training", "where": EXPOSURE, "repeat": 2},
        {"test": True},
        {"name": "post", "test": {"repeat": 1}},
    ]
    schedule = schedule_of({"one": {"blocks": blocks}, "control": {}}, test={"where": {"block": "test"}, "repeat": 3})
    sizes = schedule.trials.groupby(["condition", "phase", "role"], sort=False).size().to_dict()
    assert sizes == {
        ("one", "pre", "test"): 6,
        ("one", "training", "exposure"): 16,
        ("one", "after block 3", "test"): 24,
        ("one", "post", "test"): 8,
        ("control", "post", "test"): 24,
    }
    assert schedule.phases == ["pre", "after block 3", "post"]


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        ({"blocks": [{"name": "a"}, {"name": "a"}]}, 'two tests are called "a"'),
        ({"blocks": [{"name": "a", "repeat": 2}]}, "repeat = 2"),
        ({"blocks": [{"where": EXPOSURE, "order": "shuffled"}]}, '"random"'),
        ({"blocks": [{"name": "pre", "where": {"block": "test"}}, {"name": "post"}]}, "would teach the test items"),
        ({"blocks": [{"name": "pre"}, {"name": "Pre"}]}, "Spell them alike"),
        ({"lists": {"A": {"lists": {}}}}, 'unknown key "lists"'),
        ({"lists": {"A": {"where": {"block": "nope"}}}}, "conditions.one.lists.A"),
    ],
)
def test_blocks_that_make_no_sense_are_refused(condition, message):
    with pytest.raises(aa.InputError, match=message):
        schedule_of({"one": condition})


def test_what_is_learned_in_one_test_is_kept_for_the_next():
    blocks = [{"name": "pre"}, {"where": EXPOSURE}, {"name": "early"}, {"name": "late"}]
    found = predictions(study(TOKENS, conditions={"one": {"blocks": blocks}}, listeners={"adaptor": LEARNER}))
    start = aa.IdealAdaptor.from_tokens(PRIOR, CUES, **LEARNER)
    trained = start.expose(TESTED.assign(category="")).expose(HEARD)
    expected = [p(start, TESTED), p(trained, TESTED), p(trained.expose(TESTED.assign(category="")), TESTED)]
    np.testing.assert_allclose(found.T, np.concatenate(expected))
    assert not np.allclose(expected[1], expected[2])


def test_a_random_order_is_averaged_over():
    test = {"where": {"block": "test"}, "order": "random"}
    found = predictions(study(TOKENS, conditions=None, test=test, listeners={"adaptor": LEARNER}))[0]
    start = aa.IdealAdaptor.from_tokens(PRIOR, CUES, **LEARNER)
    orders = np.array([start.predict(TESTED.sample(frac=1, random_state=i)).sort_index()["p_a"] for i in range(200)])
    assert (np.abs(found - orders.mean(axis=0)) <= 4 * orders.std(axis=0) / 32**0.5 + 1e-9).all()
    assert np.abs(found - p(start, TESTED)[:, 0]).max() > 0.01


def test_equal_lists_are_computed_once():
    class Counting:
        calls = 0

        def expose(self, exposure):
            return self

        def predict(self, test):
            Counting.calls += 1
            return test.assign(p_a=0.5, p_b=0.5)

    predictions(study(TOKENS, conditions={name: {"where": EXPOSURE} for name in "abc"}, listeners={"mine": Counting()}))
    assert Counting.calls == 1


def test_counterbalanced_lists_cancel_a_difference_between_item_sets():
    halves = [{"where": {"pair": ["test0", "test1"]}}, {"where": {"pair": ["test2", "test3"]}}]

    def version(first, second):
        return {"blocks": [{"name": "pre", "test": first}, {"where": EXPOSURE}, {"name": "post", "test": second}]}

    def change(condition):
        result = study(TOKENS, conditions={"one": condition}, listeners={"adaptor": {"kappa": 3, "nu": 6}}).predict(
            resamples=100
        )
        return result.effects.query("versus_phase == 'pre' and measure == 'accuracy'")["difference"].item()

    balanced = change({"lists": {"A": version(*halves), "B": version(*halves[::-1])}})
    assert balanced == pytest.approx(change(version({}, {})))


@pytest.mark.parametrize("kind", ["cues", "segments"])
def test_a_harder_pretest_is_no_effect_of_exposure(kind):
    if kind == "cues":
        whole = study(listeners={"fixed": {}})
        hard, heard, easy = {"block": "test"}, EXPOSURE, {"talker": "n0"}
    else:
        whole = example("segments").replace(listeners={"baseline": {"prior_mean": -4, "overall_variance": 1e-3}})
        hard, heard, easy = (
            {"talker": "A1", "list": 1},
            {"talker": "B1", "item": "s20"},
            {"talker": "A1", "item": ["s20", "s21"]},
        )
    blocks = [{"name": "pre", "test": {"where": hard}}, {"where": heard}, {"name": "post", "test": {"where": easy}}]
    result = whole.replace(conditions={"one": {"blocks": blocks}}, power=None).predict(resamples=100)
    means = result.means.query("condition == 'one'").groupby("phase")["estimate"].first()
    change = result.effects.query("versus_phase == 'pre'")["difference"].iloc[0]
    assert means["post"] - means["pre"] > 0.2 and abs(change) < 0.01


def own_trials(**source):
    trials = pd.concat(
        [
            HEARD.assign(who="p1", group="trained", role="exposure", key=""),
            TESTED.assign(who="p1", group="trained", role="test", key=["f", "j"] * 4),
            TESTED.assign(who="p2", group="control", role="test", key=["j", "f"] * 4),
        ]
    )
    trials = trials.assign(trial=trials.groupby("who").cumcount()).sample(frac=1, random_state=0)
    return {
        "file": trials,
        "columns": {"participant": "who", "condition": "group", "response": "key"},
        "values": {"response": {"f": "a", "j": "b"}},
        "task": "categorization",
        "trial_by_trial": True,
    } | source


@pytest.mark.parametrize("carries", ["cues", "item"])
def test_a_table_of_trials_predicts_as_the_blocks_do(carries):
    source = own_trials()
    source["file"] = source["file"].drop(columns=CUES if carries == "item" else [])
    by_trial = study(TOKENS, conditions=None, test=None, responses=source).predict(resamples=100)
    planned = study(TOKENS, conditions={"trained": {"where": EXPOSURE}, "control": {}}).predict(resamples=100)
    pd.testing.assert_frame_equal(by_trial.effects, planned.effects)
    assert (
        "Learning through"
        in study(TOKENS, conditions=None, test=None, responses=source, listeners={"adaptor": LEARNER})
        .predict(resamples=100)
        .html()
    )
    assert len(by_trial.predictions) == 16 and {"participant", "trial"} <= set(by_trial.predictions)


def test_a_table_of_trials_can_be_the_whole_input():
    stated = {c: {"mean": [m, 0], "covariance": [[1, 0], [0, 1]]} for c, m in (("a", 0), ("b", 4))}
    whole = aa.Study(tokens={"cues": CUES}, prior={"categories": stated}, responses=own_trials())
    trained = aa.IdealObserver.from_categories(stated, CUES).expose(HEARD)
    found = whole.predict(resamples=100).predictions.query("participant == 'p1'")
    np.testing.assert_allclose(found["p_a"], p(trained, TESTED)[:, 0])
    assert list(whole.compare().scores.query("participant == 'p1'")["response"]) == ["a", "b"] * 4


def test_values_swaps_codes_and_matches_numbers_by_value(tmp_path):
    coded = TOKENS.assign(category=TOKENS["category"].map({"a": "1.0", "b": "a"}))
    coded.to_csv(tmp_path / "tokens.csv", index=False)
    tokens = {"file": tmp_path / "tokens.csv", "cues": CUES, "values": {"category": {1: "a", "a": "b"}}}
    assert list(study(tokens=tokens).tokens()["category"]) == list(TOKENS["category"])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"role": "training"}, 'role "training"'),
        ({"role": "exposure"}, "every trial is exposure"),
        ({"trial": 1}, "repeats one of its participant's"),
        ({"role": "both"}, "cannot learn trial by trial"),
        ({"category": "c"}, 'participant "p'),
    ],
)
def test_a_table_of_trials_that_cannot_be_followed_is_refused(change, message):
    source = own_trials()
    source["file"] = source["file"].assign(**change)
    with pytest.raises(aa.InputError, match=message):
        study(TOKENS, conditions=None, test=None, responses=source).predict(resamples=100)


def test_a_sentence_that_is_repeated_or_tested_in_part_keeps_its_own_log_p():
    whole = example("segments").replace(power=None, listeners={"baseline": {"prior_mean": -4, "overall_variance": 1}})
    sentence = {"talker": "A1", "item": "s01"}
    blocks = [
        {"name": "twice", "test": {"where": sentence, "repeat": 2}},
        {"name": "part", "test": {"where": sentence | {"position": [1, 2]}}},
    ]
    opened = whole.replace(conditions={"one": {"blocks": blocks}}).experiment()
    listener = opened.kind.listener(opened.recipes[0])

    class Plain:
        expose = None
        predict = listener.predict

    words = opened.kind.rows.query("talker == 'A1' and item == 's01'")
    expected = [listener.predict(rows)["log_p"].item() for rows in (words, words, words[:2])]
    for own in (listener, Plain()):
        np.testing.assert_allclose(opened.forecast(opened.schedule).of(own)[0], expected)
