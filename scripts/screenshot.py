"""Remake the README's picture from the simulated example. Needs Chromium."""

import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

import accentadapt as aa
from accentadapt.examples import EXAMPLES

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        report = aa.Study.from_file(EXAMPLES / "cues" / "study.toml").predict().save(folder)
        flags = ["--disable-background-networking", "--disable-component-update"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        page = browser.new_page(viewport={"width": 1040, "height": 780})
        page.goto(report.as_uri())
        page.wait_for_selector("body[data-drawn]")
        page.screenshot(path=Path(__file__).parent.parent / "docs" / "report.png")
