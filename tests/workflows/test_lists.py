import numpy as np
import pandas as pd
import pytest
from simulated import STUDY_FILE, example, experiment, predictions, study, study_file, tokens
from typer.testing import CliRunner

import accentadapt as aa
from accentadapt.cli import app

EXPOSURE = {"block": "exposure"}
ADAPTOR = {"adaptor": {"kappa": 20, "nu": 30}}


def test_lists_are_balanced_and_seeded():
    versions = {name: {"where": EXPOSURE | {"category": name}} for name in "ab"}
    test = {"where": {"block": "test"}, "order": "random", "repeat": 2}
    whole = study(conditions={"exposed": {"lists": versions}, "control": {}}, test=test)
    trials = whole.lists(4).lists
    assert list(trials)[:6] == ["participant", "condition", "trial", "phase", "role", "item"]
    people = trials.drop_duplicates("participant")
    assert people.groupby(["condition", "list"]).size().to_dict() == {
        ("control", ""): 4,
        ("exposed", "a"): 2,
        ("exposed", "b"): 2,
    }
    assert list(people["condition"][:2]) == ["exposed", "control"]

    orders = trials[trials["role"] == "test"].groupby("participant")["item"].agg(tuple)
    assert orders.nunique() == 8 and all(len(set(own[:40])) == len(set(own[40:])) == 40 for own in orders)
    assert trials.equals(whole.lists(4).lists) and not trials.equals(whole.lists(4, seed=1).lists)
    assert "not used equally often" in whole.lists(3).notes[0]


def read_back(whole, trials, task):
    return whole.replace(responses={"file": trials, "task": task, "scale": [1, 7], "trial_by_trial": True})


def many_categories():
    frame = pd.concat(
        tokens(categories="abc", n=10, talkers=2, spread=4).assign(block=block, c1=lambda t, by=shift: t["c1"] + by)
        for block, shift in (("prior", 0), ("exposure", 8), ("test", 8))
    ).reset_index(drop=True)
    return study(frame.assign(item=frame.index), listeners={"adaptor": {"kappa": 2, "nu": 30}})


@pytest.mark.parametrize(
    ("make", "task"),
    [
        (lambda: study(listeners=ADAPTOR), "categorization"),
        (lambda: study(listeners=ADAPTOR), "rating"),
        (many_categories, "categorization"),
        (
            lambda: example("segments").replace(
                conditions={
                    name: example("segments").tables["conditions"][name] for name in ("talker-specific", "none")
                },
                listeners={"hierarchical": {}},
            ),
            "transcription",
        ),
    ],
    ids=["two categories", "ratings", "three categories", "transcription"],
)
@pytest.mark.parametrize("scale", [0, 1])
def test_simulated_responses_give_compare_the_effect_that_was_put_in(make, task, scale):
    whole = make().replace(power={"task": task, "variation": {"slope": 3} if task == "transcription" else {}})
    rehearsal = whole.lists(100, simulate=True, effect_scale=scale)
    put_in = rehearsal.simulated_effects["effect"].item()
    found = read_back(whole, rehearsal.lists, task).compare().observed_effects.iloc[0]
    assert found["observed"] == pytest.approx(put_in, abs=3 * found["se"])
    assert put_in > 3 * found["se"] if scale else put_in == 0


def test_lists_read_back_are_the_same_experiment():
    """With relabelled, uncertain and unlabelled exposure, a correction, and columns that have our names."""
    blocks = [
        {"where": EXPOSURE | {"category": "a"}, "label": "b"},
        {"where": EXPOSURE | {"category": "b"}, "label": {"a": 0.2, "b": 0.8}},
        {"where": EXPOSURE, "label": ""},
    ]
    frame = experiment(pairs=4).assign(role="word", response="none", trial=1)
    for correction in ({}, {"center_talkers": True}):
        whole = study(frame, conditions={"one": {"blocks": blocks}}, listeners=ADAPTOR, correction=correction)
        again = read_back(whole, whole.lists(1).lists, "categorization").replace(conditions=None, test=None)
        np.testing.assert_allclose(predictions(again), predictions(whole))


def test_the_command_writes_lists_after_select(tmp_path):
    path = study_file(tmp_path, text=STUDY_FILE)
    for arguments in (
        ["select", path, "-k", 4],
        ["lists", tmp_path / "out" / "selected.toml", "--participants", 2, "--simulate"],
    ):
        done = CliRunner().invoke(app, [*map(str, arguments), "--out", str(tmp_path / "out")], catch_exceptions=False)
        assert done.exit_code == 0
    trials = pd.read_csv(tmp_path / "out" / "lists.csv")
    assert trials.groupby("role")["response"].count().to_dict() == {"exposure": 0, "test": 4 * 8}


def test_responses_simulated_from_a_continuum_pilot_follow_the_continuum(shared):
    whole = aa.Study.from_file(shared / "studies" / "clayards.toml")
    trials = whole.lists(13, simulate=True).lists
    heard_p = trials["response"] == "p"
    # The end steps have few trials each, so the two ends are judged as wholes.
    assert heard_p[trials["vot"] <= 0].mean() < 0.1
    assert heard_p[trials["vot"] >= 50].mean() > 0.9


def test_lists_from_a_table_of_trials_keep_its_other_columns():
    trials = study().lists(1).lists.assign(sound=lambda t: t["trial"].astype(str) + ".wav")
    whole = read_back(study(), trials, "categorization").replace(conditions=None, test=None)
    assert list(whole.lists(1).lists["sound"]) == list(trials["sound"])
