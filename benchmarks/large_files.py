"""Time and peak memory for a table of a million rows, and for a recording of twenty minutes."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile
from scipy.signal import lfilter

STUDY = """
[tokens]
file = "tokens.csv"
cues = ["c0", "c1", "c2"]
[prior]
where = { block = "prior" }
[conditions.exposed]
where = { block = "exposure" }
[conditions.control]
[test]
where = { block = "test" }
"""
RATE = 44_100


def write_table(folder, rng, rows=1_000_000):
    (folder / "study.toml").write_text(STUDY)
    for start in range(0, rows, 50_000):
        number = np.arange(start, start + 50_000)
        values = rng.normal(50 + 5 * (number % 2)[:, None], 10, (len(number), 46)).round(3)
        table = pd.DataFrame(values).add_prefix("c")
        table["block"] = np.select([number < 200, number < 400], ["test", "exposure"], "prior")
        table = table.assign(talker=number // 200 % 500, item=number % 200, category=np.where(number % 2, "a", "b"))
        table.to_csv(folder / "tokens.csv", mode="a", header=not start, index=False)


def write_recording(folder, words=2400):
    """A word of one vowel every half second."""
    vowel = lfilter([1], [1, -0.97], np.arange(RATE * 3 // 10) % (RATE // 120) == 0)
    for hertz in (600, 1400, 2500, 3500, 4500):
        r = np.exp(-np.pi * 80 / RATE)
        vowel = lfilter([1], [1, -2 * r * np.cos(2 * np.pi * hertz / RATE), r * r], vowel)
    word = np.pad((vowel - vowel.mean()) / np.ptp(vowel), (0, RATE // 5))
    with soundfile.SoundFile(folder / "talk.wav", "w", RATE, 1) as file:
        for _ in range(words):
            file.write(word)
    lines = ['"ooTextFile" "TextGrid"', f"0 {words / 2} <exists> 1", f'"IntervalTier" "words" 0 {words / 2} {words}']
    lines += [f'{n / 2} {n / 2 + 0.3} "a"' for n in range(words)]
    (folder / "talk.TextGrid").write_text("\n".join(lines))


def measured(name, folder, *arguments):
    began = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", "accentadapt", *arguments], cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    print(f"{name}: {time.perf_counter() - began:.0f} s, {megabytes:,.0f} MB", flush=True)


def run(seed):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_recording(folder)
        given = ["--pitch-floor", "75", "--pitch-ceiling", "600", "--formant-ceiling", "5000"]
        for name, settings in (("fitted", []), ("given", given)):
            arguments = ["measure", ".", "--audio", "word", "--jobs", "1", *settings]
            measured(f"measure, 20 minutes with 2,400 words, settings {name}", folder, *arguments)
        write_table(folder, np.random.default_rng(seed))
        size = (folder / "tokens.csv").stat().st_size / 1e6
        measured(f"predict, a million rows by 50 columns ({size:.0f} MB)", folder, "predict", "study.toml")
