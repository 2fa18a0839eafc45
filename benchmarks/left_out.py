"""Which listener predicts VOT conditions that it was not fitted to? This gives the table in docs/fitting.md."""

import os
import re

import accentadapt as aa
from benchmarks.timing import SHARED

CATEGORIES = ["lapse", "means", "covariances"]
HELD = {"leeway": 0.25}
LISTENERS = {
    "adaptor, categories free": {"model": "adaptor", "free": ["kappa", "nu", *CATEGORIES]},
    "adaptor": {"model": "adaptor", "free": ["kappa", "nu", *CATEGORIES], **HELD},
    "adaptor with tolerance": {"model": "adaptor", "free": ["kappa", "nu", "tolerance", *CATEGORIES], **HELD},
    "adaptor with memory": {"model": "adaptor", "free": ["kappa", "nu", "memory", *CATEGORIES], **HELD},
    "bias with memory": {"model": "fixed", "free": ["bias_rate", "memory", *CATEGORIES], **HELD},
    "bias with both": {"model": "fixed", "free": ["bias_rate", "memory", "tolerance", *CATEGORIES], **HELD},
    "normalization": {"model": "fixed", "free": ["normalization", *CATEGORIES], **HELD},
    "normalization with tolerance": {"model": "fixed", "free": ["normalization", "tolerance", *CATEGORIES], **HELD},
}


def run(seed):
    if not SHARED.is_dir():
        print("absent: the shared data")
        return
    after = aa.Study.from_file(SHARED / "studies" / "vot.toml")
    trials = {"file": SHARED / "data" / "vot-learning.csv", "columns": {"participant": "listener"}}
    throughout = aa.Study(
        tokens={"cues": ["vot"], "continuum": "vot"},
        prior=after.tables["prior"],
        responses=trials | {"task": "categorization", "trial_by_trial": True},
    )
    for data, study, extremes in (("vot.toml", after, "shift-10,shift30"), ("vot-learning.csv", throughout, "-10,30")):
        for name, settings in LISTENERS.items():
            if re.search(os.environ.get("ACCENTADAPT_MODELS", ""), f"{data}, {name}"):
                result = study.replace(listeners={name: settings}).fit(seed=seed, ess=100, leave_out=["each", extremes])
                print(data, result.left_out.round(3).to_string(index=False), sep="\n", flush=True)
