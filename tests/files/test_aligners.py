"""What aligners, annotators and dictionaries write."""

import pandas as pd
import pytest
from simulated import transcriptions
from textgrids import in_turn, write

import accentadapt as aa
from accentadapt.files.annotations import read_annotation
from accentadapt.segments.trigraphs import TRIGRAPHS


def counted(folder, **settings):
    return aa.count_errors(folder, constants={"talker": "t", "accent": "x"}, **settings)


def errors(folder, **settings):
    return list(counted(folder, **settings).alignments["errors"])


def one_word(path, word, *phones):
    write(path, [("words", [(0, round(0.1 * len(phones), 6), word)]), ("phones", in_turn(*phones))])


@pytest.mark.parametrize("command", ["text", "short text", "chronological text", "binary"])
def test_each_of_praats_formats(tmp_path, command, parselmouth):
    call = parselmouth.praat.call
    grid = call("Create TextGrid", -0.5, 1, "words bell", "bell")
    call(grid, "Insert boundary", 1, 0.25)
    call(grid, "Set interval text", 1, 1, 'say "café"')
    call(grid, "Set interval text", 1, 2, "語 𝼄 ðə")
    call(grid, "Insert point", 2, 0.4, "ding")
    call(grid, f"Save as {command} file", str(tmp_path / "a.TextGrid"))
    data = (tmp_path / "a.TextGrid").read_bytes()
    words, bell = read_annotation(data).tiers
    assert words.intervals == [(-0.5, 0.25, 'say "café"'), (0.25, 1, "語 𝼄 ðə")] and bell.intervals == [
        (0.4, 0.4, "ding")
    ]
    with pytest.raises(aa.InputError, match="cut short"):
        read_annotation(data[:-8])


def test_trigraphs_are_praats(parselmouth):
    call = parselmouth.praat.call
    grid = call("Create TextGrid", 0, 1, "a", "")
    call(grid, "Set interval text", 1, 1, " ".join("\\" + code for code in TRIGRAPHS))
    call(grid, "Convert to Unicode")
    assert call(grid, "Get label of interval", 1, 1).split(" ") == list(TRIGRAPHS.values())


def elan(phones):
    slots = "".join(f'<TIME_SLOT TIME_SLOT_ID="t{i}" {time}/>' for i, time in enumerate(phones["times"]))
    return f"""<ANNOTATION_DOCUMENT><TIME_ORDER>{slots}</TIME_ORDER>
    <TIER TIER_ID="words@Ann"><ANNOTATION>
    <ALIGNABLE_ANNOTATION ANNOTATION_ID="w" TIME_SLOT_REF1="t0" TIME_SLOT_REF2="t3">
    <ANNOTATION_VALUE>bag</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION></TIER>
    <TIER TIER_ID="phones@Ann">{"".join(f"<ANNOTATION>{own}</ANNOTATION>" for own in phones["annotations"])}</TIER>
    </ANNOTATION_DOCUMENT>"""


def test_elan_files_with_timed_and_untimed_phones(tmp_path):
    value = [f"<ANNOTATION_VALUE>{phone}</ANNOTATION_VALUE>" for phone in "bæk"]
    aligned = [
        f'<ALIGNABLE_ANNOTATION ANNOTATION_ID="p{i}" TIME_SLOT_REF1="t{i}" TIME_SLOT_REF2="t{i + 1}">{value[i]}'
        "</ALIGNABLE_ANNOTATION>"
        for i in range(3)
    ]
    after = ["", 'PREVIOUS_ANNOTATION="p0"', 'PREVIOUS_ANNOTATION="p1"']
    symbolic = [
        f'<REF_ANNOTATION ANNOTATION_ID="p{i}" ANNOTATION_REF="w" {after[i]}>{value[i]}</REF_ANNOTATION>'
        for i in (2, 0, 1)
    ]
    times = [f'TIME_VALUE="{ms}"' for ms in (100, 150, 350, 400)]
    path = tmp_path / "a.eaf"
    path.write_text(elan({"times": times, "annotations": aligned}), "utf-8")
    assert aa.measure(tmp_path, per="vowel").tokens.loc[0, ["talker", "phone_duration"]].tolist() == ["Ann", 200]
    for annotations in (aligned, symbolic):
        path.write_text(elan({"times": [times[0], "", "", times[3]], "annotations": annotations}), "utf-8")
        assert errors(path, dictionary="cmudict") == ["ɡ→k"]
        with pytest.raises(aa.InputError, match="no times of their own"):
            aa.measure(tmp_path, per="vowel")


def test_fave_with_two_speakers_and_its_noises(tmp_path):
    words = [(0, 0.1, "{LG}"), (0.1, 0.4, "CAT"), (0.4, 0.5, "sp"), (0.5, 0.6, "{NS}")]
    tiers = [("Ann - phone", in_turn("lg", "K", "EH1", "T", "sp", "ns")), ("Ann - word", words)]
    tiers += [("Bo - phone", in_turn("", "", "", "", "N", "OW1")), ("Bo - word", [(0.4, 0.6, "NO")])]
    write(tmp_path / "talk.TextGrid", tiers)
    tokens = aa.measure(tmp_path, per="phone").tokens
    assert list(tokens["talker"] + tokens["category"]) == ["AnnK", "AnnEH", "AnnT", "BoN", "BoOW"]
    words = counted(tmp_path, dictionary="cmudict").alignments
    assert list(words["talker"] + words["errors"]) == ["Annæ→ɛ", "Bo"]


def test_webmaus_brings_its_own_alphabet_and_intended_forms(tmp_path):
    spans = [(0.1, 0.4), (0.5, 0.6)]
    tiers = [
        ("ORT-MAU", [(*span, label) for span, label in zip(spans, ["bag", "I"])]),
        ("KAN-MAU", [(*span, label) for span, label in zip(spans, ["b '{ g", "aI"])]),
        ("MAU", in_turn("<p:>", "b", "{", "k", "<usb>", "aI")),
    ]
    write(tmp_path / "a.TextGrid", tiers)
    assert errors(tmp_path) == ["ɡ→k", ""]
    assert list(aa.measure(tmp_path, per="vowel").tokens["category"]) == ["{", "aI"]


def test_mfa_with_its_diphthongs_and_unknown_words(tmp_path):
    words = [(0, 0.1, "i"), (0.1, 0.3, "go"), (0.3, 0.4, "<unk>"), (0.4, 0.5, "[laughter]")]
    write(tmp_path / "a.TextGrid", [("words", words), ("phones", in_turn("aj", "ɡ", "o", "spn", "spn"))])
    result = counted(tmp_path, dictionary="cmudict")
    assert list(result.alignments["errors"]) == ["", "ow→o"] and "<unk>" in result.notes[0]


def test_an_annotators_alignment_is_kept_also_when_read_back(tmp_path):
    one_word(tmp_path / "a.TextGrid", "cold", "K", "OW1", "L,sil,d", "D", "sil,IH_,a")
    words = counted(tmp_path).alignments
    assert list(words["errors"]) == list(aa.align(words)["errors"]) == ["l→∅ ∅→ɪ"]
    tiers = [
        ("words", [(0, 0.5, "cold")]),
        ("intended", in_turn(*"kold")),
        ("produced", in_turn("k", "o", "", "d", "ɪ")),
    ]
    write(tmp_path / "a.TextGrid", tiers)
    assert errors(tmp_path) == list(aa.align(transcriptions(("a", "s", "k o l d -", "k o - d ɪ")))["errors"])
    assert errors(tmp_path) == ["l→∅ ∅→ɪ"]


def test_alignments_without_annotation_are_no_evidence_of_correct_speech(tmp_path):
    one_word(tmp_path / "T" / "textgrid" / "s1.TextGrid", "the", "DH", "AH0")
    with pytest.raises(aa.InputError, match="no label marks an error"):
        counted(tmp_path)
    one_word(tmp_path / "T" / "annotation" / "s1.TextGrid", "the", "DH,D,s", "AH0")
    one_word(tmp_path / "T" / "annotation" / "s2.TextGrid", "the", "DH", "AH0")
    assert counted(tmp_path).errors.loc[0, ["count", "opportunities"]].tolist() == [1, 2]


def test_a_deleted_phone_is_not_measured_and_a_substituted_one_says_so(tmp_path):
    one_word(tmp_path / "a.TextGrid", "ago", "AH0,sil,d", "G", "OW1,AO1,s")
    assert aa.measure(tmp_path, per="vowel").tokens[["category", "produced"]].to_numpy().tolist() == [["OW", "AO"]]


def test_all_faults_are_reported_together_and_can_be_passed_over(tmp_path):
    one_word(tmp_path / "a.TextGrid", "zorble", "Z", "AO1")
    one_word(tmp_path / "b.TextGrid", "the", "DX5", "AH0")
    one_word(tmp_path / "c.TextGrid", "the", "DH,D", "AH0")
    one_word(tmp_path / "d.TextGrid", "quux", "K", "UW1")
    one_word(tmp_path / "e.TextGrid", "the", "D", "AH0")
    with pytest.raises(aa.InputError, match=r'(?s)b\.TextGrid: "DX5".*c\.TextGrid.*"zorble", "quux".*skip'):
        counted(tmp_path, dictionary="cmudict")
    (tmp_path / "more.dict").write_text("ZORBLE  Z AO1 R\n")
    assert errors(tmp_path, dictionary=["cmudict", tmp_path / "more.dict"], skip_unreadable=True) == ["ɹ→∅", "ð→d"]


@pytest.mark.parametrize(
    ("line", "alphabet"),
    [
        ("bag\t0.99\t0.1\t1.0\t1.0\tb æ ɡ", "ipa"),
        ("bag 1.0 b ae g", "ipa"),
        ("bag\t1\tb { g", "xsampa"),
        ("BAG(2)  B AE1 G # a comment", "ipa"),
        ("bag\t/bɛɡ/, /ˈbæɡ/", "ipa"),
    ],
)
def test_dictionaries_as_they_come(tmp_path, line, alphabet):
    (tmp_path / "d.dict").write_text(line + "\n", "utf-8")
    rows = transcriptions(("a", "s", "", "b{k" if alphabet == "xsampa" else "bæk")).assign(word="bag")
    assert list(aa.align(rows, dictionary=tmp_path / "d.dict", alphabet=alphabet)["errors"]) == ["ɡ→k"]


def test_a_word_is_looked_up_as_written_first(tmp_path):
    entries = {
        "'em": "əm",
        "em": "ɛm",
        "a.m.": "eɪɛm",
        "Polish": "poʊlɪʃ",
        "polish": "pɑlɪʃ",
        "ɪt": "ɪt",
        "हिंदी": "hindi",
    }
    entries |= {"l'": "l", "eau": "o", "x-ray": "ɛksɹeɪ"}
    (tmp_path / "d.dict").write_text("".join(f"{word}\t{said}\n" for word, said in entries.items()), "utf-8")
    written = {
        "’em,": "əm",
        "A.M.": "eɪɛm",
        "Polish": "poʊlɪʃ",
        "“polish”": "pɑlɪʃ",
        "हिंदी।": "hindi",
        "X-ray.": "ɛksɹeɪ",
    }
    rows = pd.DataFrame({"talker": "t", "accent": "x", "word": [*written, "l'eau"], "produced": "ə"})
    intended = aa.align(rows, dictionary=tmp_path / "d.dict")["intended"].str.replace(" ", "")
    assert list(intended) == [*written.values(), "l", "o"]


def test_a_languages_own_labels_need_no_alphabet(tmp_path):
    one_word(tmp_path / "a.TextGrid", "lyd", "L", "YY1", "RD")
    tokens = aa.measure(tmp_path, per="phone").tokens
    assert list(tokens["category"]) == ["L", "YY1", "RD"] and "syllables" not in tokens
    with pytest.raises(aa.InputError, match="--vowels"):
        aa.measure(tmp_path, per="vowel")
    assert list(aa.measure(tmp_path, per="vowel", vowels=["YY"]).tokens["category"]) == ["YY1"]


def test_no_vowel_is_lost_for_its_word(tmp_path):
    write(
        tmp_path / "a.TextGrid",
        [("words", in_turn("sil", "sil", "", step=0.2)), ("phones", in_turn("s", "i", "", "", "m", "e"))],
    )
    result = aa.measure(tmp_path, per="vowel")
    assert list(result.tokens["item"] + result.tokens["category"]) == ["sili", "e"] and "no word" in result.notes[0]


def test_a_release_goes_with_its_closure_into_the_next_word(tmp_path):
    cues = [(0.2, 0.28, "closure"), (0.28, 0.36, "burst")]
    write(
        tmp_path / "a.TextGrid", [("words", in_turn("tap", "it", step=0.3)), ("cues", cues), ("vot", [(0.1, 0.1, "x")])]
    )
    assert aa.measure(tmp_path).tokens[["item", "burst"]].to_numpy().tolist() == [["tap", 80]]
