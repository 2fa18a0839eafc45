"""Each command's page for each kind of study. `open_report` checks it at three widths and on paper.

Pages for recordings, `measure` and `reproduce` are opened beside those workflows' own tests.
"""

import re
from functools import cache

import numpy as np
import pandas as pd
import pytest
from layout import downloads, faults_of
from simulated import example, experiment, shifted_vot, study, tokens

import accentadapt as aa
from accentadapt.report.page.tables import estimates, numbers, p_values

BRIEFLY = {"simulations": 4, "participants": [8, 16], "test_items": [], "exposure": [], "effect_scales": [0, 1]}
PHASES = [{"name": "pre"}, {"where": {"block": "exposure"}}, {"name": "post"}]
ADAPTOR = {"adaptor": {"kappa": 20, "nu": 30, "free": ["kappa"]}}
COMMANDS = {
    "predict": {"resamples": 100},
    "select": {},
    "lists": {"participants": 2, "simulate": True},
    "power": BRIEFLY,
    "compare": {},
    "bootstrap": {"draws": 10},
    "fit": {"ess": 100},
}


@cache
def answered(kind):
    designs = {
        "cues": lambda: study(
            experiment(pairs=8),
            conditions={"trained": {"blocks": PHASES}, "control": {"blocks": [PHASES[0], PHASES[2]]}},
            listeners=ADAPTOR | {"fixed": {}},
            power={"contrast": ["trained", "control"]},
        ),
        "continuum": lambda: shifted_vot([0, 20], listeners=ADAPTOR),
        "segments": lambda: example("segments"),
    }
    whole = designs[kind]()
    task = "transcription" if kind == "segments" else "categorization"
    trials = whole.lists(8, simulate=True).lists
    trials = trials[trials["role"] == "test"]
    named = ["participant", "condition", "phase", "item", "talker", "response", "correct"]
    return whole.replace(responses={"file": trials[trials.columns.intersection(named)], "task": task})


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("kind", ["cues", "continuum", "segments"])
def test_it_fits_and_has_no_unexplained_column_name(open_report, kind, command):
    page = open_report(getattr(answered(kind), command)(**COMMANDS[command]))
    assert page.locator(".question").inner_text().endswith("?")
    headings = [text for text in page.locator("th").all_text_contents() if not re.search("[“\\[]", text)]
    assert headings and not [text for text in headings if "_" in text or text in ("p", "low", "high")]

    prose = page.locator("main").inner_text()
    explained = page.locator(".terms dt").all_text_contents()
    assert len(explained) == len(set(explained))
    for term in ("BIC", "noise ceiling", "link", "grid", "∅", "RMSE", "log odds", "2 ln B", "log p"):
        assert term in explained or not re.search(rf"(?<!\w){term}(?!\w)", prose), term


def test_the_pages_of_a_corpus(open_report):
    assert "talker specificity" in open_report(example("segments").advantages(draws=4)).inner_text("main")
    page = open_report(aa.count_errors(example("segments").folder / "simulated-transcriptions.csv"))
    assert "ð→d" in downloads(page)["error-rates-by-accent.svg"]


def test_long_names_and_many_conditions_still_fit(open_report):
    name = "a_condition_with_a_name_that_nobody_would_want_to_type_twice, and then some more words about number {}"
    frame = (
        tokens(categories=[f"vowel number {j}" for j in range(12)], talkers=9, n=6).rename_axis("item").reset_index()
    )
    conditions = {name.format(n): {"where": {"talker": f"t{n}"}} for n in range(3, 8)}
    given = {"prior": {"where": {"talker": ["t0", "t1", "t2"]}}, "test": {"where": {"talker": "t8"}}}
    listeners = {name.format("one"): {"model": "adaptor", "kappa": 5, "nu": 9}}
    page = open_report(study(frame, conditions=conditions, listeners=listeners, **given).predict(resamples=100))
    assert name.format(3) in page.inner_text("main")


def test_each_test_talker_has_their_hardest_sentences(open_report):
    result = example("segments").predict()
    page = open_report(result)
    shown = page.locator("section", has_text="The hardest sentences").locator("td:first-child").all_text_contents()
    assert "Simulated" in page.title() and set(shown) == set(result.summary["talker"]) and len(set(shown)) == 2


@pytest.mark.parametrize(
    ("damage", "fault"),
    [
        ("table { width: 2000px !important }", "at 1280 px, a table is cut off"),
        ("@media print { table { width: 2000px !important } }", "on paper, a table is cut off"),
        (".xtick text { font-size: 60px !important }", "overlaps"),
        (".point, .js-line { display: none }", "blank panel"),
        ("@media print { .drawing { visibility: hidden } }", "is not printed"),
    ],
)
def test_the_checks_find_faults_that_are_put_there(open_report, damage, fault):
    page = open_report(answered("continuum").compare())
    page.add_style_tag(content=damage)
    assert any(fault in found for found in faults_of(page, widths=[1280]))


def test_a_column_has_one_format_and_rounds_no_estimate_to_nothing():
    assert numbers("", [0.5, -12.25, np.nan, 3]).cells == ["0.5", "−12.2", "", "3.0"]
    assert p_values([0.02, 1e-9]).cells == ["0.020", "< 0.001"]
    values, limits = estimates("", *pd.DataFrame([[2133.2, 641.0, 18087.0], [0.043, 0.03, 0.058]]).T.to_numpy())
    assert values.cells == ["2,133.200", "0.043"] and limits.cells[1] == "0.030 to 0.058"


def test_compare_shows_each_groups_share_of_right_answers(open_report):
    whole = answered("cues")
    given = whole.tables["responses"]["file"]
    right = (given["response"] == given["item"].str[-1]).groupby([given["condition"], given["phase"]]).mean()
    rows = open_report(whole.compare()).locator("section", has_text="How well each group did").locator("tbody tr")
    shown = {tuple(cells[:2]): cells[3] for cells in (row.locator("td").all_text_contents() for row in rows.all())}
    assert shown == {test: f"{share:.1%}" for test, share in right.items()}
