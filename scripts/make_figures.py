"""Run each tutorial as a reader would, and save one figure from its report. Also remake the README's picture.

Needs Chromium on the PATH, and the extras "test" and "speech". Name tutorials to run only those. A full run takes a few
minutes, and fails if a tutorial quotes an answer that the program no longer gives. With --quick, it skips slow steps.
"""

import argparse
import shutil
import tempfile
from pathlib import Path

from manual import DOCS, Reader
from playwright.sync_api import sync_playwright

# For each tutorial, the folder that its report is written to, and the id of the figure to keep.
FIGURES = {
    "accent-exposure": ("demo/cues/predicted", "predicted-responses-by-condition"),
    "recalibration": ("recalibration/predicted", "psychometric-curves"),
    "distributional-learning": ("distributional-learning/predicted", "psychometric-curves"),
    "pretest-posttest": ("pretest-posttest/predicted", "predictions-from-phase-to-phase"),
    "recordings": ("words/predicted", "predicted-intelligibility-by-talker"),
    "segmental-errors": ("demo/segments/predicted", "predictions-by-condition"),
    "textgrids": ("textgrids/measured", "each-measure-over-all-tokens"),
}
# The README shows the top of this tutorial's report.
FOR_README = "accent-exposure"


def save_figure(browser, tutorial, folder):
    results, figure = FIGURES[tutorial]
    page = browser.new_page(viewport={"width": 800, "height": 800})
    page.goto((folder / results / "report.html").as_uri())
    page.wait_for_selector("body[data-drawn]")
    if tutorial == FOR_README:
        page.screenshot(path=DOCS / "report.png")
    page.locator(f"figure#{figure} .drawing").screenshot(path=DOCS / "figures" / f"{tutorial}.png")
    page.close()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tutorials", nargs="*", default=list(FIGURES))
    parser.add_argument("--quick", action="store_true")
    options = parser.parse_args()
    flags = ["--disable-background-networking", "--disable-component-update", "--enable-unsafe-swiftshader"]
    for tutorial in options.tutorials:
        with tempfile.TemporaryDirectory() as folder:
            Reader(thorough=not options.quick).follow(DOCS / "tutorials" / f"{tutorial}.md", Path(folder))
            with sync_playwright() as playwright:
                browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
                save_figure(browser, tutorial, Path(folder))
        print(f"Made the figure for {tutorial}")
