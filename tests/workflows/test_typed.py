import pandas as pd
import pytest
from simulated import transcriptions

import accentadapt as aa
from accentadapt.analysis.responses import Responses
from accentadapt.design.spec import Scoring
from accentadapt.tasks.typed import Marker


def missed(keywords, response, **rules):
    return list(Marker.read(Scoring(**rules), []).score(keywords, response).missed)


@pytest.mark.parametrize(
    ("keywords", "response", "rule"),
    [
        ("cats box", "cat boxes", {"plurals": True}),
        ("walk baked", "walked bake", {"tense": True}),
        ("twenty-one 305", "21 three hundred five", {"digits": True}),
        ("the", "a", {"articles": True}),
        ("tomorrow", "tommorow", {"double_letters": True}),
        ("boat", "boathouse", {"root_words": True}),
        ("chief", "cheif", {"spellings": {"chief": ["cheef", "cheif"]}}),
        ("their whale", "they’re wail", {"dictionary": "cmudict"}),
    ],
)
def test_each_rule_accepts_what_is_otherwise_wrong(keywords, response, rule):
    assert missed(keywords, response, **rule) == [] != missed(keywords, response)
    assert missed(keywords, "something else", **rule) != []


def test_case_and_punctuation_never_matter_and_a_word_counts_once():
    assert missed("Don't stop, now", "NOW... dont stop!") == []
    assert missed("very very", "very") == ["very"]
    assert missed("cat cats", "cats catss", plurals=True) == []
    assert missed("insight", "incite", dictionary="cmudict") == ["insight"]


def scored(responses, **settings):
    words = transcriptions(("t", "s0", "ðə kæt", "də kæt"), ("t", "s1", "tu dɔɡz", "tu dɔks"))
    given = pd.DataFrame({"participant": ["p", "p", "q", "q"], "item": ["s0", "s1"] * 2} | responses)
    study = aa.Study(
        transcriptions={"file": words.assign(word=["the cat", "two dogs"]), "dictionary": "cmudict"},
        test={"where": {"talker": "t"}},
        responses={"file": given, "task": "transcription"} | settings,
    )
    trials = Responses.read(study.experiment()).trials
    return [f"{y:g}/{n:g}" for y, n in zip(trials["y"], trials["trials"])]


def test_text_counts_and_truth_values_are_told_apart(tmp_path):
    keywords = {"keywords": ["the cat", "two dogs"] * 2}
    typed = {"response": ["a cat", "too dogs", "", "to dgos"]}
    assert scored(typed) == scored(typed | keywords) == ["1/2", "2/2", "0/2", "1/2"]
    (tmp_path / "spellings.csv").write_text('target,acceptable\ndogs,"dgos, dosg"\n')
    assert scored(typed, scoring={"homophones": False, "spellings": tmp_path / "spellings.csv"})[1::2] == ["1/2", "1/2"]
    assert scored({"response": ["2", "0", "NA", "1"]} | keywords) == ["2/2", "0/2", "1/2"]
    assert scored({"response": ["true", "False", "null", "1"]}) == ["1/1", "0/1", "1/1"]
    assert (
        scored({"response": ["1", "2", "3", "1"], "keywords": ["one", "two"] * 2}, scoring={"digits": True})[2] == "0/1"
    )
    with pytest.raises(aa.InputError, match='score = "all"'):
        scored({"response": ["1", "0", "1", "1"]} | keywords)


def test_a_sentence_answered_twice_is_refused():
    with pytest.raises(aa.InputError, match='"p" has 2 responses to "s0"'):
        scored({"participant": "p", "response": ["cat", "dogs", "the", "two"]})


def test_agreement_with_the_scoring_of_alexander_and_nygaard(shared):
    given = pd.read_csv(shared / "recordings" / "responses.csv", keep_default_na=False)

    def disagreements(dictionaries):
        marker = Marker.read(Scoring(), dictionaries, shared)
        return sum(bool(marker.score(row.item, row.response).missed) == row.scored for row in given.itertuples())

    print(disagreements(["cmudict"]), disagreements([]))
    assert disagreements(["cmudict"]) <= 80 < 200 < disagreements([])
