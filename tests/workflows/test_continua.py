import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

import accentadapt as aa

STEPS = np.arange(0.0, 70, 10)
QUICKLY = {"exposure": [], "participants": 12, "simulations": 2}


def two_groups(moved=(10, 0), sds=(10, 10), low="b", high="p", **tables):
    """An ideal observer's log odds are a line here: its boundary is 30 + moved, and its slope 40 / sd²."""
    spread = np.array([-1, 0, 1.0])
    parts = [pd.DataFrame({"vot": STEPS, "category": "", "block": "test", "step": 6 - np.arange(7)})]
    for block, shift, sd in zip(["first", "second"], moved, sds):
        for category, mean in ((low, 10), (high, 50)):
            parts.append(
                pd.DataFrame({"vot": np.tile(mean + shift + sd * spread, 3), "category": category, "block": block})
            )
    tokens = pd.concat(parts, ignore_index=True).rename_axis("item").reset_index()
    # Three copies of three tokens have an SD of this share of their spacing.
    is_heard = tokens["block"] != "test"
    centres = tokens.groupby(["block", "category"])["vot"].transform("mean")
    tokens.loc[is_heard, "vot"] = centres + (tokens["vot"] - centres) / np.sqrt(6 / 8)
    defaults = {
        "tokens": {"file": tokens, "cues": ["vot"], "units": "ms"},
        "prior": {
            "categories": {low: {"mean": [10], "covariance": [[100]]}, high: {"mean": [50], "covariance": [[100]]}}
        },
        "conditions": {name: {"where": {"block": name}} for name in ("first", "second")},
        "test": {"where": {"block": "test"}, "repeat": 8},
        "listeners": {"observer": {"lapse": 0.04}},
    }
    return aa.Study(**defaults | tables)


def answered(study, people=20, sd=0.7, seed=0):
    """By participants who are the listener, each with a bias of their own."""
    rng = np.random.default_rng(seed)
    predictions = study.predict(resamples=100).predictions
    first, second = (name.removeprefix("p_") for name in predictions.filter(regex="^p_"))
    rows = pd.concat([predictions.assign(participant=predictions["condition"] + str(i)) for i in range(people)] * 8)
    bias = rng.normal(0, sd, 2 * people)[pd.factorize(rows["participant"])[0]]
    p = 0.02 + 0.96 * expit(logit(((rows[f"p_{first}"] - 0.02) / 0.96).clip(1e-12, 1 - 1e-12)) + bias)
    rows["response"] = np.where(rng.random(len(rows)) < p, first, second)
    file = rows[["participant", "condition", "item", "response"]].reset_index(drop=True)
    return study.replace(responses={"file": file, "task": "categorization"})


def by_measure(table, column="difference"):
    return table.set_index("measure")[column]


@pytest.mark.parametrize("names", [("b", "p"), ("z", "p")])
def test_an_observers_curves_are_those_of_the_equations_whatever_the_categories_are_called(names):
    predicted = two_groups(sds=(10, 14), low=names[0], high=names[1]).predict(resamples=100)
    expected = [[40, 0.4, 0.04], [30, 40 / 14**2, 0.04]]
    np.testing.assert_allclose(predicted.boundaries[["boundary", "slope", "lapse"]], expected, rtol=1e-3)
    assert tuple(by_measure(predicted.effects)[["shift", "slope"]]) == pytest.approx((-4, 0.4 - 40 / 14**2), rel=1e-3)
    assert 'mainly a shift, of −4.000 log odds of "p" at the mean step, 30.0 ms' in predicted.answer[0]


def test_a_column_that_runs_the_other_way_has_the_other_category_at_its_high_end():
    whole = two_groups()
    predicted = whole.replace(tokens=whole.tables["tokens"] | {"continuum": "step"}).predict(resamples=100)
    np.testing.assert_allclose(predicted.boundaries[["boundary", "slope"]], [[2, 4], [3, 4]], rtol=1e-3)
    assert 'of 4.000 log odds of "b"' in predicted.answer[0]


@pytest.mark.parametrize(("value", "message"), [("stpe", 'no number in a column "stpe"'), ("block", "not a finite")])
def test_a_continuum_that_is_not_one_is_refused(value, message):
    whole = two_groups()
    with pytest.raises(aa.InputError, match=message):
        whole.replace(tokens=whole.tables["tokens"] | {"continuum": value}).predict()


def test_a_study_can_have_no_continuum_and_then_no_measure():
    whole = two_groups()
    plain = whole.replace(tokens=whole.tables["tokens"] | {"continuum": False})
    assert "boundaries" not in plain.predict(resamples=100).tables
    with pytest.raises(aa.InputError, match="along a continuum"):
        plain.power(measure="slope")


def test_participants_who_are_the_listener_show_all_of_its_effect(open_report):
    whole = answered(two_groups(moved=(5, 0)), people=40)
    compared = whole.compare()
    shift = compared.observed_effects.iloc[0]
    assert shift["measure"] == "shift" and shift["predicted_difference"] == pytest.approx(-2, abs=0.01)
    assert shift["difference_low"] < -2 < shift["difference_high"]
    assert list(compared.boundaries["boundary"]) == pytest.approx([35, 30, 35, 30], abs=0.8)
    assert "Psychometric curves" in open_report(compared).inner_text("body")

    planned = whole.power(effect_scales=1, **QUICKLY)
    assert planned.pilot_scale["effect_scale"][0] == pytest.approx(1, abs=0.2)
    assert 'toward "p" in "second" than in "first"' in planned.answer[0]
    assert whole.bootstrap(draws=20).replicates["difference"].median() == pytest.approx(shift["difference"], abs=0.2)
    with pytest.raises(aa.InputError, match="steps are fixed"):
        whole.bootstrap(items=4)


def test_a_change_of_slope_is_the_default_measure_where_that_is_what_the_listener_predicts():
    whole = two_groups(moved=(0, 0), sds=(11, 18))
    planned = whole.power(participants=20, effect_scales=[0, 1], simulations=30, exposure=[])
    assert 'a steeper slope in "first"' in planned.answer[0]
    assert planned.power["power"][0] < 0.15 and planned.power["power"][1] > 0.7
    assert whole.power(measure="shift", effect_scales=1, **QUICKLY).answer[0].startswith("No number")

    rehearsal = whole.lists(150, simulate=True)
    given = {"file": rehearsal.lists, "task": "categorization", "trial_by_trial": False}
    found = by_measure(whole.replace(responses=given).compare().observed_effects)
    assert by_measure(rehearsal.simulated_effects)["slope"] == pytest.approx(40 / 11**2 - 40 / 18**2, rel=1e-3)
    assert found["slope"] == pytest.approx(40 / 11**2 - 40 / 18**2, abs=0.05)


def test_select_finds_the_steps_and_the_exposure_for_each_measure():
    shifted = two_groups(moved=(10, 0)).select(k=3)
    assert {"3", "4"} < set(shifted.selection["item"].astype(str))
    steeper = two_groups(moved=(0, 0), sds=(11, 18), listeners={"adaptor": {"kappa": 5, "nu": 5}})
    assert {"2", "4"} < set(steeper.select(k=4).selection["item"].astype(str))
    chosen = steeper.select(choose="exposure", k=6)
    before, after = (by_measure(own.predict(resamples=100).effects)["slope"] for own in (steeper, chosen.study))
    assert chosen.gain["selected"][0] == pytest.approx(after, rel=0.02) and after > before


def test_clayards_agrees_with_the_reference(shared):
    reference = json.loads((shared / "reference" / "continua.json").read_text())["clayards"]
    compared = aa.Study.from_file(shared / "studies" / "clayards.toml").compare()
    found = compared.boundaries.query("source == 'participants'").set_index("condition")
    for condition, cell in reference["cells"].items():
        for name, (estimate, se) in cell.items():
            row = found.loc[condition]
            assert row[name] == pytest.approx(estimate, abs=0.05 * se)
            assert (row[f"{name}_high"] - row[f"{name}_low"]) / (2 * 2.064) == pytest.approx(se, rel=0.07)
    slope = compared.observed_effects.iloc[0]
    assert tuple(slope[["difference", "difference_se"]]) == pytest.approx(
        reference["differences"]["N - W"]["slope"], rel=0.02
    )


def test_recalibration_has_a_shift_but_not_every_boundary_and_the_power_of_resampling(shared):
    reference = json.loads((shared / "reference" / "continua.json").read_text())["recalibration"]
    whole = aa.Study.from_file(shared / "studies" / "recalibration.toml")
    compared = whole.compare()
    assert compared.observed_effects["difference"][0] == pytest.approx(reference["shift"][0], abs=0.15)
    assert list(compared.boundaries["boundary"][:2].isna()) == [True, False]
    assert any("No boundary" in note for note in compared.notes)
    simulated = whole.power(effect_scales=0, participants=20, simulations=60, exposure=[]).simulated
    assert simulated.query("source == 'pilot' and participants == 20")["power"].item() == pytest.approx(0.77, abs=0.12)


def test_a_curve_that_leaves_its_ceiling_keeps_its_lapses_and_one_that_does_not_has_no_slope_to_test():
    near = answered(two_groups(moved=(-27, 0), sds=(14, 14)), people=30).compare().observed_effects
    assert by_measure(near)["shift"] == pytest.approx(27 * 40 / 14**2, rel=0.2)
    assert by_measure(near, "p")["slope"] > 0.05
    beyond = answered(two_groups(moved=(-50, 0), sds=(14, 14)))
    p = by_measure(beyond.compare().observed_effects, "p")
    assert p["shift"] < 0.001 and np.isnan(p["slope"])
    with pytest.raises(aa.InputError, match="at ceiling"):
        beyond.bootstrap(measure="slope")


def test_a_listener_that_always_takes_the_likelier_category_has_only_a_boundary(open_report):
    whole = two_groups(moved=(13, 3), listeners={"observer": {"decision": "maximum"}})
    predicted = whole.predict(resamples=100)
    assert list(predicted.boundaries["boundary"]) == pytest.approx([45, 35], abs=0.5)
    assert predicted.boundaries["slope"].isna().all() and "shift" not in set(predicted.effects["measure"])
    assert "no finite shift" in open_report(predicted).inner_text("body")
    with pytest.raises(aa.InputError, match="no finite shift"):
        whole.power()


@pytest.mark.parametrize("moved", [(5, 0), (0, 5)])
def test_without_a_right_answer_or_a_contrast_power_is_for_the_direction_that_is_expected(moved):
    whole = two_groups(moved=moved)
    as_items = whole.replace(tokens=whole.tables["tokens"] | {"continuum": False})
    later = "first" if moved[0] else "second"
    assert f'more "b" responses in "{later}"' in as_items.power(effect_scales=1, test_items=[], **QUICKLY).answer[0]
    unmoved = answered(whole).replace(listeners={"fixed": {"lapse": 0.04}})
    assert "if the effect is the pilot’s" in unmoved.power(effect_scales=1, **QUICKLY).answer[0]
