"""Finding what a reader would see wrong with a report, on screens of three widths and on paper."""

from pathlib import Path
from xml.etree import ElementTree

import pypdfium2

WIDTHS = (390, 720, 1280)
ON_SCREEN = (Path(__file__).parent / "report" / "faults.js").read_text("utf-8")
# The text of the last row of each table, and of each figure's axis titles.
MUST_PRINT = """() => [...document.querySelectorAll("tbody tr:last-child td, .drawing .xtitle, .drawing .ytitle")]
    .map((part) => part.textContent)"""


def resize(page, width):
    page.set_viewport_size({"width": width, "height": 900})
    page.wait_for_function(
        "document.body.dataset.drawn && parseFloat(document.body.style.getPropertyValue('--width'))"
        " == document.querySelector('h1').clientWidth",
        timeout=120_000,
    )


def on_paper(page):
    """The faults of the PDF. Figures are vectors, so one that was drawn has its axes' titles in the text."""
    sheets = list(pypdfium2.PdfDocument(page.pdf(format="A4")))
    printed = "".join("".join(sheet.get_textpage().get_text_bounded() for sheet in sheets).split())
    # A word that is broken at a hyphen loses it.
    printed = printed.replace("-", "").replace("\x02", "").replace("\ufffe", "")
    wanted = {
        word for text in page.evaluate(MUST_PRINT) for word in text.replace("-", " ").split()[-1:] if word.isascii()
    }
    faults = [f'"{word}" is not printed' for word in wanted if word not in printed]

    page.emulate_media(media="print")
    size = page.viewport_size
    page.set_viewport_size({"width": 688, "height": 900})
    faults += [fault for fault in page.evaluate(ON_SCREEN) if "table" in fault or "sideways" in fault]
    page.set_viewport_size(size)
    page.emulate_media(media="null")
    return faults


def faults_of(page, widths=WIDTHS):
    found = []
    for width in widths:
        resize(page, width)
        found += [f"at {width} px, {fault}" for fault in page.evaluate(ON_SCREEN)]
    return found + [f"on paper, {fault}" for fault in on_paper(page)]


def downloads(page):
    """Each figure's file by its name. It must be well-formed SVG, with no bitmap in it."""
    files = {}
    for button in page.get_by_text("Download SVG").all():
        with page.expect_download() as download:
            button.click()
        text = download.value.path().read_text("utf-8")
        tags = {element.tag.split("}")[1] for element in ElementTree.fromstring(text).iter()}
        assert {"svg", "path", "text"} <= tags and "image" not in tags
        files[download.value.suggested_filename] = text
    return files
