import numpy as np
import pytest
from simulated import experiment, study

from accentadapt.report.cues.space import ellipsoid


@pytest.mark.parametrize(("cues", "scenes"), [(1, False), (2, False), (3, True), (4, False)])
def test_the_report_draws_offline_for_any_number_of_cues(open_report, cues, scenes):
    result = study(experiment(cues=cues), correction={"center_talkers": True}).predict(resamples=100)
    page = open_report(result)
    assert page.locator(".answer p").first.inner_text() == result.answer[0]
    assert (page.locator(".gl-container canvas").count() > 0) == scenes
    with page.expect_download() as download:
        page.get_by_text("Download SVG").first.click()
    assert download.value.path().read_text(encoding="utf-8").startswith("<svg")


def test_users_text_stays_text(open_report):
    hostile = "</script><img src=x onerror=alert(1)><a href='//example.org'>b</a>"
    frame = experiment().replace({"category": {"b": hostile}})
    conditions = {hostile: {"where": {"block": "exposure"}}, "control": {}}
    page = open_report(study(frame, title=hostile, conditions=conditions).predict(resamples=100))
    assert page.locator("h1").inner_text() == hostile
    assert page.locator("main img, main svg a").count() == 0
    assert hostile in page.locator(".legendtext").all_text_contents()


@pytest.mark.parametrize("D", [2, 3])
def test_ellipsoids_hold_95_percent(D):
    covariance = np.eye(D) + 0.7
    inverse, surface = np.linalg.inv(covariance), ellipsoid(covariance).T
    radius = np.sum(surface @ inverse * surface, axis=1)
    x = np.random.default_rng(0).multivariate_normal(np.zeros(D), covariance, 50_000)
    assert np.ptp(radius) < 1e-9
    assert np.mean(np.sum(x @ inverse * x, axis=1) < radius[0]) == pytest.approx(0.95, abs=0.004)
