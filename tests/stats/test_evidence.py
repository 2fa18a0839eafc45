import numpy as np
import pytest

import accentadapt as aa
from accentadapt.stats.evidence import CANNOT_TELL, Evidence, noise_ceiling


def test_evidence_has_kass_and_rafterys_label_only_as_far_as_its_test_allows():
    assert Evidence(7, 1, 1e-9).bayes_factor == pytest.approx(np.exp(3.5))
    cases = [(1, 1e-9), (-3, 1e-9), (7, 1e-9), (5000, 1e-9), (5000, 0.04), (5000, 0.06), (5000, np.nan)]
    labels = [CANNOT_TELL, "positive against", "strong for", "very strong for", "positive for", *[CANNOT_TELL] * 2]
    assert [Evidence(two_log_b, 1, p).label for two_log_b, p in cases] == labels


def test_the_noise_ceiling_is_the_share_of_true_variance():
    rng, (who, cell) = np.random.default_rng(0), np.mgrid[:20, :600].reshape(2, -1)
    y = rng.normal(size=600)[cell] + rng.normal(0, 3, len(who))
    assert noise_ceiling(cell, who, 0 * who, y, rng) == pytest.approx(1 / (1 + 9 / 20), abs=0.04)


def test_the_smooth_tells_a_line_from_a_curve():
    rng = np.random.default_rng(0)
    x, noise = rng.random(300), rng.normal(0, 0.2, 300)
    curve = aa.linearity(x, np.sin(6 * x) + noise)
    assert aa.linearity(x, 2 * x + noise).edf < 1.5 and curve.edf > 4
    np.testing.assert_allclose(curve.fitted, np.sin(6 * curve.x), atol=0.15)
