"""Properties that every listener has, with every part."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, gammaln, logit, softmax
from scipy.stats import norm
from simulated import cue_names, p, tokens

import accentadapt as aa
from accentadapt.cues.adaptor import _log_gamma_ratio
from accentadapt.cues.prior import Prior
from accentadapt.cues.tokens import Tokens

CUES = cue_names(2)
GRADUAL = {
    aa.IdealAdaptor: {"kappa": 3, "nu": 8},
    aa.ExemplarListener: {},
    aa.TalkerHierarchy: {},
    aa.FixedListener: {},
}
EVERY = {**GRADUAL, aa.IdealObserver: {}}
seeds = st.integers(0, 999)
parts = st.fixed_dictionaries(
    {},
    optional={
        "normalization": st.floats(0.5, 50),
        "bias_rate": st.floats(0, 0.3),
        "bias_rule": st.just("weighted"),
        "relax": st.floats(1, 2),
        "lapse": st.floats(0, 0.5),
        "lapses_in_exposure": st.just(True),
        "unlabelled": st.sampled_from(["sample", "maximum", "uniform"]),
        "category_priors": st.just({"a": 1, "b": 2, "c": 4}),
    },
)


def listener(kind, seed=0, prior=None, **options):
    return kind.from_tokens(tokens(seed, 2, "abc") if prior is None else prior, CUES, **EVERY[kind] | options)


def heard(seed, unlabelled=0.0):
    rows = tokens(seed + 1, 2, "abc", talkers=2, n=3).sample(frac=1, random_state=seed)
    return rows.assign(category=rows["category"].mask(np.random.default_rng(seed).random(len(rows)) < unlabelled))


def line(**options):
    """Categories at −1 and 1, so that the log odds of b are 2x."""
    stated = {"a": {"mean": [-1], "covariance": [[1]]}, "b": {"mean": [1], "covariance": [[1]]}}
    return options.pop("kind", aa.FixedListener).from_categories(stated, ["x"], **options)


def at(*x, **columns):
    return pd.DataFrame({"x": x, **columns})


@pytest.mark.parametrize("kind", GRADUAL)
@given(seeds, parts, st.sampled_from([0, 0.5]))
def test_batch_equals_token_by_token(kind, seed, options, unlabelled):
    before, rows = listener(kind, seed, noise=0.3, **options), heard(seed, unlabelled)
    np.testing.assert_allclose(p(before.expose(rows), rows), p(before.history(rows)[-1], rows), atol=1e-8)


@pytest.mark.parametrize("kind", GRADUAL)
@given(seeds, parts, st.sampled_from([0, 0.5]), st.sampled_from([{"memory": 5}, {"tolerance": 1, "memory": 9}]))
def test_forgetting_and_doubting_are_the_same_in_a_batch_and_token_by_token(kind, seed, options, unlabelled, retention):
    before, rows = listener(kind, seed, **options, **retention), heard(seed, unlabelled)
    np.testing.assert_allclose(p(before.expose(rows), rows), p(before.history(rows)[-1], rows), atol=1e-8)


@pytest.mark.parametrize("kind", GRADUAL)
@pytest.mark.parametrize("name", ["memory", "tolerance"])
def test_at_their_extremes_memory_and_tolerance_give_all_of_learning_or_none(kind, name):
    rows = heard(0)
    learning = {"normalization": 5, "bias_rate": 0.1}
    plain = listener(kind, **learning)
    both = listener(kind, **learning, **{name: np.array([1e-7, np.inf])}).expose(rows).probabilities(rows)
    np.testing.assert_allclose(both, [p(plain, rows).T, p(plain.expose(rows), rows).T], atol=1e-7)


def test_an_adaptor_weighs_each_token_by_its_age_and_its_distance_from_the_prior():
    x = np.array([3.0, 0.5, 6, 2])
    weights = np.exp(-np.array([4, 3, 2, 1]) / 3) / (1 + ((x - 1) / 2) ** 2)
    adaptor = line(kind=aa.IdealAdaptor, kappa=2, nu=5, memory=3, tolerance=2)
    after = adaptor.expose(at(*x[:2], category="b")).expose(at(*x[2:], category="b"))
    mean = (2 + weights @ x) / (2 + weights.sum())
    scatter = 3 + 2 * (1 - mean) ** 2 + weights @ (x - mean) ** 2
    assert (after.means[1, 0], after.covariances[1, 0, 0]) == pytest.approx((mean, scatter / (3 + weights.sum())))
    assert after.means[0, 0] == -1


def test_the_observer_cannot_forget():
    with pytest.raises(aa.InputError, match="Use an adaptor"):
        listener(aa.IdealObserver, memory=5).expose(heard(0))


@pytest.mark.parametrize("kind", EVERY)
@given(seeds, parts)
def test_no_exposure_gives_the_prior(kind, seed, options):
    before, rows = listener(kind, seed, **options), heard(seed)
    plain = listener(kind, seed, **{key: options[key] for key in ("lapse", "category_priors") if key in options})
    np.testing.assert_array_equal(p(before.expose(rows[:0]), rows), p(plain, rows))


@given(seeds, st.sampled_from([0, 0.5]))
def test_infinite_confidence_never_learns(seed, unlabelled):
    certain, rows = (
        listener(aa.IdealAdaptor, seed, kappa=np.inf, nu=np.inf, normalization=np.inf),
        heard(seed, unlabelled),
    )
    np.testing.assert_allclose(p(certain.expose(rows), rows), p(listener(aa.FixedListener, seed), rows), atol=1e-10)
    assert np.abs(p(listener(aa.IdealAdaptor, seed).expose(rows), rows) - p(certain, rows)).max() > 0.01


@pytest.mark.parametrize("kind", EVERY)
@given(seeds, parts)
def test_an_affine_change_of_units_changes_no_posterior(kind, seed, options):
    # The exemplar's distance treats cues separately, so only it depends on how they are mixed.
    matrix = np.diag([1000, -0.01]) if kind is aa.ExemplarListener else np.array([[1000, 0.02], [300, -0.01]])
    prior, rows = tokens(seed, 2, "abc"), heard(seed)
    other_prior, other_rows = (t.assign(**dict(zip(CUES, (t[CUES].to_numpy() @ matrix + 50).T))) for t in (prior, rows))
    first, second = (
        p(listener(kind, prior=a, **options).expose(b), b) for a, b in ((prior, rows), (other_prior, other_rows))
    )
    np.testing.assert_allclose(first, second, atol=1e-6)


@pytest.mark.parametrize("kind", EVERY)
def test_a_lapse_rate_of_1_gives_the_bias(kind):
    lapsing = listener(kind, lapse=1, bias={"a": 1, "b": 3, "c": 6}).expose(heard(0))
    np.testing.assert_allclose(p(lapsing, heard(1)), [[0.1, 0.3, 0.6]] * 18)


@pytest.mark.parametrize("kind", GRADUAL)
def test_one_token_and_a_far_token_are_no_trouble(kind):
    far = pd.DataFrame({"c0": [1e4], "c1": [-1e4], "category": [None]})
    after = listener(kind, bias_rate=0.1).expose(heard(0)[:1]).expose(far).expose(far.assign(category="a"))
    np.testing.assert_allclose(p(after, pd.concat([far, heard(0)])).sum(axis=1), 1)


@pytest.mark.parametrize("kind", EVERY)
def test_unequal_priors_weigh_categories_even_with_as_many_tokens_as_categories(kind):
    test, weights = heard(0)[:3], np.array([1, 2, 7])
    expected = softmax(np.log(p(listener(kind), test) * weights), axis=1)
    np.testing.assert_allclose(p(listener(kind, category_priors=dict(zip("abc", weights))), test), expected)


def test_listeners_learn_on_attentive_trials_not_lapsing_ones():
    rows = at(*[3.0] * 10, category="a")
    attentive = line(kind=aa.IdealAdaptor, kappa=1, nu=9, lapse=0.1, lapses_in_exposure=True).expose(rows)
    always = line(kind=aa.IdealAdaptor, kappa=1, nu=9, lapse=0.1).expose(rows)
    assert (attentive.kappa[0], always.kappa[0]) == pytest.approx((1 + 9, 1 + 10))


@pytest.mark.parametrize("kind", GRADUAL)
def test_a_batch_of_listeners_equals_each_alone(kind):
    rng, rows, prior = np.random.default_rng(0), heard(0, 0.3), Prior.of(Tokens.of(tokens(0, 2, "abc"), CUES))
    names = [
        "normalization",
        "bias_rate",
        "lapse",
        "relax",
        *{aa.IdealAdaptor: ["kappa"], aa.ExemplarListener: ["sensitivity"]}.get(kind, []),
    ]
    values = {name: rng.uniform(0.2, 0.9, 120) for name in names}
    batch = (
        kind.from_prior(prior, **EVERY[kind] | values, noise={"c0": values["lapse"]}).expose(rows).probabilities(rows)
    )
    for i in (0, 119):
        alone = listener(kind, **{name: v[i] for name, v in values.items()}, noise={"c0": values["lapse"][i]})
        np.testing.assert_allclose(batch[i].T, p(alone.expose(rows), rows), atol=1e-9)


@pytest.mark.parametrize("D", range(1, 6))
def test_the_gamma_ratio_equals_scipys(D):
    a = np.geomspace(1, 1000, 30)
    np.testing.assert_allclose(_log_gamma_ratio(a, D), gammaln(a + D / 2) - gammaln(a) - D / 2 * np.log(a), atol=1e-11)


@pytest.mark.parametrize(
    ("options", "columns", "weight"),
    [
        ({}, {}, expit(1)),
        ({"unlabelled": "maximum"}, {}, 1),
        ({"unlabelled": "uniform"}, {}, 0.5),
        ({}, {"prior_a": 0.8, "prior_b": 0.2}, expit(1 + logit(0.2))),
    ],
)
def test_an_unlabelled_token_is_shared_among_the_categories(options, columns, weight):
    after = line(kind=aa.IdealAdaptor, kappa=1e6, nu=1e6, **options).expose(at(0.5, **columns))
    np.testing.assert_allclose(after.kappa - 1e6, [1 - weight, weight], atol=1e-5)


def test_sampled_labels_follow_the_posterior():
    after = line(kind=aa.IdealAdaptor, kappa=1e9, nu=1e9, unlabelled="sample").expose(at(*[0.5] * 800))
    assert after.kappa[1] - 1e9 == pytest.approx(800 * expit(1), abs=35) and after.kappa[1] % 1 == 0


@pytest.mark.parametrize(
    ("options", "exposure", "log_odds"),
    [
        ({"normalization": 2}, at(1.0, 5.0), 2 * (0.5 - 2 * 3 / (2 + 2))),
        ({"relax": 2}, at(0.0), 1 / 4),
        ({"noise": 2}, at(), 1 / 5),
        ({"bias_rate": 0.1}, at(0.0, category="b"), 1 + 2 * 0.1),
        ({"bias_rate": 0.1, "bias_rule": "weighted"}, at(0.0, category="b"), 1 + 2 * 0.05),
        ({"lapse": 0.2, "decision": "maximum"}, at(), logit(0.9)),
    ],
)
def test_each_part_follows_its_rule(options, exposure, log_odds):
    assert p(line(**options).expose(exposure), at(0.5))[0, 1] == pytest.approx(expit(log_odds))


def test_ties_are_shared_and_noisy_percepts_soften_the_most_probable_category():
    assert p(line(decision="maximum"), at(0.0))[0, 1] == 0.5
    assert p(line(decision="maximum", noise=2, percepts=400), at(0.5))[0, 1] == pytest.approx(norm.cdf(0.25), abs=0.003)


def test_shuffles_average_over_orders():
    rows, test = at(-2.0, 2.0, category=["b", "a"]), at(0.0)
    orders = [p(line(bias_rate=0.3).expose(order), test)[0, 0] for order in (rows, rows[::-1])]
    assert abs(orders[0] - orders[1]) > 0.3
    assert p(line(bias_rate=0.3, shuffles=400).expose(rows), test)[0, 0] == pytest.approx(
        np.mean(orders), abs=0.075
    )  # 3 SEs


def test_learning_in_the_test_ignores_the_intended_categories():
    test, still = at(0.3, 2.5, 0.3, category="a"), line(kind=aa.IdealAdaptor, kappa=1, nu=5)
    expected = [p(still.expose(test[:i].drop(columns="category")), test[i : i + 1])[0] for i in range(3)]
    np.testing.assert_allclose(p(line(kind=aa.IdealAdaptor, kappa=1, nu=5, learn_in_test=True), test), expected)


def test_options_and_lexical_priors_apply_to_their_own_token():
    test = heard(0)[:3].assign(options=["a b", "", ""], prior_a=[np.nan, 3, np.nan], prior_b=[np.nan, 1, np.nan])
    expected = p(listener(aa.FixedListener), heard(0)[:3]) * [[1, 1, 0], [3, 1, 0], [1, 1, 1]]
    np.testing.assert_allclose(p(listener(aa.FixedListener), test), expected / expected.sum(axis=1, keepdims=True))
    np.testing.assert_allclose(p(listener(aa.FixedListener, lapse=1), test)[0], [0.5, 0.5, 0])


def test_familiarity_gives_the_moments_of_the_mixed_speech():
    native, accented = tokens(0, talkers=1, n=3000), tokens(1, talkers=1, n=1000)
    mixed = aa.FixedListener.from_tokens(pd.concat([native, accented]), CUES)
    for kind in (aa.FixedListener, aa.ExemplarListener):
        means, covariances = kind.from_tokens(native, CUES, familiar=accented, familiarity=0.25).gaussians()
        np.testing.assert_allclose(means, mixed.means)
        np.testing.assert_allclose(covariances, mixed.covariances, atol=0.005)


def test_the_exemplar_likelihood_is_the_mean_similarity():
    prior, test = tokens(talkers=1).drop(index=range(5)), tokens(1, n=1)
    sd = np.sqrt(prior.groupby("category")[CUES].var().mean()).to_numpy()
    d = np.abs((test[CUES].to_numpy()[:, None] - prior[CUES].to_numpy()) / sd).sum(axis=2)
    similarity = pd.DataFrame(np.exp(-((0.7 * d) ** 2)).T).groupby(prior["category"].to_numpy()).mean().T
    ours = aa.ExemplarListener.from_tokens(prior, CUES, sensitivity=0.7, exponent=2, minkowski=1)
    np.testing.assert_allclose(p(ours, test), similarity.div(similarity.sum(axis=1), axis=0))


def test_discrimination_follows_feldmans_percepts_and_peaks_at_the_boundary():
    x = np.array([-3, -2.5, -0.25, 0.25])
    percepts = (x + (2 * expit(x) - 1)) / 2
    d = line(noise=1).discriminate(at(*x[::2]), at(*x[1::2]))
    assert d == pytest.approx(percepts[1::2] - percepts[::2]) and d[1] > d[0]


@pytest.mark.parametrize("kind", EVERY)
def test_samples_have_the_believed_moments(kind):
    believer = listener(kind, **({"kappa": 500} if kind is aa.IdealAdaptor else {}))
    drawn = believer.sample(20_000, seed=0).query("category == 'b'")[CUES]
    np.testing.assert_allclose(drawn.mean(), believer.gaussians()[0][1], atol=0.04)
    np.testing.assert_allclose(drawn.cov(), believer.gaussians()[1][1], atol=0.1)


@pytest.mark.parametrize("sensitivity", [0.3, 1, 40])
def test_an_exemplar_listener_with_many_tokens_is_good_to_six_digits(sensitivity):
    from scipy.spatial.distance import cdist
    from scipy.special import logsumexp, softmax

    prior = tokens(talkers=1, n=3000, spread=0.5)
    test = tokens(seed=1, talkers=1, n=20)
    listener = aa.ExemplarListener.from_tokens(prior, ["c0", "c1"], sensitivity=sensitivity)
    stored = [rows[["c0", "c1"]] / listener.units for _, rows in prior.groupby("category")]
    summed = [logsumexp(-sensitivity * cdist(test[["c0", "c1"]] / listener.units, own), axis=1) for own in stored]
    np.testing.assert_allclose(listener.probabilities(test), softmax(summed, axis=0), rtol=1e-6)
