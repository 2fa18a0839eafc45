import numpy as np
import pytest
from scipy.stats import norm

import accentadapt as aa
from accentadapt.stats.posterior import _drifting, sample


def by_local_moves_alone(monkeypatch, walks):
    if walks:
        monkeypatch.setattr("accentadapt.stats.posterior._MOST_MATCHED", 0)


@pytest.mark.parametrize("walks", [False, True])
def test_a_conjugate_posterior_is_recovered(walks, monkeypatch):
    by_local_moves_alone(monkeypatch, walks)
    precision = np.array([[400.0, 390, 0], [390, 400, 0], [0, 0, 0]])
    draws = sample(lambda z: -np.sum((z - 1) @ precision * (z - 1), axis=1) / 2, 3, seed=0, ess=15_000)
    covariance, z = np.linalg.inv(precision + np.eye(3)), draws.z.reshape(-1, 3)
    assert draws.ess.min() >= 15_000
    np.testing.assert_allclose(z.mean(axis=0), covariance @ precision @ np.ones(3), atol=0.04)
    np.testing.assert_allclose(np.cov(z.T), covariance, rtol=0.06, atol=0.006)


@pytest.mark.parametrize("walks", [False, True])
def test_separate_modes_get_their_shares(walks, monkeypatch):
    def two_modes(z):
        return np.logaddexp(norm.logpdf(z, -1, 0.03).sum(1), np.log(3) + norm.logpdf(z, 1, 0.03).sum(1))

    by_local_moves_alone(monkeypatch, walks)
    assert np.mean(sample(two_modes, 2, seed=1, ess=5000).z[..., 0] > 0) == pytest.approx(0.75, abs=0.02)


def test_weighted_draws_are_worth_what_they_say():
    def skewed(z):
        return -((np.exp(z[:, 0]) - 1 - z[:, 1]) ** 2) * 5

    runs = [sample(skewed, 2, seed, ess=300) for seed in range(60)]
    errors = np.array([own.z.mean(axis=(0, 1)) for own in runs]).std(axis=0)
    claimed = np.mean([own.z.std(axis=(0, 1)) / np.sqrt(own.ess) for own in runs], axis=0)
    assert errors / claimed == pytest.approx(1, abs=0.3)


def test_an_easy_posterior_takes_few_evaluations():
    counts = []
    sample(lambda z: counts.append(len(z)) or -np.sum((z - 1) ** 2, axis=1) * 200, 3, seed=0)
    assert sum(counts) < 3000


def test_chains_that_never_mix_are_an_error(monkeypatch):
    monkeypatch.setattr("accentadapt.stats.posterior._MOST_STEPS", 60)
    monkeypatch.setattr("accentadapt.stats.posterior._ATTEMPTS", 2)
    with pytest.raises(aa.ConvergenceError, match="Free fewer"):
        sample(lambda z: 300 * np.cos(40 * z).sum(axis=1), 8, seed=0, chains=32)


def test_chains_that_are_still_spreading_are_noticed():
    z = np.random.default_rng(0).normal(size=(60, 256, 3))
    assert not _drifting(z) and _drifting(z * np.linspace(0.9, 1.1, 60)[:, None, None])
