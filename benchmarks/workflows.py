"""Every workflow through Python and the command line, at the papers' size and at 10 and 100 times that."""

import os
import re
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from joblib.externals.loky import ProcessPoolExecutor

from benchmarks import inputs
from benchmarks.timing import SHARED

SIZES = [int(size) for size in os.environ.get("ACCENTADAPT_SIZES", "1 10 100").split()]


def with_people(folder, rng, size):
    return inputs.cue_study(folder, rng, 1, people=12 * size)


def listener(**settings):
    """Only the prior grows: an exemplar listener sets every test token against all of it."""
    return partial(inputs.cue_study, listener=settings, most_heard=120)


KINDS = {"cues": with_people, "continuum": inputs.continuum_study, "segments": inputs.answered_segments}
OF_PARTICIPANTS = {
    "compare": ("compare", "study.compare()"),
    "bootstrap of 20 draws": ("bootstrap --draws 20", "study.bootstrap(draws=20)"),
    "fit": ("fit", "study.fit()"),
    "power with 4 simulations": ("power", "study.power()"),
    "simulated lists": ("lists --simulate --participants {people}", "study.lists({people}, simulate=True)"),
}
# Each has its input, its command, and the same in Python.
WORKFLOWS = {
    "predict, 2 categories, 3 cues": (inputs.cue_study, "predict", "study.predict()"),
    "predict, 12 categories, 3 cues": (partial(inputs.cue_study, categories=12), "predict", "study.predict()"),
    "predict, 40 categories, 10 cues": (
        partial(inputs.cue_study, categories=40, cues=10),
        "predict",
        "study.predict()",
    ),
    "predict, exemplar": (listener(model="exemplar"), "predict", "study.predict()"),
    "predict, talkers": (listener(model="talkers"), "predict", "study.predict()"),
    "predict, normalization and bias": (
        listener(model="fixed", normalization=30, bias_rate=0.05),
        "predict",
        "study.predict()",
    ),
    "predict, adaptor learning in the test": (
        listener(model="adaptor", kappa=30, nu=60, memory=80, learn_in_test=True),
        "predict",
        "study.predict()",
    ),
    "predict, segments": (inputs.segment_study, "predict", "study.predict()"),
    "errors, 300-word passages": (
        lambda *a: inputs.segment_study(*a, words=300, sentences=1).with_name("words.csv"),
        "errors",
        "aa.count_errors(path)",
    ),
    "advantages": (inputs.segment_study, "advantages", "study.advantages()"),
    **{
        f"{name}, {kind}": (make, command, call)
        for kind, make in KINDS.items()
        for name, (command, call) in OF_PARTICIPANTS.items()
    },
    "select, sentences": (inputs.segment_study, "select", "study.select()"),
    "select, test items": (inputs.cue_study, "select", "study.select()"),
    "select, 20 exposure items": (
        inputs.cue_study,
        "select --choose exposure --k 20",
        "study.select(choose='exposure', k=20)",
    ),
    "measure": (inputs.textgrids, "measure", "aa.measure(path)"),
}
IN_PYTHON = """
import sys, time, accentadapt as aa
aa.Study, aa.measure, aa.count_errors
path, start = sys.argv[1], time.perf_counter()
study = path.endswith(".toml") and aa.Study.from_file(path)
{}
print(time.perf_counter() - start)
"""


def timed(*arguments):
    """Seconds on the clock, peak memory in MB, and what was printed."""
    start = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, *map(str, arguments)], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as process:
        printed, (_, status, usage) = process.stdout.read(), os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{arguments} failed")
    return time.perf_counter() - start, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3), printed


def start_up(out):
    def best(*arguments):
        return min(timed(*arguments)[0] for _ in range(5))

    base = best("-c", "import pandas, scipy.stats")
    print(f"import pandas, scipy.stats: {base:.2f} s")
    print(f"--help: {best('-m', 'accentadapt', '--help') / base:.2f} times that (target at most 0.33)")
    if SHARED.is_dir():
        seconds = best("-m", "accentadapt", "predict", SHARED / "studies" / "english.toml", "--out", out)
        print(f"predict english.toml, with its report: {seconds / base:.2f} times that (target at most 3)")


def run(seed):
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch) / "out"
        start_up(out)
        print("\n| workflow | size | Python s | command s | peak MB | report MB | growth in time |\n|" + " --- |" * 7)
        for name, (make, command, call) in WORKFLOWS.items():
            last = None
            for size in SIZES if re.search(os.environ.get("ACCENTADAPT_WORKFLOWS", ""), name) else ():
                # A command's peak memory starts from this process's, so large inputs are made in another.
                with ProcessPoolExecutor(1) as maker:
                    folder = Path(tempfile.mkdtemp(dir=scratch))
                    path = maker.submit(make, folder, np.random.default_rng([seed, size]), size).result()
                python = float(timed("-c", IN_PYTHON.format(call.format(people=12 * size)), path)[2])
                seconds, peak, _ = timed(
                    "-m", "accentadapt", *command.format(people=12 * size).split(), path, "--out", out
                )
                page, growth = (out / "report.html").stat().st_size / 1e6, f"{python / last:.1f}" if last else ""
                print(
                    f"| {name} | {size} | {python:.2f} | {seconds:.2f} | {peak:.0f} | {page:.1f} | {growth} |",
                    flush=True,
                )
                last = python
