"""The real speech model, on the tutorial's synthetic words."""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile
from scipy import special
from scipy.signal import resample_poly
from simulated import Wrapper
from textgrids import write
from typer.testing import CliRunner

import accentadapt as aa
from accentadapt.cli import app
from accentadapt.files.audio import Audio
from accentadapt.speech.ear import Ear, prepared

pytestmark = pytest.mark.usefixtures("speech_model")
SPEECH = Path(__file__).parents[2] / "docs" / "speech"
SOURCE = {"file": SPEECH, "pattern": "{talker}/{block}_{text}"}


def study(**tables):
    conditions = {
        name: {"where": {"talker": talker, "block": "exposure"}}
        for name, talker in (("accented", "ana"), ("native", "native"))
    }
    return aa.Study(
        **{
            "recordings": SOURCE,
            "conditions": conditions | {"none": {}},
            "test": {"where": {"talker": ["ana", "bo"], "block": "test"}},
            "power": {"contrast": ["accented", "none"]},
        }
        | tables
    )


def accuracy(file, **source):
    """Of every recording, by item."""
    every = aa.Study(recordings={"file": file, **source}, test={"where": {}})
    return every.predict(resamples=100).predictions.set_index("item")["p_correct"]


def samples(talker, word):
    return soundfile.read(next((SPEECH / talker).glob(f"*_{word}.mp3")))[0]


@pytest.mark.parametrize("command", ["select", "lists", "transcribe", "power", "compare", "fit"])
def test_each_page_fits_every_screen_and_paper(open_report, command):
    whole = study(listeners={"adaptor": {}})
    if command in ("compare", "fit"):
        trials = whole.lists(3, simulate=True).lists
        whole = study(
            responses={"file": trials, "task": "transcription", "trial_by_trial": True}, listeners={"adaptor": {}}
        )
    options = {"lists": {"participants": 2}, "power": {"difference": 1, "simulations": 4, "participants": 8}}
    page = open_report(getattr(whole, command)(**options.get(command, {})))
    assert page.locator("table").count() > 0


def test_the_ear_gives_what_transformers_does_whatever_shares_the_batch(speech_model):
    import torch
    from transformers import AutoModelForCTC

    sounds = [prepared(Audio.open(path).read(), 16_000).samples for path in sorted((SPEECH / "bo").iterdir())[:3]]
    sounds.append(prepared(np.concatenate([samples("bo", "house"), samples("ana", "green")])[None], 16_000).samples)
    model = AutoModelForCTC.from_pretrained(speech_model.folder)
    for sound, ours in zip(sounds, Ear(speech_model.folder, "wav2vec2", True, 4).encode(sounds)):
        with torch.inference_mode():
            theirs = model(torch.from_numpy(sound)[None], output_hidden_states=True)
        np.testing.assert_allclose(ours.features, theirs.hidden_states[4][0], atol=1e-3)
        np.testing.assert_allclose(np.exp(ours.letters), theirs.logits[0].softmax(-1), atol=1e-3)


def test_level_sample_rate_channels_and_silence_make_no_difference(tmp_path):
    sound = samples("ana", "fill")
    versions = {
        "plain": (sound, 16_000),
        "quiet": (sound / 100, 16_000),
        "fast": (resample_poly(sound, 3, 1), 48_000),
        "stereo": (np.column_stack([0 * sound, sound]), 16_000),
        "late": (np.pad(sound, 32_000), 16_000),
    }
    for name, (own, rate) in versions.items():
        soundfile.write(tmp_path / f"{name}.wav", own, rate, "FLOAT")
    p = accuracy(tmp_path, constants={"text": "fill"})
    assert p["quiet"] == pytest.approx(p["plain"], abs=1e-3) == p["stereo"]
    assert np.ptp(p) < 0.05


def test_an_accent_makes_its_own_words_hard_and_names_what_they_are_heard_as(open_report):
    result = study(recordings=SOURCE | {"audio_in_report": True}, test={"where": {"block": "test"}}).predict(
        resamples=100
    )
    p = result.recordings.pivot(index="item", columns="talker", values="p_correct")
    changed = ["think", "thick", "math", "faith", "ship", "sit", "fill", "vest", "vase"]
    loss = p["native"] - p["ana"]  # one voice, with and without the accent
    assert loss[changed].mean() > 0.15 > 2 * abs(loss[["boat", "house", "green", "clock"]].mean())
    assert result.talkers["talker"][0] == "native"
    heard = result.confusions.query("talker != 'native'").groupby("item")["heard"].agg(set)
    assert {"sick", "face", "best"} <= heard["thick"] | heard["faith"] | heard["vest"]
    assert (
        result.confusions.groupby(["talker", "item"])["p"].sum()
        <= 1 - p.stack().swaplevel()[result.confusions.groupby(["talker", "item"])["p"].sum().index] + 1e-9
    ).all()
    assert (
        "checked against people" in " ".join(result.answer)
        and len(result.run()["settings"]["speech_model"]["revision"]) == 40
    )
    assert open_report(result).locator("audio").count() == len(result.recordings)
    assert "data:audio" not in study().predict(resamples=100).html()


def test_hearing_the_accent_helps_and_hearing_native_speech_does_not():
    means = study(listeners={"adaptor": {"kappa": 3}, "fixed": {}}).predict(resamples=100).means
    p = means.pivot(index="condition", columns="listener", values="estimate")
    assert (
        p.loc["accented", "adaptor"] - p.loc["none", "adaptor"]
        > 0.01
        > p.loc["native", "adaptor"] - p.loc["none", "adaptor"]
    )
    assert np.ptp(p["fixed"]) < 1e-9


@dataclass(frozen=True)
class Gaining:
    """Each recording has its own difficulty, and its own gain around the `mean`."""

    seed: int
    mean: float
    has_heard: bool = False

    def expose(self, exposure):
        return Gaining(self.seed, self.mean, self.has_heard or len(exposure) > 0)

    def predict(self, test):
        own = [np.random.default_rng([self.seed, *name.encode()]).normal(size=2) for name in test["audio"]]
        ease, gain = np.transpose(own)
        return test.assign(p_correct=special.expit(ease + self.has_heard * (self.mean + 0.5 * gain) - 0.25 * gain))


def share_called_clear(mean, runs, **where):
    planned = study(test={"where": {"block": "test", "talker": ["ana", "bo"]} | where})
    answers = (planned.replace(listeners={"it": Gaining(seed, mean)}).predict(resamples=200) for seed in range(runs))
    return np.mean(["no accident" in " ".join(own.answer) for own in answers])


def test_a_difference_is_seldom_called_clear_when_recordings_gain_nothing_on_average():
    few = {"talker": "bo", "text": ["ship", "sit", "fill", "live", "vest", "vase"]}
    assert share_called_clear(0, 40, **few) <= 0.1
    assert share_called_clear(0.4, 10) >= 0.8


def test_every_workflow_runs_and_a_wrapper_gets_the_same_numbers(tmp_path):
    planned = study(listeners={"it": {"kappa": 3}})
    trials = planned.lists(12, simulate=True).lists
    trials = trials.assign(role=trials["role"].replace({"test": "both"}))
    own = planned.replace(
        conditions=None, test=None, responses={"file": trials, "task": "transcription", "trial_by_trial": True}
    )
    wrapped = own.replace(listeners={"it": Wrapper(own.listener())})
    np.testing.assert_allclose(*(s.predict(resamples=100).predictions["p_correct"] for s in (own, wrapped)), atol=1e-5)

    answered = planned.replace(responses={"file": planned.lists(12, simulate=True).lists, "task": "transcription"})
    assert answered.compare().comparison["p"][0] < 0.05
    fitted = answered.replace(listeners={"it": {"free": ["kappa"]}, "fixed": {}}).fit(ess=100)
    assert set(fitted.parameters["parameter"]) == {"kappa", "recognition_intercept", "recognition_slope"}
    fitted.save(tmp_path)
    assert len(aa.Study.from_file(tmp_path / "fitted.toml").predict(resamples=100).summary)
    assert len(planned.select(choose="exposure", k=4).selection) == 4


def test_typed_words_are_scored_on_the_text_and_shuffled_ones_follow_nothing():
    rows = study().predict(resamples=100).predictions.query("condition != 'native'")
    rng = np.random.default_rng(0)

    def follows(p):
        given = pd.concat([rows.assign(participant=rows["condition"] + str(n)) for n in range(10)])
        is_right = rng.random(len(given)) < np.tile(p, 10)
        given = given.assign(
            response=np.where(is_right, given["text"].replace({"boat": "Boat.", "vase": "vase"}), "zzz")
        )
        compared = study(
            responses={
                "file": given[["participant", "condition", "talker", "item", "response"]],
                "task": "transcription",
            }
        ).compare()
        assert list(compared.scores["score"]) == list(is_right)
        return compared.comparison["p"][0] < 0.05

    by_recording = rows.groupby(["talker", "item"], sort=False)["p_correct"].mean().to_numpy()
    assert follows(rows["p_correct"])
    assert sum(follows(np.tile(rng.permutation(by_recording), 2)) for _ in range(8)) <= 1


def test_power_gives_a_number_only_for_an_effect_that_is_stated():
    settings = {
        "participants": [20, 60],
        "simulations": 40,
        "effect_scales": [0, 1],
        "exposure": [],
        "test_items": [],
        "jobs": 1,
    }
    alone = study().power(**settings)
    assert alone.answer[0].startswith("No number") and "preregistration" not in " ".join(alone.answer)
    assert (alone.power.query("effect_scale == 0")["power"] < 0.13).all()
    stated = study().power(difference=0.8, **settings)
    assert "as you stated" in stated.answer[0] and 5 < stated.pilot_sizes["participants"].iloc[0] < 40
    assert "If the effect is as stated" in stated.html()


def test_only_the_listener_that_was_checked_is_said_to_have_been():
    def is_called_checked(listener):
        return "has been checked against people" in " ".join(study(listeners={"it": listener}).predict().answer)

    assert is_called_checked({"kappa": 3})
    assert not is_called_checked({"frequency_weight": 5})
    assert not is_called_checked(Gaining(0, 0))


def test_learning_without_labels_is_refused_since_the_listener_knows_the_words():
    trials = study().lists(2, simulate=True).lists
    responses = {"file": trials, "task": "transcription", "trial_by_trial": True, "labelled": False}
    with pytest.raises(aa.InputError, match="labelled = false"):
        study(conditions=None, test=None, responses=responses).predict()


def test_select_keeps_to_a_range_of_difficulty():
    p = (
        study()
        .predict(resamples=100)
        .predictions.query("condition != 'native'")
        .groupby(["talker", "item"])["p_correct"]
        .mean()
    )
    chosen = study().select(k=4, difficulty=[0.5, 0.9]).selection
    assert p[pd.MultiIndex.from_frame(chosen)].between(0.5, 0.9).all()
    with pytest.raises(aa.InputError, match="too few"):
        study().select(k=4, difficulty=[0, 0.1])


def test_sentences_with_keywords_and_words_from_beside_the_file(tmp_path):
    words = ["green", "thick", "house"]
    for talker in ("native", "ana"):
        parts = [samples(talker if word == "thick" else "native", word) for word in words]
        soundfile.write(tmp_path / f"{talker}.wav", np.concatenate(parts), 16_000)
    (tmp_path / "native.lab").write_text("Green, thick house.")
    write(
        tmp_path / "ana.TextGrid",
        [("words", [(0, 0.1, "sil"), *((n + 0.1, n + 1.1, word) for n, word in enumerate(words))])],
    )
    whole = accuracy(tmp_path)
    thick, others = (accuracy(tmp_path, constants={"keywords": own}) for own in ("thick", "green house"))
    pd.testing.assert_series_equal(whole, (thick + 2 * others) / 3, atol=1e-6)
    sentences = aa.Study(recordings=tmp_path, test={"where": {}}).predict(resamples=100).recordings
    assert sentences.set_index("item").loc["ana", "misheard_as"].startswith("thick→")
    assert thick["native"] - thick["ana"] > 0.15 > abs(others["native"] - others["ana"])


def test_every_bad_recording_is_listed_at_once(tmp_path):
    soundfile.write(tmp_path / "house.wav", np.zeros(8000), 16_000)
    soundfile.write(tmp_path / "green.wav", np.zeros(0), 16_000)
    soundfile.write(tmp_path / "clock.wav", np.tile(samples("bo", "clock"), 80), 16_000)
    soundfile.write(tmp_path / "blorfy.wav", samples("bo", "boat"), 16_000)
    (tmp_path / "north.wav").write_text("no sound")
    with pytest.raises(aa.InputError) as error:
        accuracy(tmp_path)
    for fault, name in {
        "Silent": "house",
        "Empty": "green",
        "Over the limit": "clock",
        "Not readable": "north",
        "Not in the dictionary": "blorfy",
    }.items():
        assert any(line.startswith(fault) and f"{name}.wav" in line for line in str(error.value).split("\n"))


def test_a_second_run_encodes_nothing_and_a_damaged_cache_does_no_harm(tmp_path, monkeypatch):
    monkeypatch.setenv("ACCENTADAPT_CACHE", str(tmp_path / "cache"))
    (tmp_path / "t").mkdir()
    shutil.copy(SPEECH / "bo" / "test_ship.mp3", tmp_path / "t" / "ship.mp3")
    first = accuracy(tmp_path / "t")
    with monkeypatch.context() as patch:
        patch.delattr(Ear, "encode")
        assert accuracy(tmp_path / "t").equals(first)
    for entry in (tmp_path / "cache").rglob("*.npz"):
        entry.write_bytes(entry.read_bytes()[:100])
    np.testing.assert_allclose(accuracy(tmp_path / "t"), first, atol=1e-3)


def test_a_model_from_a_folder_runs_none_of_its_code(speech_model, tmp_path):
    folder = tmp_path / "model"
    folder.mkdir()
    for file in speech_model.folder.iterdir():
        (folder / file.name).symlink_to(file.resolve())
    config = speech_model.settings("config.json") | {
        "auto_map": {"AutoModelForCTC": "own.Model", "AutoConfig": "own.Config"}
    }
    (folder / "config.json").unlink()
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    source = {"pattern": "*_{text}"}
    file = SPEECH / "bo" / "test_ship.mp3"
    np.testing.assert_allclose(accuracy(file, model=folder, **source), accuracy(file, **source), atol=1e-3)
    assert not (tmp_path / "ran").exists()


def test_without_the_model_or_the_extra_the_message_says_what_to_do(monkeypatch):
    def offline(*arguments, **options):
        raise OSError("no connection")

    monkeypatch.setattr("huggingface_hub.snapshot_download", offline)
    with pytest.raises(aa.InputError, match='model = "path/to/folder"'):
        study().predict()
    monkeypatch.setattr("accentadapt.errors.find_spec", lambda name: name != "torch")
    with pytest.raises(aa.AccentAdaptError, match=r'pip install "\.\[speech\]"'):
        study().predict()


def test_another_model_dictionary_and_frequencies_learn_from_native_recordings(tmp_path):
    entries = {
        "ship": "ʃ ɪ p",
        "sheep": "ʃ i p",
        "sit": "s ɪ t",
        "seat": "s i t",
        "leave": "l i v",
        "live": "l ɪ v",
        "fill": "f ɪ l",
    }
    (tmp_path / "own.dict").write_text("".join(f"{word}\t{phones}\n" for word, phones in entries.items()), "utf-8")
    pd.DataFrame({"word": list(entries), "frequency": 10}).to_csv(tmp_path / "counts.csv", index=False)
    source = SOURCE | {
        "model": "openai/whisper-tiny",
        "dictionary": tmp_path / "own.dict",
        "frequencies": tmp_path / "counts.csv",
    }
    source["where"] = {"text": ["ship", "sit", "leave", "live", "fill"]}
    other = aa.Study(recordings=source, test={"where": {"talker": "ana"}})
    with pytest.raises(aa.InputError, match="native recordings"):
        other.predict()
    result = other.replace(prior={"where": {"talker": "native"}}).predict(resamples=100)
    assert set(result.confusions["heard"]) <= set(entries) and "not calibrated" in result.answer[-1]


def test_model_labelled_textgrids_feed_errors_and_measure_and_keep_corrections(tmp_path, parselmouth):
    def run(*arguments):
        done = CliRunner().invoke(app, [*map(str, arguments), "--pattern", SOURCE["pattern"]], catch_exceptions=False)
        assert "odel-labelled" in done.output
        return done.output

    run("transcribe", SPEECH, "--out", tmp_path)
    table = aa.load(tmp_path / "transcriptions.csv").fillna("")
    wrong = table.groupby("talker")["errors"].agg(lambda own: " ".join(own).split())
    assert wrong["ana"].count("θ→s") >= 4 and len(wrong["native"]) < len(wrong["ana"]) / 2
    grids = tmp_path / "textgrids"
    assert all(parselmouth.read(str(path)).xmin == 0 for path in grids.rglob("*.TextGrid"))

    run("errors", grids, "--constant", "accent=simulated", "--out", tmp_path / "errors")
    aligned = aa.load(tmp_path / "errors" / "alignments.csv").fillna("")
    assert sorted(aligned["errors"]) == sorted(table["errors"]) and set(aligned["labelled_by"]) == {"model"}
    run("measure", SPEECH / "bo", "--per", "vowel", "--audio", "phone", "--out", tmp_path / "measured")
    tokens = aa.load(tmp_path / "measured" / "tokens.csv").set_index("item")
    assert tokens.loc["green", "f2"] > 1800 > 1400 > tokens.loc["boat", "f2"]

    corrected = grids / "ana" / "test_thick.TextGrid"
    corrected.write_text(text := corrected.read_text("utf-8").replace("model-labelled", "notes"), "utf-8")
    assert "test_thick" in run("transcribe", SPEECH, "--out", tmp_path) and corrected.read_text("utf-8") == text
