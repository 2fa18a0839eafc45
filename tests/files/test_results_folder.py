"""No file is lost from a folder that results are saved in, and its run.json accounts for what is there."""

import json
import shutil
from concurrent.futures import ProcessPoolExecutor
from hashlib import sha256
from multiprocessing import get_context

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from simulated import STUDY_FILE, experiment, study_file
from typer.testing import CliRunner

import accentadapt as aa
from accentadapt.cli import app
from accentadapt.files.names import matching_files

TABLES = {"fit": ["comparison", "parameters"], "compare": ["comparison", "folds"], "measure": ["tokens"]}


def result(command, mark=0, title="a study", tables=None, **fields):
    table = pd.DataFrame({"from": [command], "mark": [mark]})
    tables = dict.fromkeys(tables or TABLES[command], table)
    return aa.Result(command=command, title=title, answer=[str(mark)], tables=tables, **fields)


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("[!.]*") if file.is_file()}


def record(folder):
    return json.loads((folder / "run.json").read_text("utf-8"))


def assert_described(folder):
    run = record(folder)
    assert {file.name for file in folder.glob("[!.]*.*")} == {"run.json", *run["outputs"], *run["other_results"]}
    for name, digest in run["outputs"].items():
        assert digest == "sha256:" + sha256((folder / name).read_bytes()).hexdigest()


@pytest.mark.parametrize("name", ["tokens.csv", "report.html", "run.json"])
@pytest.mark.parametrize("used", [False, True])
def test_a_users_file_stops_the_save(tmp_path, name, used):
    if used:
        result("fit").save(tmp_path)
        name = "tokens.csv"
    (tmp_path / name).write_text("{}")
    before = contents(tmp_path)
    with pytest.raises(aa.InputError, match=f"{name}: a result would overwrite"):
        result("measure").save(tmp_path)
    assert contents(tmp_path) == before


def test_an_input_is_never_replaced_even_if_we_wrote_it(tmp_path):
    result("measure").save(tmp_path)
    with pytest.raises(aa.InputError, match="overwrite this input"):
        result("measure", 1, inputs={tmp_path / "tokens.csv": "0"}).save(tmp_path)


def test_asking_again_replaces_the_answer(tmp_path):
    for mark in range(3):
        result("fit", mark, settings={"kappa": float("inf"), "name": "ð", "small": 1e-300}).save(tmp_path)
    assert pd.read_csv(tmp_path / "comparison.csv")["mark"][0] == 2
    assert not (tmp_path / "earlier").exists()


def test_another_command_keeps_the_first_result_whole(tmp_path):
    result("fit").save(tmp_path)
    first = {file.name: content for file, content in contents(tmp_path).items()}
    result("compare").save(tmp_path)
    assert {file.name: content for file, content in contents(tmp_path / "earlier" / "fit").items()} == first
    assert pd.read_csv(tmp_path / "comparison.csv")["from"][0] == "compare"
    assert record(tmp_path)["other_results"]["parameters.csv"]["described_in"] == "earlier/fit"
    assert_described(tmp_path)


def test_another_study_leaves_no_table_that_could_pass_for_its_own(tmp_path):
    result("fit").save(tmp_path)
    result("fit", title="another", tables=["comparison"]).save(tmp_path)
    assert not (tmp_path / "parameters.csv").exists()
    assert (tmp_path / "earlier" / "fit" / "parameters.csv").exists()


def test_an_edited_table_is_kept_and_the_user_told(tmp_path):
    result("measure").save(tmp_path)
    (tmp_path / "tokens.csv").write_text("corrected by hand")
    with pytest.warns(UserWarning, match="edited tokens.csv"):
        result("measure").save(tmp_path)
    assert (tmp_path / "earlier" / "measure" / "tokens.csv").read_text() == "corrected by hand"


def test_a_note_in_the_record_is_kept(tmp_path):
    result("fit").save(tmp_path)
    (tmp_path / "run.json").write_text(json.dumps(record(tmp_path) | {"seed": 5}, indent=2))
    result("fit").save(tmp_path)
    assert record(tmp_path / "earlier" / "fit")["seed"] == 5


@pytest.mark.filterwarnings("ignore:Your edited")
@given(st.lists(st.sampled_from([*TABLES, "comparison.csv", "parameters.csv", "report.html", "tidy"]), max_size=9))
def test_no_history_loses_an_edit_or_a_commands_last_result(tmp_path_factory, steps):
    folder = tmp_path_factory.mktemp("out")
    precious = {}
    for mark, step in enumerate(steps):
        if step in TABLES:
            result(step, mark).save(folder)
            precious[step] = {(folder / f"{table}.csv").read_bytes() for table in TABLES[step]}
            assert_described(folder)
            assert set().union(*precious.values()) <= set(contents(folder).values())
            continue
        if step == "tidy":
            shutil.rmtree(folder / "earlier", ignore_errors=True)
        elif (folder / step).exists():
            (folder / step).write_text(f"edit {mark}")
            precious[mark] = {f"edit {mark}".encode()}
        # What the user destroyed is not ours to keep.
        precious = {key: own & set(contents(folder).values()) for key, own in precious.items()}


def test_processes_that_save_at_once_lose_nothing(tmp_path):
    results = [result(command, mark, f"study {mark}") for mark, command in enumerate(list(TABLES) * 6)]
    with ProcessPoolExecutor(3, get_context("spawn")) as pool:
        list(pool.map(aa.Result.save, results, [tmp_path] * len(results)))
    assert {pd.read_csv(file)["mark"][0] for file in tmp_path.rglob("*.csv")} == set(range(len(results)))
    assert_described(tmp_path)


def test_a_folder_of_format_1_can_be_used_again(shared, tmp_path):
    for file in (shared / "released" / "cues" / "fitted").iterdir():
        (tmp_path / file.name).write_bytes(file.read_bytes())
    before = set(contents(tmp_path).values())
    result("fit").save(tmp_path)
    assert before <= set(contents(tmp_path).values())
    assert (tmp_path / "fitted.toml").exists() and (tmp_path / "fitted-draws.csv").exists()


def test_a_record_cannot_name_a_file_outside_its_folder(tmp_path):
    result("fit").save(tmp_path / "out")
    (tmp_path / "mine.csv").write_text("mine")
    (tmp_path / "out" / "run.json").write_text(
        json.dumps(record(tmp_path / "out") | {"outputs": {"../mine.csv": None}})
    )
    with pytest.raises(aa.InputError):
        result("fit").save(tmp_path / "out")
    assert (tmp_path / "mine.csv").exists()


def test_a_pattern_does_not_read_results(tmp_path):
    study = aa.Study.from_file(study_file(tmp_path, text=STUDY_FILE.replace("tokens.csv", "**/*.csv")))
    first = study.predict(resamples=100)
    for earlier in (result("measure"), first, result("fit")):
        earlier.save(tmp_path / "out")
    first.save(tmp_path)
    pd.testing.assert_frame_equal(study.predict(resamples=100).summary, first.summary)


@pytest.mark.parametrize("pattern", ["**/tokens.csv", "*/*.csv"])
def test_a_pattern_for_measured_tokens_finds_each_once(tmp_path, pattern):
    for talker in "ab":
        result("measure").save(tmp_path / talker)
    result("fit").save(tmp_path / "a")
    assert matching_files(tmp_path, pattern) == [tmp_path / talker / "tokens.csv" for talker in "ab"]


def test_no_result_says_where_it_was_made(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "study").mkdir()
    tokens = tmp_path / "data" / "all.csv"
    experiment().to_csv(tokens, index=False)
    path = study_file(tmp_path / "study", text=STUDY_FILE.replace("tokens.csv", tokens.as_posix()))
    words = tmp_path / "data" / "words.csv"
    words.write_text("talker,accent,item,intended,produced\na,x,s,ðə,də\n", encoding="utf-8")

    aa.Study.from_file(path).select(k=4).save(tmp_path / "out")
    assert set(record(tmp_path / "out")["inputs"]) == {"study.toml", "../data/all.csv"}
    aa.count_errors(words).save(tmp_path / "out")
    assert set(record(tmp_path / "out")["inputs"]) == {"words.csv"}
    assert not any(tmp_path.name.encode() in content for content in contents(tmp_path / "out").values())


@pytest.mark.parametrize("out", ["a file", "a file/below", "taken", "x" * 300])
def test_an_unusable_folder_is_refused_before_the_work(tmp_path, monkeypatch, out):
    (tmp_path / "a file").touch()
    (tmp_path / "taken").mkdir()
    (tmp_path / "taken" / "power.csv").touch()
    monkeypatch.setattr(aa.Study, "power", lambda *_, **__: pytest.fail("the work began"))
    done = CliRunner().invoke(app, ["power", str(study_file(tmp_path)), "--out", str(tmp_path / out)])
    assert isinstance(done.exception, aa.InputError)
