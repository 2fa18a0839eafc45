import pandas as pd
import pytest
from simulated import transcriptions

import accentadapt as aa


def test_the_corpus_has_the_known_errors(shared):
    errors = aa.count_errors(shared / "studies" / "l2arctic-words.tsv").errors
    assert (errors["count"].sum(), errors["error"].nunique()) == (16_406, 601)


@pytest.mark.parametrize("intended", ["reference", "dictionary"])
def test_archive_passages_divide_into_words(shared, intended):
    text = (shared / "data" / "accent-archive-passage.txt").read_text()
    settings = (
        {"reference": "reference_unlabelled"} if intended == "reference" else {"dictionary": "cmudict", "text": text}
    )
    columns = {"talker": "speaker", "accent": "native_language", "produced": "ipa"}
    words = aa.align(shared / "data" / "accent-archive.tsv", columns=columns, diacritics="ignore", **settings)
    stella = words[words["intended"] == "s t ɛ l ə"]
    assert len(stella) == words["talker"].nunique() and stella["produced"].str.startswith("s t").all()
    assert words[words["intended"] == "s t eɪ ʃ ə n"]["produced"].str.fullmatch("s t eɪ? ʃ (ə )?n").all()


def test_the_dictionarys_closest_variant_is_intended(tmp_path):
    (tmp_path / "words.dict").write_text("either\ti ð ɚ\neither(2)\taɪ ð ɚ\n", encoding="utf-8")
    rows = (
        transcriptions(("a1", "s", "", "aɪdɚ"), ("a2", "s", "", "iðɚ")).drop(columns="intended").assign(word="Either,")
    )
    assert list(aa.align(rows, dictionary=str(tmp_path / "words.dict"))["errors"]) == ["ð→d", ""]


def test_a_reference_talker_gives_intended_forms_word_by_word():
    rows = pd.DataFrame(
        {"talker": [*"rrx"], "accent": [*"rrx"], "word": ["the", "cat", "cat"], "produced": ["ðə", "kæt", "kɛt"]}
    )
    assert list(aa.align(rows, reference="r")["errors"]) == ["æ→ɛ"]


def test_a_dash_is_silence_and_an_empty_cell_is_not_transcribed():
    result = aa.count_errors(transcriptions(("a", "s", "ðə", "-"), ("a", "s", "kæt", "")))
    assert list(result.alignments["errors"]) == ["ð→∅ ə→∅"] and "1 row" in result.notes[0]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (transcriptions(("a", "s", "ðə", "də"), ("a", "s", "kæt", "k@t")), r'row 2: "@" \(U\+0040\)'),
        (transcriptions(("a", "s", "ðə", "də"), ("a", "t", "ðə", "də")).assign(accent=["x", "y"]), "two accents"),
        (transcriptions(("a", "s", "-", "ʌm")), "no opportunity"),
        (transcriptions(("a", "s", "", "də")), "nothing says what was intended"),
        (transcriptions(("a", "s", "ðə", "də" * 3000)), "limit of 5,000"),
    ],
)
def test_bad_transcriptions_name_the_cause(rows, message):
    with pytest.raises(aa.InputError, match=message):
        aa.count_errors(rows)


@pytest.mark.parametrize(
    ("intended", "produced", "errors"),
    [("b əʊ t", "b oː t", "əʊ→oː"), ("s aj d", "sajt", "d→t"), ("ju si", "ju s", "i→∅"), ("th ih n", "s ih n", "θ→s")],
)
def test_both_sides_of_a_row_are_divided_alike(intended, produced, errors):
    assert " ".join(aa.align(transcriptions(("a", "s", intended, produced)))["errors"]).strip() == errors


@pytest.mark.parametrize("mark", ["NA", "n/a", "NaN", "null"])
def test_a_mark_for_missing_is_not_speech(mark):
    rows = transcriptions(("a", "s", "b{g", mark), ("a", "t", "dOg", "dOk"))
    assert list(aa.align(rows, alphabet="xsampa")["errors"]) == ["ɡ→k"]


def test_a_word_of_one_long_segment_has_its_opportunity():
    errors = aa.count_errors(transcriptions(("a", "s", "s aj d", "s aj d"), ("a", "t", "aj", "a"))).errors
    assert errors[["error", "count", "opportunities"]].to_numpy().tolist() == [["aj→a", 1, 2]]
