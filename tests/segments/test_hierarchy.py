import json
from dataclasses import astuple

import numpy as np
import pytest
from scipy.special import gammaln, logsumexp
from scipy.stats import norm, poisson

import accentadapt as aa
from accentadapt.segments.hierarchy import log_evidence, log_evidence_and_scores, log_predictive, rate_quantiles
from accentadapt.segments.learning import learn_parameters
from accentadapt.segments.tree import Parameters, Tree


def tree_of(accents):
    """One type, from accents that are lists of (count, amount)."""
    counts, amounts = np.array([talker for accent in accents for talker in accent], float).T
    return Tree(counts[:, None], amounts[:, None], np.repeat(range(len(accents)), [len(a) for a in accents]))


def gaussian_integral(log_f, mean, variance):
    """log ∫N(x | mean, variance) f(x) dx for each mean: zoom in on the peak, then sum over a dense grid."""
    low, high = np.full_like(mean, -150.0), np.full_like(mean, 150.0)
    for points in (21, 21, 21, 21, 161):
        x = np.linspace(low, high, points, axis=-1)
        y = log_f(x) - (x - mean[..., None]) ** 2 / (2 * variance)
        step, near = (high - low) / (points - 1), y > y.max(axis=-1, keepdims=True) - 30
        low, high = np.where(near, x, np.inf).min(axis=-1) - step, np.where(near, x, -np.inf).max(axis=-1) + step
    return logsumexp(y, axis=-1) + np.log(step / np.sqrt(2 * np.pi * variance))


def dense_evidence(accents, m, v0, v1, v2):
    def talker(a, d, amount):
        return gaussian_integral(lambda t: d * (t + np.log(amount)) - amount * np.exp(t) - gammaln(d + 1), a, v2)

    def accent(mu, talkers):
        return gaussian_integral(lambda a: sum(talkers.count(t) * talker(a, *t) for t in set(talkers)), mu, v1)

    return gaussian_integral(lambda mu: sum(accent(mu, talkers) for talkers in accents), np.array(float(m)), v0)


def random_case(seed):
    rng = np.random.default_rng(seed)

    def talker():
        return rng.choice([0, 1, 9, 300, 5000]), rng.choice([1 / 16, 3, 200, 10_000])

    accents = [[talker()] * rng.choice([1, 6, 299]) + [talker()], [talker()]]
    return accents, (rng.uniform(-8, 1), *rng.choice([0.01, 0.3, 3, 25], 3))


def test_reference_evidence(shared):
    for case in json.loads((shared / "reference" / "hierarchy-evidence.json").read_text()):
        parameters = Parameters(*(case[name] for name in Parameters.__annotations__))
        accents = case["counts_and_amounts"]
        # A talker's observations share one rate, so they are their total and a multinomial.
        split = sum(
            poisson.logpmf(*np.transpose(talker)).sum() - poisson.logpmf(*np.sum(talker, axis=0))
            for accent in accents
            for talker in accent
        )
        tree = tree_of([[np.sum(talker, axis=0) for talker in accent] for accent in accents])
        assert log_evidence(tree, parameters)[0] + split == pytest.approx(case["log_evidence"], abs=1e-8)


@pytest.mark.parametrize("seed", range(10))
def test_extreme_trees_equal_dense_quadrature(seed):
    accents, parameters = random_case(seed)
    ours = log_evidence(tree_of(accents), Parameters(*parameters))[0]
    assert ours == pytest.approx(dense_evidence(accents, *parameters), abs=1e-6, rel=1e-9)


def simulated_tree(seed, types, accents, talkers, parameters):
    rng, accent = np.random.default_rng(seed), np.repeat(range(accents), talkers)
    overall = rng.normal(parameters[0], np.sqrt(parameters[1]), types)
    rates = rng.normal(rng.normal(overall, np.sqrt(parameters[2]), (accents, types))[accent], np.sqrt(parameters[3]))
    amounts = rng.choice([1.0, 3.0], (len(accent), 1)) * np.ones(types)
    return Tree(rng.poisson(amounts * np.exp(rates)).astype(float), amounts, accent), overall, rates


@pytest.mark.parametrize("variances", [(2, 1, 0.5), (2, 0, 0.5), (2, 1, 0), (5, 0, 0), (0.02, 0.02, 0.02)])
def test_prediction_is_a_ratio_of_evidences(variances):
    tree, parameters = simulated_tree(0, 30, 3, 2, (-1, 2, 1, 0.5))[0], Parameters(-1, *variances)
    heard = Tree(*(np.vstack([values[:-1], np.zeros(30)]) for values in tree[:2]), tree.accent)
    predicted = log_predictive(heard, parameters, np.array([5]), tree.counts[5:], tree.amounts[5:])
    assert predicted[0] == pytest.approx(
        (log_evidence(tree, parameters) - log_evidence(heard, parameters)).sum(), abs=1e-8
    )


def test_many_accents_give_the_same_evidence_as_dense_quadrature():
    accents, parameters = [[(4, 2)]] * 40, (0, 4, 0.3, 0.5)

    def accent(mu):
        return gaussian_integral(lambda t: poisson.logpmf(4, 2 * np.exp(t)), mu, 0.8)

    dense = gaussian_integral(lambda mu: 40 * accent(mu), np.array(0.0), 4)
    assert log_evidence(tree_of(accents), Parameters(*parameters))[0] == pytest.approx(dense, abs=1e-8)


def test_intervals_are_the_priors_without_data_and_cover_the_truth_with_it():
    truth, levels, first = (0, 1, 1, 0.5), np.array([0.025, 0.975]), np.array([0])
    silent = rate_quantiles(tree_of([[(0, 0)]]), Parameters(*truth), first, first, levels)
    np.testing.assert_allclose(np.log(silent[:, 0]), np.sqrt([[1], [2], [2.5]]) * norm.ppf(levels), atol=0.02)
    tree, overall, rates = simulated_tree(1, 1500, 2, 2, truth)
    limits = np.log(rate_quantiles(tree, Parameters(*truth), first, first, levels))
    for (low, high), true in ((limits[0].T, overall), (limits[2].T, rates[0])):
        assert np.mean((low < true) & (true < high)) == pytest.approx(0.95, abs=0.017)


@pytest.mark.parametrize("truth", [(-1, 2, 1, 0.25), (0, 0.5, 0.3, 1.5)])
def test_simulated_corpora_give_their_parameters_back(truth):
    learned = astuple(learn_parameters(simulated_tree(2, 600, 5, 4, truth)[0], {}))
    assert learned[0] == pytest.approx(truth[0], abs=0.15)
    assert learned[1:] == pytest.approx(truth[1:], rel=0.2)


@pytest.mark.parametrize("shape", [(1, 1), (6, 1), (3, 5), (30, 2), (2, 60)])
@pytest.mark.parametrize("values", [(-1, 2, 1, 0.25), (1, 0.5, 4, 4), (0, 1, 0.02, 0.02), (0, 1, 0, 1), (0, 1, 1, 0)])
def test_the_scores_are_the_slopes_of_the_evidence(shape, values):
    tree = simulated_tree(4, 12, *shape, (-1, 2, 1, 0.5))[0]
    scores = log_evidence_and_scores(tree, Parameters(*values))[1]
    for k in range(4):
        ends = [[*values[:k], values[k] * np.exp(h) if k else values[k] + h, *values[k + 1 :]] for h in (1e-4, -1e-4)]
        above, below = (log_evidence(tree, Parameters(*end)) for end in ends)
        np.testing.assert_allclose(scores[k], (above - below) / 2e-4, atol=1e-4, rtol=1e-4)


def test_the_weak_prior_divides_what_one_talker_an_accent_cannot():
    learned = learn_parameters(simulated_tree(3, 300, 6, 1, (0, 1, 1.5, 0.5))[0], {})
    assert learned.accent_variance == pytest.approx(learned.talker_variance, rel=0.05)
    assert learned.accent_variance + learned.talker_variance == pytest.approx(2, rel=0.2)


def test_impossible_input_is_refused():
    with pytest.raises(aa.InputError, match="opportunity"):
        log_evidence(tree_of([[(1, 0)]]), Parameters(0, 1, 1, 1))
    with pytest.raises(aa.InputError, match="talker_variance"):
        Parameters(0, 1, 1, -1)
