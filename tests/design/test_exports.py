"""Each platform's export, with study-file keys alone, gives the responses of a clean table."""

import csv
import json

import pandas as pd
import pytest
from simulated import responses, study

import accentadapt as aa
from accentadapt.analysis.responses import Responses

CLEAN = responses(study().predict(resamples=100).predictions, "categorization")["file"][
    ["participant", "condition", "item", "response"]
].astype(str)
KEYS = {"a": "f", "b": "j"}
FROM_KEYS = {"response": {"f": "a", "j": "b"}}


def read(**source):
    return Responses.read(study(responses={"task": "categorization"} | source).experiment())


def assert_clean(**source):
    found = read(**source).trials[list(CLEAN)].astype(str)
    assert sorted(map(tuple, found.to_numpy())) == sorted(map(tuple, CLEAN.to_numpy()))


def jspsych_trials():
    for (person, condition), own in CLEAN.groupby(["participant", "condition"]):
        trials = [
            {"trial_type": "html-keyboard-response", "stimulus": '<p style="a;b">Hi,\n"you"</p>', "response": " "}
        ]
        for row in own.itertuples():
            trials.append(
                {"trial_type": "audio-keyboard-response", "stimulus": f"wav/{row.item}.mp3?v=2", "response": None}
            )
            trials.append({"trial_type": "survey-text", "response": {"Q0": row.response}})
        yield [trial | {"subject": person, "condition": condition} for trial in trials]


@pytest.mark.parametrize("form", ["json", "a list for each person", "csv"])
def test_jspsych(tmp_path, form):
    people = list(jspsych_trials())
    trials = [trial for own in people for trial in own]
    path = tmp_path / "data.txt"
    if form == "csv":
        cells = pd.DataFrame(trials).map(lambda cell: json.dumps(cell) if isinstance(cell, dict) else cell)
        cells.fillna({"response": "null"}).to_csv(path, index=False, quoting=csv.QUOTE_ALL)
    else:
        path.write_text(json.dumps(trials) if form == "json" else "\n".join(map(json.dumps, people)))
    columns = {"participant": "subject", "item": "stimulus"}
    assert_clean(file=path, columns=columns, fill_down="item", where={"trial_type": "survey-text"})


def test_psychopy_with_someone_who_quit(tmp_path):
    for (person, condition), own in CLEAN.groupby(["participant", "condition"]):
        lines = ["sound,intro.keys,key_resp.keys,participant,group,", f",space,,{person},{condition},"]
        lines += [f"stim\\{row.item}.WAV,,['{KEYS[row.response]}'],{person},{condition}," for row in own.itertuples()]
        lines += [f"stim\\{own['item'].iloc[0]}.WAV,,None,{person},{condition},"]
        (tmp_path / f"{person}.csv").write_text("\n".join(lines), "utf-8-sig")
    (tmp_path / "quit.csv").write_text("intro.keys,participant,group,\nspace,q,control,\n")
    (tmp_path / "crashed.csv").write_text("")
    columns = {"item": "sound", "response": "key_resp.keys", "condition": "group"}
    assert_clean(file=tmp_path / "*.csv", columns=columns, values=FROM_KEYS)

    (tmp_path / "other.csv").write_text("\n".join(lines).replace("sound", "audio", 1))
    with pytest.raises(aa.InputError, match=r'other\.csv: there is no column "sound"'):
        read(file=tmp_path / "*.csv", columns=columns, values=FROM_KEYS)


def gorilla(event):
    answers = CLEAN.assign(zone="response_keyboard")
    return pd.concat([answers.assign(zone="content_web_audio", response=event), answers]).sort_index(kind="stable")


def test_gorilla(tmp_path):
    rows = gorilla("AUDIO PLAY REQUESTED").rename(
        columns={"participant": "Participant Private ID", "response": "Response"}
    )
    (tmp_path / "data.csv").write_text(rows.to_csv(index_label="Event Index") + "END OF FILE\n")
    assert_clean(file=tmp_path / "data.csv", columns={"participant": "Participant Private ID"})


def test_pcibex_whose_columns_change_on_the_way(tmp_path):
    names = [
        "Results reception time",
        "MD5 hash of participant's IP address",
        "Label",
        "Parameter",
        "Value",
        "Comments",
    ]
    lines = ["#", "# Results on Monday, 4 May", "# Columns below this comment are as follows:"]
    for (person, condition), own in CLEAN.groupby(["participant", "condition"]):
        lines += [f"# {number}. {name}." for number, name in enumerate(names, start=1)]
        lines += [f"17,{person},intro,_Trial_,Hello%2C you,NULL", "# 6. item.", "# 7. condition.", "# 8. Comments."]
        for row in own.itertuples():
            lines.append(f"17,{person},test,_Trial_,Start,{row.item},{condition},NULL")
            lines.append(f"17,{person},test,PressedKey,{KEYS[row.response]},{row.item},{condition},Wait success")
    (tmp_path / "results.csv").write_text("\n".join(lines))
    columns = {"participant": names[1], "response": "Value"}
    assert_clean(file=tmp_path / "results.csv", columns=columns, where={"Parameter": "PressedKey"}, values=FROM_KEYS)
    assert aa.load(tmp_path / "results.csv")["Value"][0] == "Hello, you"


@pytest.mark.parametrize(("header", "wide"), [("{}", None), ("{}_Q1", "{item}_Q1")])
def test_qualtrics(tmp_path, header, wide):
    table = CLEAN.pivot(index=["participant", "condition"], columns="item", values="response").rename(
        columns=header.format
    )
    table = table.reset_index().rename(columns={"participant": "ResponseId"})
    texts = ["Response ID", "condition", *["Which word;\nif any?"] * (table.shape[1] - 2)]
    imports = [json.dumps({"ImportId": f"QID{n}"}, separators=",:") for n in range(table.shape[1])]
    table = pd.concat([pd.DataFrame([texts, imports], columns=table.columns), table])
    table.to_csv(tmp_path / "survey.csv", index=False)
    assert_clean(file=tmp_path / "survey.csv", columns={"participant": "ResponseId"}, wide=wide)


def test_a_sound_files_folder_tells_its_talker():
    tokens = study().tokens()
    test = tokens[tokens["block"] == "test"]
    both = pd.concat([tokens, test.assign(talker="y")], ignore_index=True)
    given = CLEAN.assign(item=[f"C:/audio/{'xy'[n % 2]}/{item}.wav" for n, item in enumerate(CLEAN["item"])])
    trials = Responses.read(study(both, responses={"file": given, "task": "categorization"}).experiment()).trials
    assert list(trials["talker"]) == ["xy"[n % 2] for n in range(len(given))]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (gorilla("a"), 'where = { "zone" = "response_keyboard" }'),
        (pd.concat([CLEAN, CLEAN]), "there twice"),
        (
            pd.concat([CLEAN, CLEAN[CLEAN["participant"] == CLEAN["participant"].iloc[0]].assign(response="a")]),
            "ran twice",
        ),
        (CLEAN.assign(response=CLEAN["response"].map(KEYS)), "values = { response ="),
    ],
)
def test_a_message_names_the_cause_and_the_key(rows, message):
    with pytest.raises(aa.InputError, match=message):
        read(file=rows.reset_index(drop=True))


def test_an_experiment_that_repeats_every_item_is_read_with_a_note():
    again = CLEAN.assign(response=CLEAN["response"].sample(frac=1, random_state=0).to_numpy())
    found = read(file=pd.concat([CLEAN, again], ignore_index=True))
    assert len(found.trials) == 2 * len(CLEAN) and "up to 2 times" in found.notes[0]
