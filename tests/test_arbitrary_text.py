"""Whatever a parser is given, it returns a result or raises our own error."""

import tomllib
from contextlib import suppress

import pytest
import tomli_w
from hypothesis import given, settings
from hypothesis import strategies as st
from simulated import STUDY_FILE, experiment, predictions, study_file
from textgrids import in_turn, text

import accentadapt as aa
from accentadapt.design.spec import Block, Correction, Prior, Step, StudySpec, TokenSource
from accentadapt.files.annotations import read_annotation
from accentadapt.files.speakers import split_label
from accentadapt.kinds.cues.models import Adaptor
from accentadapt.segments.symbols import Notation

values = st.recursive(
    st.one_of(
        st.text(max_size=5),
        st.sampled_from(["c0", "a", "block", "*", "tokens.csv"]),
        st.integers(-2, 9),
        st.floats(),
        st.booleans(),
    ),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["where", "block", "c0", "a", "b", "file"]), inner, max_size=2)
    ),
    max_leaves=4,
)
TABLES = {
    (): StudySpec,
    ("tokens",): TokenSource,
    ("prior",): Prior,
    ("correction",): Correction,
    ("listeners", "adaptor"): Adaptor,
}
TABLES |= {("correction", "steps", 0): Step, ("conditions", "control", "blocks", 0): Block}
places = st.sampled_from([(*path, key) for path, table in TABLES.items() for key in table.model_fields])


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return study_file(tmp_path_factory.mktemp("study"), experiment(pairs=6))


def spliced(original):
    return st.builds(
        lambda at, cut, new: original[:at] + new + original[at + cut :],
        st.integers(0, len(original)),
        st.integers(0, 9),
        st.text(max_size=6),
    )


@settings(max_examples=200)
@given(st.text() | spliced(STUDY_FILE))
def test_study_file_text(path, content):
    path.write_text(content, encoding="utf-8")
    with suppress(aa.AccentAdaptError):
        assert aa.Study.from_file(path).experiment().kind.categories


@settings(max_examples=500)
@given(places, values)
def test_study_file_values(path, place, value):
    tables = table = tomllib.loads(STUDY_FILE) | {
        "listeners": {"adaptor": {"kappa": 5, "nu": 9}},
        "correction": {"steps": [{"predictors": []}]},
    }
    tables["conditions"]["control"]["blocks"] = [{"where": {"block": "exposure"}}]
    for key in place[:-1]:
        table = table[key]
    table[place[-1]] = value
    path.write_text(tomli_w.dumps(tables), encoding="utf-8")
    with suppress(aa.AccentAdaptError):
        p = predictions(aa.Study.from_file(path))
        assert ((p >= 0) & (p <= 1)).all()


@settings(max_examples=300)
@given(st.text() | st.text(st.characters(max_codepoint=0x36F)), st.sampled_from(["ipa", "arpabet", "xsampa"]))
def test_symbols(content, alphabet):
    with suppress(aa.InputError):
        assert all(segment and " " not in segment for word in Notation(alphabet).words(content) for segment in word)


@given(st.text() | st.text("AHsild, "))
def test_phone_labels(label):
    with suppress(aa.InputError):
        assert all(side in label for side in split_label(label))


@settings(max_examples=200)
@given(spliced(text([("words", in_turn("a", "b"))])))
def test_textgrids(content):
    with suppress(aa.InputError):
        assert all(x.start <= x.end for tier in read_annotation(content.encode()).tiers for x in tier.intervals)


@settings(max_examples=200)
@given(st.text() | st.text('ab1,;\t\n". '))
def test_tables(path, content):
    path.with_name("any.csv").write_text(content, encoding="utf-8")
    with suppress(aa.InputError):
        assert len(aa.load(path.with_name("any.csv")))
