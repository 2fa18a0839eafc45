import numpy as np
import pytest
from scipy import stats

from accentadapt.stats.power_curve import PowerCurve

SIZES = np.array([12.0, 24, 48])


def z_test(n):
    return stats.norm.cdf(0.5 * np.sqrt(n) - 1.96)


def curve(power, simulations):
    return PowerCurve.through(SIZES, np.round(np.array(power) * simulations), np.full(3, simulations))


def test_many_simulations_give_the_exact_number_and_few_a_wide_interval():
    exact = ((1.96 + stats.norm.ppf(0.8)) / 0.5) ** 2
    assert curve(z_test(SIZES), 100_000).needed(0.8) == pytest.approx([exact] * 3, rel=0.02)
    _, low, high = curve(z_test(SIZES), 20).needed(0.8)
    assert low < 0.85 * exact and high > 1.15 * exact


@pytest.mark.parametrize("power", [[0.5, 0.83, 0.79], [0.7, 0.6, 0.95], [0.05, 0.2, 0.5], [0.6, 1, 1]])
def test_the_curve_rises_and_meets_the_target_at_the_number_needed(power):
    fitted = curve(power, 100)
    assert (np.diff(fitted.at(np.arange(3.0, 300))[0]) >= 0).all()
    assert fitted.at(fitted.needed(0.8)[:1])[0, 0] == pytest.approx(0.8, abs=1e-6)


def test_power_that_does_not_rise_reaches_no_target():
    assert curve([0, 0, 0], 200).needed(0.8)[1] > 5000
    assert curve([0.4, 0.4, 0.4], 2000).needed(0.8)[0] == np.inf
