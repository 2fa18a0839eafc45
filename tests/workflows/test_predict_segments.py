import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm, poisson
from simulated import example, transcriptions

import accentadapt as aa

FIXED = {"prior_mean": -3, "overall_variance": 1, "accent_variance": 2, "talker_variance": 0.8}


@pytest.fixture(scope="module")
def study():
    return example("segments").replace(listeners={"hierarchical": FIXED})


@pytest.fixture(scope="module")
def words(study):
    return study.experiment().kind.rows


def test_l2arctic_matches_the_reference_and_learning_beats_guessing(shared):
    result = aa.Study.from_file(shared / "studies" / "l2arctic.toml").predict()
    reference = pd.read_csv(shared / "reference" / "segment-log-p.csv", index_col=[0, 1, 2])["log_p"]
    log_p = result.summary.set_index(["listener", "condition", "talker"])["log_p"]
    np.testing.assert_allclose(log_p[reference.index], reference, atol=1e-6, rtol=0)
    assert (log_p["learned"] > log_p["hierarchical"]).all()
    np.testing.assert_allclose(
        result.listener_parameters.query("learned")["value"], [-7.48, 3.09, 1.42, 0.63], atol=0.05
    )


@pytest.mark.parametrize(
    ("options", "amounts", "scored"),
    [
        ({}, [2, 3, 7], [0, 1, 2]),
        ({"amount": "lists"}, [1 / 16] * 3, [0, 1, 2]),
        ({"score": "present"}, [2, 3, 7], [0]),
    ],
)
def test_without_exposure_a_sentence_gets_the_prior_prediction(options, amounts, scored):
    words = aa.align(transcriptions(("a", "s", "ðə ðəsss", "də ðəsss"), ("b", "s", "sə", "zən")))
    listener, t = aa.HierarchicalListener.from_words(words, **FIXED, **options), np.linspace(-25, 12, 9001)
    each = [
        poisson.pmf(d, n * np.exp(t)) @ norm.pdf(t, -3, 3.8**0.5) * (t[1] - t[0]) for d, n in zip([1, 0, 0], amounts)
    ]
    assert listener.predict(words)["log_p"][0] == pytest.approx(np.log(each)[scored].sum(), abs=1e-8)


def test_prior_rows_are_earlier_exposure(study):
    once = study.predict().summary.set_index(["condition", "talker"])["log_p"]
    earlier = study.replace(prior=study.tables["conditions"]["multi-talker"], conditions={"none": {}}).predict()
    np.testing.assert_allclose(earlier.summary["log_p"], once["multi-talker"])


def test_a_repeated_block_counts_twice(words):
    listener, heard = aa.HierarchicalListener.from_words(words, amount="lists", **FIXED), words[:160]
    twice = listener.expose(pd.concat([heard, heard])).heard
    np.testing.assert_allclose(twice.amounts, 2 * listener.expose(heard).heard.amounts)


def test_an_untold_listener_finds_the_accent_and_averages_over_it(words):
    heard, test = (
        words.query("accent in ['A', 'B'] and talker != 'A1'"),
        words.query("talker in ['A1', 'E1'] and list == '1'"),
    )
    untold = aa.HierarchicalListener.from_words(words, infer_accent=True).expose(heard)
    posterior = untold.accents(words).pivot(index="talker", columns="accent", values="probability")
    assert posterior.loc["A1", "A"] > 0.9 and posterior.drop("A1")["a new accent"].mean() > 2 / 3  # from 1/3
    told = aa.HierarchicalListener.from_words(words).expose(heard)
    each = [np.exp(told.predict(test.assign(accent=accent))["log_p"]) for accent in "ABZ"]
    np.testing.assert_allclose(np.exp(untold.predict(test)["log_p"]), np.mean(each, axis=0))


def test_test_rows_in_the_exposure_are_reported(study):
    result = study.replace(conditions={"leaky": {"where": {"talker": "A1"}}, "none": {}}).predict()
    assert '"leaky"' in result.notes[0] and "80 test rows" in result.notes[0]


def test_a_negative_variance_is_refused(study):
    with pytest.raises(aa.InputError, match=r"listeners\.h\.talker_variance"):
        study.replace(listeners={"h": {"talker_variance": [1, -1]}}).predict()


def test_the_advantages_appear_only_where_talkers_and_accents_differ(study, words):
    assert study.advantages(draws=20).advantages["shown"].all()
    rows = pd.read_csv(study.folder / "simulated-transcriptions.csv")
    rows["produced"] = rows.groupby("item")["produced"].transform(np.random.default_rng(0).permutation)
    # A listener who expects talkers to differ gains from a known one regardless, so the control is the baseline.
    shuffled = study.replace(transcriptions={"file": rows}, listeners={"baseline": {}})
    assert not shuffled.advantages(draws=20).advantages["shown"].any()


def test_segments_cannot_be_heard_without_their_labels():
    with pytest.raises(aa.InputError, match="remove labelled = false"):
        aa.Study(
            transcriptions="words.csv",
            responses={"file": "trials.csv", "task": "transcription", "trial_by_trial": True, "labelled": False},
        )
