"""Every example in the manual runs, and prints what the manual shows. scripts/manual.py says how they are marked."""

import re
import runpy
from pathlib import Path

import numpy as np
import pytest
from textgrids import vowel_noise_silence, write

import accentadapt as aa
from accentadapt.design.schema import Settings
from accentadapt.files.results.record import Record, file_names, is_study_file
from accentadapt.kinds.cues.models import CUE_MODELS
from accentadapt.kinds.recordings.models import WORD_MODELS
from accentadapt.kinds.segments.models import SEGMENT_MODELS

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
PAGES = sorted(DOCS.rglob("*.md"))
MANUAL = runpy.run_path(str(ROOT / "scripts" / "manual.py"))
WITH_EXAMPLES = [page for page in PAGES if MANUAL["EXAMPLE"].search(page.read_text("utf-8"))]


def recordings(folder):
    rng = np.random.default_rng(0)
    for name, shift in (("anna_native", 0), ("ben_native", 0), ("kim_exposure", 0.03), ("kim_test", 0.03)):
        words, phones, cues = [], [], []
        for i, stop in enumerate("DT" * 10):
            t = i / 2 + np.cumsum([0, 0.05, *rng.normal([0.12 + (stop == "D") * (0.05 - shift), 0.06, 0.05], 0.01)])
            words.append((t[0], t[4], f"word{i}"))
            phones += [(t[0], t[1], "B" if i else "B,P,s"), (t[1], t[2], "AE1"), (t[2], t[4], stop)]
            cues += zip(t[1:], t[2:], ("vowel", "closure", "burst"))
        write(folder / f"{name}.TextGrid", [("words", words), ("phones", phones), ("cues", cues)])
        vowel_noise_silence(folder / f"{name}.wav", seconds=3.4)


@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=lambda page: page.relative_to(DOCS).with_suffix("").as_posix())
def test_the_examples_run(page, tmp_path, request):
    if page.stem == "recordings":
        request.getfixturevalue("speech_model")
    if page == DOCS / "textgrids.md":
        recordings(tmp_path / "recordings")
    MANUAL["Reader"](thorough=False).follow(page, tmp_path)
    for file in tmp_path.rglob("run.json"):
        record = Record.in_folder(file.parent)
        assert {name for name in record.outputs if not is_study_file(name)} <= set(file_names(record.command))


@pytest.mark.parametrize(
    "claim",
    [
        "```text\nExposure helps: … a gain of .999\n```",
        "<!-- rows of simulated-tokens.csv -->\n| item | category |\n| --- | --- |\n| pair01d | t |\n",
        "```toml\n# study.toml\ntitle = 'Another study'\n```",
    ],
    ids=["answer", "row", "file"],
)
def test_a_page_that_shows_something_false_fails(claim, tmp_path):
    commands = "accentadapt demo --out demo\ncd demo/cues\naccentadapt predict study.toml --resamples 100\n"
    page = tmp_path / "page.md"
    page.write_text(f"```sh\n{commands}```\n\n{claim}", encoding="utf-8")
    with pytest.raises(AssertionError, match=r"page quotes|has no row|not what the page shows"):
        MANUAL["Reader"](thorough=False).follow(page, tmp_path)


def test_the_manual_names_every_key_of_the_study_file():
    text = "".join(page.read_text("utf-8") for page in PAGES)
    kinds = [Settings, *CUE_MODELS.values(), *SEGMENT_MODELS.values(), *WORD_MODELS.values()]
    for kind in kinds:
        kinds += kind.__subclasses__()
    keys = {key for kind in kinds if kind.__name__ != "Measuring" for key in kind.model_fields}
    assert {key for key in keys if not re.search(rf"`\[?{key}\b|## {key}\b", text)} == set()


def test_the_api_pages_have_every_public_name():
    text = "".join(page.read_text("utf-8") for page in (DOCS / "api").glob("*.md"))
    assert set(re.findall(r"\.\. auto\w+:: accentadapt\.(\w+)", text)) == set(aa.__all__)


def test_links_lead_somewhere():
    """Sphinx checks the site. This checks the pages as a repository host shows them, and the two outside it."""
    for page in [ROOT / "README.md", ROOT / "CHANGELOG.md", *PAGES]:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / path if path else page
            assert target.exists(), (page.name, path)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
                anchors = [re.sub(r"[^\w-]", "", heading.lower().replace(" ", "-")) for heading in headings]
                assert anchor in anchors, (page.name, anchor)
