"""Every formula of the reference set against lmerTest and glmer, from the table to the coefficients' tests."""

import json
import shutil
import warnings
from functools import partial

import numpy as np
import pandas as pd

import accentadapt as aa
from accentadapt.stats.formula.terms import read_formula
from benchmarks.peers import HERE, child_seconds
from benchmarks.timing import SHARED, cpu_seconds

FOLDER = SHARED / "reference" / "formulas"
TARGETS = {"lmer": 20, "glmer": 30}


def table(name, factors):
    data = pd.read_csv(FOLDER / f"{name}.csv", dtype=dict.fromkeys(factors, str))
    for column, factor in factors.items():
        data[column] = pd.Categorical(data[column], factor["levels"], factor["ordered"])
    return data


def fit(case, data):
    read_formula.cache_clear()  # R parses each time too
    return getattr(aa, case["kind"])(case["formula"], data).coefficients


def run(seed):
    if not FOLDER.is_dir():
        print("The reference formulas are absent.")
        return
    reference = json.loads((FOLDER / "lme4.json").read_text("utf-8"))
    cases = pd.DataFrame(reference["cases"])
    tables = {name: table(name, reference["factors"].get(name, {})) for name in cases["data"].unique()}
    warnings.simplefilter("ignore")
    for number, case in cases.iterrows():
        try:
            cases.loc[number, "ours"] = cpu_seconds(partial(fit, case, tables[case["data"]]), repeats=5)
        except aa.InputError:
            cases.loc[number, "ours"] = np.nan
    printed = child_seconds(["Rscript", HERE / "formulas.R", FOLDER])[1] if shutil.which("Rscript") else "absent"
    cases["theirs"] = np.nan if printed == "absent" else np.array(printed.split(), dtype=float)
    cases["ratio"] = cases["theirs"] / cases["ours"]

    for kind, own in cases.dropna(subset="ours").groupby("kind"):
        print(f"{kind}, {len(own)} formulas: ours a median of {1000 * own['ours'].median():.1f} ms; ", end="")
        if printed == "absent":
            print("lme4 absent")
            continue
        ratio = own["ratio"]
        print(
            f"lme4 {1000 * own['theirs'].median():.0f} ms; median ratio {ratio.median():.1f} (target {TARGETS[kind]}), "
            f"from {ratio.min():.1f} (target 3) to {ratio.max():.0f}"
        )
        for _, case in own.nsmallest(5, "ratio").iterrows():
            print(f"  {case['ratio']:.1f}, at {1000 * case['ours']:.1f} ms: {case['formula']}")
