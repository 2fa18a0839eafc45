import numpy as np
import pytest
from layout import downloads
from simulated import experiment, study

from accentadapt.report.cues.space import ellipsoid

ADAPTOR = {"adaptor": {"kappa": 10, "nu": 20}}


@pytest.mark.parametrize("cues", [1, 2, 3, 4])
def test_the_report_draws_offline_and_flat_for_any_number_of_cues(open_report, cues):
    result = study(experiment(cues=cues), correction={"center_talkers": True}).predict(resamples=100)
    page = open_report(result)
    assert page.locator(".answer p").first.inner_text() == result.answer[0]
    assert page.locator("canvas").count() == 0
    assert (page.locator(".scenes").count() > 0) == (cues == 3)


def test_a_scene_opens_on_request_and_lets_the_page_scroll(open_report):
    page = open_report(study(experiment(cues=3)).predict(resamples=100))
    page.locator(".scenes summary").first.click()
    page.locator(".scenes canvas").first.wait_for()
    page.locator(".scenes .js-plotly-plot").first.hover()
    before = page.evaluate("scrollY")
    page.mouse.wheel(0, 300)
    page.wait_for_function("before => scrollY > before", arg=before)


def test_every_figure_downloads_as_a_named_vector_file_with_its_units(open_report):
    tokens = {"file": experiment(cues=3), "cues": ["c0", "c1", "c2"], "units": "ms"}
    page = open_report(study(tokens=tokens, listeners=ADAPTOR).predict(resamples=100))
    files = downloads(page)
    assert {"predicted-responses-by-condition.svg", "categories-during-the-exposure-at-40.svg"} < set(files)
    assert files["the-tokens-in-cue-space.svg"].count("c2 (ms)") == 6
    assert all(label in files["predicted-responses-by-condition.svg"] for label in (">exposed<", ">control<"))


def test_the_slider_works_from_the_keyboard(open_report):
    page = open_report(study(listeners=ADAPTOR).predict(resamples=100))
    figure = page.locator("#categories-during-the-exposure")
    after = figure.locator(".js-line").first.get_attribute("d")
    figure.get_by_role("slider").focus()
    page.keyboard.press("Home")
    page.keyboard.press("ArrowRight")
    assert figure.locator("output").inner_text() == "1"
    assert figure.locator(".js-line").first.get_attribute("d") != after


def test_users_text_stays_text(open_report):
    hostile = "</script><img src=x onerror=alert(1)><a href='//example.org'>b</a>"
    frame = experiment().replace({"category": {"b": hostile}})
    conditions = {hostile: {"where": {"block": "exposure"}}, "control": {}}
    page = open_report(study(frame, title=hostile, conditions=conditions).predict(resamples=100))
    assert page.locator("h1").inner_text() == hostile
    assert page.locator("main img, main svg a").count() == 0
    assert hostile in page.locator(".key text").all_text_contents()
    assert not any("<img" in file or "<a " in file for file in downloads(page).values())


@pytest.mark.parametrize("D", [2, 3])
def test_ellipsoids_hold_95_percent(D):
    covariance = np.eye(D) + 0.7
    inverse, surface = np.linalg.inv(covariance), ellipsoid(covariance).T
    radius = np.sum(surface @ inverse * surface, axis=1)
    x = np.random.default_rng(0).multivariate_normal(np.zeros(D), covariance, 50_000)
    assert np.ptp(radius) < 1e-9
    assert np.mean(np.sum(x @ inverse * x, axis=1) < radius[0]) == pytest.approx(0.95, abs=0.004)
