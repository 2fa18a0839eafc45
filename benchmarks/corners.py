"""The cases that were slowest in version 0.1.0, at default settings, against that version in the same run."""

import pickle
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks import inputs
from benchmarks.hierarchy import large_corpus
from benchmarks.peers import SOURCE, released_source
from benchmarks.timing import report

# Each prints the seconds on the clock.
PREDICT = """
import accentadapt as aa
study = aa.Study.from_file(path)
start = time.perf_counter()
study.predict()
"""
LEARN = """
from accentadapt.segments.learning import learn_parameters
from accentadapt.segments.tree import Tree
tree = Tree(*pickle.loads(open(path, "rb").read()))
start = time.perf_counter()
learn_parameters(tree, {})
"""


def seconds(source, job, path):
    program = f"import pickle, sys, time\nsys.path.insert(0, sys.argv[1])\npath = sys.argv[2]\n{job}"
    program += "print(time.perf_counter() - start)"
    return float(subprocess.run([sys.executable, "-c", program, source, path], check=True, capture_output=True).stdout)


def corpus(folder, rng):
    (folder / "corpus").write_bytes(pickle.dumps(tuple(large_corpus(rng, 2000))))
    return folder / "corpus"


# Each has its input, its job, and the ratio that is wanted.
CASES = {
    "exemplar with learn_in_test, 120 test tokens": (
        lambda folder, rng: inputs.cue_study(folder, rng, 1, listener={"model": "exemplar", "learn_in_test": True}),
        PREDICT,
        10,
    ),
    "exemplar prior of 60,000 tokens": (
        lambda folder, rng: inputs.cue_study(folder, rng, 80, listener={"model": "exemplar"}, most_heard=120),
        PREDICT,
        10,
    ),
    "40 categories and 10 cues": (lambda folder, rng: inputs.cue_study(folder, rng, 1, 40, 10), PREDICT, 5),
    "learning variances from 2,000 talkers": (corpus, LEARN, 4),
}


def run(seed):
    with tempfile.TemporaryDirectory() as scratch, released_source() as released:
        for name, (make, job, target) in CASES.items():
            path = make(Path(tempfile.mkdtemp(dir=scratch)), np.random.default_rng(seed))
            report(name, seconds(SOURCE, job, path), "version 0.1.0", seconds(released, job, path), target)
