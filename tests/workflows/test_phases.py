"""Designs that test people more than once, through every workflow."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from simulated import example, experiment, study

import accentadapt as aa

PRE_POST = [{"name": "pre"}, {"where": {"block": "exposure"}}, {"name": "post"}]
UNTRAINED = [{"name": "pre"}, {"name": "post"}]
ADAPTOR = {"adaptor": {"kappa": 20, "nu": 30}}
ONE_SIZE = {"participants": 16, "test_items": [], "exposure": [], "jobs": 1}


def pre_post(groups=1, pairs=8, **tables):
    conditions = {"trained": {"blocks": PRE_POST}, "control": {"blocks": UNTRAINED}}
    return study(
        experiment(pairs=pairs), conditions=dict(list(conditions.items())[:groups]), listeners=ADAPTOR, **tables
    )


def people(rng, groups, change, count=16, pairs=8):
    """Made without the product's simulator. People differ in bias, accuracy and change, and items in all three."""
    cells = pd.MultiIndex.from_product(
        [range(groups * count), range(pairs), ["a", "b"], ["pre", "post"]],
        names=["participant", "pair", "category", "phase"],
    ).to_frame(index=False)
    is_trained = cells["participant"] < count
    person = rng.normal(size=(groups * count, 3))[cells["participant"]]
    pair = rng.normal(size=(pairs, 3))[cells["pair"]]
    is_post = cells["phase"] == "post"
    accuracy = (
        0.5
        + 0.4 * (person[:, 0] + pair[:, 0])
        + is_post * (change * is_trained + 0.8 * person[:, 1] + 0.3 * pair[:, 1])
    )
    log_odds = 0.5 * (person[:, 2] + pair[:, 2]) + np.where(cells["category"] == "a", 1, -1) * accuracy
    trials = cells[["participant", "phase"]].assign(
        condition=np.where(is_trained, "trained", "control"),
        item="test" + cells["pair"].astype(str) + cells["category"],
        response=np.where(rng.random(len(cells)) < expit(log_odds), "a", "b"),
    )
    return {"file": trials, "task": "categorization"}


@pytest.mark.parametrize("groups", [1, 2])
def test_compare_finds_a_change_that_is_there_and_seldom_one_that_is_not(groups):
    """The fixed listener has no prior to resample, which keeps this quick."""
    whole = pre_post(groups, power={"phases": ["post", "pre"]}).replace(listeners={"fixed": {}})

    def first_effects(change, count):
        rng = np.random.default_rng(groups)
        return pd.DataFrame(
            whole.replace(responses=people(rng, groups, change)).compare().observed_effects.iloc[0]
            for _ in range(count)
        )

    assert (first_effects(0, 40)["p"] < 0.05).sum() <= 5
    found = first_effects(1.5, 10)
    assert (found["p"] < 0.05).sum() >= 8 and found["difference"].mean() == pytest.approx(1.5, abs=0.3)
    assert list(found.iloc[0][["condition", "versus", "phase", "versus_phase"]]) == [
        "trained",
        "control" * (groups - 1),
        "post",
        "pre",
    ]


def test_predict_gives_each_change_and_their_difference():
    result = pre_post(2).predict(resamples=100)
    means = result.means.query("measure == 'accuracy'").set_index(["condition", "phase"])["estimate"]
    effects = result.effects.query("measure == 'accuracy'").set_index(["condition", "versus", "phase", "versus_phase"])
    gain = means["trained", "post"] - means["trained", "pre"]
    assert gain > 0.05 and list(effects.index[0]) == ["trained", "control", "post", ""]
    for key in (("trained", "", "post", "pre"), ("trained", "control", "post", "pre")):
        assert effects["difference"][key] == pytest.approx(gain)
    assert effects["difference"]["control", "", "post", "pre"] == 0


def test_every_answer_names_its_phases(open_report):
    whole = pre_post(2, responses=people(np.random.default_rng(0), 2, 1))
    for phases in (None, ("post", "pre")):
        own = whole.replace(power={"phases": phases})
        results = [
            own.predict(resamples=100),
            own.compare(),
            own.bootstrap(draws=10),
            own.power(simulations=2, **ONE_SIZE),
        ]
        for result in results:
            assert '"post"' in result.answer[0] and ('"pre"' in result.answer[0] or phases is None)
    assert "From phase to phase" in open_report(results[0]).inner_text("main")
    assert "post − pre" in open_report(results[1]).inner_text("main")


def test_responses_that_do_not_say_their_phase_are_not_pooled():
    source = people(np.random.default_rng(0), 1, 1)
    with pytest.raises(aa.InputError, match='no column "phase"'):
        pre_post(responses=source | {"file": source["file"].drop(columns="phase")}).compare()


def false_positives(result):
    return (result.power["power"] + result.power["wrong_sign"]).item()


@pytest.mark.parametrize(("task", "groups"), [("categorization", 1), ("rating", 1), ("rating", 2)])
def test_power_for_a_change_holds_its_error_rate_only_with_a_slope_for_it(task, groups):
    whole = pre_post(groups, power={"task": task, "phases": ["post", "pre"], "variation": {"change_sd": 0.5}})
    assert 0.02 < false_positives(whole.power(effect_scales=0, simulations=400, **ONE_SIZE)) < 0.08
    assert false_positives(whole.power(effect_scales=0, simulations=100, participant_slopes=False, **ONE_SIZE)) > 0.11


def test_a_pilot_measures_how_much_people_differ_in_their_change():
    result = pre_post(pairs=20, responses=people(np.random.default_rng(0), 1, 1, count=80, pairs=20)).power(
        simulations=1, **ONE_SIZE
    )
    assert result.settings["power"]["variation"]["change_sd"] == pytest.approx(0.8 / 2, abs=0.1)


def test_the_users_own_formula_gives_the_power_of_the_same_analysis():
    whole = pre_post(power={"task": "rating", "effect_scales": 1, "simulations": 150})
    usual = whole.power(**ONE_SIZE).power["power"].item()
    formula = "rating ~ phase*category + (1 + phase*category || participant) + (1 + phase*category | pair)"
    own = whole.power(formula=formula, term="category:phase", **ONE_SIZE).power.iloc[0]
    assert 0.2 < usual < 0.9 and own["power"] == pytest.approx(usual, abs=0.15) and own["wrong_sign"] < 0.02


def test_an_own_formula_that_lacks_a_slope_is_called_out():
    options = {"formula": "correct ~ phase + (1 | participant)", "term": "phasepost", "variation": {"change_sd": 1.5}}
    result = pre_post().power(effect_scales=[0, 1], simulations=60, **options, **ONE_SIZE)
    assert "should be 5%" in " ".join(result.answer)


def test_a_term_with_several_coefficients_gets_an_f_test():
    blocks = [*PRE_POST, {"name": "later"}]
    whole = pre_post().replace(conditions={"one": {"blocks": blocks}})
    options = {"formula": "correct ~ phase + (1 + phase | participant) + (1 | pair)", "term": "phase"}
    power = whole.power(effect_scales=[0, 3], simulations=30, **options, **ONE_SIZE).power
    assert power["power"][0] < 0.2 and power["power"][1] > 0.8


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"phases": ["post", "pretest"]}, 'Did you mean "pre"'),
        ({"formula": "y ~ phase + (1 | participant)"}, "together"),
        ({"formula": "y ~ phase + (1 | participant)", "term": "phse"}, 'Did you mean "phase"'),
        ({"formula": "y ~ phase + (1 | subject)", "term": "phase"}, 'no column "subject"'),
    ],
)
def test_what_power_cannot_test_is_refused(options, message):
    with pytest.raises(aa.InputError, match=message):
        pre_post().power(**options)


def test_a_selection_for_a_change_keeps_the_phases_and_the_lists_balanced(tmp_path):
    halves = [{"where": {"pair": [f"test{i}" for i in own]}} for own in (range(4), range(4, 8))]
    lists = {
        name: {"blocks": [{"name": "pre", "test": first}, PRE_POST[1], {"name": "post", "test": second}]}
        for name, (first, second) in {"A": halves, "B": halves[::-1]}.items()
    }
    whole = pre_post().replace(conditions={"one": {"lists": lists}})
    with pytest.raises(aa.InputError, match="a multiple of 2"):
        whole.select(k=3)
    result = whole.select(k=4)
    result.save(tmp_path)
    trials = aa.Study.from_file(tmp_path / "selected.toml").lists(2).lists.query("role == 'test'")
    assert set(trials["pair"]) == set(result.selection["pair"])
    assert list(trials.groupby(["list", "phase"]).size()) == [4] * 4


def test_a_control_group_without_a_pretest_leaves_the_trained_groups_change():
    whole = pre_post().replace(conditions={"trained": {"blocks": PRE_POST}, "control": {}})
    assert not any("give phases" in note for note in whole.power(simulations=1, **ONE_SIZE).notes)
    assert (
        'in "trained", accuracy is higher' in whole.power(phases=["post", "pre"], simulations=1, **ONE_SIZE).answer[0]
    )


def test_transcription_before_and_after_training():
    blocks = [{"name": "pre"}, {"where": {"talker": "A1", "list": [2, 3, 4]}, "repeat": 2}, {"name": "post"}]
    whole = example("segments").replace(
        conditions={"one": {"blocks": blocks}}, power=None, listeners={"hierarchical": {}}
    )
    change = whole.predict().effects.set_index("talker")["difference"]
    assert change["A1"] > max(change["E1"], 3)
    power = whole.power(effect_scales=[0, 1], simulations=40, variation={"slope": 10}, **ONE_SIZE).power["power"]
    assert power[0] < 0.15 and power[1] > 0.5


def test_recalibration_fades_between_early_and_late(shared):
    whole = aa.Study.from_file(shared / "studies" / "recalibration-phases.toml")
    first = whole.compare().observed_effects.iloc[0]
    assert list(first[["condition", "versus", "phase", "versus_phase"]]) == ["S", "SH", "early", "late"]
    # lme4, with a slope along the continuum too, gives 1.81 with an SE of 0.71.
    assert first["p"] < 0.05 and first["difference"] == pytest.approx(1.81, abs=0.3)
    assert set(whole.predict(resamples=100).summary["phase"]) == {"early", "middle", "late"}


def test_clayards_runs_from_the_authors_file(shared, open_report):
    whole = aa.Study.from_file(shared / "studies" / "clayards.toml")
    compared = whole.compare()
    assert set(compared.scores["response"]) == {"b", "p"} and compared.comparison["r_squared"].min() > 0.9
    predicted = whole.predict(resamples=100)
    assert len(predicted.predictions) == 2 * len(compared.scores)
    open_report(predicted)
