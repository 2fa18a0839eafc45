import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize
from scipy.special import expit

from accentadapt.stats.psychometric import fit_curves
from accentadapt.stats.ratios import ratio_limits

X = np.tile(np.linspace(-40, 40, 9), 2)
CURVE = np.repeat([0, 1], 9)
WEIGHTS = np.arange(1.0, 19)


def curves(lines, lapse):
    a, b = np.reshape(lines, (2, 2))[CURVE].T
    return lapse / 2 + (1 - lapse) * expit(a + b * X)


@given(st.floats(-2, 2), st.floats(0.05, 0.4), st.floats(0, 0.4))
def test_a_curve_is_recovered_from_its_own_probabilities(a, b, lapse):
    lines = np.array([[a, b], [0.5, -0.1]])
    found = fit_curves(curves(lines, lapse), X, CURVE, WEIGHTS)
    np.testing.assert_allclose(found.lines, lines, atol=2e-3)
    assert found.lapse == pytest.approx(lapse, abs=1e-4)


def test_each_of_a_batch_of_other_shapes_gets_the_likeliest_curve():
    batch = np.clip(curves([0, 0.1, 1, 0.15], 0.1) + np.random.default_rng(0).normal(0, 0.04, (4, 18)), 0, 1)
    found = fit_curves(batch, X, CURVE, WEIGHTS)
    for p, lines, lapse in zip(batch, *found):

        def cost(values, p=p):
            fitted = curves(values[:4] / [1, 20, 1, 20], values[4])
            return -WEIGHTS @ (p * np.log(fitted) + (1 - p) * np.log(1 - fitted))

        best = optimize.minimize(cost, [0, 2, 1, 3, 0.1], bounds=[(None, None)] * 4 + [(0, 0.5)], tol=1e-13)
        assert [*(lines * [1, 20]).ravel(), lapse] == pytest.approx(best.x, abs=2e-3)


def test_a_sheer_step_has_its_boundary_between_the_two_steps():
    level, slope = fit_curves(1.0 * (X > 12), X, CURVE, np.ones(18)).lines[0]
    assert -level / slope == pytest.approx(15, abs=1)


def test_a_ratios_limits_are_where_its_t_test_just_rejects():
    estimates, covariance = np.array([3.0, 2.0]), np.array([[1, 0.2], [0.2, 0.25]])
    for ratio in ratio_limits(estimates, covariance, 1e9):
        weights = np.array([1, -ratio])
        assert abs(weights @ estimates) / np.sqrt(weights @ covariance @ weights) == pytest.approx(1.96, abs=1e-3)
    assert ratio_limits(estimates, 9 * covariance, 1e9) == (-np.inf, np.inf)
