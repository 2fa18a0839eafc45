"""Options in Python are documented, and a wrong one is our own error."""

import inspect
import pydoc

import pytest
from simulated import example, experiment, study, tokens

import accentadapt as aa

CUES = ["c0", "c1"]


def adaptor(**options):
    return aa.IdealAdaptor.from_tokens(tokens(), CUES, **{"kappa": 5, "nu": 9} | options)


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda: adaptor(kapa=3), 'Did you mean "kappa"'),
        (lambda: adaptor(decision="max"), '"maximum"'),
        (lambda: adaptor(lapse="some"), "lapse"),
        (lambda: adaptor(shuffles=-1), "negative"),
        (lambda: aa.FixedListener.from_tokens(tokens(), CUES, kappa=3), 'no option "kappa"'),
        (lambda: aa.HierarchicalListener.from_words(None, talker_varience=1), '"talker_variance"'),
        (lambda: aa.HierarchicalListener.from_words(None, score="al"), '"present"'),
        (lambda: study().predict(resample=100), 'Did you mean "resamples"'),
        (lambda: study().predict(seed="one"), "seed"),
        (lambda: study().power(simulation=1), 'Did you mean "simulations"'),
        (lambda: study().power(seed=1.5), "seed"),
        (lambda: study().select(choose="tests"), '"test"'),
        (lambda: study().bootstrap(job=1), 'Did you mean "jobs"'),
        (lambda: study().lists(0), "participants"),
        (lambda: study().replace(listener={}), 'Did you mean "listeners"'),
        (lambda: aa.Study(token=None), 'Did you mean "tokens"'),
        (lambda: aa.lmer("y ~ (1 | g)", None, REML=False), 'Did you mean "reml"'),
        (lambda: aa.measure(".", interval=["vot"]), 'Did you mean "intervals"'),
        (lambda: aa.align("a.csv", alphabeth="ipa"), 'Did you mean "alphabet"'),
        (lambda: aa.reproduce("tan2021", job=1), 'Did you mean "jobs"'),
    ],
)
def test_a_misspelt_option_or_value_is_our_error(ask, message):
    with pytest.raises(aa.InputError, match=message):
        ask()


LISTENERS = [aa.IdealAdaptor, aa.IdealObserver, aa.FixedListener, aa.ExemplarListener, aa.TalkerHierarchy]
QUESTIONS = ["predict", "compare", "bootstrap", "fit", "power", "select", "lists", "advantages"]


@pytest.mark.parametrize(
    "function",
    [
        *(listener.from_tokens for listener in LISTENERS),
        aa.IdealAdaptor.from_categories,
        aa.HierarchicalListener.from_words,
        *(getattr(study(), name) for name in QUESTIONS),
        *(aa.align, aa.count_errors, aa.measure, aa.reproduce, aa.load, aa.lmer, aa.glmer),
    ],
    ids=lambda function: function.__qualname__,
)
def test_every_parameter_is_named_and_documented(function):
    documented = inspect.getdoc(function).partition("Parameters\n")[2]
    names = {name.strip() for line in documented.splitlines() if not line.startswith(" ") for name in line.split(",")}
    assert set(inspect.signature(function).parameters) <= names


def test_help_tells_what_kappa_is():
    assert "gone halfway" in pydoc.render_doc(aa.IdealAdaptor.from_tokens)


def test_a_frame_replaces_only_the_file():
    whole = example("cues")
    frame = aa.load(whole.folder / "simulated-tokens.csv")
    assert whole.replace(tokens=frame).predict(resamples=100).summary.equals(whole.predict(resamples=100).summary)
    assert study().replace(tokens=experiment(seed=1), cues=["c0"]).spec.tokens.cues == ["c0"]
