"""Whether a fit describes its responses, and whether it carries to other conditions and studies."""

import shutil

import numpy as np
import pandas as pd
import pytest
from simulated import example, experiment, predictions, responses, shifted_vot, study, vot_responses
from typer.testing import CliRunner

import accentadapt as aa
from accentadapt.cli import app

ADAPTOR = {"adaptor": {"nu": 300, "free": ["kappa", "lapse"]}}
PEOPLE = [{"kappa": 40, "lapse": 0.05}] * 45


def answered(shifts, listeners=ADAPTOR, people=PEOPLE, **tables):
    design = shifted_vot(shifts, listeners=listeners, **tables)
    return design.replace(responses=vot_responses(design, people))


@pytest.fixture(scope="module")
def fitted():
    return answered([-10, 0, 15]).fit(ess=100)


def test_the_answer_first_says_that_the_right_listener_describes_the_responses(fitted):
    assert "describes the responses as well as their noise" in fitted.answer[0]
    assert "better than a listener that never learns" in fitted.answer[1]
    assert fitted.answer[4].startswith("kappa: a category’s mean has moved halfway")


def test_the_misses_are_those_of_the_mean_responses(fitted):
    given = fitted.study.tables["responses"]["file"]
    each = given.assign(b=given["response"] == "b").groupby(["condition", "vot", "participant"])["b"].mean()
    means = each.groupby(["condition", "vot"]).agg(["mean", "sem"])
    misses = fitted.misses.set_index(["condition", "step"]).sort_index()
    assert list(misses["observed"]) == pytest.approx(list(means["mean"]))
    assert list(misses["se"]) == pytest.approx(list(means["sem"]))
    assert fitted.adequacy["rmse"][0] == pytest.approx(np.sqrt(np.mean((misses["observed"] - misses["fitted"]) ** 2)))


def test_the_answer_names_the_condition_that_a_listener_misses():
    design = shifted_vot([-10, 0, 15], listeners=ADAPTOR)
    people = [{"kappa": 1e6 if person % 3 == 0 else 30, "lapse": 0.05} for person in range(60)]
    answer = design.replace(responses=vot_responses(design, people)).fit(ess=100).answer
    assert "only in part" in answer[0] and answer[2].startswith('It misses most in condition "')


def test_a_listener_that_never_learns_is_said_to():
    answer = answered([-10, 15], {"fixed": {"free": ["lapse"]}}).fit(ess=100).answer
    assert "as good as a listener that never learns" in answer[1] and "as well as" not in answer[0]


def test_a_left_out_condition_is_predicted_as_a_fit_to_the_others_would(open_report):
    whole = answered([-10, 0, 15])
    result = whole.fit(ess=100, leave_out=["each", "-10,15"])
    table = result.left_out.set_index(["left_out", "listener"])["rmse"]
    given = whole.tables["responses"]
    rest, out = (given | {"file": given["file"].query(f"condition {sign} '15'")} for sign in ("!=", "=="))
    lender = whole.replace(responses=rest).fit(ess=200).study
    scored = whole.replace(responses=out).with_listeners(lender).fit()
    assert table["15", "adaptor"] == pytest.approx(scored.adequacy["rmse"][0], abs=0.004)
    assert table["-10 and 15", "a curve that never moves"] > 2 * table["-10 and 15", "adaptor"]
    assert table["each in turn", "adaptor"] == pytest.approx(np.sqrt(np.mean(table[:, "adaptor"][:3] ** 2)))
    assert "the mean vot of" in scored.answer[-1]
    assert "never moves" in open_report(result).inner_text("main")


@pytest.mark.parametrize(("asked", "said"), [("16", 'not "16"'), ([["-10", "15"]], "keep some")])
def test_what_is_left_out_must_be_some_of_the_conditions(asked, said):
    with pytest.raises(aa.InputError, match=said):
        answered([-10, 15]).fit(leave_out=asked)


def test_a_leeway_keeps_the_categories_near_the_prior():
    widths = []
    for more in ({}, {"leeway": 0.1}):
        listeners = {"adaptor": {"nu": 300, "kappa": 40, "lapse": 0.05, "free": ["means"], **more}}
        found = answered([0], listeners, PEOPLE[:2]).fit(ess=300).parameters
        widths.append(found["high"] - found["low"])
    # Two participants say next to nothing, so these are the prior's 90% intervals.
    assert list(widths[1]) == pytest.approx(3.29 * 0.1 * np.sqrt([200, 400]), rel=0.2)
    assert (widths[0] > 3 * widths[1]).all()
    with pytest.raises(aa.InputError, match="leeway is how far"):
        shifted_vot([0], listeners={"fixed": {"free": "lapse", "leeway": 1}}).experiment()


def test_responses_that_conflict_with_a_leeway_are_reported():
    def fit(leeway):
        listeners = {"fixed": {"lapse": 0.05, "free": ["means"], "leeway": leeway}}
        return answered([30], listeners, [{"kappa": 3}] * 60).fit(ess=100)

    assert "over three SDs from the prior" in " ".join(fit(0.35).answer)
    assert "over three SDs" not in " ".join(fit(2).answer)
    with pytest.raises(aa.InputError, match="larger leeway"):
        fit(0.03)


def test_items_that_differ_greatly_widen_no_interval_beyond_the_prior():
    whole = example("segments").replace(listeners={"baseline": {"free": "overall_variance"}})
    given = {"file": whole.lists(12, simulate=True).lists, "task": "transcription"}
    result = whole.replace(responses=given).fit(ess=100)
    assert result.evidence.listeners["baseline"].draws.std(axis=0).max() < 1.25
    assert result.adequacy["r2"][0] > 0


def test_one_test_cannot_show_learning():
    design = shifted_vot([0, 15], listeners={"fixed": {"free": "lapse"}})
    given = vot_responses(design, PEOPLE)
    answer = design.replace(responses=given | {"exclude": {"condition": "0"}}).fit(ess=100).answer
    assert "cannot be set against a listener that never learns" in answer[1]


def test_a_borrowed_listener_brings_its_prior_and_is_not_refitted(fitted):
    elsewhere = {"categories": {c: {"mean": [m], "covariance": [[50]]} for c, m in (("b", -30), ("p", 30))}}
    other = answered([-10, 0, 15], people=[{"kappa": 4}] * 30, prior=elsewhere).with_listeners(fitted)
    np.testing.assert_allclose(predictions(other), predictions(fitted.study))
    scored = other.fit()
    assert scored.parameters.empty and "only in part" in scored.answer[0]
    assert "nothing of it was refitted" in scored.notes[0] and "outside the range" not in " ".join(scored.answer)


@pytest.mark.parametrize(
    ("design", "said"),
    [
        ({"shifts": [40]}, 'the mean vot of "b" reaches 40.0 (fitted on −10.0 to 15.0)'),
        ({"shifts": [0], "apart": 65}, "the SD in vot of all tokens"),
        ({"shifts": [0], "each": 200}, "the number of trials reaches 400"),
    ],
)
def test_exposure_beyond_what_was_fitted_is_in_the_answer(fitted, design, said):
    new = shifted_vot(**design)
    spliced = new.replace(listeners=fitted.study.tables["listeners"])
    for own in (new.with_listeners(fitted.study), spliced):
        assert said in own.lists(1).answer[-1]


def test_a_borrowed_listener_hears_cues_corrected_as_it_did_and_about_the_same_centre():
    frame = experiment()
    lender = study(frame, correction={"center_talkers": True}, listeners={"adaptor": {"kappa": 9, "nu": 9}})
    # Another lab's measurements are all 100 higher. Centring takes that out, but adds each table's own mean back.
    for correction in (None, {"center_talkers": True}, {"lobanov": True}):
        other = study(frame.assign(c0=frame["c0"] + 100), correction=correction).with_listeners(lender)
        np.testing.assert_allclose(predictions(other), predictions(lender), atol=1e-9)


def test_a_listener_cannot_be_lent_to_a_study_in_other_terms(fitted):
    tokens = shifted_vot([0]).tokens()
    renamed = {c.upper(): own for c, own in fitted.study.tables["prior"]["categories"].items()}
    others = {
        "use the cues": {"tokens": {"file": tokens.assign(lag=tokens["vot"]), "cues": ["lag"]}},
        "in ms, but this study has it in s": {"tokens": {"file": tokens, "cues": ["vot"], "units": "s"}},
        "know the categories": {"prior": {"categories": renamed}},
    }
    for said, tables in others.items():
        with pytest.raises(aa.InputError, match=said):
            shifted_vot([0], **tables).with_listeners(fitted.study).experiment()
    with pytest.raises(aa.InputError, match="has one too"):
        shifted_vot([0], listeners=ADAPTOR, listeners_from=fitted.study).experiment()
    with pytest.raises(aa.InputError, match="has not been fitted"):
        shifted_vot([0]).with_listeners(answered([0])).experiment()
    with pytest.raises(aa.InputError, match="over tokens and over transcriptions"):
        example("segments").with_listeners(fitted.study).experiment()


def test_a_moved_folder_says_what_it_needs_and_still_lends_its_listener(tmp_path, fitted):
    tables = fitted.study.tables
    tables["tokens"]["file"].to_csv(tmp_path / "tokens.csv", index=False)
    answered([-10, 0, 15]).replace(tokens=tmp_path / "tokens.csv").fit(ess=100).save(tmp_path / "out")
    moved = shutil.move(tmp_path / "out", tmp_path / "far" / "away")
    assert (moved / "fitted.toml").read_text().splitlines()[1] == '#   "../tokens.csv"'
    with pytest.raises(aa.InputError, match=r"tokens.csv.* must move with it"):
        aa.Study.from_file(moved / "fitted.toml").predict()

    answered([5, 10]).fit(ess=100).save(tmp_path / "new")
    arguments = ["fit", str(tmp_path / "new" / "fitted.toml"), "--listeners", str(moved / "fitted.toml")]
    printed = CliRunner().invoke(app, [*arguments, "--out", str(tmp_path / "scored")]).output
    assert "nothing of it was refitted" in printed


def test_a_study_that_borrows_from_one_in_memory_can_be_saved(tmp_path, fitted):
    result = shifted_vot([0, 10]).with_listeners(fitted.study).select(k=4)
    result.save(tmp_path)
    np.testing.assert_allclose(predictions(aa.Study.from_file(tmp_path / "selected.toml")), predictions(result.study))


def test_a_study_cannot_borrow_from_itself(tmp_path, fitted):
    fitted.save(tmp_path)
    path = tmp_path / "fitted.toml"
    path.write_text('listeners_from = "fitted.toml"\n' + path.read_text())
    with pytest.raises(aa.InputError, match="lead back"):
        aa.Study.from_file(path).predict()


def test_a_segment_listeners_variance_is_fitted_to_transcription_responses(tmp_path):
    given = {"prior_mean": -4, "overall_variance": 2, "accent_variance": 1.5}
    whole = example("segments").replace(listeners={"hierarchical": given | {"talker_variance": 0.15}})
    trials = whole.experiment().schedule.answered.assign(log_p=predictions(whole)[0])
    log_odds = 2 * (trials["log_p"] - trials["log_p"].mean()) / trials["log_p"].std()
    rows = pd.concat([trials.assign(participant=trials["condition"] + str(i), z=log_odds) for i in range(60)])
    rows["response"] = np.random.default_rng(0).binomial(10, 1 / (1 + np.exp(-rows["z"])))
    source = {"file": rows[["participant", "condition", "talker", "item", "response"]].assign(keywords=10)}
    listeners = {"hierarchical": given | {"free": "talker_variance"}}
    result = whole.replace(listeners=listeners, responses=source | {"task": "transcription"}).fit(ess=100)
    found = result.parameters.set_index("parameter")["median"]
    low, high = result.parameters.loc[0, ["low", "high"]]
    assert low < 0.15 < high < 1
    assert found["transcription_slope"] == pytest.approx(2, rel=0.05)
    assert "as well as their noise" in result.answer[0]
    result.save(tmp_path)
    saved = aa.Study.from_file(tmp_path / "fitted.toml")
    assert saved.listener().parameters.talker_variance == pytest.approx(found["talker_variance"], rel=0.05)


def test_a_segment_listeners_interpolated_predictions_are_its_own():
    free = {"free": ["accent_variance", "talker_variance"]}
    design = example("segments").replace(listeners={"hierarchical": free}).experiment()
    run, between = design.forecast(design.schedule).run(), design.kind.free(design.recipes[0])
    z = np.random.default_rng(0).normal(size=(4, 2))
    exact = np.concatenate([run(between.listener(own[None])) for own in z])
    assert np.abs(between.predictions(z, None, run) - exact).max() < 0.002 * exact.std()


def test_other_cores_change_no_digit_and_progress_ends_near_its_total(monkeypatch):
    monkeypatch.setattr("accentadapt.workflows.fit.workers._WORTH_STARTING", 0)
    monkeypatch.setattr("accentadapt.workflows.fit.workers._WORTH_SHARING", 0)
    monkeypatch.setattr("accentadapt.workflows.fit.workers._Sent.has_arrived", True)
    given = responses(study().predict(resamples=100).predictions, "categorization")
    whole = study(responses=given, listeners={"adaptor": {"nu": 9, "free": "kappa", "by_participant": "lapse"}})
    steps = []
    alone, shared = (whole.fit(ess=100, jobs=jobs, progress=lambda *step: steps.append(step)) for jobs in (1, 2))
    pd.testing.assert_frame_equal(alone.draws, shared.draws, check_exact=True)
    done, total = np.array(steps[: len(steps) // 2]).T
    assert (np.diff(done) >= 0).all() and (done < total).all() and done[-1] > 0.6 * total[-1]
