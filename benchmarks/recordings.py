"""The speech model's speed, and how well its listener predicts people. Needs the extra "speech" and the shared data."""

import os
import subprocess
import sys
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import accentadapt as aa
from accentadapt.design.spec import RecordingSource
from accentadapt.files.dictionary import Dictionary
from accentadapt.kinds.recordings.encoding import Encoder
from accentadapt.speech.ear import prepared
from benchmarks.timing import SHARED, report

FOLDER = SHARED / "recordings"
STUDY = SHARED / "studies" / "words.toml"


def against_a_plain_loop(seed):
    """Both read the same files, add the same silence, and use all cores. They take turns, as speed drifts."""
    import torch
    from transformers import AutoModelForCTC

    encoder = Encoder(RecordingSource(file=FOLDER), Path(), None)
    files = np.random.default_rng(seed).permutation(sorted(FOLDER.glob("*/*.flac")))
    sounds = [encoder.check(path) for path in files[:601]]
    model = AutoModelForCTC.from_pretrained(encoder.model.folder)

    def plain(some):
        torch.set_num_threads(os.cpu_count())
        for sound in some:
            with torch.inference_mode():
                model(torch.from_numpy(prepared(sound.audio.read(), sound.audio.rate).samples)[None])

    seconds = {encoder.encode: 0, plain: 0}
    for start in (None, 1, 301):
        for way in seconds:
            began = time.perf_counter()
            way(sounds[start : start + 300] if start else sounds[:1])
            seconds[way] += (time.perf_counter() - began) * bool(start)
    report(
        "encoding 600 recordings, on the clock",
        *[seconds[encoder.encode], "a plain transformers loop", seconds[plain]],
        2,
    )


def command(folder, study):
    """Its seconds on the clock, and its peak MB."""
    began = time.perf_counter()
    arguments = [sys.executable, "-m", "accentadapt", "predict", study, "--out", folder / "out"]
    _, status, usage = os.wait4(
        subprocess.Popen(arguments, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL).pid, 0
    )
    assert status == 0
    return time.perf_counter() - began, usage.ru_maxrss / 1e3


def against_people():
    recordings = pd.read_csv(FOLDER / "recordings.csv", keep_default_na=False)
    test = pd.read_csv(FOLDER / "responses.csv", keep_default_na=False).query("phase == 'test'")
    people = test.groupby(["talker", "item"])["scored"].mean()
    dictionary = Dictionary.read("cmudict")

    def sound(word):
        return "".join(c for c in (dictionary.get(word) or [word])[0] if not c.isdigit())

    errors = test[(test["scored"] == 0) & (test["response"].str.strip() != "")]
    counts = errors["response"].str.strip().str.lower().map(sound).groupby([errors["talker"], errors["item"]])
    commonest = {key: own.mode()[0] for key, own in counts if own.value_counts().max() >= 5}
    other_words = sorted(set(recordings.query("block == 'native'")["item"]) - set(test["item"]))
    priors = {
        "all native recordings": {"where": {"block": "native"}},
        "those of other words": {"where": {"block": "native", "item": other_words}},
        "none": None,
    }
    for name, prior in priors.items():
        result = aa.Study.from_file(STUDY).replace(prior=prior).predict()
        predicted = result.predictions.query("phase == 'test'")
        p = predicted.groupby(["talker", "item"])["p_correct"].mean()[people.index]
        heard = result.confusions.groupby(["talker", "item"])["heard"].agg(lambda own: set(map(sound, own)))
        found = np.mean([error in heard[key] for key, error in commonest.items()])
        print(
            f"native recordings, {name}: R² {np.corrcoef(p, people)[0, 1] ** 2:.3f}; mean {p.mean():.3f} against "
            f"{people.mean():.3f}; commonest error among five for {found:.0%} of {len(commonest)}; "
            f"{predicted.groupby('condition')['p_correct'].mean().round(4).to_dict()}",
            flush=True,
        )


def run(seed):
    if not (SHARED.is_dir() and find_spec("transformers")):
        print('absent: the shared data, or the extra "speech"')
        return
    with tempfile.TemporaryDirectory() as name, threadpool_limits(os.cpu_count()):
        folder = Path(name)
        few = folder / "few.toml"
        few.write_text(f'[recordings]\nfile = "{(FOLDER / "km1").as_posix()}"\n[test]\nwhere = {{}}\n')
        # The commands come first, since a child's peak memory includes its parent's.
        for title, study in (("one talker's recordings", few), ("words.toml", STUDY), ("words.toml again", STUDY)):
            os.environ["ACCENTADAPT_CACHE"] = str(folder / study.stem)
            print("predict on {}: {:.1f} s, {:,.0f} MB".format(title, *command(folder, study)), flush=True)
        against_people()
        os.environ["ACCENTADAPT_CACHE"] = str(folder / "for the loop")
        against_a_plain_loop(seed)
