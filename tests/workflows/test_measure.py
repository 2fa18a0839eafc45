import re

import numpy as np
import pytest
from textgrids import in_turn, vowel_noise_silence, write

import accentadapt as aa

ABOUT = [
    ("words", [(0, 0.4, "about"), (0.4, 0.5, ""), (0.5, 0.8, "None")]),
    ("phones", in_turn("AH0", "B", "AW1", "T", "sp", "N", "AH1", "N")),
    ("cues", [(0.2, 0.31, "vowel"), (0.31, 0.37, "Closure"), (0.37, 0.41, "burst"), (0.6, 0.7, "vowel")]),
]


def test_durations_context_and_columns_from_the_name(tmp_path, open_report):
    write(tmp_path / "007_test.TextGrid", ABOUT)
    result = aa.measure(tmp_path, pattern="{talker}_{block}")
    first, second = result.tokens.to_dict("records")
    context = {"category": "T", "previous": "AW", "next": "#", "segments": 4, "syllables": 2, "stressed": 1}
    assert (
        first.items()
        >= ({"talker": "007", "block": "test", "vowel": 110, "closure": 60, "burst": 40} | context).items()
    )
    assert (second["item"], second["category"]) == ("None", "AH") and np.isnan(second["burst"])
    assert "closure in 1" in open_report(result).inner_text("main")


def test_one_row_for_each_phone_in_ipa(tmp_path):
    write(tmp_path / "a.TextGrid", [ABOUT[0], ("phones", in_turn("ə", "ˈb", "aʊ", "t", "", "n", "ʌ", "n̩"))])
    tokens = aa.measure(tmp_path, per="phone").tokens
    assert list(tokens["category"][:4]) == ["ə", "b", "aʊ", "t"] and list(tokens["stressed"][:4]) == [0, 1, 1, 1]
    assert list(tokens["syllables"]) == [2] * 7
    assert list(aa.measure(tmp_path, per="vowel").tokens["category"]) == ["ə", "aʊ", "ʌ", "n̩"]


def test_an_unreadable_file_fails_by_name_unless_skipped(tmp_path):
    write(tmp_path / "good.TextGrid", ABOUT)
    (tmp_path / "bad.TextGrid").write_text("not one")
    with pytest.raises(aa.InputError, match=r"bad\.TextGrid"):
        aa.measure(tmp_path, jobs=2)
    result = aa.measure(tmp_path, skip_unreadable=True)
    assert len(result.tokens) == 2 and "bad.TextGrid" in result.notes[0]


@pytest.mark.parametrize(
    ("cues", "message"),
    [([(0.1, 0.2, "vot"), (0.2, 0.3, "vot")], "2 intervals"), ([(0.42, 0.48, "vot")], "under no word")],
)
def test_doubtful_annotations_are_refused(tmp_path, cues, message):
    write(tmp_path / "a.TextGrid", [ABOUT[0], ("cues", cues)])
    with pytest.raises(aa.InputError, match=message):
        aa.measure(tmp_path)


def test_a_known_vowel_is_measured_and_the_unmeasurable_is_missing_not_zero(tmp_path):
    write(tmp_path / "a.TextGrid", [("words", [(0.05, 0.25, "vowel"), (0.35, 0.55, "noise"), (0.65, 0.85, "silence")])])
    vowel_noise_silence(tmp_path / "a.wav")
    vowel, noise, silence = aa.measure(tmp_path, audio=["word"], formant_ceiling=5000).tokens.to_dict("records")
    assert [vowel[name] for name in ("f0", "f1", "f2", "f3")] == pytest.approx([125, 600, 1400, 2500], rel=0.05)
    assert np.isnan(noise["f0"]) and noise["centre_of_gravity"] == pytest.approx(4000, rel=0.05)
    assert np.isnan([silence[name] for name in ("f0", "f1", "intensity", "kurtosis")]).all()


def test_autovot_equals_its_vot_tier_and_praat(shared, parselmouth):
    call = parselmouth.praat.call
    folder = shared / "data" / "autovot"
    tokens = aa.measure(
        folder,
        pattern="*_{talker}_{list}_{take}",
        audio=["word"],
        pitch_floor=75,
        pitch_ceiling=600,
        formant_ceiling=5500,
    ).tokens
    assert len(tokens) == 16 and set(tokens["talker"]) == {"1054"} and set(tokens["category"]) <= {"B", "P"}
    for row in tokens.itertuples():
        grid, sound = (
            parselmouth.read(str(folder / f"{row.file}.TextGrid")),
            parselmouth.Sound(str(folder / f"{row.file}.wav")),
        )
        start, end = (call(grid, f"Get {edge} time of interval", 3, 2) for edge in ("start", "end"))
        assert re.fullmatch("vot", call(grid, "Get label of interval", 3, 2)) and row.vot == pytest.approx(
            1000 * (end - start)
        )
        word = row.start, row.start + row.word_duration / 1000
        formants = [sound.to_formant_burg().get_value_at_time(n, np.mean(word)) for n in (1, 2, 3)]
        assert [row.f0, row.f1, row.f2, row.f3] == pytest.approx(
            [call(sound.to_pitch(), "Get mean", *word, "Hertz"), *formants], nan_ok=True
        )
