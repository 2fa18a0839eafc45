import numpy as np
import pandas as pd
import pytest
import soundfile
from textgrids import write
from voices import UPPER_FORMANTS, in_a_row, record, vowel

import accentadapt as aa

MAN = (600, 1200, 2500, *UPPER_FORMANTS["m"])
WOMAN = (430, 2700, 3300, *UPPER_FORMANTS["w"])
PITCHES = {"m": (60, 100, 150), "w": (170, 215, 260), "c": (250, 325, 400)}


def measured(folder, **settings):
    return aa.measure(folder, audio=["word"], jobs=1, **settings).tokens


def test_men_women_and_children_at_peterson_and_barneys_means(shared, tmp_path):
    means = pd.read_csv(shared / "data" / "peterson-barney.csv").groupby(["type", "vowel"])[["f1", "f2", "f3"]].mean()
    truth = []
    for group, pitches in PITCHES.items():
        for f0, rate in zip(pitches, (44_100, 16_000, 22_050)):
            formants = means.loc[group].to_numpy()
            sounds = [vowel(f0, [*own, *UPPER_FORMANTS[group]], rate, glide=0.02) for own in formants]
            record(tmp_path / f"{len(truth):03}.wav", sounds, rate)
            truth += [(f0, *own[:2]) for own in formants]

    def share_right(**settings):
        errors = np.abs(measured(tmp_path, **settings)[["f0", "f1", "f2"]].to_numpy() / truth - 1)
        return (errors < [0.03, 0.1, 0.1]).all(axis=1).mean()

    assert share_right() >= 0.95
    assert share_right(pitch_floor=75, pitch_ceiling=600, formant_ceiling=5500) < 0.75


def test_a_token_far_from_its_talkers_usual_pitch_gets_a_range_of_its_own(tmp_path):
    pitches = [150] * 8 + [60, 400]
    record(tmp_path / "a.wav", [vowel(f0, MAN) for f0 in pitches])
    tokens = measured(tmp_path)
    assert list(tokens["f0"]) == pytest.approx(pitches, rel=0.01)
    assert tokens["pitch_floor"].nunique() == 3


def test_the_settings_in_the_table_give_its_values_in_praat(tmp_path, parselmouth):
    call = parselmouth.praat.call
    record(tmp_path / "a.wav", [vowel(220, WOMAN, glide=0.1), vowel(200, (800, 1500, 2900, 4100, 5200), glide=0.1)])
    sound = parselmouth.Sound(str(tmp_path / "a.wav"))
    for row in measured(tmp_path).itertuples():
        pitch = call(sound, "To Pitch", 0, row.pitch_floor, row.pitch_ceiling)
        track = call(sound, f"To Formant ({row.formant_method})", 0, 5, row.formant_ceiling, 0.025, 50, 1, 5, 1e-6)
        assert row.f0 == pytest.approx(call(pitch, "Get mean", row.start, row.start + 0.3, "Hertz"))
        assert [row.f1, row.f2] == pytest.approx(
            [track.get_value_at_time(n, row.start + 0.15) for n in (1, 2)], rel=0.01
        )


def test_a_long_recording_in_stretches_agrees_with_praat_on_the_whole(tmp_path, monkeypatch, parselmouth):
    call = parselmouth.praat.call
    for module in ("acoustics", "workflow"):
        monkeypatch.setattr(f"accentadapt.workflows.measure.{module}.STRETCH", 1)
    record(tmp_path / "a.wav", [vowel(100 + 5 * n, MAN, glide=0.1, seed=n) for n in range(12)])
    tokens = measured(tmp_path, pitch_floor=70, pitch_ceiling=300, formant_ceiling=5000)
    sound = parselmouth.Sound(str(tmp_path / "a.wav"))
    pitch, track = sound.to_pitch(None, 70, 300), sound.to_formant_burg(None, 5, 5000)
    for row in tokens.itertuples():
        expected = [
            call(pitch, "Get mean", row.start, row.start + 0.3, "Hertz"),
            track.get_value_at_time(1, row.start + 0.15),
            call(sound.to_intensity(70), "Get mean", row.start, row.start + 0.3, "energy"),
        ]
        assert [row.f0, row.f1, row.intensity] == pytest.approx(expected, rel=0.002)


def test_two_speakers_in_a_conversation_are_each_measured_on_their_own_channel(tmp_path):
    his, hers = vowel(110, MAN), vowel(220, WOMAN)
    left, intervals = in_a_row([0.2 * hers, 0.02 * his] * 2)
    right, _ = in_a_row([0.2 * hers, his] * 2)
    soundfile.write(tmp_path / "talk.wav", np.column_stack([left, right]), 22_050)
    write(tmp_path / "talk.TextGrid", [("Ann - words", intervals[::2]), ("Bo - words", intervals[1::2])])
    tokens = measured(tmp_path)
    assert list(tokens["talker"]) == ["Ann", "Ann", "Bo", "Bo"] and list(tokens["channel"]) == [1, 1, 2, 2]
    assert list(tokens["f0"]) == pytest.approx([220, 220, 110, 110], rel=0.01)


def test_two_voices_at_once_need_the_channel_and_one_voice_twice_does_not(tmp_path):
    hers, intervals = in_a_row([vowel(220, WOMAN)])
    write(tmp_path / "a.TextGrid", [("words", intervals)])
    soundfile.write(tmp_path / "a.wav", np.column_stack([in_a_row([vowel(110, MAN)])[0], hers]), 22_050)
    with pytest.raises(aa.InputError, match="--channel"):
        measured(tmp_path)
    assert measured(tmp_path, channel=2)["f0"][0] == pytest.approx(220, rel=0.01)
    for other in (np.roll(-hers, 40) / 2, 0 * hers):
        soundfile.write(tmp_path / "a.wav", np.column_stack([other, hers]), 22_050)
        assert measured(tmp_path)["f0"][0] == pytest.approx(220, rel=0.01)


@pytest.mark.parametrize("name", ["A.Wav", "a.FLAC", "a.ogg", "a.aiff", "a.mp3"])
def test_recordings_in_any_format_and_case(tmp_path, name):
    samples, intervals = in_a_row([vowel(120, MAN)])
    write(tmp_path / "a.TextGrid", [("words", intervals)])
    soundfile.write(tmp_path / name, samples, 22_050)
    assert measured(tmp_path).loc[0, ["f0", "f1"]].tolist() == pytest.approx([120, 600], rel=0.05)


def test_a_recording_too_short_for_intensity_still_has_its_other_measures(tmp_path):
    soundfile.write(tmp_path / "a.wav", vowel(120, MAN, seconds=0.065), 22_050)
    write(tmp_path / "a.TextGrid", [("words", [(0, 0.065, "a")])])
    row = measured(tmp_path, pitch_floor=75).loc[0]
    assert np.isnan(row["intensity"]) and [row["f0"], row["f1"]] == pytest.approx([120, 600], rel=0.05)


def test_telephone_speech_has_fewer_formants_below_its_ceiling(tmp_path):
    record(tmp_path / "a.wav", [vowel(210, (800, 1500, 2900, 4100), 8000)], 8000)
    row = measured(tmp_path).loc[0]
    assert row["formant_ceiling"] == 4000 and [row["f1"], row["f2"]] == pytest.approx([800, 1500], rel=0.05)


def test_every_file_without_its_sound_is_listed(tmp_path):
    for name in "abc":
        record(tmp_path / f"{name}.wav", [vowel(120, MAN)])
    (tmp_path / "a.wav").unlink()
    (tmp_path / "b.wav").write_text("no sound")
    with pytest.raises(aa.InputError, match=r"(?s)a\.wav.*b\.wav cannot be read"):
        measured(tmp_path)
    assert list(measured(tmp_path, skip_unreadable=True)["file"]) == ["c"]


@pytest.mark.parametrize("settings", [{"formant_ceiling": 5.5}, {"pitch_floor": 300, "pitch_ceiling": 200}])
def test_impossible_settings_are_refused(tmp_path, settings):
    with pytest.raises(aa.InputError, match=r"in Hz|below"):
        measured(tmp_path, **settings)
