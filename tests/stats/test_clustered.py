import numpy as np
import pytest
from scipy import stats
from scipy.special import softmax
from scipy.stats import ttest_ind

from accentadapt.stats.clustered import clustered_slope, contrast_of_means, crossed_sum, shuffled_p
from accentadapt.stats.links import choice_link, logistic, normal_line


@pytest.mark.parametrize("seed", range(3))
def test_the_clustered_slope_is_bell_and_mccaffreys(seed):
    rng = np.random.default_rng(seed)
    cluster = np.repeat(np.arange(8), rng.integers(1, 6, 8))
    n = len(cluster)
    X = np.column_stack([rng.lognormal(size=n), np.ones(n), rng.normal(size=n)])
    y = rng.normal(size=n) + rng.normal(size=8)[cluster]
    inverse = np.linalg.pinv(X)
    residual_maker = np.eye(n) - X @ inverse
    columns = []
    for own in cluster == np.arange(8)[:, None]:
        values, vectors = np.linalg.eigh(residual_maker[own][:, own])
        columns.append(residual_maker[:, own] @ (vectors / np.sqrt(values)) @ vectors.T @ inverse[0, own])
    G = np.transpose(columns)
    eigenvalues = np.linalg.eigvalsh(G.T @ G)
    expected = (inverse[0] @ y, np.linalg.norm(y @ G), eigenvalues.sum() ** 2 / np.sum(eigenvalues**2))
    assert clustered_slope(y, X[:, 0], X[:, 1:], cluster)[:3] == pytest.approx(expected)


def test_a_slope_that_cannot_be_tested_has_no_p():
    y = np.array([1.0, 3, 2, 5, 4, 7])
    ones = np.ones((6, 1))
    assert np.isnan(clustered_slope(y, np.full(6, 0.3), ones, np.arange(6)).estimate)
    assert np.isnan(clustered_slope(y, np.eye(6)[0], ones, np.arange(6)).p)
    assert np.isnan(clustered_slope(y, np.arange(6.0), ones, np.zeros(6, dtype=int)).p)


def test_a_contrast_of_two_means_is_welchs():
    group = np.repeat([0, 1], [5, 12])
    y = np.random.default_rng(0).normal(group, 3 - 2 * group)
    welch = ttest_ind(y[:5], y[5:], equal_var=False)
    ours = contrast_of_means(y, 1.0 - 2 * group, group, np.arange(17), group)
    assert ours[2:] == pytest.approx((welch.df, welch.statistic, welch.pvalue))


def test_a_crossed_sum_has_the_variance_of_both_factors():
    rng = np.random.default_rng(0)
    person, item = np.indices((30, 20)).reshape(2, -1)
    tables = (rng.normal(size=30)[person] + rng.normal(size=20)[item] + rng.normal(size=600) for _ in range(200))
    variances = [crossed_sum(values, person, item).se ** 2 for values in tables]
    assert np.mean(variances) == pytest.approx(30 * 20**2 + 20 * 30**2 + 600, rel=0.06)


@pytest.mark.parametrize(("lapse", "slope", "bias"), [(0, 1, 0), (0.2, 0.4, 1)])
def test_the_link_for_choices_finds_the_probabilities_that_made_them(lapse, slope, bias):
    rng = np.random.default_rng(0)
    p = softmax(rng.normal(0, 3, (4, 12)), axis=0)
    true = lapse / 4 + (1 - lapse) * softmax(bias * np.eye(4)[:, :1] + slope * np.log(p), axis=0)
    cell = np.repeat(np.arange(12), 2000)
    chosen = (rng.random(len(cell)) > true.cumsum(axis=0)[:, cell]).sum(axis=0)
    gain = choice_link(chosen, cell, p).log_p.sum() - np.log(true[chosen, cell]).sum()
    assert -0.1 < gain < 8


def test_predicting_the_opposite_explains_nothing():
    x = np.linspace(0, 1, 50)
    y = (x > 0.5).astype(float)
    ones = np.ones((50, 1))
    assert normal_line(y, -x).bic == pytest.approx(normal_line(y, 0 * x).bic) and normal_line(y, x).bic < 30
    assert logistic(y, ones[:, 0], ones, -x).log_p == pytest.approx(np.log(0.5))
    assert choice_link(y.astype(int), np.arange(50), np.array([x, 1 - x])).log_p == pytest.approx(np.log(0.5), abs=1e-3)


def test_shuffling_agrees_with_scipys_exact_permutation_test():
    y, x = np.random.default_rng(3).normal(size=(2, 6))
    exact = stats.permutation_test(
        [x], lambda own: abs(np.corrcoef(own, y)[0, 1]), permutation_type="pairings", alternative="greater"
    )
    assert shuffled_p(y[:, None], x[:, None]) == pytest.approx(exact.pvalue, abs=0.01)
