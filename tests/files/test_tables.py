"""The same table, saved as users save it, gives the same predictions or a message that names the cause."""

import gzip
import unicodedata
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import polars
import pytest
import rdata
import simulated
import xlwt
from simulated import experiment, study, study_file

import accentadapt as aa
from accentadapt.files.tables import Wanted, read_table


def delimited(encoding="utf-8", before="", after=lambda text: text, **options):
    def save(frame, path):
        path.write_bytes(
            (before + after(frame.to_csv(**{"index": False, "lineterminator": "\n", **options}))).encode(encoding)
        )
        return path

    return save


def xlsx(frame, path):
    with pd.ExcelWriter(path := path.with_suffix(".xlsx"), engine="openpyxl") as book:
        pd.DataFrame({"Notes": ["measured twice"]}).to_excel(book, sheet_name="Notes", index=False)
        frame.to_excel(book, sheet_name="Data", startrow=2, startcol=1, index=False)
    return path


def xls(frame, path):
    sheet = (book := xlwt.Workbook()).add_sheet("Data")
    for i, row in enumerate([list(frame), *frame.astype(object).to_numpy().tolist()]):
        for j, value in enumerate(row):
            sheet.write(i, j, None if pd.isna(value) else value)
    book.save(path := path.with_suffix(".xls"))
    return path


def r_file(suffix):
    def save(frame, path):
        frame = frame.astype({name: "string[python]" for name in frame if frame[name].dtype.kind not in "if"})
        frame.columns = frame.columns.astype(object)
        write, content = (rdata.write_rds, frame) if suffix == ".rds" else (rdata.write_rda, {"rows": frame, "n": 3})
        write(path := path.with_suffix(suffix), content)
        return path

    return save


def parquet(frame, path):
    frame.to_parquet(path := path.with_suffix(".parquet"))
    return path


WAYS = {
    "Excel UTF-8": delimited("utf-8-sig", lineterminator="\r\n"),
    "Excel Windows": delimited("cp1252", lineterminator="\r\n"),
    "Excel Unicode text": delimited("utf-16", sep="\t", lineterminator="\r\n"),
    "Excel in Europe": delimited("cp1252", sep=";", decimal=","),
    "quoted decimal commas": delimited(decimal=","),
    "tabs and decimal commas": delimited(sep="\t", decimal=","),
    "old Mac": delimited("mac_roman", lineterminator="\r"),
    "Praat": delimited("utf-16-be", "\ufeff", sep="\t"),
    "R write.csv": delimited(index=True, quoting=2),
    "R write.table": delimited(index=True, index_label=False, sep=" ", quoting=2),
    "a title and blank rows": delimited(before="Tokens, May\n\n", after=lambda text: text.replace("\n", "\n\n,,\n", 3)),
    "spaces and capitals": lambda f, path: delimited(after=lambda t: t.replace(",", " , "))(
        f.rename(columns=str.title), path
    ),
    "decomposed": delimited(after=lambda text: unicodedata.normalize("NFD", text)),
    "xlsx": xlsx,
    "xls": xls,
    "RDS": r_file(".rds"),
    "RData": r_file(".RData"),
    "Parquet": parquet,
    "pandas": lambda frame, path: frame.convert_dtypes(),
    "Polars": lambda frame, path: polars.from_pandas(frame),
}
NOT_UNICODE = {"Excel Windows": "windows-1252", "Excel in Europe": "windows-1252", "old Mac": "mac-roman"}


@pytest.mark.parametrize("way", WAYS)
def test_simulated_tokens_with_awkward_labels(way, tmp_path):
    frame = experiment().replace(
        {"talker": {"n0": "None", "n1": "NA", "n2": "null", "x": "007"}, "category": {"a": "d", "b": "D"}}
    )
    frame.loc[frame.index[-4:], "item"] = ["röd", "nåd", "café", "säd"]
    frame.loc[7, "c1"] = np.nan
    expected = study(frame).tokens().reset_index(drop=True)
    source = {"file": WAYS[way](frame, tmp_path / "t.csv"), "cues": ["c0", "c1"], "encoding": NOT_UNICODE.get(way)}
    found = study(tokens=source).tokens()
    pd.testing.assert_frame_equal(found.rename(columns=str.lower).reset_index(drop=True), expected, rtol=1e-14)
    assert list(found["talker"].unique()) == ["None", "NA", "null", "007"]


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("name", ["english", "swedish", "vot", "l2arctic"])
def test_the_real_studies(shared, name, way, tmp_path):
    original = aa.Study.from_file(shared / "studies" / f"{name}.toml")
    key = "transcriptions" if name == "l2arctic" else "tokens"
    path = original.folder / original.tables[key]["file"]
    frame = pd.read_csv(path, sep="\t" if name == "l2arctic" else ",", keep_default_na=False, na_values="")
    if name == "l2arctic":
        frame = (
            frame.query("talker in ['BWC', 'LXC', 'NCC', 'TXHC', 'HJK', 'ASI', 'THV'] and list < 5")
            .groupby(["talker", "list"])
            .head(25)
            .reset_index(drop=True)
        )

    def predictions(file):
        return simulated.predictions(original.replace(**{key: original.tables[key] | {"file": file}}))

    np.testing.assert_allclose(predictions(WAYS[way](frame, tmp_path / "t.csv")), predictions(frame), atol=1e-10)


def test_every_shared_data_file_loads(shared):
    for path in (shared / "data").rglob("*.*"):
        if path.suffix not in (".wav", ".txt"):
            assert len(aa.load(path)) > 10, path
    csv, rda = (aa.load(shared / "data" / f"peterson-barney.{suffix}") for suffix in ("csv", "rda"))
    assert list(csv["vowel"]) == list(rda["vowel"]) and list(csv["f1"]) == list(rda["f1"])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_study_files_in_other_encodings(tmp_path, encoding):
    path = study_file(tmp_path)
    path.write_bytes(('title = "Rödgröt på svenska"' + path.read_text()).replace("\n", "\r\n").encode(encoding))
    assert aa.Study.from_file(path).spec.title == "Rödgröt på svenska"


def test_a_study_file_that_is_not_unicode_is_refused_only_where_it_matters(tmp_path):
    text = (path := study_file(tmp_path)).read_text()
    path.write_bytes(("# café\n" + text).encode("cp1252"))
    assert aa.Study.from_file(path).experiment().kind.categories
    path.write_bytes(text.replace('"exposure"', '"övning"').encode("cp1252"))
    with pytest.raises(aa.InputError, match="Save it as UTF-8"):
        aa.Study.from_file(path)


@pytest.mark.parametrize(("label", "encoding"), [("O’Neil", "mac-roman"), ("šum", "windows-1252")])
def test_a_label_in_doubt_is_asked_about_and_an_unused_one_is_not(tmp_path, label, encoding):
    path = tmp_path / "t.csv"
    source = {"file": path, "cues": ["c0", "c1"]}
    experiment().assign(remark=label).to_csv(path, index=False, encoding=encoding)
    assert '"remark"' in study(tokens=source).predict(resamples=100).notes[0]
    experiment().replace({"talker": {"x": label}}).to_csv(path, index=False, encoding=encoding)
    with pytest.raises(aa.InputError, match=rf'"{label}" \(in {encoding}\).*encoding ='):
        study(tokens=source).tokens()
    assert label in set(study(tokens=source | {"encoding": encoding}).tokens()["talker"])


def test_of_a_large_table_only_the_columns_in_use_are_read(tmp_path, monkeypatch):
    monkeypatch.setattr("accentadapt.files.tables.MANY_CELLS", 100)
    experiment().assign(unused=1, asked=2).to_csv(tmp_path / "t.csv", index=False)
    large = study(tokens={"file": tmp_path / "t.csv", "cues": ["c0", "c1"], "columns": {"asked": "asked"}})
    assert set(large.tokens()) == {*experiment(), "asked"}
    assert "1 column" in large.predict(resamples=100).notes[0]


def test_a_frequency_of_zero_is_missing_but_a_step_of_zero_is_not():
    def missing(values, name="c1", **source):
        frame = experiment().drop(columns="c1").assign(**{name: values})
        return study(tokens={"file": frame, "cues": ["c0", name], **source}).tokens()[name].isna().sum()

    count = len(experiment())
    formant = np.append([0, 0], np.random.default_rng(0).normal(1500, 200, count - 2))
    assert missing(formant, units={"c1": "Hz"}) == missing(formant, "F2") == 2
    assert missing(formant, units="ms") == missing(np.arange(count) % 7 * 100, units="Hz") == 0


@pytest.mark.parametrize("cell", ["NA", "NaN", "--undefined--", ""])
def test_missing_cues(cell):
    frame = experiment().astype({"c1": str})
    frame.loc[0, "c1"] = cell
    assert study(frame).tokens()["c1"].isna().sum() == 1


def test_rs_na_is_no_pair_and_no_label():
    frame = experiment().assign(pair="NA", category=lambda t: t["category"].mask(t["block"] == "test", "NA"))
    test = simulated.played(study(frame), "exposed", "test")
    assert set(test["pair"]) == set(test["category"]) == {""}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('category,c0\na,"1,234"\nb,980\n', "decimals or thousands"),
        ("category;c0\na;1,5\nb;2,25\nb;1.234\n", "decimal comma"),
        ("category,c0\na,1,5\nb,2\n", "row 2 has 3 cells"),
        ('category,c0\n"a,1\nb,2\n', "quotation mark"),
        ("category,c0,c0\na,1,2\n", "two columns"),
        ("category,C0,c0 ,Category\na,1,2,b\nb,x,y,a\n", "not a finite number"),
        ("talker,category,c0\n" + "s,a,0.11\ns,b,0.2\n" * 2 + "m,a,120\nm,b,190\n" * 2, "milliseconds and seconds"),
        ("category,c0\n" + "\n" * 5_000_001, "limit of 5,000,000"),
    ],
    ids=range(8),
)
def test_what_is_ambiguous_names_its_cause(tmp_path, text, message):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(aa.InputError, match=message):
        study(tokens={"file": tmp_path / "t.csv", "cues": "c0"}).experiment()


def test_a_choice_of_sheet(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "t.xlsx") as book:
        for name in ("first", "second"):
            pd.DataFrame({"category": [name], "n": 1}).to_excel(book, sheet_name=name, index=False)
    assert aa.load(path, "second")["category"][0] == "second"
    with pytest.raises(aa.InputError, match='"first", "second"'):
        read_table(path, Wanted(["category"]))


def test_compressed_files_past_the_limits_are_refused(tmp_path, monkeypatch):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = "x"
    book.save(tmp_path / "corner.xlsx")
    with zipfile.ZipFile(tmp_path / "large.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", b" " * 2_000_000)
    (tmp_path / "large.rds").write_bytes(gzip.compress(b" " * 2_000_000))
    monkeypatch.setattr("accentadapt.files.limits.MAX_BYTES", 1_000_000)
    for name in ("corner.xlsx", "large.xlsx", "large.rds"):
        with pytest.raises(aa.InputError, match="over the limit"):
            aa.load(tmp_path / name)


@pytest.mark.parametrize("suffix", ["xlsx", "xls", "rds", "parquet", "csv", "TextGrid"])
def test_a_damaged_file_is_our_error(tmp_path, suffix):
    (path := tmp_path / f"t.{suffix}").write_bytes(b"PK\x03\x04" + np.random.default_rng(0).bytes(999))
    with pytest.raises(aa.InputError, match=path.name):
        aa.load(path)


def test_a_glob_with_columns_from_names(tmp_path):
    frame = experiment()
    for (talker, block), rows in frame.groupby(["talker", "block"]):
        rows.drop(columns=["talker", "block"]).to_csv(tmp_path / f"{talker}_{block}.csv", index=False)
    source = {"file": tmp_path / "*.csv", "pattern": "{talker}_{block}", "cues": ["c0", "c1"]}
    pd.testing.assert_frame_equal(
        study(tokens=source).predict(resamples=100).summary, study(frame).predict(resamples=100).summary
    )
    (tmp_path / "n9_prior.csv").write_text("category,c0,c1\na,1,?\n")
    with pytest.raises(aa.InputError, match=r"n9_prior\.csv: row 2"):
        study(tokens=source).experiment()


def test_the_authors_production_files_make_the_english_study(shared):
    english, folder = aa.Study.from_file(shared / "studies" / "english.toml"), shared / "data" / "tan2021" / "English"
    context = {
        f"{place}_{kind}": f"{place}_has_{kind}"
        for place in ("onset", "coda")
        for kind in ("nasal", "lateral", "rhotic")
    }
    tokens = {
        "cues": ["vowel", "closure", "burst"],
        "units": "ms",
        "columns": {
            "category": "Sound",
            "segments": "num_of_segments",
            "syllables": "syllable",
            "stressed": "phon_ctxt_stress",
            **context,
        },
        "exclude": {"talker": ["E3", "E7", "E9", "E12"]},
        "files": [
            {
                "file": folder / "*Li et al*",
                "units": "s",
                "columns": {"talker": "Speaker"},
                "constants": {"accent": "native"},
            },
            {
                "file": folder / "*production_exp*",
                "units": "s",
                "columns": {"block": "Block.Type"},
                "constants": {"accent": "non-native", "talker": "M5"},
            },
        ],
    }
    steps = english.tables["correction"]["steps"]
    correction = {
        "center_talkers": True,
        "steps": [steps[0], steps[1] | {"where": {"accent": "non-native", "category": "/d/"}}],
    }
    ours, theirs = (s.predict(resamples=100) for s in (english.replace(tokens=tokens, correction=correction), english))
    np.testing.assert_allclose(ours.summary["accuracy"], theirs.summary["accuracy"])
    assert ours.predictions["vowel"].mean() == pytest.approx(theirs.predictions["vowel"].mean())
