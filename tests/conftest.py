import os
import shutil
from importlib import import_module
from pathlib import Path

import pytest
from hypothesis import settings
from layout import faults_of

from accentadapt import AccentAdaptError

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


def unavailable(reason):
    """Skip on a user's machine; fail in CI, where a skip would hide a broken set-up."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    try:
        return (yield)
    except AccentAdaptError as error:
        if "this needs the extra" in str(error):
            unavailable(str(error))
        raise


@pytest.fixture(scope="session")
def parselmouth():
    try:
        return import_module("parselmouth")
    except ImportError:
        unavailable("Parselmouth is not installed, as it has no wheel for some Pythons")


@pytest.fixture(scope="session")
def shared():
    folder = Path(os.environ.get("ACCENTADAPT_SHARED", Path(__file__).parents[2] / "shared"))
    if not (folder / "studies").is_dir():
        unavailable(f"no real data in {folder}; set ACCENTADAPT_SHARED to their folder")
    return folder


@pytest.fixture(scope="session")
def speech_model(tmp_path_factory):
    """The real one, with a cache that lasts for this run alone."""
    from accentadapt.errors import require_extra
    from accentadapt.files.speech_model import DEFAULT_MODEL, SpeechModel

    try:
        require_extra("speech", "torch", "transformers")
        model = SpeechModel.find(DEFAULT_MODEL, Path())
    except AccentAdaptError as error:
        unavailable(str(error))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ACCENTADAPT_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield model


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    names = [os.environ.get("ACCENTADAPT_CHROMIUM", "chromium"), "chromium-browser", "google-chrome"]
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        unavailable("no Chromium on the PATH; set ACCENTADAPT_CHROMIUM to its location")
    flags = ["--disable-background-networking", "--disable-component-update", "--enable-unsafe-swiftshader"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=flags)


@pytest.fixture
def open_report(browser, tmp_path):
    """Open a result's report, and fail on any console error, network request or fault of layout."""
    problems, page = [], browser.new_page(viewport={"width": 1280, "height": 900})
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(str(error)))
    page.on("request", lambda r: r.url.startswith(("file:", "data:", "blob:")) or problems.append(r.url))

    def opened(result):
        page.goto(result.save(tmp_path / "report").as_uri())
        page.wait_for_selector("body[data-drawn]", timeout=120_000)
        assert faults_of(page) == []
        return page

    yield opened
    page.close()
    assert problems == []
