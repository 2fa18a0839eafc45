"""A listener with only `expose` and `predict` gets the built-in listener's numbers, in every workflow and kind."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from simulated import Wrapper, example, experiment, predictions, study

import accentadapt as aa

CUES = ["c0", "c1"]
ADAPTOR = {"kappa": 8, "nu": 12, "lapse": 0.05}
HIERARCHY = {"prior_mean": -4, "overall_variance": 2, "accent_variance": 1, "talker_variance": 0.5, "amount": "lists"}
EXPOSURE = {"block": "exposure"}


@dataclass(frozen=True)
class Learner(Wrapper):
    """A wrapper that also says whether it learns in a test."""

    @property
    def learn_in_test(self):
        return self.inner.learn_in_test

    def expose(self, exposure):
        return Learner(self.inner.expose(exposure))


def cue_studies():
    blocks = [{"name": "pre"}, {"where": EXPOSURE, "order": "random"}, {"name": "post", "test": {"repeat": 2}}]
    control = [{"name": "pre"}, {"name": "post"}]
    whole = study(experiment(pairs=6), conditions={"exposed": {"blocks": blocks}, "control": {"blocks": control}})
    return (
        whole.replace(listeners={"it": {"model": "adaptor", **ADAPTOR}, "rival": {"model": "fixed", "lapse": 0.1}}),
        lambda prior: Wrapper(aa.IdealAdaptor.from_tokens(prior, CUES, **ADAPTOR)),
    )


def segment_studies():
    words = aa.align(example("segments").folder / "simulated-transcriptions.csv")
    whole = example("segments").replace(
        prior={"where": {"talker": "B1", "list": 2}},
        conditions={"exposed": {"where": {"talker": "A2", "item": ["s20", "s21", "s22", "s23"]}}, "control": {}},
        test={"where": {"talker": "A1", "item": ["s01", "s02", "s03", "s04", "s05", "s06"]}},
        listeners={"it": HIERARCHY, "rival": HIERARCHY | {"talker_variance": 4}},
        power=None,
    )
    return whole, lambda prior: Wrapper(aa.HierarchicalListener.from_words(words, **HIERARCHY).expose(prior))


def as_own_trials(whole, rehearsal):
    source = {"file": rehearsal, "task": whole.experiment().planned_task.name, "trial_by_trial": True}
    return whole.replace(responses=source, conditions=None, test=None)


@pytest.fixture(scope="module", params=["cues", "segments", "cues by trial", "segments by trial"])
def twins(request):
    whole, factory = (cue_studies if request.param.startswith("cues") else segment_studies)()
    rehearsal = whole.lists(4, simulate=True).lists
    if request.param.endswith("trial"):
        whole = as_own_trials(whole, rehearsal)
    else:
        whole = whole.replace(responses={"file": rehearsal, "task": whole.experiment().planned_task.name})
    return whole, whole.replace(listeners=whole.tables["listeners"] | {"it": factory})


WORKFLOWS = {
    "predict": lambda whole: whole.predict(resamples=100),
    "compare": lambda whole: whole.compare(),
    "bootstrap": lambda whole: whole.bootstrap(draws=10, jobs=1),
    "fit": lambda whole: whole.fit(ess=100),
    "power": lambda whole: whole.power(simulations=3, participants=4, effect_scales=1, exposure=[0.5], jobs=1),
    "select test": lambda whole: whole.select(k=2),
    "select exposure": lambda whole: whole.select(choose="exposure", k=3),
    "select disagreement": lambda whole: whole.select(k=2, listeners=["it", "rival"]),
    "lists": lambda whole: whole.lists(2, simulate=True),
}
# What only a built-in listener can tell: its parameters and beliefs.
INSIDES = {"listener_parameters", "rates"}


def assert_same(built_in, wrapped):
    assert built_in.answer == wrapped.answer
    for name in set(built_in.tables) - INSIDES:
        pd.testing.assert_frame_equal(built_in.tables[name], wrapped.tables[name], rtol=1e-5, atol=1e-7, obj=name)


@pytest.mark.parametrize("workflow", WORKFLOWS)
def test_a_wrapper_gets_the_built_in_listeners_numbers(twins, workflow, monkeypatch):
    # A wrapper takes its resamples one by one, which is slow.
    for name, fewer in {"SEARCH_DRAWS": 2, "CHECK_DRAWS": 8, "RANDOM_SELECTIONS": 5}.items():
        monkeypatch.setattr(f"accentadapt.workflows.select.exposure.{name}", fewer)
    monkeypatch.setattr("accentadapt.workflows.select.stimuli.CHECK_DRAWS", 10)
    monkeypatch.setattr("accentadapt.workflows.power.template._LISTENERS", 10)
    assert_same(*map(WORKFLOWS[workflow], twins))


def test_and_the_same_advantages():
    whole, factory = segment_studies()
    assert_same(
        whole.advantages(draws=3),
        whole.replace(listeners=whole.tables["listeners"] | {"it": factory}).advantages(draws=3),
    )


OPTIONS = [
    {},
    {"learn_in_test": True},
    {"normalization": 10, "relax": 1.5, "noise": 0.3, "percepts": 3},
    {"bias_rate": 0.1, "unlabelled": "maximum", "lapses_in_exposure": True, "lapse": 0.2},
    {"unlabelled": "sample", "decision": "maximum"},
    {"shuffles": 2, "bias_rate": 0.1},
]
MODELS = {
    "adaptor": (aa.IdealAdaptor, {"kappa": 5, "nu": 9}),
    "fixed": (aa.FixedListener, {}),
    "exemplar": (aa.ExemplarListener, {}),
    "talkers": (aa.TalkerHierarchy, {}),
}


@pytest.mark.parametrize("options", OPTIONS, ids=lambda options: "+".join(options))
@pytest.mark.parametrize("model", MODELS)
def test_the_batched_method_equals_expose_and_predict_on_any_lists(model, options):
    rng = np.random.default_rng(0)
    tokens = experiment(pairs=6)
    # Some lists share a pattern of roles, and so run side by side; some are shorter; and some have their own.
    pattern = rng.choice(["exposure", "test", "both"], 12)
    roles = [pattern, pattern, pattern[:7], rng.permutation(pattern), ["test"] * 3]
    trials = pd.concat(
        tokens[tokens["talker"] == "x"].sample(len(own), random_state=person).assign(participant=person, role=own)
        for person, own in enumerate(roles)
    )
    trials = trials.assign(trial=trials.groupby("participant").cumcount(), prior_a=rng.choice([np.nan, 3], len(trials)))
    trials["prior_b"] = trials["prior_a"] * 0 + 1
    trials["category"] = trials["category"].mask(rng.random(len(trials)) < 0.3, "")
    responses = {"file": trials, "task": "categorization", "trial_by_trial": True}
    whole = study(tokens, conditions=None, test=None, responses=responses, listeners={"fixed": {}})
    forecast = (opened := whole.experiment()).forecast(opened.schedule)

    kind, own = MODELS[model]
    listener = kind.from_tokens(tokens[tokens["block"] == "prior"], CUES, **own, **options)
    np.testing.assert_allclose(forecast.of(listener), forecast.of(Learner(listener)), atol=1e-10)


def test_a_subclasss_own_predict_is_used_for_segments():
    class Doubting(aa.HierarchicalListener):
        def predict(self, test):
            predicted = super().predict(test)
            return predicted.assign(log_p=2 * predicted["log_p"])

    whole, _ = segment_studies()
    words = whole.experiment().kind.rows
    own = whole.replace(listeners={"it": Doubting.from_words(words, **HIERARCHY)})
    ours = whole.replace(listeners={"it": HIERARCHY})
    for table in ("summary", "predictions"):
        np.testing.assert_allclose(own.predict().tables[table]["log_p"], 2 * ours.predict().tables[table]["log_p"])
    np.testing.assert_allclose(
        own.advantages(draws=2).draws["difference"], 2 * ours.advantages(draws=2).draws["difference"]
    )


def test_a_subclasss_own_expose_is_used_for_cues():
    class Deaf(aa.IdealAdaptor):
        def expose(self, exposure):
            return self

    result = study(listeners={"it": lambda prior: Deaf.from_tokens(prior, CUES, **ADAPTOR)}).predict(resamples=100)
    assert (result.effects["difference"] == 0).all()


def test_a_segment_listener_that_does_not_pool_gets_the_sum_of_its_sentences():
    class Counting:
        def expose(self, exposure):
            return self

        def predict(self, test):
            return test[["talker", "item"]].drop_duplicates().assign(log_p=-1.0)

    result = segment_studies()[0].replace(listeners={"it": Counting()}).predict()
    assert list(result.summary["log_p"]) == [-6, -6] and "is the sum" in result.notes[0]


def test_a_segment_factory_is_given_the_prior_and_no_exposure():
    whole, factory = segment_studies()
    given = []
    whole.replace(listeners={"it": lambda prior: given.append(prior) or factory(prior)}).predict()
    assert given and all(set(prior["talker"]) == {"B1"} for prior in given)


def test_rows_that_come_back_sorted_are_put_in_order_or_refused():
    class Sorting(Wrapper):
        def expose(self, exposure):
            return type(self)(self.inner.expose(exposure))

        def predict(self, test):
            return self.inner.predict(test).sort_values("c0")

    class Renumbering(Sorting):
        def predict(self, test):
            return super().predict(test).reset_index(drop=True)

    ours = study().listener()
    np.testing.assert_allclose(predictions(study(listeners={"it": Sorting(ours)})), predictions(study()))
    with pytest.raises(aa.InputError, match="another order"):
        predictions(study(listeners={"it": Renumbering(ours)}))


def test_segments_predict_alike_from_blocks_and_from_their_lists():
    whole, _ = segment_studies()
    by_trial = as_own_trials(whole, whole.lists(2).lists)
    pd.testing.assert_frame_equal(by_trial.predict().effects, whole.predict().effects)
