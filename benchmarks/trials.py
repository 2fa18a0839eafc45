"""Whole fits to participants' own trials, against version 0.1.0 and at growing lengths."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import accentadapt as aa
from benchmarks.peers import SOURCE, released_source
from benchmarks.timing import SHARED, report

PRIOR = {"b": {"mean": [0], "covariance": [[200]]}, "p": {"mean": [60], "covariance": [[400]]}}
# Prints the seconds on the clock, and of CPU in all its processes.
FIT = """
import json, resource, sys, time
sys.path.insert(0, sys.argv[1])
import accentadapt as aa, arviz_stats.base, emcee
study = aa.Study(**json.loads(sys.argv[2]))
def cpu():
    return sum(sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
clock, used = time.perf_counter(), cpu()
study.fit()
print(time.perf_counter() - clock, cpu() - used)
"""


def simulated(participants, trials, labelled, rng):
    parts = []
    for person in range(participants):
        category = rng.choice(["b", "p"], trials)
        vot = rng.normal(np.where(category == "b", 0, 45) + 20 * (person % 2), 10).round()
        rows = pd.DataFrame({"participant": person, "trial": np.arange(trials), "vot": vot, "category": category})
        listener = aa.IdealAdaptor.from_categories(PRIOR, ["vot"], kappa=100, nu=200, lapse=0.05)
        states = listener.history(rows if labelled else rows.drop(columns="category"))
        p = [state.probabilities(rows[i : i + 1]).item(0) for i, state in enumerate(states[:-1])]
        parts.append(rows.assign(response=np.where(rng.random(trials) < p, "b", "p")))
    return pd.concat(parts)


def seconds(source, file, labelled, columns):
    responses = {"file": str(file), "columns": columns, "task": "categorization", "trial_by_trial": True}
    tables = {
        "tokens": {"file": str(file), "cues": ["vot"]},
        "prior": {"categories": PRIOR},
        "listeners": {"adaptor": {"kappa": 100, "nu": 100, "free": ["kappa", "nu", "lapse"]}},
        "responses": responses | {"labelled": labelled},
    }
    done = subprocess.run([sys.executable, "-c", FIT, source, json.dumps(tables)], check=True, capture_output=True)
    return tuple(map(float, done.stdout.split()))


def run(seed):
    rng = np.random.default_rng(seed)
    with tempfile.TemporaryDirectory() as folder, released_source() as released:
        files = {trials: Path(folder) / f"{trials}.csv" for trials in (250, 1000, 4000)}
        longest = simulated(20, max(files), False, rng)
        for trials, file in files.items():
            longest[longest["trial"] < trials].to_csv(file, index=False)
        cases = {"20 participants by 1,000 trials, unlabelled": (files[1000], False, {})}
        if SHARED.is_dir():
            real = SHARED / "data" / "vot-learning.csv"
            cases["vot-learning.csv"] = (real, True, {"participant": "listener"})
            cases["vot-learning.csv, unlabelled"] = (real, False, {"participant": "listener"})
        for name, case in cases.items():
            for unit, now, before in zip(("clock", "CPU"), seconds(SOURCE, *case), seconds(released, *case)):
                report(f"{name}, {unit}", now, "version 0.1.0", before, 5 if unit == "clock" else 2)
        for trials, file in files.items():
            clock, cpu = seconds(SOURCE, file, False, {})
            print(f"20 participants by {trials:,} trials: {clock:.1f} s on the clock, {cpu:.1f} s of CPU", flush=True)
