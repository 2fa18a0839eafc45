import numpy as np
import pandas as pd
import pytest
from scipy import stats
from simulated import example, experiment, responses, study

import accentadapt as aa
from accentadapt.analysis.pilot import Pilot
from accentadapt.design.effects import Effect
from accentadapt.tasks import TASKS
from accentadapt.tasks.categorization import ChoicesAlongContinuum
from accentadapt.tasks.links.curves import SLOPE_CHANGE_SD, SLOPE_SD
from accentadapt.workflows.power.simulation import wilson

DEFAULTS = {name: task.defaults for name, task in TASKS.items()}
ONLY_THE_GRID = {"test_items": [], "exposure": []}


def planned(task):
    if task != "transcription":
        return study(experiment(pairs=12), power={"task": task})
    listeners = {"h": {"prior_mean": -4, "overall_variance": 1, "accent_variance": 1, "talker_variance": 0.5}}
    return example("segments").replace(listeners=listeners, power={"contrast": ["multi-talker", "none"]})


def false_positives(whole, simulations, **options):
    row = whole.power(participants=24, effect_scales=0, simulations=simulations, **ONLY_THE_GRID, **options).power.iloc[
        0
    ]
    return row["power"] + row["wrong_sign"]


@pytest.mark.parametrize("task", ["rating", "categorization", "transcription"])
def test_without_an_effect_one_experiment_in_twenty_is_significant(task):
    assert 0.015 < false_positives(planned(task), 500) < 0.075


@pytest.mark.parametrize(("task", "sd"), [("rating", 0.25), ("categorization", 0.8)])
def test_without_participant_slopes_far_more_are(task, sd):
    assert false_positives(planned(task), 200, participant_slopes=False, variation={"sensitivity_sd": sd}) > 0.11


def test_power_equals_the_t_tests_where_only_participants_vary():
    stated = {c: {"mean": [m, 0], "covariance": [[1, 0], [0, 1]]} for c, m in (("a", 0), ("b", 4))}
    frame = experiment(pairs=12)
    frame.loc[frame["block"] == "test", ["c0", "c1"]] = [[2.5, 0], [6.5, 0]] * 12
    whole = study(frame, prior={"categories": stated})
    effect = whole.predict(resamples=100).effects["difference"][0] / 2
    variation = dict.fromkeys(DEFAULTS["rating"].model_fields_set, 0) | {
        "slope": 1,
        "sensitivity_sd": 0.4,
        "residual_sd": 0.3,
        "trials": 1,
    }
    result = whole.power(
        task="rating", participants=[6, 12], effect_scales=1, simulations=400, variation=variation, **ONLY_THE_GRID
    )

    def exact(n):
        return stats.nct.sf(
            stats.t.ppf(0.975, 2 * n - 2), 2 * n - 2, effect / np.sqrt((0.4**2 + 0.3**2 / 24) / (2 * n))
        )

    np.testing.assert_allclose(result.power["power"], exact(result.power["participants"]), atol=0.06)
    assert exact(int(result.sample_sizes["participants"][0])) == pytest.approx(0.8, abs=0.06)


def test_english_gains_power_and_swedish_cannot(shared):
    english = aa.Study.from_file(shared / "studies" / "english.toml").power(
        simulations=60, participants=[12, 48], effect_scales=[0.5, 1], **ONLY_THE_GRID
    )
    power = english.power.set_index(["effect_scale", "participants"])["power"]
    assert power[0.5, 12] + 0.25 < power[0.5, 48] and power[1, 48] > 0.8
    assert english.pilot_scale["effect_scale"][0] == pytest.approx(0.083 / (0.863 * 0.174), abs=0.01)
    assert "between these recordings, .863" in " ".join(english.answer)
    swedish = aa.Study.from_file(shared / "studies" / "swedish.toml").power(simulations=5, participants=12)
    assert swedish.answer[0].startswith("No number of participants would show a benefit")


def test_the_defaults_are_what_the_published_data_give(shared):
    english = aa.Study.from_file(shared / "studies" / "english.toml")
    for whole in (english, english.replace(responses={"file": "english-identification.csv", "task": "categorization"})):
        measured = Pilot.of(whole.experiment(), Effect("d-exposure", "control", "test")).variation
        assert measured.model_dump() == pytest.approx(DEFAULTS[whole.spec.responses.task].model_dump(), abs=0.006)

    rows = pd.read_csv(shared / "data" / "sentence-transcription.csv").query("training != 'single'")
    ease = stats.zscore(rows.groupby("sentence")["all_correct"].transform("mean"))
    rows = rows.assign(trained=np.where(rows["training"] == "multi", 1, -1), ease=ease)
    model, default = (
        aa.glmer("all_correct ~ trained + (1 + ease || participant) + (1 + trained | sentence)", rows),
        DEFAULTS["transcription"],
    )
    found = [
        model.estimates[0],
        *np.sqrt([*np.diag(model.covariances["participant"]), *np.diag(model.covariances["sentence"])]),
    ]
    assert found == pytest.approx(
        [default.intercept, default.participant_sd, default.sensitivity_sd, default.item_sd, default.item_effect_sd],
        abs=0.006,
    )
    corpus = aa.Study.from_file(shared / "studies" / "l2arctic.toml").replace(listeners={"hierarchical": {}})
    log_p = corpus.predict().predictions.query("talker == 'TXHC'").groupby("condition")["log_p"].mean()
    assert 2 * model.estimates[1] / (log_p["multi-talker"] - log_p["none"]) == pytest.approx(default.slope, abs=0.001)


def test_failed_fits_are_counted_and_shown():
    result = planned("categorization").power(
        participants=3, simulations=10, variation={"slope": 60, "intercept": -30}, **ONLY_THE_GRID
    )
    assert result.power["failed"].iloc[-1] > 5 and "failed" in result.notes[0]


def test_wilson_limits_equal_scipys():
    assert [limit[0] for limit in wilson(np.array([7]), 40)] == pytest.approx(
        list(stats.binomtest(7, 40).proportion_ci(method="wilson"))
    )


def test_the_report_has_all_three_curves(open_report):
    pilot = responses(study().predict(resamples=100).predictions, "rating")
    result = study(responses=pilot).power(participants=[4, 8], simulations=5)
    assert set(result.curves["test_items"]) == {5, 10, 20} and set(result.curves["exposure"]) == {0.25, 0.5, 1}
    assert "The pilot shows" in open_report(result).inner_text(".answer")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"contrast": ["exposed", "contrl"]}, 'Did you mean "control"'),
        ({"simulations": 10**7}, "1000000"),
        ({"task": "transcription"}, "task"),
    ],
)
def test_bad_settings_are_refused(options, message):
    with pytest.raises(aa.InputError, match=message):
        study().power(**options)


def test_a_ceiling_on_power_names_its_cause():
    result = planned("rating").power(
        participants=12, effect_scales=0.25, simulations=40, variation={"item_effect_sd": 0.3}, **ONLY_THE_GRID
    )
    assert result.answer[0].startswith("No number") and "12 test pairs" in result.answer[1]


def test_a_pilot_that_shows_the_effect_overrules_a_listener_that_predicts_none():
    pilot = responses(study().predict(resamples=100).predictions, "categorization")
    misled = study(experiment(exposure_shift=-1), responses=pilot, listeners={"adaptor": {"kappa": 20, "nu": 1000}})
    answer = misled.power(participants=4, simulations=20, **ONLY_THE_GRID).answer
    assert "if the effect is the pilot’s" in answer[0] and "the pilot does show it" in answer[2]


def test_a_pilot_gives_a_number_for_its_own_effect_which_new_simulations_confirm():
    pilot = responses(study(experiment(exposure_shift=0.6)).predict(resamples=100).predictions, "rating", people=6)
    whole = study(experiment(exposure_shift=0.6), responses=pilot)
    options = {"effect_scales": 0, "variation": {"sensitivity_sd": 0.15}, **ONLY_THE_GRID}
    result = whole.power(participants=[3, 6], **options)
    own, cautious = (row for _, row in result.pilot_sizes.iterrows())
    assert own["difference"] == pytest.approx(whole.compare().observed_effects["difference"][0])
    assert own["basis"] == "confirmed" and cautious["participants"] > own["participants"]
    assert own["high"] - own["participants"] <= max(0.1 * own["participants"], 1)
    assert f"are {own['participants']} (Monte Carlo" in result.answer[0]
    assert f"We will test {cautious['participants']} participants" in result.answer[-1]
    again = whole.power(participants=int(own["participants"]), seed=1, **options).simulated
    assert again["power"][0] == pytest.approx(0.8, abs=0.08)


def test_a_choices_effect_is_the_listeners_own_gain_in_accuracy():
    whole = study(experiment(pairs=200), power={"task": "categorization"})
    gain = whole.predict(resamples=100).effects["difference"][0]
    trials = whole.lists(60, simulate=True, effect_scale=0.5).lists.query("role == 'test'")
    accuracy = (trials["response"] == trials["category"]).groupby(trials["condition"]).mean()
    assert accuracy["exposed"] - accuracy["control"] == pytest.approx(gain / 2, abs=0.03) and gain > 0.25


def test_a_line_in_p_from_a_study_of_format_1_keeps_its_floor_and_ceiling():
    result = planned("categorization").power(simulations=1, effect_scales=0, variation={"intercept": -2, "slope": 4})
    variation = result.settings["power"]["variation"]
    assert (variation["lapse"] / 2, variation["bias"]) == pytest.approx((stats.logistic.cdf(-2), 0), abs=0.01)


def test_the_defaults_on_a_continuum_are_what_the_published_data_give(shared):
    clayards = aa.load(shared / "data" / "clayards2008.txt").rename(columns={"subject": "participant"})
    vot = pd.read_csv(shared / "data" / "vot-learning.csv").rename(columns={"listener": "participant"})
    tokens = pd.read_csv(shared / "studies" / "recalibration-tokens.csv")
    fricatives = pd.read_csv(shared / "studies" / "recalibration-responses.csv").merge(tokens)
    found = []
    for table, x, high in ((clayards, "VOT", 1), (vot, "vot", "p"), (fricatives, "cog", "S")):
        half = np.where(table["trial"] > table["trial"].median(), 1, -1)
        table = table.assign(x=stats.zscore(table[x]), y=table["response"] == high, half=half)
        formula = "y ~ factor(condition)*half*x + (1 + x | participant) + (0 + half + half:x || participant)"
        model = aa.glmer(formula, table, lapse=True, coding="sum")
        slope = model.coefficients.loc["x", "estimate"]
        found.append(np.diag(model.covariances["participant"]) / np.array([1, slope, 1, slope]) ** 2)
    defaults = ChoicesAlongContinuum.defaults
    expected = [defaults.participant_sd, SLOPE_SD, defaults.change_sd, SLOPE_CHANGE_SD]
    assert np.sqrt(np.mean(found, axis=0)) == pytest.approx(expected, rel=0.06)
