import pytest
from textgrids import in_turn, text, write

import accentadapt as aa
from accentadapt.files.annotations import read_annotation
from accentadapt.files.speakers import speakers_in

LABELS = ['say "ðə"', "two\nlines", "item [2]: 3 ! x", "xmin = 4"]
WORDS = ("words", [(0, 0.1, ""), (0.1, 0.3, "the"), (0.3, 0.4, "sp"), (0.4, 0.7, "bed")])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("short", [False, True])
@pytest.mark.parametrize("start", ["0", "-0", "-0.5", "5e-05"])
def test_every_way_that_praat_writes(encoding, short, start):
    data = text([("w", in_turn(*LABELS))], start, short).replace("\n", "\r\n").encode(encoding)
    intervals = read_annotation(data).tier("w").intervals
    assert [x.label for x in intervals] == [label.replace("\n", " ") for label in LABELS]
    assert intervals[0].start == float(start) and intervals[-1].end == 0.4


def test_two_tiers_with_one_name_must_be_told_apart():
    grid = read_annotation(text([("words", in_turn("a")), ("words", in_turn("b"))]).encode())
    for ask in (lambda: grid.tier("words"), lambda: speakers_in(grid)):
        with pytest.raises(aa.InputError, match=r"tiers 1 \(words\), 2 \(words\)"):
            ask()
    assert grid.tier("2").intervals[0].label == "b"


@pytest.mark.parametrize(
    "damage", [lambda t: t[:-30], lambda t: t.replace("size = 2", "size = 1"), lambda t: t.replace("0.2", "-3")]
)
def test_a_damaged_textgrid_is_refused(damage):
    with pytest.raises(aa.InputError):
        read_annotation(damage(text([("w", in_turn("a", "b"))])).encode())


def errors(folder, **settings):
    return list(aa.align(folder, pattern="{talker}/{item}", accents={"ABA": "Arabic"}, **settings)["errors"])


def test_l2arctic_labels(tmp_path):
    phones = in_turn("sil", "DH,D,s", "AH0", "sil, AH, a", "B,B*,s", "EH1", "D,sil,d")
    write(tmp_path / "ABA" / "s1.TextGrid", [WORDS, ("phones", phones)])
    assert errors(tmp_path) == ["ð→d", "∅→ʌ", "b→b͙ d→∅"]


def test_separate_intended_and_produced_tiers(tmp_path):
    tiers = [
        WORDS,
        ("target", in_turn("", "ð", "ə", "", "b", "ɛ", "d")),
        ("said", in_turn("", "z", "ə", "", "b", "ɛ", "t")),
    ]
    write(tmp_path / "ABA" / "s1.TextGrid", tiers, "utf-16")
    assert errors(tmp_path, tiers={"intended": "target", "produced": "said"}) == ["ð→z", "d→t"]


def test_one_phone_tier_and_a_dictionary(tmp_path):
    write(tmp_path / "ABA" / "s1.TextGrid", [WORDS, ("phones", in_turn("", "D", "AH0", "sp", "B", "EH1", "T"))])
    assert errors(tmp_path, dictionary="cmudict") == ["ð→d", "d→t"]
