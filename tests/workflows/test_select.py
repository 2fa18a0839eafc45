import numpy as np
import pandas as pd
import pytest
from simulated import STUDY_FILE, example, experiment, played, study, study_file

import accentadapt as aa


def test_english_test_pairs_promise_a_gain_that_the_pilot_does_not_support(shared, tmp_path):
    result = aa.Study.from_file(shared / "studies" / "english.toml").select(k=20)
    gain = result.gain.iloc[0]
    assert (
        1.7 <= gain["ratio"] <= 1.96 and not gain["pilot_supports"] and gain["observed_selected"] < gain["observed_all"]
    )
    result.save(tmp_path)
    selected = aa.Study.from_file(tmp_path / "selected.toml")
    assert selected.predict(resamples=100).effects["difference"][0] == pytest.approx(gain["selected"], abs=0.02)
    assert selected.power(simulations=2).settings["power"]["variation"]["residual_sd"] == pytest.approx(
        0.761, abs=0.001
    )


def test_selected_talkers_beat_random_ones_on_held_out_sentences(shared):
    corpus = aa.Study.from_file(shared / "studies" / "l2arctic.toml")
    result = corpus.select(choose="talkers", contrast=["multi-talker", "none"])
    assert result.gain["beats"][0] > 0.9 and not {"TXHC", "THV"} & set(result.selection["talker"])


def test_the_new_study_file_keeps_pairs_together_and_the_tokens_whole(tmp_path, open_report):
    path = study_file(tmp_path, text=STUDY_FILE.replace("[tokens]", 'title = "a \\" b\\n[c]"\n[tokens]'))
    before = (tmp_path / "tokens.csv").read_bytes()
    result = aa.Study.from_file(path).select(k=5)
    result.save(tmp_path / "out")
    selected = aa.Study.from_file(tmp_path / "out" / "selected.toml")
    test = played(selected, "exposed", "test")
    assert test["pair"].value_counts().to_dict() == dict.fromkeys(result.selection["pair"], 2)
    assert selected.spec.title == 'a " b\n[c]' and (tmp_path / "tokens.csv").read_bytes() == before
    assert "predicted" in open_report(result).inner_text(".answer")


@pytest.mark.parametrize("choose", ["test", "exposure"])
def test_unpaired_items_stay_balanced(choose):
    selected = study(experiment().drop(columns="pair")).select(choose=choose, k=10).study
    assert list(played(selected, "exposed", choose)["category"].value_counts()) == [5, 5]


def test_misleading_exposure_items_are_left_out():
    rows = experiment()
    misleading = [f"exposure{i}" for i in range(8)]
    rows.loc[rows["pair"].isin(misleading), "c0"] -= 5
    result = study(rows, listeners={"adaptor": {"kappa": 5, "nu": 100}}).select(choose="exposure", k=8)
    assert not set(misleading) & set(result.selection["pair"]) and result.gain["beats"][0] == 1


def test_with_nothing_to_gain_selection_claims_nothing():
    result = study(listeners={"fixed": {}}).select(k=5)
    assert result.gain["selected"][0] == 0 and "not predicted to give a benefit" in result.answer[2]


def test_items_that_tell_two_listeners_apart():
    whole = study(listeners={"observer": {}, "fixed": {}})
    p = (
        whole.predict(resamples=100)
        .predictions.query("condition == 'exposed'")
        .pivot_table("p_a", ["pair", "item"], "listener")
    )
    gaps = (p["observer"] - p["fixed"]).abs().groupby("pair").mean()
    assert gaps[whole.select(k=5, listeners=["observer", "fixed"]).selection["pair"]].min() > gaps.median()


@pytest.mark.parametrize("choose", ["test", "exposure"])
def test_sentences_can_be_chosen(choose):
    listeners = {"h": {"prior_mean": -4, "overall_variance": 1, "accent_variance": 1, "talker_variance": 0.5}}
    result = (
        example("segments").replace(listeners=listeners).select(choose=choose, k=2, contrast=["multi-talker", "none"])
    )
    rows = played(result.study, "multi-talker", choose)
    assert set(zip(rows["talker"], rows["item"])) == set(zip(result.selection["talker"], result.selection["item"]))


def test_candidates_keep_the_blocks_and_cannot_be_tested_rows():
    blocks = [{"test": True}, {"where": {"pair": "exposure0"}, "repeat": 3}]
    whole = study(
        conditions={"exposed": {"blocks": blocks}, "control": {}}, listeners={"adaptor": {"kappa": 50, "nu": 50}}
    )
    selected = whole.select(choose="exposure", k=2, candidates={"block": "exposure"}).study
    schedule = selected.experiment().schedule
    assert schedule.phases == ["pretest", "test"] and len(schedule.heard) == 12


def test_a_users_listener_is_not_replaced_in_the_study_file(tmp_path):
    result = study(listeners={"mine": aa.IdealObserver.from_tokens(experiment()[:120], ["c0", "c1"])}).select(k=5)
    result.save(tmp_path)
    assert "did not see" not in result.answer[1]
    with pytest.raises(aa.InputError, match="your own"):
        aa.Study.from_file(tmp_path / "selected.toml").predict()


def test_a_column_called_errors_does_not_make_tokens_sentences():
    plain, with_column = (study(frame).select(k=6).selection for frame in (experiment(), experiment().assign(errors=0)))
    assert list(with_column) == ["pair", "words", "gain"] and with_column.equals(plain)


def test_a_word_said_by_two_talkers_is_two_recordings():
    frame = experiment(pairs=6).drop(columns="pair")
    frame = pd.concat([frame, frame[frame["block"] == "test"].assign(talker="y", c0=lambda t: t["c0"] - 2.5)])
    result = study(frame.reset_index(drop=True)).select(k=4)
    tested = played(result.study, "exposed", "test")
    assert set(zip(tested["talker"], tested["item"])) == set(zip(result.selection["talker"], result.selection["item"]))


def test_a_selected_pair_has_its_words_and_the_gain_that_predict_gives_them():
    whole = study(
        prior={"categories": {c: {"mean": [m, 0], "covariance": np.eye(2).tolist()} for c, m in zip("ab", (0, 4))}}
    )
    result = whole.select(k=5)
    by_pair = whole.predict(resamples=100).gains.groupby("pair")["gain"].mean()
    selection = result.selection.set_index("pair")
    assert list(selection["words"]) == [f"{pair}a / {pair}b" for pair in selection.index]
    np.testing.assert_allclose(selection["gain"], by_pair[selection.index])
    assert set(selection.index) == set(by_pair.nlargest(5).index)
    assert selection["gain"].mean() == pytest.approx(result.gain["selected"][0])


def test_an_exposure_item_gains_what_the_selection_would_lose_without_it():
    """With one item chosen, that is the whole gain."""
    result = study(listeners={"adaptor": {"kappa": 5, "nu": 20}}).select(choose="exposure", k=1)
    assert result.selection["gain"][0] == pytest.approx(result.gain["selected"][0]) and result.gain["selected"][0] > 0


def test_a_third_group_with_the_same_test_keeps_the_same_items():
    test = {"where": {"block": "test"}}
    heard = {"where": {"block": "exposure"}, "test": test}
    whole = study(conditions={"exposed": heard, "also": heard, "control": {"test": test}})
    selected = whole.select(k=5, contrast=["exposed", "control"]).study
    pairs = [set(played(selected, name, "test")["pair"]) for name in ("exposed", "also", "control")]
    assert pairs[0] == pairs[1] == pairs[2] and len(pairs[0]) == 5


def test_listeners_are_told_apart_where_every_exposure_replaces_all_of_the_observers_prior():
    halves = {name: {"where": {"pair": [f"exposure{i}" for i in range(n, 20, 2)]}} for n, name in enumerate("AB")}
    whole = study(conditions=halves, listeners={"observer": {}, "fixed": {}})
    gaps = whole.select(k=5, listeners=["observer", "fixed"]).selection["gain"]
    assert len(gaps) == 5 and gaps.between(0.01, 1).all()


def test_an_item_that_is_named_by_its_word_is_shown_once():
    page = study(listeners={"adaptor": {"kappa": 5, "nu": 20}}, frame=experiment().drop(columns="pair"))
    page = page.select(k=4).html()
    assert ">words</th>" in page and ">item</th>" not in page
