"""Every example in the manual runs, and prints what the manual shows."""

import re
import shlex
import shutil
import tomllib
from pathlib import Path

import numpy as np
import pytest
from simulated import example
from textgrids import vowel_noise_silence, write
from typer.testing import CliRunner

from accentadapt.cli import app
from accentadapt.design.schema import Settings
from accentadapt.files.results.record import Record, file_names, is_study_file
from accentadapt.kinds.cues.models import CUE_MODELS
from accentadapt.kinds.recordings.models import WORD_MODELS
from accentadapt.kinds.segments.models import SEGMENT_MODELS

ROOT = Path(__file__).parents[1]
PAGES = sorted((ROOT / "docs").glob("*.md"))
BLOCK = re.compile(r"(<!-- needs .*? -->\n)?```(\w+)\n(.*?)```", re.DOTALL)


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("docs") / "demo"
    assert CliRunner().invoke(app, ["demo", "--out", str(folder)]).exit_code == 0
    return folder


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


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text("utf-8"))], ids=lambda page: page.stem
)
def test_the_examples_run(page, demo, tmp_path, monkeypatch, request):
    monkeypatch.chdir(tmp_path)
    if page.stem == "recordings":
        request.getfixturevalue("speech_model")
        shutil.copytree(ROOT / "docs" / "speech", "docs/speech")
    if page.stem == "textgrids":
        recordings(tmp_path / "recordings")
    names, printed = {"__name__": __name__}, ""
    for needs, language, code in BLOCK.findall(page.read_text("utf-8")):
        if language == "python":
            compiled = compile(code, page.name, "exec")
            exec("" if needs else compiled, names)
        elif language == "toml" and (named := re.match(r"# (\S+\.toml)\n", code)):
            Path(named[1]).write_text(code, encoding="utf-8")
        elif language == "toml" and needs:
            assert example("cues").replace(**tomllib.loads(code)).spec
        elif language == "toml":
            assert len(example("cues").replace(**tomllib.loads(code)).predict(resamples=100).summary)
        elif language == "text":
            assert code in printed
        elif code == "accentadapt demo --out demo\n":
            shutil.copytree(demo, "demo")
        elif code.startswith("accentadapt"):
            for line in code.splitlines():
                done = CliRunner().invoke(app, shlex.split(line)[1:] + ["--help"] * bool(needs), catch_exceptions=False)
                assert done.exit_code == 0, done.output
                printed = done.output
    for file in tmp_path.rglob("run.json"):
        record = Record.in_folder(file.parent)
        assert {name for name in record.outputs if not is_study_file(name)} <= set(file_names(record.command))


def test_the_manual_names_every_key_of_the_study_file():
    text = "".join(page.read_text("utf-8") for page in PAGES)
    kinds = [Settings, *CUE_MODELS.values(), *SEGMENT_MODELS.values(), *WORD_MODELS.values()]
    for kind in kinds:
        kinds += kind.__subclasses__()
    keys = {key for kind in kinds if kind.__name__ != "Measuring" for key in kind.model_fields}
    assert {key for key in keys if not re.search(rf"`\[?{key}\b|## {key}\b", text)} == set()


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", *PAGES]:
        for target, anchor in re.findall(r"\]\((?!http)([^)#]+)#?([^)]*)\)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), (page.name, target)
            if anchor:
                headings = re.findall(r"^#+ (.*)", (page.parent / target).read_text("utf-8"), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w-]", "", h.lower().replace(" ", "-")) for h in headings], (
                    page.name,
                    anchor,
                )
