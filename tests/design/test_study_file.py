import numpy as np
import pytest
from simulated import experiment, responses, study

import accentadapt as aa

EXPOSURE = {"block": "exposure"}
ADAPTOR = {"adaptor": {"kappa": 40, "nu": 100}}


def summary(conditions, listeners=ADAPTOR, **tables):
    return study(conditions=conditions, listeners=listeners, **tables).predict(resamples=100).summary


def test_blocks_are_heard_in_order_with_a_pretest_and_repeats():
    blocks = [{"test": True}, {"where": EXPOSURE, "test": True}, {"where": EXPOSURE, "repeat": 2}]
    rows = summary(
        {
            "long": {"blocks": blocks},
            "none": {},
            "once": {"where": EXPOSURE},
            "thrice": {"blocks": [{"where": EXPOSURE, "repeat": 3}]},
        }
    )
    assert list(rows["phase"][:3]) == ["pretest", "after block 2", "test"]
    np.testing.assert_allclose(rows["accuracy"][:3], rows["accuracy"][3:])


def test_labels_recalibrate_in_opposite_directions_and_uncertain_ones_less():
    ambiguous = {"block": "exposure", "category": "a"}
    labels = {"a": "a", "mostly a": {"a": 0.7, "b": 0.3}, "b": "b"}
    result = study(
        conditions={n: {"blocks": [{"where": ambiguous, "label": x}]} for n, x in labels.items()}, listeners=ADAPTOR
    )
    p_a = result.predict(resamples=100).predictions.groupby("condition")["p_a"].mean()
    assert p_a["a"] > p_a["mostly a"] > p_a["b"]


def test_a_condition_may_have_its_own_test():
    result = study(conditions={"one": {"test": {"where": {"pair": "test3"}}}, "all": {}}).predict(resamples=100)
    assert result.predictions["condition"].value_counts().to_dict() == {"all": 40, "one": 2}


def test_an_easier_test_is_no_effect_of_exposure():
    easier = {"exposed": {"where": EXPOSURE, "test": {"where": {"talker": "n0"}}}, "control": {}}
    never_learns = study(conditions=easier, listeners={"fixed": {}})
    assert never_learns.predict(resamples=100).answer[0].startswith("Exposure is not predicted to help")
    assert (
        never_learns.power(participants=12, effect_scales=1, simulations=30, exposure=[], test_items=[]).power["power"][
            0
        ]
        < 0.2
    )


def test_a_partly_labelled_test_reports_both_measures():
    rows = experiment()
    rows.loc[rows.index[-10:], "category"] = ""
    answer = " ".join(study(rows).predict(resamples=100).answer)
    assert "Exposure helps" in answer and 'mean probability of "a"' in answer


def test_familiarity_with_the_accent_shrinks_the_effect():
    conditions, prior = (
        {"exposed": {"where": EXPOSURE}, "control": {}},
        {"where": {"block": "prior"}, "familiar": EXPOSURE},
    )
    naive, familiar = np.reshape(
        summary(conditions, {"observer": {"familiarity": [0, 0.5]}}, prior=prior)["accuracy"], (2, 2)
    )
    assert naive[0] == pytest.approx(familiar[0]) and familiar[1] > naive[1] + 0.05


@pytest.mark.parametrize("model", ["exemplar", "talkers"])
def test_other_listeners_run_through_predict_and_its_report(model, open_report):
    result = study(listeners={model: {}}).predict(resamples=100)
    assert result.answer[0].startswith("Exposure helps") and "Learning through" in open_report(result).inner_text(
        "main"
    )


@pytest.mark.parametrize(
    ("scale", "value"), [("mel", 1000), ("bark", 8.53), ("erb", 15.62), ("semitones", 39.86), ("log", 6.908)]
)
def test_scales_give_the_published_values_at_1000_hertz(scale, value):
    rows = experiment().assign(c1=lambda t: np.linspace(1000, 2000, len(t)))
    assert study(rows, correction={"scales": {"c1": scale}}).tokens()["c1"].iloc[0] == pytest.approx(value, rel=5e-4)


def test_an_unmeasured_zero_cannot_be_scaled():
    with pytest.raises(aa.InputError, match="leave the cell empty"):
        study(experiment().assign(c1=lambda t: np.arange(len(t))), correction={"scales": {"c1": "mel"}}).experiment()


def test_lobanov_and_nearey():
    rows = experiment().assign(c0=lambda t: t["c0"] + 20, c1=lambda t: t["c1"] + 50)
    cues, own = rows[["c0", "c1"]], rows.groupby("talker")[["c0", "c1"]]
    z, ratios = (study(rows, correction={method: True}).tokens()[["c0", "c1"]] for method in ("lobanov", "nearey"))
    np.testing.assert_allclose(z, (cues - own.transform("mean")) / own.transform("std"))
    np.testing.assert_allclose(
        ratios, np.log(cues).sub(np.log(cues).mean(axis=1).groupby(rows["talker"]).transform("mean"), axis=0)
    )


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({"cues": [f"c{n}" for n in range(101)]}, "there are 101, over the limit of 100"),
        ({"power": {"simulations": 2_000_000}}, "limited to 1,000,000 or less"),
        ({"power": {"simulations": 2.5}}, "should be a whole number"),
    ],
)
def test_limits_are_told_in_our_own_words(tables, message):
    with pytest.raises(aa.InputError, match=message):
        study().replace(**tables)


def test_a_bootstrap_past_the_limit_is_refused():
    given = responses(study().predict(resamples=100).predictions, "categorization")
    with pytest.raises(aa.InputError, match="over the limit of 2,000,000"):
        study(responses=given).bootstrap(participants=10_000, items=10_000)
