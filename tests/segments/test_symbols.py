import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import accentadapt as aa
from accentadapt.segments.alphabets import is_arpabet
from accentadapt.segments.symbols import Notation


def segments(text, *args, **options):
    return [segment for word in Notation(*args, **options).words(text) for segment in word]


@pytest.mark.parametrize(
    "spellings",
    [
        ["g", "ɡ"],
        ["ẽ", "e\u0303"],
        ["ç", "c\u0327"],
        ["tʃ", "t͡ʃ", "ʧ", "t͜ʃ"],
        ["ɚ", "ə˞"],
        ["a:", "aː"],
        ["aɪ", "a͡ɪ", "aɪ̯"],
        ["ŋ̊", "ŋ̥"],
        ["ɡ̥̚", "g\u031a\u0325", "ɡ̥˺"],
        ["a", "/ˈa./", "[ˌa]", "\u0361a"],
    ],
)
def test_spellings_of_one_sound_are_one_segment(spellings):
    (found,) = {tuple(segments(text)) for text in spellings}
    assert len(found) == 1


def test_the_three_alphabets_agree():
    ipa = segments("ˈtʃɝtʃ ˈɡoʊɪŋ θɹu ðæt")
    assert ipa == segments("CH ER1 CH | G OW1 IH0 NG | TH R UW | DH AE T", "arpabet")
    assert ipa == segments('"tS3`t_S "goUIN Tr\\u D{t', "xsampa")
    assert segments("t_h{~n= s`i:", "xsampa") == segments("tʰæ̃n̩ ʂiː")


def test_the_rule_for_units_can_be_changed_and_stops_at_boundaries():
    assert segments("tsau tʃ", units=["ts", "au"]) == ["ts", "au", "t", "ʃ"]
    assert segments("t.ʃ") == segments("T SH", "arpabet") == ["t", "ʃ"]


def test_ignoring_diacritics_keeps_letters_and_the_rhotic_hook():
    assert segments("pʰẽɪːçɚ", diacritics="ignore") == ["p", "eɪ", "ç", "ə˞"]


@pytest.mark.parametrize(
    ("text", "alphabet", "message"),
    [
        ("ka$", "ipa", r'"\$" \(U\+0024\)'),
        ("K QQ", "arpabet", '"QQ"'),
        ("ðD", "xsampa", r"U\+00F0"),
        ("ʰ", "ipa", "letter"),
    ],
)
def test_an_unknown_symbol_is_named(text, alphabet, message):
    with pytest.raises(aa.InputError, match=message):
        segments(text, alphabet)


@given(st.text("tʃdʒaɪeçɡ\u0303\u0325ʰː˞ .", max_size=12))
def test_no_sound_is_lost_in_either_unicode_form(text):
    text = "a" + text.replace(" ", " a")
    found = segments(unicodedata.normalize("NFC", text))
    assert found == segments(unicodedata.normalize("NFD", text))
    kept, written = (sorted(unicodedata.normalize("NFD", t)) for t in ("".join(found), text))
    assert kept == [symbol for symbol in written if symbol not in " ."]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("luⁿda ⁿdo loʰk", "l u ⁿd a ⁿd o l o ʰk"),
        ("dⁿa tʰka aⁿ.da a.ᵐba", "dⁿ a tʰ k a aⁿ d a a ᵐb a"),
        ("ma˧˥ ma˥˧ ma³⁵", "m a˧˥ m a˥˧ m a³⁵"),
        ("m a ˧˥", "m a ˧˥"),
        ("ɹ˔ɛd deᶦ", "ɹ̝ ɛ d d eᶦ"),
        ("jɛs, sʌn-sɛt", "j ɛ s s ʌ n s ɛ t"),
        ("bæk’ ɪk'spɛkt", "b æ kʼ ɪ k s p ɛ k t"),
        ("b əʊ t ts ɑɹ", "b əʊ t ts ɑɹ"),
        ("ju ɑɹ", "j u ɑ ɹ"),
        ("i̯a k ia̯", "i̯a k ia"),
        (r"b\ae\ng", "b æ ŋ"),
    ],
)
def test_each_mark_stays_with_its_own_segment(text, expected):
    assert segments(text) == unicodedata.normalize("NFC", expected).split()


def test_an_apostrophe_that_may_be_an_ejective_is_asked_about():
    with pytest.raises(aa.InputError, match="ejective or a stress"):
        segments("p'a")


def test_the_arpabet_of_timit_and_buckeye():
    assert segments("h# bcl b aen gcl sil tcl ch ax-h D_", "arpabet") == ["b", "æ̃", "ɡ̚", "tʃ", "ə̥", "d"]


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["th ih ng"], True),
        (["y eh t"], True),
        (["s aj d", "m ow d", "b æ t"], False),
        (["s i t"], False),
        (["T I N"], False),
    ],
)
def test_arpabet_is_recognised_in_either_case(texts, expected):
    assert is_arpabet(texts) == expected


pieces = [
    *"ptdnlɹsʃjwaiəʊɪ",
    "ⁿd",
    "ʰk",
    "tʰʷ",
    "tʷʰ",
    "a˧˥",
    "a˥˧",
    "ã",
    "eː",
    "n̩",
    "k͡p",
    "t͡s",
    "a͡j",
    "k͡a",
    "i̯",
    ".",
    " ",
]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(pieces), min_size=1, max_size=6).map("".join))
def test_what_is_written_back_reads_as_the_same_segments(text):
    found = segments(text)
    assert segments(Notation().written(tuple(found))) == found
    kept, given = (
        unicodedata.normalize("NFD", t).translate(dict.fromkeys(map(ord, " .\u0361\u032f")))
        for t in ("".join(found), text)
    )
    assert kept == given
